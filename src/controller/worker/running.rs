//! A pass over a group whose pods the operator runs.

use super::{Worker, status_of};
use crate::api::{ConsumerGroup, Phase};
use crate::clock;
use crate::controller::Error;
use crate::controller::cache::Guarded;
use crate::controller::children::Live;
use crate::controller::steps::Scene;
use crate::plan::{self, Fault, Feedback, Input, Step};

use crate::view::View;
use crate::workload::{children, hand_off};

impl Worker {
    pub(super) async fn run_pods(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
        live: &Live,
    ) -> Result<(), Error> {
        let status = status_of(guarded);
        self.witness.backstage.cues = live.cues();
        self.witness.backstage.cordoned = self.writer.cache.cordoned.read().clone();
        let (Some(pods), Some(link)) = (self.observe(&status).await?, &mut self.link) else {
            return Ok(());
        };
        let (writer, now) = (&self.writer, clock::now());
        let verified = self.children.has_verified(live);
        let set = live.set_view(verified);
        let view = View {
            now,
            spec: &group.spec,
            status: &status,
            set: set.as_ref(),
            guest: None,
            pods: &pods,
            witness: &self.witness,
        };

        let mut feedback = Feedback {
            group_config: link.configure_group(&group.spec, now).await,
            child_rejected: self.child_rejected.clone(),
            ..self.steps.feedback(now)
        };
        let fingerprint = live.set.as_ref().map(|set| set.fingerprint.as_str());
        let helper_image = writer.context.helper_image.as_deref();
        let target = match self.targets.choose(
            group,
            &view,
            fingerprint,
            helper_image,
            link.connection_brokers.as_deref(),
        ) {
            Ok(target) => {
                self.vetting
                    .vet(writer, &view, target, &mut feedback)
                    .await?
            }
            Err(error) => Err(error.into()),
        };
        let running = set.as_ref().and_then(|set| set.last_good.as_ref());
        let release = target.as_ref().ok().map(|target| &target.release);
        if let Some(release) = release.or(running) {
            let labels = &release.template.metadata.labels;
            feedback.other_budget = self.children.other_budget(writer, live, labels).await?;
        }
        let budget = Some(&group.spec.disruption_budget)
            .filter(|budget| budget.enabled && feedback.other_budget.is_none());
        let decide = |input: &Input| plan::plan(input, &target);
        let (plan, status_changed) = self
            .decider
            .decide((writer, &link.cluster), group, view, feedback, decide)
            .await;

        let phase = plan.status.rollout.as_ref().map(|rollout| rollout.phase);
        let in_motion = matches!(phase, Some(Phase::Canary | Phase::Rolling))
            || pods.iter().any(|pod| {
                view.is_starting(pod) || (pod.deleted.is_some() && !view.is_stranded(pod))
            });
        link.observer
            .watch_closely(in_motion && view.membership().is_some());

        let restarted_at = set.as_ref().and_then(|set| set.restarted_at.as_deref());
        let identity = &writer.identity;
        let new_pod = |step: &Step| match step {
            Step::CreateRelief { index } => Some(children::relief_pod(
                identity,
                release?,
                *index,
                restarted_at,
            )),
            Step::CreateStandIn {
                ordinal,
                errand,
                cue,
                ..
            } => Some(hand_off::stand_in(
                identity,
                release?,
                (*ordinal, errand, cue),
                restarted_at,
            )),
            _ => None,
        };
        let scene = Scene {
            writer,
            link,
            group_id: &group.spec.group_id,
            pods: &pods,
            new_pod: &new_pod,
        };
        self.steps
            .remove_members(&scene, &plan.steps, &mut self.witness.roster)
            .await;
        if status_changed {
            writer.status(guarded, &plan.status).await?;
        }
        writer.announce_all(plan.notices).await;
        self.steps
            .set_cues(writer, &live.cues(), &plan.cues)
            .await?;
        if let Some(workload) = &plan.workload {
            let synced = self
                .children
                .sync(writer, live, workload, budget, &plan.shelter)
                .await;
            self.child_rejected = synced
                .as_ref()
                .err()
                .filter(|error| error.is_refusal())
                .map(|error| Fault::new("Rejected", error.to_string()));
            synced?;
        }
        if !verified && self.children.has_verified(live) {
            self.wake.notify_one();
        }
        self.steps.change_pods(&scene, &plan.steps).await
    }
}
