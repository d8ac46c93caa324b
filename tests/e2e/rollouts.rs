//! Good releases, by each strategy.

use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::membership::Protocol;
use crate::harness::{measures, now};
use crate::setup::{assert_mentions, group, group_on, strategy};

under_both_protocols!(
    auto_restarts_quick_starters_with_no_rebalance,
    a_new_spec_takes_over_in_mid_rollout,
    a_topic_added_by_a_static_rollout_is_read,
    a_member_with_no_partition_does_not_hold_a_rollout_up,
);

fn auto_restarts_quick_starters_with_no_rebalance(protocol: Protocol) {
    let mut it = group(protocol).started();
    let (began, rebalances) = (now(), it.rebalances());

    it.roll_to("v2");

    assert_eq!(it.rebalances(), rebalances);
    assert_eq!(measures::moves(&it.journal.runs(), began..), 0);
    assert_eq!(it.pods_created("v2"), ["app-0", "app-1", "app-2"]);
    assert_eq!(it.status()["rollout"]["strategy"], "InPlace");
    it.wait_event("RolloutComplete");
    it.assert_each_message_processed_once();
}

#[test]
fn one_pod_goes_first_and_the_rest_follow_in_waves() {
    let spec = json!({"replicas": 5, "rollout": {"strategy": "InPlace", "waveSize": 2}});
    let mut it = group(Protocol::Classic).with(spec).started();

    it.deploy(it.app("v2").starting_in(4));

    it.wait_settled("v2", 5);
    let runs = it.journal.runs();
    let mut stops: Vec<_> = runs.iter().filter_map(|run| run.ended).collect();
    let new_runs = runs.iter().filter(|run| run.release == "v2");
    let mut joins: Vec<_> = new_runs.map(|run| run.assigned[0].0).collect();
    drop(runs);
    stops.sort();
    joins.sort();
    let stopped_before = |join| stops.iter().filter(|stop| *stop < join).count();
    assert_eq!(
        joins.iter().map(stopped_before).collect::<Vec<_>>(),
        [1, 3, 3, 5, 5]
    );
}

#[test]
fn surge_replaces_dynamic_members() {
    let dynamic = json!({"client": {"staticMembership": false}});
    let mut it = group(Protocol::Classic)
        .with(dynamic)
        .with(strategy("Surge"))
        .started();

    it.roll_to("v2");

    assert!(
        it.pods_created("v2")
            .iter()
            .any(|pod| pod.contains("relief"))
    );
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

#[test]
fn surge_goes_on_in_place_when_relief_pods_find_no_room() {
    let rollout = json!({"rollout": {"strategy": "Surge", "progressDeadline": "60s"}});
    let it = group(Protocol::Classic).with(rollout);
    let id = it.id.clone();
    it.set_room(3);
    let mut it = it.started_as(|app| app.needing_room(&id));

    it.deploy(it.app("v2").needing_room(&id));

    it.wait_settled("v2", 3);
    let rollout = &it.status()["rollout"];
    assert_eq!(rollout["strategy"], "InPlace");
    assert_mentions(&rollout["strategyReason"].to_string(), "relief");
    it.assert_each_message_processed_once();
}

fn a_new_spec_takes_over_in_mid_rollout(protocol: Protocol) {
    let mut it = group(protocol).started();
    it.deploy(it.app("v2").starting_in(5));
    it.wait("a second pod of v2", || it.pods_created("v2").len() == 2);

    it.roll_to("v3");

    assert_eq!(it.pods_created("v2").len(), 2, "the old rollout went on");
    it.assert_each_message_processed_once();
}

#[test]
fn a_broken_pod_is_replaced_first() {
    let mut it = group(Protocol::Classic).with(strategy("InPlace"));
    it.deploy(it.app("v1").after("[[ $POD != app-1 ]] || exit 1"));
    it.wait_reading("v1", 2);
    it.wait("a crash loop", || {
        it.journal.count(|run| run.pod == "app-1") >= 2
    });

    it.roll_to("v2");

    assert_eq!(
        it.journal
            .runs()
            .iter()
            .find(|run| run.release == "v2")
            .unwrap()
            .pod,
        "app-1"
    );
    it.assert_each_message_processed_once();
}

#[test]
fn kubectl_rollout_restart_starts_an_ordinary_rollout() {
    let it = group(Protocol::Classic).started();
    let rebalances = it.rebalances();

    it.kubectl("rollout restart statefulset/app");

    it.wait("three new pods", || it.pods_created("v1").len() == 6);
    it.wait_settled("v1", 3);
    it.assert_holds(5, "each pod restarted once", || {
        it.pods_created("v1").len() == 6
    });
    assert_eq!(it.rebalances(), rebalances);
    it.assert_each_message_processed_once();
}

/// A classic group takes no notice of a static member's new subscription.
fn a_topic_added_by_a_static_rollout_is_read(protocol: Protocol) {
    let mut it = group(protocol).with(strategy("InPlace")).started();
    let added = format!("{}-added", it.id);
    it.add_topic(&added, 3);

    it.edit(json!({"topics": [it.id, added]}));
    it.deploy(it.app("v2").env("TOPICS", format!("{},{added}", it.id)));

    it.wait_settled("v2", 3);
    it.assert_each_message_processed_once();
}

fn a_member_with_no_partition_does_not_hold_a_rollout_up(protocol: Protocol) {
    let mut it = group_on(Broker::shared(), 1, protocol)
        .with(json!({"replicas": 2}))
        .started();

    it.roll_to("v2");

    it.assert_each_message_processed_once();
}
