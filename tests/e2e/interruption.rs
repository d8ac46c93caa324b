//! `evenkeel run` as a process with a kubeconfig, killed after each of its writes.
//! These need the chart to be uninstalled.

use serde_json::json;

use crate::harness::membership::Protocol;
use crate::harness::operator::Operator;
use crate::harness::scenario::Scenario;
use crate::harness::{measures, now};
use crate::setup::{group, handing_off, strategy};

under_both_protocols!(
    an_in_place_rollout_finishes_the_same_way,
    a_surge_finishes_the_same_way,
    a_hand_off_finishes_the_same_way,
    a_scale_in_finishes_the_same_way,
    a_bad_release_is_still_taken_back,
);

fn started(it: Scenario) -> (Scenario, Operator) {
    let operator = Operator::alone(&it.id);
    (it.started(), operator)
}

/// Rolls once undisturbed and once with the operator being killed, and compares the pods made.
fn roll_twice(it: &mut Scenario, operator: &Operator) {
    it.roll_to("v2");
    let undisturbed = it.pods_created("v2");
    operator.kill_after_each_write();
    it.roll_to("v3");

    let disturbed = it.pods_created("v3");
    assert_eq!(
        disturbed.len(),
        undisturbed.len(),
        "{disturbed:?}, not {undisturbed:?}"
    );
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

fn an_in_place_rollout_finishes_the_same_way(protocol: Protocol) {
    let (mut it, operator) = started(group(protocol));
    let (began, rebalances) = (now(), it.rebalances());

    roll_twice(&mut it, &operator);

    operator.assert_was_killed_at_least(3);
    assert_eq!(it.rebalances(), rebalances);
    assert_eq!(measures::moves(&it.journal.runs(), began..), 0);
}

fn a_surge_finishes_the_same_way(protocol: Protocol) {
    let it = group(protocol)
        .with(json!({"replicas": 2}))
        .with(strategy("Surge"));
    let (mut it, operator) = started(it);

    roll_twice(&mut it, &operator);

    operator.assert_was_killed_at_least(3);
}

fn a_hand_off_finishes_the_same_way(protocol: Protocol) {
    let (mut it, operator) = started(handing_off(protocol).with(json!({"replicas": 2})));
    let rebalances = it.rebalances();

    roll_twice(&mut it, &operator);

    operator.assert_was_killed_at_least(5);
    assert_eq!(it.rebalances(), rebalances);
    it.assert_one_reader_for_each_id();
}

#[test]
fn a_hand_off_ends_by_itself_when_the_operator_is_gone() {
    let spec = json!({"replicas": 1, "rollout": {"progressDeadline": "12s"}});
    let (mut it, operator) = started(handing_off(Protocol::Classic).with(spec));
    let rebalances = it.rebalances();
    it.deploy(it.app("v2"));
    it.wait("the stand-in to read", || {
        it.journal
            .count(|run| run.release == "v2" && !run.owned.is_empty())
            == 1
    });

    drop(operator);

    it.wait("the main pod to read again", || {
        it.journal
            .count(|run| run.pod == "app-0" && !run.reading.is_empty())
            == 1
    });
    assert_eq!(it.rebalances(), rebalances);
    it.assert_one_reader_for_each_id();
    it.assert_each_message_processed_once();
}

fn a_scale_in_finishes_the_same_way(protocol: Protocol) {
    let (mut it, operator) = started(group(protocol));
    operator.kill_after_each_write();

    it.change(json!({"replicas": 1}));

    it.wait_settled("v1", 1);
    operator.assert_was_killed_at_least(2);
    assert_eq!(it.pods_created("v1").len(), 3);
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

fn a_bad_release_is_still_taken_back(protocol: Protocol) {
    let (mut it, operator) = started(group(protocol));
    operator.kill_after_each_write();

    it.deploy(it.app("bad").crashing());

    it.wait_condition("Stalled", "True", "BadRelease");
    it.wait_whole("v1", 3);
    assert_eq!(
        (it.pods_created("bad").len(), it.pods_created("v1").len()),
        (1, 4)
    );
    it.assert_each_message_processed_once();
}
