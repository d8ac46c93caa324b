//! What is known of one group at one moment, from Kubernetes and Kafka together. No I/O.

mod guest;
mod hand_off;
mod pod;
mod progress;
mod roster;
mod set;
mod strangers;
mod witness;

use jiff::{SignedDuration, Timestamp};

pub use guest::{Guest, GuestPod};
#[cfg(test)]
pub use hand_off::Turn;
pub use hand_off::{Door, HandOff};
#[cfg(test)]
pub use pod::Process;
pub use pod::{PodView, Stuck};
pub use progress::Track;
pub use roster::{Entry, Roster};
pub use set::SetView;
pub use strangers::guess_pods;
pub use witness::{Sight, Witness};

use crate::api::{ConsumerGroupSpec, ConsumerGroupStatus};
use crate::lag::{GroupState, Member, Membership, PartitionId};
use crate::workload::Slot;

/// How long a pod with no probe is given, beyond its usual start, when Kafka cannot say if it joined.
const BLIND_MARGIN: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub now: Timestamp,
    pub spec: &'a ConsumerGroupSpec,
    pub status: &'a ConsumerGroupStatus,
    pub set: Option<&'a SetView>,
    /// The workload of `scaleTargetRef`, in place of `set` and `pods`.
    pub guest: Option<&'a Guest>,
    /// Sorted by slot.
    pub pods: &'a [PodView],
    pub witness: &'a Witness,
}

impl<'a> View<'a> {
    pub fn since(&self, then: Timestamp) -> SignedDuration {
        self.now.duration_since(then)
    }

    pub fn membership(&self) -> Option<&'a Membership> {
        self.witness.membership()
    }

    pub fn is_rebalancing(&self) -> bool {
        self.membership()
            .is_some_and(|group| group.state == GroupState::Rebalancing)
    }

    pub fn pod(&self, slot: Slot) -> Option<&'a PodView> {
        PodView::find(self.pods, slot)
    }

    /// The pods that are not on their way out.
    pub fn live_pods(&self) -> impl Iterator<Item = &'a PodView> + use<'a> {
        self.pods.iter().filter(|pod| pod.deleted.is_none())
    }

    /// The members whose process runs in this pod.
    pub fn members_of(&self, pod: &PodView) -> impl Iterator<Item = &'a Member> + use<'a> {
        self.witness
            .roster
            .in_slot(pod.slot)
            .filter(|entry| entry.is_live())
            .map(|entry| &entry.member)
    }

    pub fn partitions_of(&self, pod: &PodView) -> impl Iterator<Item = &'a PartitionId> + use<'a> {
        self.members_of(pod).flat_map(|member| &member.partitions)
    }

    /// When the last of the pod's consuming containers made a member, if all have.
    pub fn joined_at(&self, pod: &PodView) -> Option<Timestamp> {
        let first_member = |container: usize| {
            let entries = self.witness.roster.in_slot(pod.slot);
            entries
                .filter(|entry| entry.is_live() && entry.seat.container == container)
                .map(|entry| entry.seen)
                .min()
        };
        (0..pod.processes.len())
            .map(first_member)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .max()
    }

    /// Whether the pod does its work, as far as can be told.
    pub fn is_serving(&self, pod: &PodView) -> bool {
        let joined = match self.witness.sight {
            Sight::Blind => {
                self.since(pod.created) >= self.start_time().unwrap_or_default() + BLIND_MARGIN
            }
            _ => self.joined_at(pod).is_some(),
        };
        joined && pod.ready && pod.deleted.is_none() && !self.is_stranded(pod)
    }

    /// Whether the pod can be expected to join soon.
    pub fn is_starting(&self, pod: &PodView) -> bool {
        let in_time = self.since(pod.created) < self.spec.rollout.progress_deadline.0;
        in_time
            && pod.stuck.is_none()
            && pod.deleted.is_none()
            && !pod.node_lost
            && !self.is_serving(pod)
    }

    /// Whether the pod's node has gone silent, so that the pod may or may not still run.
    pub fn is_stranded(&self, pod: &PodView) -> bool {
        const PAST_GRACE: SignedDuration = SignedDuration::from_secs(30);
        pod.node_lost
            || pod
                .deleted
                .is_some_and(|deadline| self.since(deadline) > PAST_GRACE)
    }

    /// How long a pod takes from its creation to joining, once that has been measured.
    pub fn start_time(&self) -> Option<SignedDuration> {
        let seconds = self
            .witness
            .roster
            .start_seconds
            .or(self.status.start_seconds)?;
        Some(SignedDuration::from_secs(seconds.into()))
    }

    /// The longest restart for which it is better that partitions wait than that they move.
    pub fn tolerable_restart(&self) -> SignedDuration {
        self.spec
            .target_delay
            .0
            .min(self.spec.client.session_timeout.0)
            / 2
    }
}
