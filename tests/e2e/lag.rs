//! The ways in which lag and delay are commonly got wrong.

use serde_json::json;

use crate::harness::acl::{Operation, Resource};
use crate::harness::broker::Broker;
use crate::harness::log::Pen;
use crate::harness::now;
use crate::setup::assert_mentions;
use crate::watching::{assert_within, watched, watched_on};

const HOUR: i64 = 3600;
const YEAR: i64 = 365 * 24 * HOUR;

fn seconds_ago(seconds: i64) -> i64 {
    now() - 1000 * seconds
}

#[test]
fn what_was_deleted_past_the_commit_is_lost_and_not_lag() {
    let mut it = watched(1);
    it.pen().write(0, 1000);
    it.commit(&it.id, &[100]);
    it.broker.delete_records(&it.id, 900);

    let status = it.first_look();

    assert_eq!([&status["lag"], &status["lostMessages"]], [100, 800]);
    assert_mentions(&it.wait_finding("MessagesLost").0, "800 messages");
    let _reader = it.habits().start();
    assert_eq!(it.wait_figure("lag", 0)["lostMessages"], 800);
}

#[test]
fn commits_that_race_the_end_give_neither_wild_lag_nor_lost_messages() {
    let mut it = watched(10).with(json!({"targetDelay": "30s"}));
    let reader = it.habits().set("auto.commit.interval.ms", "10").start();
    it.wait_members(1);
    it.first_look();

    it.load.set_rate(1000.0);
    it.wait("200,000 messages", || reader.processed() > 200_000);
    it.wait("a status under load", || {
        it.status()["committedPerSecond"].as_f64() > Some(1000.0)
    });

    for status in it.statuses() {
        assert_within(&status["lag"], 0..=50_000);
        assert!(status["lostMessages"].is_null());
    }
    it.assert_always_healthy();
}

#[test]
fn an_open_transaction_is_named_and_is_lag_only_once_it_commits() {
    let mut it = watched(1).with(json!({"autoscaling": {"minReplicas": 0}}));
    let name = format!("billing-{}", it.id);
    let pen = Pen::transactional(&it.broker, &it.id, &name);
    it.commit(&it.id, &[0]);
    pen.begin();
    pen.write(0, 1000);
    it.first_look();

    let (evidence, _) = it.wait_finding("OpenTransaction");
    assert_mentions(&evidence, &name);
    assert_mentions(&evidence, "1,000 messages");
    for status in it.statuses() {
        assert_eq!([&status["lag"], &status["desiredReplicas"]], [0, 0]);
    }

    pen.commit();
    assert_eq!(it.wait_figure("lag", 1000)["desiredReplicas"], 1);
    it.wait_no_finding();
}

#[test]
fn a_group_that_waits_at_an_open_transaction_is_told_to_state_its_isolation_level() {
    let mut it = watched(1).with(json!({"client": null}));
    let pen = Pen::transactional(&it.broker, &it.id, &it.id);
    it.commit(&it.id, &[0]);
    pen.begin();
    pen.write(0, 10);
    let _reader = it.habits().start();

    assert_eq!(it.first_look()["lag"], 10);

    assert_mentions(
        &it.wait_finding("OpenTransaction").1,
        "isolationLevel: read_committed",
    );
    it.change(json!({"client": {"isolationLevel": "read_committed"}}));
    it.wait_figure("lag", 0);
}

#[test]
fn markers_and_aborted_records_are_no_lag_and_a_large_message_is_one() {
    let mut it = watched(3);
    let (plain, pen) = (it.pen(), Pen::transactional(&it.broker, &it.id, &it.id));
    pen.begin();
    pen.write(1, 1);
    pen.write(2, 1);
    pen.commit();
    pen.begin();
    pen.write(2, 5);
    pen.abort();
    it.wait("the markers", || {
        (pen.bounds(1).1, pen.bounds(2).1) == (2, 8)
    });
    plain.write_large(0, 900_000);
    it.commit(&it.id, &[0, 1, 1]);
    it.first_look();

    let status = it.wait_figure("lag", 1);

    assert_eq!(status["worstPartitions"][0]["partition"], 0);
    plain.write(2, 1);
    let status = it.wait_figure("lag", 2);
    assert_eq!(status["worstPartitions"][1]["offset"], 8);
}

