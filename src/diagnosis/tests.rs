//! What takes too long, or needs too much, to be shown with a real broker.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::json;

use super::*;
use crate::api::{ConsumerGroup, ScalingDecision};
use crate::fixtures::{group_with, identity};
use crate::lag::{
    GroupState, Member, Membership, Offsets, PartitionDetails, PartitionId, PartitionOffsets,
    Position, Reading, Retention, Stamp, TopicDetails, seconds,
};
use crate::plan::Owners;
use crate::view::{Guest, GuestPod, Witness};

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn id(index: usize) -> PartitionId {
    let (topic, index) = ("orders".into(), index as i32);
    PartitionId { topic, index }
}

fn workload(replicas: u32) -> Guest {
    let pod = |rank| GuestPod {
        name: format!("theirs-{rank}"),
        created: START,
        ip: Some(format!("10.0.0.{rank}")),
        revision: String::new(),
        has_claims: false,
    };
    Guest {
        replicas,
        pods: (0..replicas).map(pod).collect(),
        ..Guest::default()
    }
}

struct Rig {
    group: ConsumerGroup,
    guest: Option<Guest>,
    status: ConsumerGroupStatus,
    /// Each one's member id and instance id.
    members: Vec<(String, Option<String>)>,
    state: GroupState,
    consumer_protocol: bool,
    log: Vec<Position>,
    details: Details,
    second: i64,
    witness: Witness,
    history: History,
    law: Autoscaler,
    diagnosis: Diagnosis,
}

impl Rig {
    fn watching(partitions: usize, members: usize) -> Self {
        let mut group = group_with(json!({}));
        group.spec.template = None;
        let (status, committed) = (ConsumerGroupStatus::default(), Some(0));
        Self {
            group,
            guest: None,
            members: (0..members).map(|it| (it.to_string(), None)).collect(),
            state: GroupState::Stable,
            consumer_protocol: false,
            log: vec![
                Position {
                    start: 0,
                    end: 0,
                    committed
                };
                partitions
            ],
            details: Details::default(),
            second: 0,
            witness: Witness::new(START),
            history: History::default(),
            law: Autoscaler::default(),
            diagnosis: Diagnosis::restore(&status, START),
            status,
        }
    }

    fn now(&self) -> Timestamp {
        START + SignedDuration::from_secs(self.second)
    }

    fn scaling(partitions: usize, pods: u32) -> Self {
        let mut rig = Self::watching(partitions, pods as usize);
        let target = json!({"name": "theirs"});
        rig.group.spec.scale_target_ref = serde_json::from_value(target).unwrap();
        rig.guest = Some(workload(pods));
        rig
    }

    fn scale_to(&mut self, to: u32) {
        self.guest = Some(workload(to));
        self.status.last_scaling = Some(ScalingDecision {
            time: self.now(),
            from: self.status.replicas,
            to,
            reason: String::new(),
            message: String::new(),
        });
    }

    fn restart_operator(&mut self) {
        (self.history, self.law) = Default::default();
        self.diagnosis = Diagnosis::restore(&self.status, self.now());
    }

    /// Ten messages a second reach each partition, and `commits` says which are read up by then.
    fn run(&mut self, seconds: i64, commits: impl Fn(usize, i64) -> bool) -> Health {
        let mut worst = Health::Ok;
        for _ in 0..seconds / 2 {
            self.second += 2;
            for (index, position) in self.log.iter_mut().enumerate() {
                position.end += 20;
                if commits(index, self.second) {
                    position.committed = Some(position.end);
                }
            }
            self.read();
            worst = worst.max(self.diagnosis.report.health);
        }
        worst
    }

    fn keep_up(&mut self, seconds: i64) {
        self.run(seconds, |_, _| true);
    }

    fn reading(&self) -> Reading {
        let member =
            |(rank, (member_id, instance_id)): (usize, &(String, Option<String>))| Member {
                id: member_id.clone(),
                instance_id: instance_id.clone(),
                host: format!("10.0.0.{rank}"),
                partitions: (rank..self.log.len())
                    .step_by(self.members.len())
                    .map(id)
                    .collect(),
                ..Member::default()
            };
        let partition = |(index, position): (usize, &Position)| PartitionOffsets {
            id: id(index),
            position: Some(*position),
        };
        Reading {
            membership: Ok(Membership {
                at: self.now(),
                state: if self.members.is_empty() {
                    GroupState::Empty
                } else {
                    self.state
                },
                consumer_protocol: self.consumer_protocol,
                assignor: "range".into(),
                members: self.members.iter().enumerate().map(member).collect(),
            }),
            offsets: Ok(Offsets {
                at: self.now(),
                partitions: self.log.iter().enumerate().map(partition).collect(),
            }),
            missing_topics: vec![],
            details: self.details.clone(),
            leader_fault: None,
            cluster_id: None,
        }
    }

