//! The count of pods, chosen by the operator or by hand.

use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::membership::Protocol;
use crate::setup::{PARTITIONS, assert_mentions, group, group_on};

#[test]
fn kubectl_scale_sets_the_count() {
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .started();

    for count in [3, 1] {
        it.kubectl(&format!("scale kcg app --replicas={count}"));
        it.wait_settled("v1", count);
    }

    it.assert_each_message_processed_once();
}

#[test]
fn with_the_broker_down_the_count_holds_and_then_the_group_recovers() {
    let autoscaling = json!({"minReplicas": 3, "cooldown": {"down": "5s"}});
    let mut it = group_on(Broker::private(), PARTITIONS, Protocol::Classic)
        .with(json!({"autoscaling": autoscaling}))
        .started();

    it.broker.kill();
    let cause = it.wait_condition("KafkaReadable", "False", "Unreachable");
    assert_mentions(&cause, &it.broker.address());
    it.change(json!({"replicas": 1, "autoscaling": {"minReplicas": 1}}));
    it.assert_holds(20, "the count", || it.counts() == [3]);
    it.broker.restart();

    it.wait("the scale-in that was held back", || it.counts().len() > 1);
    assert!(it.counts()[1] < 3);
    it.assert_nothing_lost();
}