#[test]
fn without_a_commit_earliest_counts_only_what_retention_has_kept() {
    let mut it = watched(1).with(json!({"client": {"autoOffsetReset": "earliest"}}));
    it.pen().write(0, 1000);
    it.broker.delete_records(&it.id, 1000);

    assert_eq!(it.first_look()["lag"], 0);
    it.pen().write(0, 5);

    assert!(it.wait_figure("lag", 5)["lostMessages"].is_null());
}

#[test]
fn without_a_commit_latest_counts_and_dates_only_what_came_later() {
    let mut it = watched(1).with(json!({"client": {"autoOffsetReset": "latest"}}));
    it.pen().write_stamped(0, [seconds_ago(HOUR); 1000]);

    assert_eq!(it.first_look()["lag"], 0);
    it.pen().write(0, 5);

    let status = it.wait_figure("lag", 5);
    assert_within(&status["delaySeconds"], 0..=30);
    assert!(status["messageAgeSeconds"].is_null());
}

#[test]
fn a_recreated_topic_gives_no_wild_lag_or_rate() {
    let mut it = watched(6).with(json!({"client": {"autoOffsetReset": "earliest"}}));
    let pen = it.pen();
    (0..6).for_each(|partition| pen.write(partition, 1000));
    it.commit(&it.id, &[1000; 6]);
    it.first_look();

    it.broker.delete_topic(&it.id);
    it.broker.create_topic(&it.id, 3);
    it.pen().write(0, 10);

    assert_eq!(it.wait_figure("lag", 10)["partitions"], 3);
    for status in it.statuses() {
        assert_within(&status["lag"], 0..=10);
        assert!(
            status["arrivingPerSecond"].as_f64() <= Some(10.0),
            "{status}"
        );
        assert!(
            status["committedPerSecond"].as_f64() <= Some(0.0),
            "{status}"
        );
    }
    assert_eq!(it.findings_ever(), [""; 0]);
}

#[test]
fn a_partition_with_no_leader_is_unknown_and_stops_a_scale_in() {
    let topic = "split";
    let autoscaling = json!({"cooldown": {"down": "5s"}});
    let spec = json!({"topics": [topic], "targetDelay": "60s", "autoscaling": autoscaling});
    let mut it = watched_on(Broker::start(2, None, |_| vec![]), 1).with(spec);
    it.broker.create_topic_with(topic, &[1, 2], &[]);
    let habits = it.habits().of_topic(topic).choking_on(0, 1);
    let (pen, _readers) = (
        Pen::new(&it.broker, topic, &[]),
        [habits.start(), habits.start()],
    );
    pen.write(0, 1);
    it.first_look();
    it.wait_figure("replicas", 2);

    it.broker.kill_one(2);
    it.wait_condition("KafkaReadable", "False", "PartitionUnavailable");
    pen.write(0, 7);

    let status = it.wait_figure("lag", 7);
    let unknown = &status["worstPartitions"][0];
    assert_eq!(
        (&unknown["partition"], &unknown["health"]),
        (&json!(1), &json!("UNKNOWN"))
    );
    assert!(unknown["lag"].is_null());
    assert_eq!(status["health"], "UNKNOWN");
    it.wait_figure("desiredReplicas", 2);
    it.assert_holds(20, "the count", || it.status()["desiredReplicas"] == 2);
}

#[test]
fn commits_on_a_topic_that_the_group_has_left_do_not_count() {
    let mut it = watched(1).with(json!({"topics": null}));
    let current = format!("{}-new", it.id);
    it.broker.create_topic(&current, 2);
    it.commit(&it.id, &[0]);
    it.load.set_rate(20.0);
    let reader = it.habits().of_topic(&current).start();
    it.wait_members(1);

    let status = it.first_look();
    assert_eq!(
        (&status["lag"], &status["topics"]),
        (&json!(0), &json!([current]))
    );

    drop(reader);
    let status = it.wait_figure("replicas", 0);
    assert_eq!([&status["lag"], &status["partitions"]], [0, 2]);
}

