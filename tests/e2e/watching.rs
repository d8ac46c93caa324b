//! Groups that are only watched, and what the tests of lag and findings share.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::harness::broker::Broker;
use crate::harness::cluster::{BUDGET, SERVICE};
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::assert_mentions;

/// A silent topic, and a ConsumerGroup that only watches, not applied yet.
pub fn watched(partitions: i32) -> Scenario {
    watched_on(Broker::shared(), partitions)
}

pub fn watched_on(broker: Broker, partitions: i32) -> Scenario {
    let it = Scenario::new(broker, partitions);
    it.load.set_rate(0.0);
    it.with(json!({"targetDelay": "2s"}))
}

#[track_caller]
pub fn assert_within(figure: &Value, range: RangeInclusive<i64>) {
    let within = figure.as_i64().is_some_and(|it| range.contains(&it));
    assert!(within, "{figure} is not within {range:?}");
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Scenario {
    /// Applies the spec, and returns the first status that has figures.
    pub fn first_look(&mut self) -> Value {
        self.change(json!({}));
        self.wait("figures", || !self.statuses().is_empty());
        self.statuses().remove(0)
    }

    /// Every status so far that has figures.
    pub fn statuses(&self) -> Vec<Value> {
        let history = self.groups.history().into_iter();
        let statuses = history.map(|(_, group)| group["status"].clone());
        statuses.filter(|it| !it["lag"].is_null()).collect()
    }

    /// Returns the status that has it.
    #[track_caller]
    pub fn wait_figure(&self, field: &str, value: impl Into<Value>) -> Value {
        let (value, mut status) = (value.into(), Value::Null);
        self.wait(&format!("status.{field} to be {value}"), || {
            status = self.status();
            status[field] == value
        });
        status
    }

    pub fn wait_members(&self, count: usize) {
        self.wait(&format!("{count} members"), || {
            let group = self.broker.describe(&self.id);
            group.is_ok_and(|it| it.state == "Stable" && it.members.len() == count)
        });
    }

    /// Returns its evidence and its fix, once it has also been an event.
    #[track_caller]
    pub fn wait_finding(&self, reason: &str) -> (String, String) {
        let mut found = None;
        self.wait(&format!("the finding {reason}"), || {
            let statuses = self.statuses();
            let findings = statuses.iter().flat_map(|it| items(&it["findings"]));
            found = findings.filter(|it| it["reason"] == reason).last().cloned();
            found.is_some()
        });
        self.wait_event(reason);
        let text = |field: &str| found.as_ref().unwrap()[field].as_str().unwrap().to_owned();
        println!("{reason}: {}\n  {}", text("evidence"), text("fix"));
        (text("evidence"), text("fix"))
    }

    #[track_caller]
    pub fn wait_no_finding(&self) {
        self.wait("the findings to go", || self.status()["findings"].is_null());
    }

    /// The reasons of all findings that there have been, sorted.
    pub fn findings_ever(&self) -> Vec<String> {
        let statuses = self.statuses();
        let findings = statuses.iter().flat_map(|it| items(&it["findings"]));
        let mut reasons: Vec<_> = findings
            .map(|it| it["reason"].as_str().unwrap().to_owned())
            .collect();
        reasons.sort();
        reasons.dedup();
        reasons
    }

    #[track_caller]
    pub fn assert_always_healthy(&self) {
        assert_eq!(self.findings_ever(), [""; 0]);
        for status in self.statuses() {
            assert_eq!(status["health"], "OK", "{status}");
        }
    }
}

#[test]
fn a_group_that_would_sleep_is_told_so_and_nothing_is_written() {
    let autoscaling = json!({"minReplicas": 0, "cooldown": {"down": "5s"}});
    let client = json!({"protocol": "Consumer", "sessionTimeout": "30s"});
    let mut it = watched(3).with(json!({"autoscaling": autoscaling, "client": client}));
    let reader = it.habits().under_kip_848().start();
    it.wait_members(1);
    it.first_look();

    let status = it.wait_figure("desiredReplicas", 0);
    assert_eq!(
        (&status["replicas"], &status["lastScaling"]["reason"]),
        (&json!(1), &json!("Idle"))
    );
    it.wait_condition("Ready", "True", "Watching");
    assert_mentions(&it.kubectl("get kcg"), "HEALTH");
    drop(reader);
    it.wait_figure("replicas", 0);

    // A group that the operator had put to sleep would now be given commits.
    it.assert_holds(6, "no commit", || it.broker.commits(&it.id).is_empty());
    let timeout = it
        .broker
        .group_config(&it.id, "consumer.session.timeout.ms");
    assert_eq!(timeout, "45000");
    assert!(it.stateful_sets.history().is_empty() && it.pods.history().is_empty());
    assert!(it.objects(SERVICE).list().is_empty() && it.objects(BUDGET).list().is_empty());
    assert!(it.groups.get(NAME)["metadata"]["finalizers"].is_null());
    assert!(it.events.history().is_empty());
}

#[test]
fn a_group_that_falls_behind_is_given_the_count_that_then_catches_up() {
    let mut it = watched(6).with(json!({"targetDelay": "10s"}));
    let habits = it.habits().per_second(20);
    let mut readers = vec![habits.start()];
    it.wait_members(1);
    it.first_look();
    it.load.set_rate(6.0);

    let (_, fix) = it.wait_finding("TooFewPods");
    assert_mentions(&fix, "the workload's replicas to 3");
    let status = it.status();
    assert_eq!(status["health"], "WARN");
    assert_within(&status["desiredReplicas"], 2..=6);
    assert_mentions(
        &status["recentScaling"][0]["message"].to_string(),
        "msg/s arriving",
    );

    let count = status["desiredReplicas"].as_u64().unwrap() as usize;
    readers.resize_with(count, || habits.start());
    it.wait_figure("health", "OK");
    it.wait_figure("replicas", count);
    it.wait_no_finding();
}

#[test]
fn a_large_group_has_a_small_status_and_an_idle_one_is_not_written() {
    let mut it = watched(60);
    let pen = it.pen();
    (0..60).for_each(|partition| pen.write(partition, 1));
    it.commit(&it.id, &[0; 60]);
    assert_eq!(
        it.first_look()["worstPartitions"].as_array().unwrap().len(),
        10
    );

    let habits = it.habits();
    let _readers: Vec<_> = (0..26).map(|_| habits.start()).collect();
    it.wait_figure("replicas", 26);
    it.wait_figure("lag", 0);
    let status = it.wait_figure("committedPerSecond", 0);
    assert_eq!(status["pods"].as_array().unwrap().len(), 24);

    // The count that it would choose falls once, and then nothing is left to change.
    it.wait_figure("desiredReplicas", 1);
    let writes = it.groups.history().len();
    it.assert_holds(25, "no write", || it.groups.history().len() == writes);
}
