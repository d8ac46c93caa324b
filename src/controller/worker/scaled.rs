//! A pass over a group whose pods are somebody else's.

use super::{Worker, status_of};
use crate::api::{ConsumerGroup, ScaleTarget};
use crate::clock;
use crate::controller::Error;
use crate::controller::cache::Guarded;
use crate::plan::{self, Feedback, Input};
use crate::view::View;

impl Worker {
    pub(super) async fn scale(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
        target: &ScaleTarget,
    ) -> Result<(), Error> {
        let status = status_of(guarded);
        let (Some(_), Some(link)) = (self.observe(&status).await?, &self.link) else {
            return Ok(());
        };
        let (writer, now) = (&self.writer, clock::now());
        link.observer.watch_closely(false);
        let guest = self
            .guests
            .read(writer, target, self.witness.membership(), now)
            .await?;
        let obstacle = match &guest {
            Ok(_) => self.guests.rival(writer, group, target).await?,
            Err(fault) => Some(fault.clone()),
        };
        let view = View {
            now,
            spec: &group.spec,
            status: &status,
            set: None,
            guest: guest.as_ref().ok(),
            pods: &[],
            witness: &self.witness,
        };

        let decide = |input: &Input| plan::scaled::plan(input, obstacle.clone());
        let (plan, status_changed) = self
            .decider
            .decide(
                (writer, &link.cluster),
                group,
                view,
                Feedback::default(),
                decide,
            )
            .await;

        if status_changed {
            writer.status(guarded, &plan.status).await?;
        }
        let present = view.guest.map(|guest| guest.replicas);
        if let Some(replicas) = plan
            .status
            .desired_replicas
            .filter(|replicas| Some(*replicas) != present)
        {
            self.guests.scale(writer, target, replicas).await?;
        }
        writer.announce_all(plan.notices).await;
        Ok(())
    }
}
