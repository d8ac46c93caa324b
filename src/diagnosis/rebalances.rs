//! Counts the rebalances that the operator did not cause.
//!
//! A classic group's description has no generation, so a rebalance is told by the group's state, or
//! by members or partitions that differ from one reading to the next.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use jiff::{SignedDuration, Timestamp};

use super::Sample;
use super::readers::Readers;
use crate::api::{ConsumerGroupStatus, Phase};
use crate::lag::{GroupState, Member, Membership};

/// Changes this close together are rounds of one rebalance.
const ROUNDS_WITHIN: SignedDuration = SignedDuration::from_secs(8);
const RECENT: SignedDuration = SignedDuration::from_mins(10);

const FREQUENT: (usize, SignedDuration) = (6, SignedDuration::from_mins(2));

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    state: GroupState,
    members: u64,
    assignment: u64,
}

impl Shape {
    fn of(group: &Membership) -> Self {
        fn hash(value: impl Hash) -> u64 {
            BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
        }
        // A static member's successor has a new member id, and causes no rebalance.
        fn seat(member: &Member) -> &str {
            member.instance_id.as_deref().unwrap_or(&member.id)
        }
        let members = group.members.iter();
        let owned = (members.clone())
            .flat_map(|it| it.partitions.iter().map(move |id| hash((seat(it), id))));
        Self {
            state: group.state,
            members: members.map(|it| hash(seat(it))).fold(0, u64::wrapping_add),
            assignment: owned.fold(0, u64::wrapping_add),
        }
    }
}

pub(super) struct Rebalances {
    pub unplanned: u64,
    recent: VecDeque<Timestamp>,
    last: Option<Shape>,
    /// When the group was last seen to rebalance, planned or not.
    pub unrest_at: Timestamp,
    /// Whether that unrest has yet to show that it is a rebalance.
    is_in_doubt: bool,
    /// When the operator last began a change that the group has not absorbed yet.
    planned_at: Option<Timestamp>,
    last_scaling: Option<Timestamp>,
}

impl Rebalances {
    pub fn new(status: &ConsumerGroupStatus, now: Timestamp) -> Self {
        let at_rest = status.desired_replicas == Some(status.ready_replicas);
        Self {
            unplanned: 0,
            recent: VecDeque::new(),
            last: None,
            unrest_at: Timestamp::UNIX_EPOCH,
            is_in_doubt: false,
            planned_at: (!at_rest).then_some(now),
            last_scaling: status.last_scaling.as_ref().map(|it| it.time),
        }
    }

    /// The unplanned ones of the last ten minutes.
    pub fn recent(&self) -> usize {
        self.recent.len()
    }

    /// Whether they come so often that the group hardly rests. The law misses those that move
    /// partitions only within a pod, and those with a pause in between.
    pub fn are_frequent(&self, now: Timestamp) -> bool {
        let nth_last = self.recent.iter().nth_back(FREQUENT.0 - 1);
        nth_last.is_some_and(|at| now.duration_since(*at) < FREQUENT.1)
    }

    pub fn observe(&mut self, sample: &Sample, readers: &Readers) {
        let view = sample.view;
        let Some(shape) = view.membership().map(Shape::of) else {
            return;
        };
        self.follow_plans(sample);
        self.recent.retain(|at| view.since(*at) < RECENT);
        let Some(last) = self.last.replace(shape) else {
            return;
        };
        if shape == last && shape.state != GroupState::Rebalancing {
            let absorbed = |at: &mut Timestamp| {
                let quiet = view.since(self.unrest_at.max(*at)) > ROUNDS_WITHIN;
                let whole = view.status.replicas == sample.fleet.replicas
                    && sample.fleet.joined == sample.fleet.replicas;
                // A workload's pods are not counted once they stop, and their members go later.
                let leaving = view.guest.is_some()
                    && readers.joined.len() > sample.fleet.replicas as usize
                    && view.since(*at) < view.spec.client.session_timeout.0 * 2;
                quiet && whole && !leaving
            };
            self.planned_at.take_if(absorbed);
            return;
        }
        let counted_lately = (self.recent.back()).is_some_and(|at| view.since(*at) < ROUNDS_WITHIN);
        let is_new = self.is_in_doubt
            || view.since(self.unrest_at) >= ROUNDS_WITHIN
            || (shape.members != last.members && !counted_lately);
        self.unrest_at = view.now;
        // A KIP-848 group also looks unsettled while a static member restarts or hands off.
        self.is_in_doubt = is_new
            && view.membership().is_some_and(|it| it.consumer_protocol)
            && (shape.members, shape.assignment) == (last.members, last.assignment);
        // The first members of an empty group disturb nobody.
        let is_start = last.state == GroupState::Empty && self.recent.is_empty();
        if is_new && !self.is_in_doubt && shape != last && !is_start && self.planned_at.is_none() {
            self.unplanned += 1;
            self.recent.push_back(view.now);
        }
    }

    fn follow_plans(&mut self, sample: &Sample) {
        let view = sample.view;
        let scaled = view.status.last_scaling.as_ref().map(|it| it.time);
        let rolling = (view.status.rollout.as_ref())
            .is_some_and(|rollout| matches!(rollout.phase, Phase::Canary | Phase::Rolling));
        if std::mem::replace(&mut self.last_scaling, scaled) != scaled || rolling {
            self.planned_at = Some(view.now);
        }
        let deadline = view.spec.rollout.progress_deadline.0;
        self.planned_at
            .take_if(|at| view.spec.is_watched() || view.since(*at) > deadline);
    }
}
