//! An older Kafka, and brokers that die or fall silent.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::cluster::condition;
use crate::harness::membership::Protocol;
use crate::harness::scenario::NAME;
use crate::harness::secured::Secured;
use crate::secured::{FINE, stage};
use crate::setup::{PARTITIONS, group_on, strategy};

/// As in `scripts/testbed.sh`, which fetches it.
const OLDEST_KAFKA: &str = "3.9.2";

#[test]
fn kafka_3_9_rolls_without_a_rebalance_and_scales_in_without_a_stall() {
    let kafka = Arc::new(Secured::start(Some(OLDEST_KAFKA)));
    assert!(
        kafka
            .broker
            .log()
            .contains(&format!("Kafka version: {OLDEST_KAFKA}"))
    );
    let it = stage(&kafka, Protocol::Classic).with(strategy("InPlace"));
    it.let_run(&it.id);
    let mut it = it.started_in_plaintext();
    let rebalances = it.rebalances();

    it.deploy(it.plaintext_app("v2"));

    it.wait_settled("v2", 3);
    assert!(rebalances > 0 && it.rebalances() == rebalances);
    it.scale_in_without_a_stall();
    it.assert_each_message_processed_once();
}

/// The operator is told of the coordinator alone, so it has to go by what that broker had told it.
#[test]
fn rollouts_finish_though_the_coordinator_of_three_brokers_is_killed() {
    let settings = [
        "offsets.topic.num.partitions=1",
        "group.consumer.min.heartbeat.interval.ms=1000",
    ];
    let kafka = Broker::start(3, None, |_| settings.map(String::from).into());
    let coordinator = kafka.coordinator("any");
    let only = json!({"kafka": {"bootstrapServers": kafka.address_of(coordinator)}});
    let mut groups = [Protocol::Classic, Protocol::Consumer].map(|protocol| {
        let it = group_on(kafka.borrowed(), PARTITIONS, protocol);
        it.with(only.clone())
            .with(strategy("InPlace"))
            .started_in_plaintext()
    });
    for it in &mut groups {
        it.deploy(it.plaintext_app("v2").starting_in(3));
    }
    for it in &groups {
        it.wait("the rollout to be under way", || {
            it.journal.count(|run| run.release == "v2") > 0
        });
    }

    kafka.kill_one(coordinator);

    for it in &groups {
        assert!(
            it.pods_created("v2").len() < 3,
            "the rollout was over already"
        );
    }
    for it in &mut groups {
        it.wait_settled("v2", 3);
        assert_eq!(it.pods_created("v2"), ["app-0", "app-1", "app-2"]);
        assert_eq!(it.counts(), [3]);
        it.scale_in_without_a_stall();
        it.assert_nothing_lost();
    }
    assert_ne!(kafka.coordinator("any"), coordinator);
}

#[test]
fn after_a_minute_of_silence_the_operator_recovers_unaided() {
    let it = group_on(Broker::private(), PARTITIONS, Protocol::Classic);
    it.watch_as(NAME, &it.spec["kafka"]);
    it.wait_readable(NAME, FINE, "");

    it.broker.freeze(true);

    let frozen = Timestamp::now();
    it.wait_readable(NAME, "Unreachable", "no answer");
    it.wait("the last sample's time", || {
        it.status()["lastSampleTime"].is_string()
    });
    it.assert_holds(50, "the last sample is shown, and no lag", || {
        let sampled: Timestamp =
            serde_json::from_value(it.status()["lastSampleTime"].clone()).unwrap();
        sampled <= frozen
            && it.status()["lag"].is_null()
            && condition(&it.groups.get(NAME), "KafkaReadable")["status"] == "False"
    });
    it.broker.freeze(false);
    it.wait_readable(NAME, FINE, "");
    it.wait("the figures", || {
        it.status()["lag"].is_number() && it.status()["lastSampleTime"].is_null()
    });
}
