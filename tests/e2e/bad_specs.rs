//! A bad spec is refused or reported, by field, and leaves running pods alone.

use serde_json::{Value, json};

use crate::harness::app::merge;
use crate::harness::cluster::{CONSUMER_GROUP, STATEFUL_SET, condition};
use crate::harness::command::{attempt, kubectl};
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group};

/// Applies the scenario's spec with a mistake in it, and waits for `field` to be named, either
/// in kubectl's refusal or in the `Stalled` condition.
#[track_caller]
pub fn assert_refused(it: &Scenario, name: &str, mistake: Value, field: &str) {
    let mut spec = it.spec.clone();
    merge(&mut spec, mistake);
    let manifest = it
        .objects(CONSUMER_GROUP)
        .manifest(name, json!({"spec": spec}));
    let apply = format!("-n {} apply --server-side --field-manager=e2e -f -", it.id);
    match attempt(&mut kubectl(&apply), &manifest.to_string()) {
        Err(refusal) => assert_mentions(&refusal, field),
        Ok(_) => it.wait(&format!("Stalled to name {field}"), || {
            let group = it.groups.get(name);
            let stalled = condition(&group, "Stalled");
            stalled["status"] == "True" && stalled["message"].to_string().contains(field)
        }),
    }
}

#[test]
fn mistakes_are_named_and_running_pods_are_left_alone() {
    let mut it = group(Protocol::Classic).started();
    let mistakes = [
        (json!({"targetDelay": "30 secs"}), "targetDelay"),
        (
            json!({"client": {"sessionTimeout": "45"}}),
            "sessionTimeout",
        ),
        (
            json!({"client": {"heartbeatInterval": "40s"}}),
            "heartbeatInterval",
        ),
        (
            json!({"autoscaling": {"minReplicas": 5, "maxReplicas": 2}}),
            "minReplicas",
        ),
        (
            json!({"template": {"spec": {"containers": []}}}),
            "containers",
        ),
        (
            json!({"template": {"spec": {"restartPolicy": "Sometimes"}}}),
            "restartPolicy",
        ),
        (json!({"groupId": "another"}), "groupId"),
    ];

    for (mistake, field) in mistakes {
        assert_refused(&it, NAME, mistake, field);
    }
    assert_refused(&it, &"long".repeat(14), json!({}), "name");

    it.change(json!({}));
    it.wait_settled("v1", 3);
    assert_eq!(it.journal.runs().len(), 3, "pods were restarted");
    it.assert_each_message_processed_once();
}

#[test]
fn a_topic_that_does_not_exist_is_named() {
    let mut it = group(Protocol::Classic).started();

    it.change(json!({"topics": [it.id, "misspelt"]}));

    assert_mentions(
        &it.wait_condition("KafkaReadable", "False", "TopicNotFound"),
        "misspelt",
    );
    it.assert_holds(15, "the same pods run", || {
        it.journal.count(|run| run.is_live()) == 3
    });
    it.change(json!({"topics": [it.id]}));
    it.wait_settled("v1", 3);
    assert_eq!(it.journal.runs().len(), 3, "pods were restarted");
}

#[test]
fn a_stateful_set_of_someone_else_is_not_adopted() {
    let mut it = group(Protocol::Classic);
    it.apply_workload(
        STATEFUL_SET,
        NAME,
        json!({"replicas": 1}),
        it.unmanaged_app("theirs"),
    );
    it.wait_whole("theirs", 1);

    it.deploy(it.app("v1"));

    assert_mentions(
        &it.wait_condition("Stalled", "True", "NotOurs"),
        "StatefulSet",
    );
    it.objects(CONSUMER_GROUP).delete(NAME);
    it.wait("the ConsumerGroup to go", || it.groups.current().is_empty());
    let theirs = it.objects(STATEFUL_SET).get(NAME).unwrap();
    assert_eq!(theirs["metadata"]["generation"], 1);
    assert!(theirs["metadata"]["ownerReferences"].is_null());
    assert!(it.is_whole("theirs", 1) && it.journal.runs().len() == 1);
}
