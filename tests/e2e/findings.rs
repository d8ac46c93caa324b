//! Each finding, provoked for real.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::cluster::DEPLOYMENT;
use crate::harness::load::Load;
use crate::harness::log::Pen;
use crate::harness::membership::Protocol;
use crate::harness::now;
use crate::setup::{assert_mentions, group_on};
use crate::watching::{assert_within, watched};

/// The number that follows a phrase.
fn number_after(text: &str, phrase: &str) -> usize {
    let rest = text.split_once(phrase).expect(text).1;
    let digits = rest.split(|it: char| !it.is_ascii_digit()).next();
    digits.unwrap().parse().unwrap()
}

#[test]
fn a_stuck_partition_is_named_with_its_offset_and_adds_no_pod() {
    let mut it = watched(4).with(json!({"targetDelay": "10s"}));
    let habits = it.habits().choking_on(2, 7);
    let _readers = [habits.start(), habits.start()];
    it.wait_members(2);
    it.load.set_rate(5.0);
    it.first_look();

    let (evidence, fix) = it.wait_finding("StuckPartition");

    assert_mentions(&evidence, &format!("{}-2, read by reader@", it.id));
    assert_mentions(&evidence, "stuck at offset 7,");
    assert_mentions(&fix, &format!("{}:2 to offset 8", it.id));
    let status = it.status();
    assert_eq!(
        [&status["health"], &status["worstPartitions"][0]["health"]],
        ["ERR", "STALL"]
    );
    assert!(
        it.statuses()
            .iter()
            .all(|it| it["desiredReplicas"].as_i64() <= Some(2))
    );
    assert_eq!(it.broker.commits(&it.id)[2], 7);
    assert_eq!(it.findings_ever(), ["StuckPartition"]);
}

#[test]
fn a_scaled_workload_that_hangs_on_its_only_message_has_its_pod_named() {
    let spec = json!({"replicas": 1, "targetDelay": "10s", "scaleTargetRef": {"name": "theirs"}});
    let mut it = group_on(Broker::shared(), 1, Protocol::Classic).with(spec);
    it.load.set_rate(0.0);
    it.commit(&it.id, &[0]);
    let app = it.unmanaged_app("v1").env("WORK_MS", 3_600_000);
    let app = app.pod(json!({"terminationGracePeriodSeconds": 1}));
    it.apply_workload(DEPLOYMENT, "theirs", json!({"replicas": 1}), app);
    it.wait_members(1);
    it.first_look();
    it.load.send_one(0);

    let (evidence, _) = it.wait_finding("StuckPartition");

    assert_mentions(&evidence, "read by theirs-");
    assert_mentions(&evidence, "offset 0,");
}

#[test]
fn a_hot_partition_is_named_and_not_chased() {
    let mut it = watched(12).with(json!({"targetDelay": "10s"}));
    let habits = it.habits().per_second(20);
    let _readers = [habits.start(), habits.start()];
    it.wait_members(2);
    it.first_look();
    let hot_key = Load::new(&it.broker.address());
    hot_key.add_topic(&it.id, 1);
    hot_key.set_rate(60.0);

    let (evidence, _) = it.wait_finding("HotPartition");

    assert_mentions(&evidence, &format!("{}-0, read by", it.id));
    assert!((50..70).contains(&number_after(&evidence, "gets ")));
    assert!((15..23).contains(&number_after(&evidence, "a pod does ")));
    assert!(
        it.statuses()
            .iter()
            .all(|it| it["desiredReplicas"].as_i64() <= Some(3))
    );
    assert_eq!(it.findings_ever(), ["HotPartition"]);
}

#[test]
fn a_poll_timeout_loop_is_given_a_batch_size_that_ends_it() {
    let client = json!({"profile": "Java", "maxPollRecords": 60, "maxPollInterval": "6s"});
    let mut it = watched(1).with(json!({"client": client}));
    it.pen().write(0, 1000);
    it.commit(&it.id, &[0]);
    it.first_look();
    let habits = it.habits().per_second(5).set("session.timeout.ms", "6000");
    let habits = habits.set("max.poll.interval.ms", "6000");
    let looping = habits.clone().in_batches_of(60).start();

    let (_, fix) = it.wait_finding("PollTimeoutLoop");

    assert_eq!(it.broker.commits(&it.id), [0]);
    let fitting = number_after(&fix, "max.poll.records to ");
    assert!((7..30).contains(&fitting), "{fix}");
    drop(looping);
    let _reader = habits.in_batches_of(fitting).start();
    it.wait("three batches", || {
        it.broker.commits(&it.id)[0] >= 3 * fitting as i64
    });
}

