//! No fault blocks its own cure.

use serde_json::{Value, json};

use crate::harness::app::App;
use crate::harness::broker::Broker;
use crate::harness::cluster::{POD, condition};
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::setup::{PARTITIONS, group, group_on};

under_both_protocols!(
    a_fix_rolls_during_a_rebalance_storm,
    a_deploy_rolls_while_kafka_cannot_be_read,
    a_fix_rolls_past_a_pod_that_stays_pending,
);

fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready")["status"] == "True"
}

fn ready_pods(it: &Scenario, release: &str) -> usize {
    let pods = it.pods.current();
    pods.iter()
        .filter(|pod| pod["metadata"]["labels"]["release"] == release && is_ready(pod))
        .count()
}

/// With no broker to take its last commit, a consumer uses all the time that it is given.
fn impatient(app: App) -> App {
    app.pod(json!({"terminationGracePeriodSeconds": 3}))
}

/// Each message outlasts the poll interval, so members are thrown out and rejoin without end.
fn a_fix_rolls_during_a_rebalance_storm(protocol: Protocol) {
    let client =
        json!({"staticMembership": false, "sessionTimeout": "6s", "maxPollInterval": "6s"});
    let mut it = group(protocol).with(json!({"client": client}));
    it.deploy(it.app("v1").env("WORK_MS", 7000));
    it.wait("a storm", || {
        it.journal.count(|run| run.said("\"revoked\"")) == 3 && it.rebalances() > 4
    });

    it.roll_to("v2");

    it.assert_nothing_lost();
}

fn a_deploy_rolls_while_kafka_cannot_be_read(protocol: Protocol) {
    let mut it = group_on(Broker::private(), PARTITIONS, protocol).started_as(impatient);
    it.broker.kill();

    it.deploy(it.app("v2").with_readiness_probe().starting_in(2));

    it.wait("every pod to be of v2", || {
        let ready = ready_pods(&it, "v1") + ready_pods(&it, "v2");
        assert!(ready >= 2, "more than one pod was down at a time");
        ready_pods(&it, "v2") == 3
    });
    it.broker.restart();
    it.wait_settled("v2", 3);
    it.assert_nothing_lost();
}

fn a_fix_rolls_past_a_pod_that_stays_pending(protocol: Protocol) {
    let mut it = group(protocol).started();
    it.deploy(it.app("v2").unschedulable());
    it.wait("the first pod to be stuck", || {
        it.pods
            .current()
            .iter()
            .any(|pod| condition(pod, "PodScheduled")["status"] == "False")
    });

    it.roll_to("v3");

    assert_eq!(it.pods_created("v2").len(), 1);
    it.assert_each_message_processed_once();
}

#[test]
fn the_readiness_gate_waits_for_the_join_but_not_for_an_unreadable_kafka() {
    let gated = json!({"replicas": 2, "readinessGate": true});
    let mut it = group_on(Broker::private(), PARTITIONS, Protocol::Classic).with(gated);
    it.deploy(impatient(it.app("v1")).starting_in(10));
    it.wait("both to join", || {
        let ready = ready_pods(&it, "v1");
        assert!(
            ready <= it.journal.count(|run| run.said("\"started\"")),
            "Ready before it joined"
        );
        ready == 2
    });

    it.broker.kill();
    it.objects(POD).delete("app-1");

    it.wait("its successor to run", || {
        it.journal.count(|run| run.pod == "app-1") == 2
    });
    it.wait("the gate to open without Kafka", || {
        ready_pods(&it, "v1") == 2
    });
    it.broker.restart();
    it.wait_settled("v1", 2);
    let history = it.pods.history();
    let running = history
        .iter()
        .filter(|(_, pod)| pod["metadata"]["name"] == "app-0");
    let readiness: Vec<_> = running.map(|(_, pod)| is_ready(pod)).collect();
    assert!(readiness.is_sorted(), "the gate closed on a running pod");
}
