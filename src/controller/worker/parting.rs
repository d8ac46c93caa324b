//! Ending the pods that the operator ran, when the group is deleted or loses its template.

use kube::ResourceExt;

use super::{FINALIZER, Worker, status_of};
use crate::api::ConsumerGroup;
use crate::clock;
use crate::controller::Error;
use crate::controller::cache::Guarded;
use crate::controller::children::Live;
use crate::controller::steps::Scene;
use crate::plan::deletion;
use crate::view::View;

impl Worker {
    /// Stops the pods and removes their members, then drops the finalizer.
    pub(super) async fn see_out(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
        live: &Live,
    ) -> Result<(), Error> {
        // `--cascade=orphan` asks for the pods to stay.
        if group.finalizers().iter().any(|name| name == "orphan") {
            return self.release(guarded).await;
        }
        live.delete(&self.writer).await?;
        let status = status_of(guarded);
        let (Some(pods), Some(link)) = (self.observe(&status).await?, &self.link) else {
            return Ok(());
        };
        link.observer.watch_closely(true);
        let now = clock::now();
        let view = View {
            now,
            spec: &group.spec,
            status: &status,
            set: None,
            guest: None,
            pods: &pods,
            witness: &self.witness,
        };
        let began = group
            .metadata
            .deletion_timestamp
            .as_ref()
            .map_or(now, |deleted| deleted.0);
        let farewell = deletion::plan(&view, began, self.steps.is_removal_refused(now));

        let scene = Scene {
            writer: &self.writer,
            link,
            group_id: &group.spec.group_id,
            pods: &pods,
            new_pod: &|_| None,
        };
        self.steps
            .remove_members(&scene, &farewell.steps, &mut self.witness.roster)
            .await;
        self.steps.change_pods(&scene, &farewell.steps).await?;
        if farewell.done {
            self.release(guarded).await
        } else {
            Ok(())
        }
    }

    pub(super) async fn release(&self, group: &Guarded) -> Result<(), Error> {
        let others: Vec<&str> = group
            .finalizers()
            .iter()
            .map(String::as_str)
            .filter(|name| *name != FINALIZER)
            .collect();
        if others.len() == group.finalizers().len() {
            Ok(())
        } else {
            self.writer.finalizers(group, others).await
        }
    }
}