#[test]
fn a_group_whose_members_have_all_stopped_has_lag_and_no_owner() {
    let mut it = watched(1);
    let (pen, reader) = (it.pen(), it.habits().start());
    pen.write(0, 1);
    it.wait("a commit", || it.broker.commits(&it.id) == [1]);
    it.first_look();
    drop(reader);

    pen.write(0, 100);

    assert!(it.wait_figure("lag", 100)["worstPartitions"][0]["owner"].is_null());
    assert_mentions(&it.wait_finding("NoConsumers").0, "100 messages");
    let status = it.status();
    assert_eq!(
        [&status["health"], &status["worstPartitions"][0]["health"]],
        ["ERR", "STOP"]
    );
}

#[test]
fn the_members_of_a_kip_848_group_are_seen() {
    let mut it = watched(4);
    let habits = it.habits().under_kip_848();
    let _readers = [habits.start(), habits.start()];
    it.wait_members(2);

    let status = it.first_look();

    assert_eq!(status["readyReplicas"], 2);
    for pod in [&status["pods"][0], &status["pods"][1]] {
        assert_eq!(
            (&pod["state"], &pod["partitions"]),
            (&json!("Reading"), &json!(2))
        );
    }
}

#[test]
fn a_record_after_a_long_silence_is_no_alarm() {
    let mut it = watched(1);
    let pen = it.pen();
    pen.write_stamped(0, [seconds_ago(HOUR)]);
    it.commit(&it.id, &[1]);
    let _reader = it.habits().set("auto.commit.interval.ms", "5000").start();
    it.first_look();
    // Longer than a partition may stand still.
    it.assert_holds(65, "no lag", || it.status()["lag"] == 0);

    pen.write(0, 1);

    it.wait("its commit", || it.broker.commits(&it.id) == [2]);
    it.assert_holds(5, "a short delay", || {
        it.status()["delaySeconds"].as_i64() < Some(15)
    });
    it.assert_always_healthy();
}

#[test]
fn a_group_that_commits_seldom_is_no_alarm() {
    let mut it = watched(2).with(json!({"targetDelay": "10s"}));
    it.commit(&it.id, &[0, 0]);
    let _reader = it.habits().set("auto.commit.interval.ms", "25000").start();
    it.load.set_rate(10.0);
    it.first_look();

    it.wait("three commits", || it.broker.commits(&it.id)[0] > 700);

    assert!(
        it.statuses()
            .iter()
            .any(|it| it["delaySeconds"].as_i64() > Some(15))
    );
    it.assert_always_healthy();
}

#[test]
fn an_old_backlog_is_dated_at_the_first_look() {
    let mut it = watched(2);
    let pen = it.pen();
    pen.write_stamped(0, (0..1000).map(|offset| seconds_ago(10 * (1000 - offset))));
    pen.write_stamped(1, [seconds_ago(HOUR); 10]);
    it.commit(&it.id, &[400, 5]);

    let status = it.first_look();

    assert_within(&status["delaySeconds"], 5990..=6030);
    assert_within(
        &status["worstPartitions"][1]["delaySeconds"],
        HOUR - 5..=HOUR + 30,
    );
    assert!(status["catchUpSeconds"].is_null());
}

