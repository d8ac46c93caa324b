//! A bad release stops at its first pod and is taken back.

use serde_json::{Value, json};

use crate::harness::app::App;
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group, strategy};

under_both_protocols!(one_that_crashes_is_taken_back_and_a_fix_then_rolls);

/// Deploys a spoilt release over a good one, and sees it fail for a reason that has `cause` in it.
#[track_caller]
fn assert_taken_back(it: Scenario, spoil: impl FnOnce(App) -> App, cause: &str) -> Scenario {
    let mut it = it.started();

    it.deploy(spoil(it.app("bad")));

    let reason = it.wait_condition("Stalled", "True", "BadRelease");
    assert_mentions(&reason, cause);
    assert_mentions(&it.wait_event("BadRelease"), cause);
    it.wait_whole("v1", 3);
    it.assert_holds(5, "it is not tried again", || it.is_whole("v1", 3));
    let mut touched = it.pods_created("bad");
    touched.dedup();
    assert_eq!(touched.len(), 1, "{touched:?}");
    assert!(
        it.journal
            .count(|run| run.release == "v1" && !run.is_live())
            <= 1
    );
    assert_eq!(
        it.groups.get(NAME)["spec"]["template"]["metadata"]["labels"]["release"],
        "bad"
    );
    it
}

fn classic(spec: Value) -> Scenario {
    group(Protocol::Classic).with(spec)
}

fn one_that_crashes_is_taken_back_and_a_fix_then_rolls(protocol: Protocol) {
    let mut it = assert_taken_back(group(protocol), App::crashing, "exit");

    it.roll_to("v3");

    it.assert_each_message_processed_once();
}

#[test]
fn one_that_crashes_in_a_relief_pod_touches_no_other() {
    let it = assert_taken_back(classic(strategy("Surge")), App::crashing, "exit");

    assert_eq!(it.pods_created("v1").len(), 3);
    it.assert_each_message_processed_once();
}

#[test]
fn one_that_never_joins_is_taken_back() {
    let it = classic(json!({"rollout": {"progressDeadline": "30s"}}));

    assert_taken_back(it, |app| app.starting_in(3600), "join").assert_each_message_processed_once();
}

#[test]
fn one_that_consumes_nothing_is_taken_back() {
    let it = classic(json!({"targetDelay": "10s"})).with(strategy("InPlace"));
    let hanging = |app: App| {
        app.env("WORK_MS", 3_600_000)
            .pod(json!({"terminationGracePeriodSeconds": 2}))
    };

    assert_taken_back(it, hanging, "consumed nothing").assert_each_message_processed_once();
}

#[test]
fn one_whose_image_is_missing_is_taken_back() {
    let missing = |app: App| app.container(json!({"image": "e2e-consumer:missing"}));

    assert_taken_back(classic(json!({})), missing, "image").assert_each_message_processed_once();
}

#[test]
fn one_that_drops_a_declared_topic_is_taken_back() {
    let it = group(Protocol::Consumer).with(json!({"targetDelay": "10s"}));
    let (declared, other) = (it.id.clone(), format!("other-{}", it.began));
    it.broker.create_topic(&other, 3);

    assert_taken_back(it, |app| app.env("TOPICS", other), &declared).assert_nothing_lost();
}

#[test]
fn without_auto_rollback_it_stays_at_one_pod() {
    let mut it = classic(json!({"rollout": {"autoRollback": false}})).started();

    it.deploy(it.app("bad").crashing());

    it.wait_condition("Stalled", "True", "BadRelease");
    it.wait_reading("v1", 2);
    it.assert_holds(10, "one bad pod, left as it is", || {
        it.pods_created("bad").len() == 1 && it.pods_created("v1").len() == 3
    });
}

#[test]
fn a_first_release_has_nothing_to_return_to_and_says_so() {
    let mut it = group(Protocol::Classic);

    it.deploy(it.app("bad").crashing());

    assert_mentions(
        &it.wait_condition("Stalled", "True", "BadRelease"),
        "return to",
    );
    it.roll_to("v2");
    it.assert_each_message_processed_once();
}
