//! Scaling a workload that is somebody else's.

use serde_json::{Value, json};

use crate::harness::cluster::{CONSUMER_GROUP, DEPLOYMENT, Kind, STATEFUL_SET};
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group};

const HPA: Kind = ("autoscaling", "v2", "HorizontalPodAutoscaler");

/// One pod of the user's own, and a ConsumerGroup that names no topic, not applied yet.
fn beside(kind: Kind, autoscaling: Value) -> Scenario {
    let target = json!({"kind": kind.2, "name": "theirs"});
    let spec = json!({"replicas": null, "topics": null, "client": null, "targetDelay": "30s", "scaleTargetRef": target, "autoscaling": autoscaling});
    let it = group(Protocol::Classic).with(spec);
    let app = it
        .unmanaged_app("v1")
        .env("WORK_MS", 40)
        .env("KAFKA_HEARTBEAT_INTERVAL_MS", 1000);
    it.apply_workload(kind, "theirs", json!({"replicas": 1}), app);
    it.wait_whole("v1", 1);
    it
}

fn replicas(it: &Scenario, kind: Kind) -> u64 {
    it.objects(kind).get("theirs").unwrap()["spec"]["replicas"]
        .as_u64()
        .unwrap()
}

#[test]
fn a_deployment_is_scaled_out_then_to_zero_and_back_and_outlives_the_group() {
    let mut it = beside(
        DEPLOYMENT,
        json!({"minReplicas": 0, "maxReplicas": 3, "cooldown": {"down": "10s"}}),
    );
    it.change(json!({}));
    it.wait_condition("Ready", "True", "Consuming");

    it.load.set_rate(10.0);
    it.wait("more pods to help", || {
        it.journal.count(|run| !run.processed.is_empty()) > 1
    });
    it.load.set_rate(0.0);
    it.wait("no pods", || it.journal.count(|run| run.is_live()) == 0);
    it.load.set_rate(1.0);
    it.wait("a pod", || {
        it.journal
            .count(|run| run.is_live() && !run.processed.is_empty())
            > 0
    });

    it.objects(CONSUMER_GROUP).delete(NAME);
    it.wait("the ConsumerGroup to go", || it.groups.current().is_empty());
    it.assert_nothing_lost();
    assert!(replicas(&it, DEPLOYMENT) > 0);
    assert!(it.stateful_sets.history().is_empty());
}

#[test]
fn a_stateful_set_is_left_alone_while_an_hpa_has_it() {
    let mut it = beside(STATEFUL_SET, json!({"minReplicas": 2}));
    let target = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "theirs"});
    it.objects(HPA).apply(
        "by-cpu",
        json!({"spec": {"scaleTargetRef": target, "maxReplicas": 3}}),
    );

    it.change(json!({}));

    assert_mentions(
        &it.wait_condition("ScalingActive", "False", "HpaExists"),
        "by-cpu",
    );
    it.assert_holds(5, "the count", || replicas(&it, STATEFUL_SET) == 1);
    it.objects(HPA).delete("by-cpu");
    it.wait_whole("v1", 2);
}

#[test]
fn a_group_goes_from_scaling_a_deployment_to_running_its_own_pods_and_back() {
    let mut it = beside(DEPLOYMENT, json!({"minReplicas": 2}));
    it.change(json!({"scaleTargetRef": {"name": "mistyped"}}));
    assert_mentions(
        &it.wait_condition("ScalingActive", "False", "TargetNotFound"),
        "mistyped",
    );
    it.change(json!({"scaleTargetRef": {"name": "theirs"}}));
    it.wait_whole("v1", 2);

    it.edit(
        json!({"scaleTargetRef": null, "topics": [it.id], "client": {"profile": "Librdkafka"}}),
    );
    it.deploy(it.app("ours"));
    it.wait("our pods to join", || it.membership().members.len() == 4);
    it.change(json!({"template": null, "scaleTargetRef": {"name": "theirs"}}));

    it.wait_whole("v1", 2);
    it.wait("the StatefulSet to go", || {
        it.stateful_sets.current().is_empty()
    });
    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn of_two_groups_that_name_one_deployment_the_younger_holds_off_until_the_elder_is_gone() {
    let mut it = beside(DEPLOYMENT, json!({"minReplicas": 2}));
    let mut elder = it.spec.clone();
    elder["groupId"] = json!(format!("{}-other", it.id));
    elder["autoscaling"] = json!({"maxReplicas": 1});
    // Of two that are made in one second, the earlier name is the elder.
    it.objects(CONSUMER_GROUP)
        .apply("ancient", json!({"spec": elder}));

    it.change(json!({}));

    assert_mentions(
        &it.wait_condition("ScalingActive", "False", "TargetTaken"),
        "ancient",
    );
    assert_eq!(replicas(&it, DEPLOYMENT), 1);
    it.objects(CONSUMER_GROUP).delete("ancient");
    it.wait_whole("v1", 2);
}
