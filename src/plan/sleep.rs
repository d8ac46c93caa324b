//! Scaling to zero without losing the group's place.
//!
//! A partition with no commit starts wherever `auto.offset.reset` says, which under `latest` skips
//! the very message that woke the group. Only an empty group takes a commit from outside, so the
//! start positions are settled before the pods stop and committed after.

use jiff::SignedDuration;

use super::{Fault, Feedback};
use crate::api::{OffsetReset, Sleep, StartOffset};
use crate::lag::{GroupState, PartitionId, Position};
use crate::view::View;

/// Keeps status bounded.
const MAX_START_OFFSETS: usize = 500;
/// Beyond the session timeout, for the last pod's grace period.
const EMPTYING: SignedDuration = SignedDuration::from_secs(45);

/// Partitions whose messages the group has passed over. An empty one needs no record: it starts
/// from its oldest message, whenever that comes.
fn skipped<'a>(view: &View<'a>) -> impl Iterator<Item = (&'a PartitionId, Position)> {
    view.witness
        .positions()
        .filter(|(_, at)| at.committed.is_none() && at.end > at.start)
}

/// Why a group that may scale to zero must keep a pod.
pub fn obstacle(view: &View, feedback: &Feedback) -> Option<Fault> {
    view.spec
        .autoscaling
        .as_ref()
        .filter(|autoscaling| autoscaling.min_replicas == 0)?;
    let why = if let Some(error) = &feedback.commits_refused {
        format!("its offsets cannot be kept: {error}")
    } else if view.status.sleep.is_some() {
        return None;
    } else if view.spec.client.auto_offset_reset != Some(OffsetReset::Latest) {
        let (id, _) = skipped(view).next()?;
        format!(
            "{id} has messages and no commit; if they are meant to be skipped, set spec.client.autoOffsetReset: latest"
        )
    } else {
        skipped(view).nth(MAX_START_OFFSETS)?;
        format!("more than {MAX_START_OFFSETS} partitions have messages and no commit")
    };
    Some(Fault::new(
        "CannotSleep",
        format!("The group keeps a pod, since {why}"),
    ))
}

pub fn record(view: &View) -> Sleep {
    let start = |(id, at): (&PartitionId, Position)| StartOffset {
        topic: id.topic.to_string(),
        partition: id.index,
        offset: at.end,
    };
    Sleep {
        since: view.now,
        start_offsets: skipped(view).map(start).collect(),
    }
}

/// Where each partition is to start. `committed` knows a commit that the broker no longer has.
pub fn starts(
    view: &View,
    committed: impl Fn(&PartitionId) -> Option<i64>,
) -> Vec<(PartitionId, i64)> {
    let recorded = |id: &PartitionId| {
        let mut offsets = view
            .status
            .sleep
            .iter()
            .flat_map(|sleep| &sleep.start_offsets);
        offsets
            .find(|start| *start.topic == *id.topic && start.partition == id.index)
            .map(|start| start.offset)
    };
    // A position outside the log, as of a recreated topic, would leave it to `auto.offset.reset` again.
    let start = |(id, at): (&PartitionId, Position)| {
        let known = committed(id)
            .or_else(|| recorded(id))
            .filter(|offset| (at.start..=at.end).contains(offset));
        (id.clone(), at.committed.or(known).unwrap_or(at.start))
    };
    view.witness.positions().map(start).collect()
}

pub fn is_asleep_and_empty(view: &View) -> bool {
    view.status.sleep.is_some()
        && view
            .membership()
            .is_some_and(|group| group.state == GroupState::Empty)
}

/// Whether a pod that started now could skip messages, and waiting may yet prevent that.
pub fn must_stay_asleep(view: &View) -> bool {
    let Some(sleep) = &view.status.sleep else {
        return false;
    };
    view.witness
        .positions()
        .any(|(_, at)| at.committed.is_none())
        && (is_asleep_and_empty(view)
            || view.since(sleep.since) < view.spec.client.session_timeout.0 + EMPTYING)
}
