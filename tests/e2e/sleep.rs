//! Scaling to zero and back.

use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::{
    ApiKey, GroupId, OffsetCommitRequest, OffsetCommitResponse, TopicName,
};
use serde_json::{Value, json};

use crate::harness::broker::{Broker, text};
use crate::harness::log::Pen;
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::setup::{assert_mentions, group_on};

under_both_protocols!(offsets_outlast_their_retention_while_the_group_sleeps);

fn sleepy(reset: Option<&str>) -> Value {
    json!({
        "replicas": null,
        "client": {"autoOffsetReset": reset},
        "autoscaling": {"minReplicas": 0, "cooldown": {"down": "10s"}},
    })
}

impl Scenario {
    fn wait_asleep(&self) {
        self.wait("a pod", || {
            self.journal.count(|run| run.said("\"assigned\"")) > 0
        });
        self.wait("no pod and no member", || {
            self.pods.current().is_empty() && self.membership().members.is_empty()
        });
    }

    fn processed(&self) -> Vec<(i32, i64)> {
        let runs = self.journal.runs();
        runs.iter()
            .flat_map(|run| &run.processed)
            .map(|message| (message.partition, message.offset))
            .collect()
    }
}

#[test]
fn under_latest_the_message_that_wakes_the_group_is_the_first_that_it_reads() {
    let mut it = group_on(Broker::shared(), 3, Protocol::Classic).with(sleepy(Some("latest")));
    // Partition 0 has history that the group is meant to skip, and the others are empty.
    it.load.set_rate(0.0);
    it.load.send_one(0);
    it.deploy(it.app("v1"));
    it.wait_asleep();

    it.load.send_one(0);
    it.load.send_one(1);

    it.wait("both messages", || it.processed().len() >= 2);
    it.wait_asleep();
    let mut processed = it.processed();
    processed.sort();
    assert_eq!(processed, [(0, 1), (1, 0)]);
}

#[test]
fn a_marker_after_the_commit_neither_keeps_the_group_awake_nor_wakes_it() {
    let mut it = group_on(Broker::shared(), 1, Protocol::Classic).with(sleepy(Some("earliest")));
    it.load.set_rate(0.0);
    let pen = Pen::transactional(&it.broker, &it.id, &it.id);
    pen.begin();
    pen.write(0, 1);
    pen.commit();
    it.deploy(it.app("v1"));
    it.wait_asleep();
    assert_eq!((it.broker.commits(&it.id), pen.bounds(0).1), (vec![1], 2));

    pen.begin();
    pen.write(0, 1);
    pen.abort();
    it.assert_holds(10, "no pod", || it.counts() == [1, 0]);
    it.load.send_one(0);

    it.wait("the plain message", || it.processed() == [(0, 0), (0, 4)]);
}

#[test]
fn a_group_whose_start_position_is_not_known_keeps_a_pod() {
    let mut it = group_on(Broker::shared(), 3, Protocol::Classic).with(sleepy(None));
    it.load.set_rate(0.0);
    it.load.send_one(2);
    it.deploy(it.app("v1").env("KAFKA_AUTO_OFFSET_RESET", "latest"));

    let why = it.wait_condition("ScalingHelps", "False", "CannotSleep");

    assert_mentions(&why, "autoOffsetReset");
    it.assert_holds(20, "one pod", || it.replica_counts().len() == 1);
}

fn offsets_outlast_their_retention_while_the_group_sleeps(protocol: Protocol) {
    let retention = [
        "offsets.retention.minutes=1",
        "offsets.retention.check.interval.ms=1000",
    ];
    let broker = Broker::private_with(|_| retention.map(String::from).to_vec());
    let mut it = group_on(broker, 3, protocol).with(sleepy(Some("earliest")));
    it.deploy(it.app("v1"));
    it.wait("some messages", || !it.processed().is_empty());
    it.load.set_rate(0.0);
    it.wait_asleep();

    // A commit that is younger than the group's shows when those would have expired.
    let partition = OffsetCommitRequestPartition::default();
    let topic = OffsetCommitRequestTopic::default()
        .with_name(TopicName(text(&it.id)))
        .with_partitions(vec![partition]);
    let request = OffsetCommitRequest::default()
        .with_group_id(GroupId(text("control")))
        .with_topics(vec![topic]);
    let _: OffsetCommitResponse = it.broker.ask(ApiKey::OffsetCommit, 8, request).unwrap();
    assert_eq!(it.broker.commits("control").len(), 1);
    it.wait("the control group's offsets to expire", || {
        assert_eq!(it.broker.commits(&it.id).len(), 3, "offsets have expired");
        it.broker.commits("control").is_empty()
    });
    it.load.send_one(0);

    it.assert_each_message_processed_once();
}
