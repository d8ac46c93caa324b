//! The start of a pass: making sure that no other ConsumerGroup acts on the same Kafka group.

use std::ops::ControlFlow;

use super::{Worker, status_of};
use crate::api::{ConsumerGroup, ConsumerGroupStatus};
use crate::controller::Error;
use crate::controller::cache::Guarded;
use crate::plan::claim::{self, Verdict};

impl Worker {
    /// Breaks if the pass is to go no further.
    pub(super) async fn claim(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
    ) -> Result<ControlFlow<()>, Error> {
        let Some(reading) = self.link.as_ref().and_then(|link| link.observer.latest()) else {
            return Ok(ControlFlow::Break(()));
        };
        let cluster = reading.cluster_id.as_deref().ok_or_else(|| {
            reading
                .offsets
                .as_ref()
                .map_or_else(ToString::to_string, |_| "it gives no cluster id".into())
        });
        // Whoever comes later sees a claim that has been confirmed, so the namespace need not be searched again.
        let is_settled = !claim::acts(group)
            || (self.confirmed_claim.is_some()
                && self.confirmed_claim.as_deref() == cluster.as_deref().ok());
        let is_rival = |other: &Guarded| {
            other
                .0
                .as_ref()
                .is_ok_and(|other| claim::is_rival(group, other))
        };
        let rivals = match is_settled {
            true => vec![],
            false => self.writer.cache.groups.in_namespace(&self.key.0, is_rival),
        };
        let rivals: Vec<_> = rivals
            .iter()
            .filter_map(|rival| rival.0.as_ref().ok())
            .collect();
        let is_known = cluster.is_ok();
        match claim::judge(group, cluster, &rivals) {
            Verdict::Proceed => {
                if is_known {
                    self.confirmed_claim = claim::claim_of(group).map(String::from);
                }
                return Ok(ControlFlow::Continue(()));
            }
            Verdict::Record(claimed_cluster) => {
                self.confirmed_claim = None;
                let status = ConsumerGroupStatus {
                    claimed_cluster,
                    ..status_of(guarded).into_owned()
                };
                self.writer.status(guarded, &status).await?;
            }
            Verdict::Wait => {}
            Verdict::Refuse(fault) => self.stall(guarded, fault).await?,
        }
        Ok(ControlFlow::Break(()))
    }
}