#[test]
fn a_static_pod_whose_polls_time_out_is_told_to_raise_the_interval() {
    let client = json!({"sessionTimeout": "6s", "maxPollInterval": "6s"});
    let mut it = group_on(Broker::shared(), 1, Protocol::Classic)
        .with(json!({"replicas": 1, "client": client}));
    it.load.set_rate(0.0);
    it.commit(&it.id, &[0]);
    let app = it.app("v1").env("WORK_MS", 10_000);
    it.deploy(app.pod(json!({"terminationGracePeriodSeconds": 1})));
    it.wait_condition("Ready", "True", "Consuming");
    it.load.set_rate(1.0);

    let (evidence, fix) = it.wait_finding("PollTimeoutLoop");

    assert_mentions(&evidence, "app-0 has lost its place");
    assert!(number_after(&fix, "spec.client.maxPollInterval to ") > 10);
    assert!(!it.findings_ever().contains(&"Fenced".into()));
}

#[test]
fn a_rebalance_storm_names_who_keeps_leaving() {
    let mut it = watched(4).with(json!({"targetDelay": "60s"}));
    let _steady = it.habits().start();
    it.wait_members(1);
    it.load.set_rate(2.0);
    it.first_look();
    let flapping = it.habits().set("client.id", "flapping");

    it.wait("the storm to be named", || {
        let member = flapping.start();
        sleep(Duration::from_secs(4));
        drop(member);
        sleep(Duration::from_secs(2));
        !it.findings_ever().is_empty()
    });

    let (evidence, _) = it.wait_finding("RebalanceStorm");
    assert_mentions(&evidence, "keep leaving: flapping@");
    assert!(number_after(&evidence, "with ") >= 4, "{evidence}");
    assert_eq!(it.findings_ever(), ["RebalanceStorm"]);
}

#[test]
fn more_pods_that_do_no_more_show_a_downstream_limit() {
    let mut it = watched(8).with(json!({"targetDelay": "10s"}));
    let habits = it.habits().per_second(40).sharing_a_store();
    let mut readers = vec![habits.start(), habits.start()];
    it.wait_members(2);
    it.load.set_rate(10.0);
    it.first_look();
    it.wait("two pods to find their pace", || {
        readers[0].processed() + readers[1].processed() > 1500
    });

    readers.resize_with(4, || habits.start());

    let (evidence, fix) = it.wait_finding("DownstreamLimit");
    assert_mentions(&evidence, "4 pods did no more");
    assert!((70..90).contains(&number_after(&fix, "to the ")), "{fix}");
}

#[test]
fn a_pod_for_each_partition_and_still_behind_is_too_few_partitions() {
    let mut it = watched(2).with(json!({"targetDelay": "10s"}));
    let habits = it.habits().per_second(10);
    let _readers = [habits.start(), habits.start()];
    it.wait_members(2);
    it.first_look();
    it.load.set_rate(30.0);

    let (_, fix) = it.wait_finding("TooFewPartitions");

    assert!(
        (7..=10).contains(&number_after(&fix, "partitions to ")),
        "{fix}"
    );
    assert_eq!(it.findings_ever(), ["TooFewPartitions"]);
}

#[test]
fn retention_that_is_about_to_delete_unread_messages_is_timed() {
    let mut it = watched(1);
    let topic = format!("{}-brief", it.id);
    it.broker
        .create_topic_with(&topic, &[1], &[("retention.ms", "3600000")]);
    Pen::new(&it.broker, &topic, &[]).write_stamped(0, [now() - 50 * 60_000; 20]);
    it.commit(&topic, &[5]);
    it.edit(json!({"topics": [topic]}));

    assert_within(&it.first_look()["retentionSeconds"], 560..=605);

    let (evidence, fix) = it.wait_finding("RetentionAtRisk");
    assert!(
        (8..=10).contains(&number_after(&evidence, " in ")),
        "{evidence}"
    );
    assert_mentions(&fix, "retention.ms to 7200000");
    let _reader = it.habits().of_topic(&topic).start();
    it.wait_no_finding();
}

