//! The count of pods, chosen by the operator or by hand.

use serde_json::json;

use crate::harness::app::App;
use crate::harness::broker::Broker;
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::harness::{now, seconds};
use crate::setup::{PARTITIONS, assert_mentions, group, group_on, strategy};

under_both_protocols!(the_backlog_of_a_planned_restart_causes_no_scale_out);

fn counts(it: &Scenario) -> Vec<u64> {
    it.replica_counts()
        .iter()
        .map(|(_, count)| *count)
        .collect()
}

#[test]
fn a_burst_scales_out_promptly_and_in_again_after_the_cooldown() {
    let (commit_interval, cooldown) = (5.0, 45.0);
    let autoscaling = json!({"maxReplicas": 12, "cooldown": {"down": format!("{cooldown}s")}});
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 1, "targetDelay": "30s", "autoscaling": autoscaling}))
        .started_as(|app| app.env("WORK_MS", 40));
    it.assert_holds(10, "one pod is enough", || counts(&it) == [1]);

    let burst = now();
    it.load.set_rate(20.0);
    it.wait("a scale-out", || counts(&it).len() > 1);
    it.load.set_rate(0.5);

    let reaction = seconds(it.replica_counts()[1].0 - burst);
    assert!(
        reaction <= 2.0 * commit_interval + 6.0,
        "scaled out after {reaction} s"
    );
    it.wait_event("ScaledOut");
    it.wait("the new pods to help", || {
        it.journal.count(|run| !run.processed.is_empty()) > 1
    });
    it.wait("a scale-in", || !counts(&it).is_sorted());
    let history = it.replica_counts();
    let peak = history
        .windows(2)
        .find(|pair| pair[1].1 < pair[0].1)
        .unwrap();
    assert!(
        peak[0].1 <= PARTITIONS as u64,
        "more pods than partitions: {history:?}"
    );
    // The watch may have shown the scale-out a moment late.
    assert!(
        seconds(peak[1].0 - peak[0].0) >= cooldown - 1.0,
        "scaled in too soon: {history:?}"
    );
    it.wait_event("ScaledIn");
    it.assert_each_message_processed_once();
}

fn the_backlog_of_a_planned_restart_causes_no_scale_out(protocol: Protocol) {
    let autoscaling = json!({"minReplicas": 2, "maxReplicas": 6});
    let spec = json!({"replicas": 2, "targetDelay": "10s", "autoscaling": autoscaling});
    let busy = |app: App| app.env("WORK_MS", 70);
    let mut it = group(protocol).with(spec).with(strategy("InPlace"));
    // The first start leaves a backlog too, which is a fair reason to scale out.
    it.load.set_rate(0.5);
    it = it.started_as(busy);
    it.load.set_rate(2.0);

    it.deploy(busy(it.app("v2")).starting_in(15));

    it.wait_settled("v2", 2);
    it.assert_holds(20, "two pods while they catch up", || counts(&it) == [2]);
    it.assert_each_message_processed_once();
}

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
    it.assert_holds(20, "the count", || counts(&it) == [3]);
    it.broker.restart();

    it.wait("the scale-in that was held back", || counts(&it).len() > 1);
    assert!(counts(&it)[1] < 3);
    it.assert_nothing_lost();
}
