//! What bounds the autoscaler: pins, schedules, the fallback, `targetLag` and a topic pattern.

use jiff::{Timestamp, ToSpan, tz};
use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::membership::Protocol;
use crate::setup::{PARTITIONS, assert_mentions, group, group_on};

#[test]
fn a_pin_overrides_the_autoscaler_until_it_is_removed() {
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 2, "autoscaling": {"maxReplicas": 2}}))
        .started();

    it.kubectl("annotate kcg app evenkeel.dev/pinned-replicas=0");
    it.wait("no members", || it.membership().members.is_empty());
    it.assert_holds(8, "no pods though messages wait", || {
        it.replica_counts().len() == 2
    });
    it.kubectl("annotate kcg app evenkeel.dev/pinned-replicas-");

    it.wait_settled("v1", 2);
    it.assert_each_message_processed_once();
}

#[test]
fn only_a_schedule_that_is_open_in_its_own_time_zone_is_a_floor() {
    // India is at +05:30 all year, so the same hours are closed in UTC.
    let india =
        Timestamp::now().to_zoned(tz::offset(0).saturating_add(330.minutes()).to_time_zone());
    let hour = |from_now: i32| format!("0 {} * * *", (&india + from_now.hours()).hour());
    let window = |zone, replicas| json!({"start": hour(-1), "end": hour(2), "timeZone": zone, "replicas": replicas});
    let mut it = group(Protocol::Classic)
        .with(json!({"replicas": 1}))
        .started();

    it.change(json!({"autoscaling": {"schedules": [window("Asia/Kolkata", 2), window("UTC", 3)]}}));

    it.wait_settled("v1", 2);
    assert_mentions(&it.wait_event("ScaledOut"), "schedule");
}

#[test]
fn the_fallback_applies_while_kafka_cannot_be_read() {
    let mut it = group(Protocol::Classic)
        .with(json!({"replicas": 1, "autoscaling": {"fallbackReplicas": 2}}));
    // The pods keep their own way to the broker.
    it.deploy(it.unmanaged_app("v1"));
    it.wait_settled("v1", 1);

    it.change(json!({"kafka": {"bootstrapServers": "127.0.0.1:1"}}));

    it.wait_whole("v1", 2);
    assert_eq!(it.pods_created("v1"), ["app-0", "app-1"]);
}

#[test]
fn the_lag_of_every_topic_that_a_pattern_matches_counts_towards_target_lag() {
    let it = group_on(Broker::shared(), PARTITIONS, Protocol::Classic);
    let (second, other) = (format!("{}.b", it.id), format!("{}.b.retry", it.id));
    it.add_topic(&second, 2);
    it.broker.create_topic(&other, 5);
    let topics = format!("{},{second}", it.id);
    let autoscaling = json!({"maxReplicas": 2, "targetLag": 200});
    let spec = json!({"replicas": 1, "topics": null, "topicPattern": format!(r"{}(\.b)?", it.id), "targetDelay": "1h", "autoscaling": autoscaling});
    let it = it
        .with(spec)
        .started_as(|app| app.env("TOPICS", topics).env("WORK_MS", 40));
    it.wait("both topics", || {
        it.status()["partitions"] == PARTITIONS + 2
    });

    it.load.set_rate(6.0);

    it.wait_whole("v1", 2);
}