    fn read(&mut self) {
        let (now, reading) = (self.now(), Arc::new(self.reading()));
        self.witness
            .observe(&identity(), Some(reading), &[], &self.status, now);
        let pods = self.guest.as_ref().map(|guest| guest.pods.len());
        self.status.replicas = pods.unwrap_or(self.members.len()) as u32;
        let view = View {
            now,
            spec: &self.group.spec,
            status: &self.status,
            set: None,
            guest: self.guest.as_ref(),
            pods: &[],
            witness: &self.witness,
        };
        let (owners, policy) = (Owners::of(&view), &Policy::default());
        let fleet = &owners.fleet(&view);
        self.history
            .record_with(self.witness.offsets().unwrap(), &self.details);
        self.law.observe(&self.history, fleet, policy);
        self.diagnosis.observe(Sample {
            view: &view,
            history: &self.history,
            details: &self.details,
            law: &self.law,
            fleet,
            policy,
        });
        self.diagnosis.report.write_to(&mut self.status);
    }

    fn reasons(&self) -> Vec<&str> {
        self.status.findings.iter().map(|it| &*it.reason).collect()
    }

    fn unplanned(&self) -> u64 {
        self.diagnosis.report.unplanned_rebalances
    }
}

#[test]
fn a_group_that_commits_every_five_minutes_without_members_is_healthy_once_that_is_known() {
    let mut rig = Rig::watching(2, 0);
    let checkpoints = |_, second| second % 300 == 0;
    rig.run(320, checkpoints);

    assert_eq!(rig.run(3000, checkpoints), Health::Ok);
    assert_eq!(rig.run(700, |_, _| false), Health::Err);
    assert_eq!(rig.reasons(), ["NoConsumers"]);
}

#[test]
fn a_slow_group_is_healthy_while_it_is_within_its_target() {
    let mut rig = Rig::watching(2, 1);
    rig.group.spec.target_delay.0 = SignedDuration::from_mins(5);

    assert_eq!(rig.run(1000, |_, second| second % 200 == 0), Health::Ok);
    assert_eq!(rig.reasons(), [""; 0]);
}

#[test]
fn a_restart_of_the_operator_neither_clears_a_finding_nor_keeps_a_cured_one() {
    let mut rig = Rig::watching(4, 2);
    let all_but_one = |index, _| index != 3;
    rig.run(100, all_but_one);
    let since = rig.status.findings[0].since;

    rig.restart_operator();
    let (offset, time) = (0, seconds(START));
    let stamp = Some(Stamp {
        offset,
        time,
        looked_up_at: time,
    });
    rig.details.partitions.insert(
        id(3),
        PartitionDetails {
            stamp,
            ..Default::default()
        },
    );
    for _ in 0..100 {
        assert_eq!(rig.run(2, all_but_one), Health::Err);
        assert_eq!(
            (rig.reasons(), rig.status.findings[0].since),
            (vec!["StuckPartition"], since)
        );
    }

    rig.restart_operator();
    rig.keep_up(100);
    assert_eq!(
        (rig.status.health, rig.reasons()),
        (Some(Health::Ok), vec![])
    );
}

#[test]
fn while_kafka_cannot_be_read_findings_stay_and_figures_give_way_to_the_time_of_the_last_sample() {
    let mut rig = Rig::watching(4, 2);
    rig.run(100, |index, _| index != 3);
    assert_eq!(rig.status.last_sample_time, None);

    for _ in 0..2 {
        rig.diagnosis.lose_sight();
        rig.diagnosis.report.write_to(&mut rig.status);
        assert_eq!(
            (rig.status.lag, rig.status.health),
            (None, Some(Health::Unknown))
        );
        assert_eq!(rig.status.last_sample_time, Some(rig.now()));
        assert_eq!(rig.reasons(), ["StuckPartition"]);
        rig.restart_operator();
    }
}

#[test]
fn an_outage_of_kafka_is_neither_a_stall_nor_a_storm() {
    let mut rig = Rig::watching(4, 2);
    rig.keep_up(30);
    rig.run(2, |_, _| false);

    rig.second += 600;
    rig.members[0].0 = "rejoined".into();

    assert_eq!(rig.run(30, |_, _| false), Health::Ok);
    assert_eq!(rig.reasons(), [""; 0]);
}

#[test]
fn a_rebalance_that_never_ends_is_a_storm() {
    let mut rig = Rig::watching(4, 2);
    rig.keep_up(20);
    rig.state = GroupState::Rebalancing;

    rig.keep_up(50);
    assert_eq!(rig.reasons(), [""; 0]);
    rig.keep_up(40);
    assert_eq!(
        (rig.reasons(), rig.unplanned()),
        (vec!["RebalanceStorm"], 1)
    );
}

