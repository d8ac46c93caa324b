//! A pass over a group that is only watched. It writes to neither Kafka nor any workload.

use super::{Worker, status_of};
use crate::api::ConsumerGroup;
use crate::clock;
use crate::controller::Error;
use crate::controller::cache::Guarded;
use crate::plan::{self, Feedback};
use crate::view::View;

impl Worker {
    pub(super) async fn watch(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
    ) -> Result<(), Error> {
        let status = status_of(guarded);
        let (Some(_), Some(link)) = (self.observe(&status).await?, &self.link) else {
            return Ok(());
        };
        link.observer.watch_closely(false);
        // What the autoscaler would choose is the point of watching, so it needs no asking for.
        let mut group = group.clone();
        group.spec.autoscaling.get_or_insert_default();
        let view = View {
            now: clock::now(),
            spec: &group.spec,
            status: &status,
            set: None,
            guest: None,
            pods: &[],
            witness: &self.witness,
        };

        let (writer, feedback) = (&self.writer, Feedback::default());
        let (plan, status_changed) = (self.decider)
            .decide(
                (writer, &link.cluster),
                &group,
                view,
                feedback,
                plan::watched::plan,
            )
            .await;
        if status_changed {
            writer.status(guarded, &plan.status).await?;
        }
        writer.announce_all(plan.notices).await;
        Ok(())
    }
}
