//! The operator's own decision code, fed from a simulated group.

use jiff::{SignedDuration, Timestamp};

use super::outcome::Decision;
use super::{Group, Scaler};
use crate::lag::{History, Offsets, POLL_INTERVAL, PartitionId, PartitionOffsets, Position};
use crate::scaling::{Autoscaler, Fleet, Policy};

/// A static member does not leave by itself: the operator removes it once its pod has stopped.
const REMOVAL_SECONDS: u32 = 1;

pub struct Operator {
    pub autoscaler: Autoscaler,
    pub history: History,
    pub policy: Policy,
    pub decisions: Vec<Decision>,
    offsets: Offsets,
}

impl Operator {
    pub fn new(policy: Policy, partitions: u32) -> Self {
        let unread = |index| PartitionOffsets {
            id: PartitionId {
                topic: "topic".into(),
                index,
            },
            position: None,
        };
        Self {
            autoscaler: Autoscaler::default(),
            history: History::default(),
            policy,
            decisions: Vec::new(),
            offsets: Offsets {
                at: Timestamp::UNIX_EPOCH,
                partitions: (0..partitions as i32).map(unread).collect(),
            },
        }
    }

    /// Polls the group if that is due, and scales it. `distort` may change what the law is told.
    pub fn steer_with(
        &mut self,
        group: &mut Group,
        distort: impl FnOnce(&mut Offsets, &mut Fleet),
    ) {
        if !u64::from(group.now).is_multiple_of(POLL_INTERVAL.as_secs()) {
            return;
        }
        self.read(group);
        let mut fleet = Self::fleet(group);
        distort(&mut self.offsets, &mut fleet);
        let now = self.offsets.at;
        self.history.record(&self.offsets);
        self.autoscaler.observe(&self.history, &fleet, &self.policy);
        if let Some(proposal) = self
            .autoscaler
            .propose(&self.history, &fleet, &self.policy, now)
        {
            self.autoscaler.accept(&proposal, now);
            group.scale(proposal.replicas, REMOVAL_SECONDS);
            self.decisions.push(Decision {
                second: group.now,
                replicas: proposal.replicas,
                reason: proposal.reason.as_str(),
                message: proposal.message,
            });
        }
    }

    pub fn fleet(group: &Group) -> Fleet<'_> {
        Fleet {
            replicas: group.replicas(),
            joined: group.joined as u32,
            stable: group.is_stable(),
            owners: &group.owners,
            members_per_pod: 1,
            start_seconds: Some(group.app.start_seconds.into()),
            planned_restart: false,
            release: "",
            stateful: false,
        }
    }

    fn read(&mut self, group: &Group) {
        const START: Timestamp = Timestamp::constant(1_000_000_000, 0);
        self.offsets.at = START + SignedDuration::from_secs(group.now.into());
        for (reading, partition) in self.offsets.partitions.iter_mut().zip(&group.topic) {
            reading.position = Some(Position {
                start: 0,
                end: partition.end as i64,
                committed: (partition.committed > 0).then_some(partition.committed as i64),
            });
        }
    }
}

impl Scaler for Operator {
    fn name(&self) -> String {
        "evenkeel".to_owned()
    }

    fn steer(&mut self, group: &mut Group) {
        self.steer_with(group, |_, _| {});
    }

    fn decisions(&self) -> &[Decision] {
        &self.decisions
    }
}