#[test]
fn the_status_of_a_huge_group_in_trouble_is_small() {
    let mut rig = Rig::watching(5000, 1000);
    for _ in 0..9 {
        rig.second += 8;
        rig.run(2, |_, _| false);
    }

    assert_eq!(rig.reasons(), ["StuckPartition"]);
    assert!(
        rig.status.findings[0]
            .fix
            .ends_with("only the log tells which")
    );
    assert!(json!(rig.status).to_string().len() < 6000);
    assert_eq!(rig.diagnosis.report.partitions.len(), 5000);
}

#[test]
fn a_log_that_is_limited_in_size_is_timed_by_what_arrives() {
    let mut rig = Rig::watching(1, 0);
    let retention = Some(Retention {
        bytes: Some(1 << 20),
        ..Retention::default()
    });
    let topic = TopicDetails {
        retention,
        ..Default::default()
    };
    rig.details.topics.insert("orders".into(), topic);
    let (offset, time) = (2000, seconds(START) - 800.0);
    let stamp = Some(Stamp {
        offset,
        time,
        looked_up_at: time,
    });
    rig.details.partitions.insert(
        id(0),
        PartitionDetails {
            stamp,
            ..Default::default()
        },
    );
    rig.log[0] = Position {
        start: 1000,
        end: 10_000,
        committed: Some(offset),
    };

    rig.run(30, |_, _| false);

    assert_eq!(
        (rig.status.retention_seconds, rig.reasons()),
        (Some(100), vec!["RetentionAtRisk"])
    );
    assert!(
        rig.status.findings[0]
            .fix
            .contains("retention.bytes to 2097152")
    );
}

#[test]
fn the_rounds_of_one_rebalance_count_once_and_a_static_restart_not_at_all() {
    let mut rig = Rig::watching(6, 2);
    rig.members[0].1 = Some("static".into());
    rig.keep_up(20);
    rig.members[0].0 = "successor".into();
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 0);

    rig.members.push(("newcomer".into(), None));
    for state in [GroupState::Rebalancing, GroupState::Stable].repeat(2) {
        rig.state = state;
        rig.keep_up(4);
    }
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 1);

    // Over before the next reading.
    rig.members.pop();
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 2);
}

#[test]
fn a_rebalance_is_planned_only_until_the_group_has_reached_its_new_count() {
    let mut rig = Rig::scaling(6, 2);
    rig.keep_up(20);

    rig.scale_to(4);
    for newcomer in ["slow", "slower"] {
        rig.keep_up(60);
        rig.members.push((newcomer.into(), None));
    }
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 0);

    rig.members.pop();
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 1);
}

#[test]
fn a_deserted_partition_is_stuck_only_once_its_new_owner_has_had_time_to_commit() {
    let mut rig = Rig::watching(2, 0);
    rig.run(100, |_, _| false);
    assert_eq!(rig.reasons(), ["NoConsumers"]);

    rig.members.push(("late".into(), None));
    assert_eq!(rig.run(30, |_, _| false), Health::Warn);
    assert!(!rig.reasons().contains(&"StuckPartition"));

    assert_eq!(rig.run(60, |_, _| false), Health::Err);
    assert!(rig.reasons().contains(&"StuckPartition"));
}

#[test]
fn a_static_member_at_its_predecessors_address_is_not_foreign() {
    let mut rig = Rig::scaling(6, 2);
    rig.members[1].1 = Some("theirs-1".into());
    rig.guest.as_mut().unwrap().pods[1].ip = Some("10.0.1.1".into());
    rig.keep_up(120);
    assert!(!rig.reasons().contains(&"ForeignMembers"));

    rig.guest = Some(workload(1));
    rig.keep_up(120);
    assert!(rig.reasons().contains(&"ForeignMembers"));
}

#[test]
fn under_kip_848_only_unrest_that_changes_something_is_a_rebalance() {
    let mut rig = Rig::watching(6, 2);
    rig.consumer_protocol = true;
    rig.members[0].1 = Some("static".into());
    rig.keep_up(20);

    rig.state = GroupState::Rebalancing;
    rig.keep_up(4);
    rig.members[0].0 = "successor".into();
    rig.state = GroupState::Stable;
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 0);

    rig.state = GroupState::Rebalancing;
    rig.keep_up(4);
    rig.log.push(rig.log[0]);
    rig.keep_up(4);
    rig.state = GroupState::Stable;
    rig.keep_up(20);
    assert_eq!(rig.unplanned(), 1);
}

#[test]
fn members_that_outlast_a_workloads_scale_in_leave_as_planned() {
    let mut rig = Rig::scaling(6, 4);
    rig.keep_up(20);

    rig.scale_to(2);
    rig.keep_up(46);
    rig.members.truncate(2);
    rig.keep_up(20);

    assert_eq!(rig.unplanned(), 0);
}
