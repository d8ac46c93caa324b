//! More groups and partitions than the operator is to serve. This needs the chart to be uninstalled.

use serde_json::json;

use crate::harness::cluster::{CONSUMER_GROUP, condition};
use crate::harness::membership::Protocol;
use crate::harness::operator::Operator;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group};

fn watch(it: &Scenario, name: &str, topic: &str) {
    let spec = json!({"kafka": it.spec["kafka"], "groupId": it.id, "topics": [topic]});
    it.objects(CONSUMER_GROUP)
        .apply(name, json!({"spec": spec}));
}

/// Returns the condition's message.
#[track_caller]
fn wait_reason(it: &Scenario, name: &str, kind: &str, reason: &str) -> String {
    let found = || condition(&it.groups.get(name), kind).clone();
    it.wait(&format!("{name}: {reason}"), || found()["reason"] == reason);
    found()["message"].as_str().unwrap().to_owned()
}

#[test]
fn newcomers_past_a_limit_are_refused_until_there_is_room_and_displace_nobody() {
    let it = group(Protocol::Classic).with(json!({"replicas": 1}));
    let id = it.id.clone();
    let start = || Operator::alone_with(&id, &["--max-groups=2", "--max-partitions=8"]);
    let operator = start();
    let mut it = it.started();
    let small = format!("{id}-small");
    it.broker.create_topic(&small, 2);

    watch(&it, "second", &id);
    watch(&it, "third", &small);

    let refusals = |it: &Scenario| {
        [
            wait_reason(it, "second", "KafkaReadable", "TooManyPartitions"),
            wait_reason(it, "third", "Stalled", "TooManyGroups"),
        ]
    };
    let [partitions, groups] = refusals(&it);
    assert_mentions(&partitions, "--max-partitions");
    assert_mentions(&groups, "--max-groups");

    drop(operator);
    let _operator = start();
    it.change(json!({"replicas": 2}));
    it.wait_settled("v1", 2);
    assert_eq!(refusals(&it), [partitions, groups]);

    it.objects(CONSUMER_GROUP).delete(NAME);
    for name in ["second", "third"] {
        wait_reason(&it, name, "KafkaReadable", "NoFault");
    }
    it.objects(CONSUMER_GROUP).delete_all();
}
