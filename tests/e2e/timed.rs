//! The promises that are about time, which is why these run apart from the crowd.

use serde_json::json;

use crate::harness::app::App;
use crate::harness::membership::Protocol;
use crate::harness::{measures, now, seconds};
use crate::setup::{PARTITIONS, group, strategy};

under_both_protocols!(
    after_a_scale_in_partitions_are_read_within_a_heartbeat_and_three_seconds,
    auto_relieves_slow_starters_so_that_nothing_waits_for_a_start,
    the_backlog_of_a_planned_restart_causes_no_scale_out,
);

#[test]
fn a_burst_scales_out_promptly_and_in_again_after_the_cooldown() {
    let (commit_interval, cooldown) = (5.0, 45.0);
    let autoscaling = json!({"maxReplicas": 12, "cooldown": {"down": format!("{cooldown}s")}});
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 1, "targetDelay": "30s", "autoscaling": autoscaling}))
        .started_as(|app| app.env("WORK_MS", 40));
    it.assert_holds(10, "one pod is enough", || it.counts() == [1]);

    let burst = now();
    it.load.set_rate(20.0);
    it.wait("a scale-out", || it.counts().len() > 1);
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
    it.wait("a scale-in", || !it.counts().is_sorted());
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

fn after_a_scale_in_partitions_are_read_within_a_heartbeat_and_three_seconds(protocol: Protocol) {
    let mut it = group(protocol).with(json!({"replicas": 4})).started();
    it.load.set_rate(10.0);
    let began = now();

    it.change(json!({"replicas": 1}));

    it.wait_settled("v1", 1);
    let stall = seconds(measures::stall_after_last_exit(&it.journal.runs(), began..));
    assert!(
        stall <= 1.0 + 3.0,
        "partitions were unread for {stall} s after the last exit"
    );
    it.wait_event("MembersRemoved");
    it.assert_each_message_processed_once();
}

fn auto_relieves_slow_starters_so_that_nothing_waits_for_a_start(protocol: Protocol) {
    let start = 15;
    let spec = json!({"replicas": 2, "targetDelay": "20s"});
    let mut it = group(protocol)
        .with(spec)
        .started_as(|app| app.starting_in(start));
    let began = now();

    it.deploy(it.app("v2").starting_in(start));

    it.wait_settled("v2", 2);
    assert_eq!(it.status()["rollout"]["strategy"], "Surge");
    it.assert_each_message_processed_once();
    it.assert_no_session_timed_out();
    let delays = measures::delays(&it.journal.runs(), began..);
    let worst = seconds(measures::percentile(&delays, 100));
    assert!(
        worst < start as f64 * 2.0 / 3.0,
        "a message waited {worst} s"
    );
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
    it.assert_holds(20, "two pods while they catch up", || it.counts() == [2]);
    it.assert_each_message_processed_once();
}