#[test]
fn a_start_that_outlasts_the_session_is_named_with_a_timeout_that_fits() {
    let it = group_on(Broker::shared(), 1, Protocol::Classic)
        .with(json!({"replicas": 1, "client": {"sessionTimeout": "6s"}}))
        .started_as(|app| app.starting_in(8));

    let (_, fix) = it.wait_finding("SlowRestart");

    assert!(number_after(&fix, "spec.client.sessionTimeout to ") >= 12);
}

#[test]
fn a_watched_static_member_that_returns_after_its_session_is_named() {
    let mut it = watched(2).with(json!({"client": {"sessionTimeout": "6s"}}));
    let habits = it.habits().set("group.instance.id", "orders-0");
    let habits = habits.set("session.timeout.ms", "6000");
    let reader = habits.start();
    it.wait_members(1);
    it.first_look();

    drop(reader);
    it.wait_figure("readyReplicas", 0);
    let _successor = habits.start();

    assert_mentions(&it.wait_finding("SlowRestart").0, "orders-0");
}

#[test]
fn watched_processes_that_fence_each_other_are_named() {
    let mut it = watched(2);
    let habits = it.habits().set("group.instance.id", "orders-0");
    let mut twins = vec![habits.start()];
    it.wait_members(1);
    it.first_look();

    it.wait("the fencing to be named", || {
        twins.push(habits.start());
        sleep(Duration::from_secs(3));
        !it.findings_ever().is_empty()
    });

    assert_mentions(&it.wait_finding("Fenced").0, "orders-0");
}

#[test]
fn idle_pods_foreign_members_and_unread_topics_are_named_until_they_are_gone() {
    let mut it = group_on(Broker::shared(), 2, Protocol::Classic).started();
    let (evidence, fix) = it.wait_finding("IdlePods");
    assert_mentions(&evidence, "none is left for app-");
    assert_mentions(&fix, "spec.replicas to 2");
    assert_eq!(it.status()["health"], "OK");

    let unread = format!("{}-unread", it.id);
    it.broker.create_topic(&unread, 1);
    it.change(json!({"replicas": 1, "topics": [it.id, unread]}));
    let stranger = it.habits().set("client.id", "laptop");
    let stranger = stranger
        .set("partition.assignment.strategy", "cooperative-sticky")
        .start();

    assert_mentions(&it.wait_finding("ForeignMembers").0, "laptop@");
    assert_mentions(
        &it.wait_finding("UnassignedPartitions").0,
        &format!("{unread}-0"),
    );
    drop(stranger);
    it.change(json!({"topics": [it.id]}));
    it.wait_no_finding();
}

#[test]
fn a_setting_that_the_application_ignores_is_named() {
    let it = group_on(Broker::shared(), 1, Protocol::Classic)
        .with(json!({"replicas": 1}))
        .started_as(|app| app.after("export KAFKA_PARTITION_ASSIGNMENT_STRATEGY=range"));

    assert_mentions(&it.wait_finding("SettingsIgnored").0, "assignor range");
}

#[test]
fn a_healthy_group_raises_none_as_it_starts_scales_and_rolls() {
    let mut it = group_on(Broker::shared(), 4, Protocol::Classic)
        .with(json!({"replicas": 1}))
        .started();

    it.change(json!({"replicas": 2}));
    it.wait_settled("v1", 2);
    it.roll_to("v2");

    it.assert_holds(20, "no finding", || it.findings_ever().is_empty());
    it.assert_always_healthy();
    let pods = &it.status()["pods"];
    assert_eq!([&pods[0]["name"], &pods[1]["name"]], ["app-0", "app-1"]);
    assert_eq!([&pods[0]["partitions"], &pods[1]["partitions"]], [2, 2]);
}
