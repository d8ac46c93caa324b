//! Makes the requests that let a group sleep: see [`crate::plan::sleep`].

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::writer::Writer;
use crate::kafka::Cluster;
use crate::lag::{KafkaError, PartitionId};
use crate::plan::sleep;
use crate::view::View;

/// How long a refusal keeps the group awake before it is put to the test again.
const REFUSAL_LASTS: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub struct Keeper {
    /// Under KIP-848 an old commit can expire the moment its group is empty.
    last_commits: HashMap<PartitionId, i64>,
    secured: Option<Vec<(PartitionId, i64)>>,
    refusal: Option<(Timestamp, KafkaError)>,
}

impl Keeper {
    pub fn refusal(&self, now: Timestamp) -> Option<KafkaError> {
        self.refusal
            .clone()
            .filter(|(at, _)| now.duration_since(*at) < REFUSAL_LASTS)
            .map(|(_, error)| error)
    }

    /// Call when the group is about to fall asleep.
    pub async fn check_rights(&mut self, cluster: &Cluster, view: &View<'_>) {
        let starts = sleep::starts(view, |_| None);
        self.last_commits = view
            .witness
            .positions()
            .filter_map(|(id, at)| Some((id.clone(), at.committed?)))
            .collect();
        self.refusal = cluster
            .check_commit_rights(&view.spec.group_id, &starts)
            .await
            .err()
            .map(|error| (view.now, error));
    }

    /// Secures a sleeping group's offsets, and again if partitions are added or offsets are moved.
    pub async fn secure(&mut self, writer: &Writer, cluster: &Cluster, view: &View<'_>) {
        if !sleep::is_asleep_and_empty(view) {
            self.secured = None;
            return;
        }
        let starts = sleep::starts(view, |id| self.last_commits.get(id).copied());
        let uncommitted = view
            .witness
            .positions()
            .any(|(_, at)| at.committed.is_none());
        if starts.is_empty()
            || (self.secured.as_ref() == Some(&starts) && !uncommitted)
            || self.refusal(view.now).is_some()
        {
            return;
        }
        match cluster.secure_offsets(&view.spec.group_id, &starts).await {
            Ok(()) => {
                writer.note("secure offsets");
                self.secured = Some(starts);
            }
            Err(error @ KafkaError::Unreachable(_)) => {
                tracing::warn!(%error, "cannot secure the offsets yet")
            }
            Err(error) => self.refusal = Some((view.now, error)),
        }
    }
}
