//! What the operator has seen of a group since it started. Losing it costs only time.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::hand_off::Backstage;
use super::progress::Progress;
use super::{PodView, Roster};
use crate::api::ConsumerGroupStatus;
use crate::lag::{
    GroupState, Membership, Offsets, PartitionId, PartitionOffsets, Position, Reading,
};
use crate::workload::Identity;

/// A reading older than this says nothing about now.
const STALE: SignedDuration = SignedDuration::from_secs(8);
const BLIND_AFTER: SignedDuration = SignedDuration::from_secs(10);
const UNSETTLED_AFTER: SignedDuration = SignedDuration::from_secs(30);
/// A storm has stable moments. It is over once one lasts this long.
const SETTLED_AFTER: SignedDuration = SignedDuration::from_secs(10);

/// How far the broker can be relied on to gate a rollout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sight {
    /// Not read yet, or not just now.
    #[default]
    Pending,
    Clear,
    /// Members can be seen, but the group keeps rebalancing.
    Unsettled,
    /// Kafka cannot be read, or no member can be traced to a pod.
    Blind,
}

#[derive(Debug)]
pub struct Witness {
    pub roster: Roster,
    pub progress: Progress,
    pub backstage: Backstage,
    pub sight: Sight,
    pub reading: Option<Arc<Reading>>,
    /// Since when the group has rebalanced, with no pod of ours to account for it.
    pub unsettled_since: Option<Timestamp>,
    pub stable_since: Option<Timestamp>,
    /// The number of members, and since when. A quick rebalance shows in no reading's state.
    pub size: (usize, Timestamp),
    /// Since when no pod of ours runs, or is about to.
    pub vacated_since: Option<Timestamp>,
    /// Whether the offsets have been unreadable for longer than a hiccup.
    pub cannot_read_offsets: bool,
    fresh: bool,
    offsets_read: Timestamp,
    last_read: Timestamp,
}

impl Witness {
    pub fn new(now: Timestamp) -> Self {
        Self {
            roster: Roster::default(),
            progress: Progress::default(),
            backstage: Backstage::default(),
            sight: Sight::Pending,
            reading: None,
            unsettled_since: None,
            stable_since: None,
            size: (0, now),
            vacated_since: None,
            cannot_read_offsets: false,
            fresh: false,
            offsets_read: now,
            last_read: now,
        }
    }

    /// Gives a new connection its time before Kafka counts as unreadable.
    pub fn await_reading(&mut self, now: Timestamp) {
        (self.last_read, self.offsets_read) = (now, now);
    }

    /// `None` unless it is fresh.
    pub fn membership(&self) -> Option<&Membership> {
        self.reading
            .as_ref()
            .filter(|_| self.fresh)?
            .membership
            .as_ref()
            .ok()
    }

    /// `None` unless they are fresh.
    pub fn offsets(&self) -> Option<&Offsets> {
        self.reading
            .as_ref()
            .filter(|_| self.fresh)?
            .offsets
            .as_ref()
            .ok()
    }

    /// Every partition of a fresh reading, in its order.
    pub fn partitions(&self) -> impl Iterator<Item = &PartitionOffsets> {
        self.offsets()
            .into_iter()
            .flat_map(|offsets| &offsets.partitions)
    }

    /// Those of them that could be read.
    pub fn positions(&self) -> impl Iterator<Item = (&PartitionId, Position)> {
        self.partitions()
            .filter_map(|partition| Some((&partition.id, partition.position?)))
    }

    /// The partitions that no member owns. Meaningful only while the group is stable.
    pub fn unowned(&self) -> Vec<&PartitionId> {
        let members = self
            .membership()
            .into_iter()
            .flat_map(|group| &group.members);
        let owned: HashSet<_> = members.flat_map(|member| &member.partitions).collect();
        self.partitions()
            .map(|partition| &partition.id)
            .filter(|id| !owned.contains(id))
            .collect()
    }

    /// Whether `reading` has a member that has joined since the group was last read. It will be bound
    /// to what is known of its pod, so that must be no older than the reading.
    pub fn would_meet_someone(&self, reading: &Reading) -> bool {
        let is_new = !self
            .reading
            .as_deref()
            .is_some_and(|last| std::ptr::eq(last, reading));
        is_new
            && reading
                .membership
                .as_ref()
                .is_ok_and(|group| self.roster.lacks_any(&group.members))
    }

    pub fn observe(
        &mut self,
        identity: &Identity,
        reading: Option<Arc<Reading>>,
        pods: &[PodView],
        status: &ConsumerGroupStatus,
        now: Timestamp,
    ) {
        self.backstage.forget_all_but(pods);
        // Ends first: a member in the new reading may already be the successor's.
        self.roster.follow(pods, now);
        let is_new = reading.as_ref().map(Arc::as_ptr) != self.reading.as_ref().map(Arc::as_ptr);
        if let Some((reading, Ok(group))) = reading
            .as_ref()
            .filter(|_| is_new)
            .map(|reading| (reading, &reading.membership))
        {
            self.roster.enrol(identity, group, pods, status, now);
            self.roster.follow(pods, now);
            if let Ok(offsets) = &reading.offsets {
                self.progress.record(group, offsets);
                self.offsets_read = now;
            }
            self.track_settling(group, now);
            self.last_read = now;
        }
        self.reading = reading;
        let vacated = pods.iter().all(|pod| pod.deleted.is_some() && pod.finished);
        self.vacated_since = self.vacated_since.or(Some(now)).filter(|_| vacated);
        let silence = now.duration_since(self.last_read);
        self.fresh = silence < STALE;
        self.cannot_read_offsets = now.duration_since(self.offsets_read) >= BLIND_AFTER;
        self.sight = match self.membership() {
            None if silence < BLIND_AFTER => Sight::Pending,
            None => Sight::Blind,
            Some(_) if self.cannot_trace(pods, now) => Sight::Blind,
            Some(_)
                if self
                    .unsettled_since
                    .is_some_and(|since| now.duration_since(since) >= UNSETTLED_AFTER) =>
            {
                Sight::Unsettled
            }
            Some(_) => Sight::Clear,
        };
    }

    fn track_settling(&mut self, group: &Membership, now: Timestamp) {
        if self.size.0 != group.members.len() {
            self.size = (group.members.len(), now);
        }
        let arrived = self
            .roster
            .entries()
            .any(|entry| entry.seen == now && entry.is_first_of_its_pod);
        if group.state != GroupState::Rebalancing {
            let since = self.stable_since.filter(|_| !arrived).unwrap_or(now);
            self.stable_since = Some(since);
            // Hand-offs bring one new member after the other with no rebalance, which is no storm.
            if arrived && self.sight != Sight::Unsettled {
                self.unsettled_since = self.unsettled_since.and(Some(now));
            }
            self.unsettled_since
                .take_if(|_| now.duration_since(since) >= SETTLED_AFTER);
            return;
        }
        self.stable_since = None;
        let accounted_for = arrived || self.roster.entries().any(|entry| entry.ended.is_some());
        if self.unsettled_since.is_none() || (accounted_for && self.sight != Sight::Unsettled) {
            self.unsettled_since = Some(now);
        }
    }

    /// An application behind NAT that ignores our ids has members that look like anybody's.
    fn cannot_trace(&self, pods: &[PodView], now: Timestamp) -> bool {
        const AMPLE_START: SignedDuration = SignedDuration::from_mins(5);
        !self.roster.foreign.is_empty()
            && self.roster.entries().next().is_none()
            && pods
                .iter()
                .any(|pod| pod.ready && now.duration_since(pod.created) > AMPLE_START)
    }
}
