//! What comes before and after a plan, whoever owns the pods.

use crate::api::{ConsumerGroup, ConsumerGroupStatus};
use crate::clock;
use crate::controller::figures::Figures;
use crate::controller::keeper::Keeper;
use crate::controller::writer::Writer;
use crate::kafka::Cluster;
use crate::plan::{Feedback, Input, Plan};
use crate::telemetry::Sample;
use crate::view::View;

pub struct Decider {
    figures: Figures,
    keeper: Keeper,
}

impl Decider {
    pub fn restore(status: &ConsumerGroupStatus) -> Self {
        Self {
            figures: Figures::restore(status, clock::now()),
            keeper: Keeper::default(),
        }
    }

    /// Gives the plan, and whether its status is to be written.
    pub async fn decide(
        &mut self,
        (writer, cluster): (&Writer, &Cluster),
        group: &ConsumerGroup,
        view: View<'_>,
        mut feedback: Feedback,
        plan: impl Fn(&Input) -> Plan,
    ) -> (Plan, bool) {
        let may_commit = !view.spec.is_watched();
        if may_commit {
            self.keeper.secure(writer, cluster, &view).await;
        }
        feedback.commits_refused = self.keeper.refusal(view.now);
        let advice = self.figures.advise(group, &view, &feedback);
        if advice
            .proposal
            .as_ref()
            .is_some_and(|proposal| proposal.replicas == 0)
            && group.pinned_replicas() == Ok(None)
            && may_commit
        {
            self.keeper.check_rights(cluster, &view).await;
            feedback.commits_refused = self.keeper.refusal(view.now);
        }

        let mut plan = plan(&Input {
            group,
            view,
            advice: &advice,
            feedback: &feedback,
        });
        if let Some(proposal) = advice.proposal.as_ref().filter(|_| plan.took_proposal) {
            self.figures.accept(proposal, &mut plan.status, view.now);
        }
        let status_changed = self
            .figures
            .complete(&mut plan, &view, &writer.context.rotas);
        let (identity, figures) = (&writer.identity, &self.figures);
        let sample = Sample {
            status: &plan.status,
            observed: Some((group, figures.report())),
            capacity: figures.capacity(),
        };
        let metrics = &writer.context.telemetry.groups;
        metrics.report(&identity.namespace, &identity.name, &sample);
        (plan, status_changed)
    }
}