#[test]
fn a_replay_has_an_age_and_a_time_to_catch_up_and_raises_no_alarm() {
    let mut it = watched(1).with(json!({"targetDelay": "30s"}));
    let topic = format!("{}-archive", it.id);
    it.broker
        .create_topic_with(&topic, &[1], &[("retention.ms", "-1")]);
    let stamps = (0..12_000).map(|offset| seconds_ago(YEAR) + offset);
    Pen::new(&it.broker, &topic, &[]).write_stamped(0, stamps);
    let _reader = it.habits().of_topic(&topic).per_second(20).start();
    it.wait("a commit", || !it.broker.commits(&it.id).is_empty());
    it.edit(json!({"topics": [topic]}));
    it.first_look();

    it.wait_figure("health", "OK");
    it.wait("half a minute of it", || {
        it.status()["lag"].as_i64() < Some(11_400)
    });

    let status = it.status();
    assert_within(
        &status["messageAgeSeconds"],
        YEAR - YEAR / 500..=YEAR + HOUR,
    );
    assert_within(&status["catchUpSeconds"], 500..=720);
    it.assert_always_healthy();
}

#[test]
fn old_stamps_on_new_records_are_their_age_and_not_their_delay() {
    let mut it = watched(1);
    it.commit(&it.id, &[0]);
    it.first_look();

    it.pen().write_stamped(0, [seconds_ago(HOUR); 100]);

    it.wait("their age", || !it.status()["messageAgeSeconds"].is_null());
    assert_within(&it.status()["messageAgeSeconds"], HOUR..=HOUR + 90);
    assert_within(&it.status()["delaySeconds"], 20..=90);
}

#[test]
fn what_compaction_has_removed_is_no_lag() {
    let mut it = watched(1);
    let topic = format!("{}-table", it.id);
    let configs = [
        ("cleanup.policy", "compact"),
        ("segment.ms", "1000"),
        ("min.cleanable.dirty.ratio", "0"),
    ];
    it.broker.create_topic_with(&topic, &[1], &configs);
    let pen = Pen::new(&it.broker, &topic, &[]);
    pen.write_stamped(0, [seconds_ago(3 * HOUR); 999]);
    pen.write_stamped(0, [seconds_ago(HOUR)]);
    // Closes the segment, so that the cleaner may have it.
    pen.write(0, 1);
    it.wait("the cleaner", || {
        it.broker.log().contains(&format!("cleaned log {topic}-0"))
    });
    it.commit(&topic, &[10]);
    it.edit(json!({"topics": [topic]}));

    let status = it.first_look();

    assert_eq!(status["lag"], 2);
    assert_within(&status["delaySeconds"], HOUR - 5..=HOUR + 120);
    assert_mentions(&status["caveats"].to_string(), "compacted");
}

#[test]
fn describe_alone_gives_lag_and_delay_and_what_is_missing_is_named() {
    let acls = [
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found=true",
    ];
    let mut it = watched_on(Broker::private_with(|_| acls.map(String::from).to_vec()), 2);
    let pen = Pen::transactional(&it.broker, &it.id, &it.id);
    it.pen().write_stamped(0, [seconds_ago(HOUR); 50]);
    pen.begin();
    pen.write(1, 1);
    pen.commit();
    it.wait("the marker", || pen.bounds(1).1 == 2);
    it.commit(&it.id, &[10, 1]);
    for resource in [Resource::Group, Resource::Topic] {
        it.broker
            .grant("ANONYMOUS", Operation::Describe, resource, &it.id);
    }

    let status = it.first_look();

    assert_eq!(status["lag"], 41);
    assert_within(&status["delaySeconds"], HOUR - 5..=HOUR + 60);
    assert_eq!(
        status["worstPartitions"][1]["delaySeconds"], 0,
        "the marker has no age"
    );
    assert_mentions(&status["caveats"].to_string(), "no Read");
    assert_mentions(&status["caveats"].to_string(), "no DescribeConfigs");
}

#[test]
fn a_commit_that_goes_back_is_a_rewind_until_it_is_regained() {
    let mut it = watched(1);
    it.pen().write(0, 100);
    it.commit(&it.id, &[90]);
    it.first_look();

    it.commit(&it.id, &[10]);
    let status = it.wait_figure("health", "ERR");
    assert_eq!(status["worstPartitions"][0]["health"], "REWIND");

    it.commit(&it.id, &[90]);
    it.wait_figure("health", "OK");
}
