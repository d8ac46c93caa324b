//! The world's broker, and its consumers' joining and reading.

use super::world::{PARTITIONS, World};
use crate::fixtures::identity;
use crate::lag::{
    GroupState, KafkaError, Member, Membership, Offsets, PartitionId, PartitionOffsets, Reading,
};
use crate::workload::Slot;

impl World {
    pub(super) fn run_kafka(&mut self) {
        for pod in self
            .pods
            .values_mut()
            .filter(|pod| pod.view.is_running() && pod.image != "mute")
        {
            let start = if pod.image.starts_with("slow") { 40 } else { 2 };
            // A stand-in that is about to crash has yet to come up.
            let fails = pod.image == "crash" && pod.view.turn.errand.is_some();
            if self.now.duration_since(pod.began).as_secs() >= start && !fails {
                pod.client.warm_since.get_or_insert(self.now);
            }
        }
        self.run_clients();
        for pod in self.pods.values_mut() {
            if pod.client.has_turn && pod.member.is_none() {
                let member =
                    pod.member
                        .insert(format!("member-{}-{}", pod.view.uid, pod.view.restarts()));
                let took_over = self
                    .members
                    .insert(
                        identity().member_name(&spelled(pod.view.slot), 0),
                        member.clone(),
                    )
                    .is_some();
                self.rebalances += usize::from(!took_over);
            }
        }
        for partition in 0..PARTITIONS {
            let owner = self.members.values().cycle().nth(partition);
            let reads = self.pods.values().any(|pod| {
                pod.member.is_some() && pod.member.as_ref() == owner && pod.image != "idle"
            });
            let position = &mut self.positions[partition];
            position.committed = if reads && !self.storm {
                Some(position.end)
            } else {
                position.committed
            };
            position.end += 10;
        }
        let working = self
            .pods
            .values()
            .filter(|pod| pod.member.is_some())
            .count();
        let down = (self.group.spec.replicas as usize).saturating_sub(working);
        self.most_down = self.most_down.max(down);
        self.down_for = if down > 0 { self.down_for + 1 } else { 0 };
        self.longest_down = self.longest_down.max(self.down_for);
    }

    pub(super) fn reading(&self) -> Reading {
        if self.kafka_down {
            let error = KafkaError::Unreachable("down".into());
            return Reading {
                membership: Err(error.clone()),
                offsets: Err(error),
                missing_topics: vec![],
                details: Default::default(),
                leader_fault: None,
                cluster_id: None,
            };
        }
        let id = |index: usize| PartitionId {
            topic: "orders".into(),
            index: index as i32,
        };
        let member = |(rank, (instance_id, member_id)): (usize, (&String, &String))| Member {
            id: member_id.clone(),
            instance_id: Some(instance_id.clone()),
            partitions: (rank..PARTITIONS)
                .step_by(self.members.len())
                .filter(|_| !self.storm)
                .map(id)
                .collect(),
            ..Member::default()
        };
        let mut joined = self.pods.values().filter(|pod| pod.member.is_some());
        let spoken = joined.next().and_then(|pod| pod.view.balance.as_ref());
        let membership = Membership {
            at: self.now,
            state: if self.storm {
                GroupState::Rebalancing
            } else {
                GroupState::Stable
            },
            consumer_protocol: false,
            assignor: spoken.map_or_else(String::new, |balance| balance.assignors[0].clone()),
            members: self.members.iter().enumerate().map(member).collect(),
        };
        let partitions = self
            .positions
            .iter()
            .enumerate()
            .map(|(index, at)| PartitionOffsets {
                id: id(index),
                position: Some(*at),
            });
        Reading {
            membership: Ok(membership),
            offsets: Ok(Offsets {
                at: self.now,
                partitions: partitions.collect(),
            }),
            missing_topics: vec![],
            details: Default::default(),
            leader_fault: None,
            cluster_id: None,
        }
    }
}

fn spelled(slot: Slot) -> String {
    match slot {
        Slot::Main(ordinal) | Slot::StandIn(ordinal) => ordinal.to_string(),
        Slot::Relief(index) => format!("relief{index}"),
    }
}
