//! Changing how a group balances is one edit.

use serde_json::{Value, json};

use crate::harness::app::App;
use crate::harness::cluster::DEPLOYMENT;
use crate::harness::membership::{Membership, Protocol};
use crate::harness::scenario::Scenario;
use crate::setup::group;

under_both_protocols!(dynamic_members_become_static_and_back);

fn pair(protocol: Protocol, client: Value) -> Scenario {
    group(protocol).with(json!({"replicas": 2, "client": client}))
}

fn java_pair(assignor: &str) -> Scenario {
    let client = json!({"profile": "Java", "assignor": assignor, "staticMembership": true});
    pair(Protocol::Classic, client).started_as(App::in_java)
}

/// Edits `client`, and waits until the broker shows it and all is calm again.
#[track_caller]
fn switch(it: &mut Scenario, client: Value, shown: impl Fn(&Membership) -> bool) {
    it.change(json!({"client": client}));
    it.wait(&format!("the broker to show {client}"), || {
        shown(&it.membership())
    });
    it.wait_settled("v1", 2);
    assert!(shown(&it.membership()));
}

#[track_caller]
fn switch_assignor(it: &mut Scenario, ours: &str, brokers: &str) {
    switch(it, json!({"assignor": ours}), |group| {
        group.assignor == brokers
    });
}

#[test]
fn librdkafka_goes_from_eager_to_cooperative_in_one_announced_stop() {
    let mut it = pair(Protocol::Classic, json!({"assignor": "Range"})).started();
    assert_eq!(it.membership().assignor, "range");

    switch_assignor(&mut it, "CooperativeSticky", "cooperative-sticky");

    assert_eq!(it.event_notes("StoppingGroup").len(), 1);
    assert_eq!(it.pods_created("v1").len(), 4);
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

#[test]
fn librdkafka_goes_from_cooperative_to_round_robin_and_on_to_range() {
    let mut it = pair(Protocol::Classic, json!({})).started();

    switch_assignor(&mut it, "RoundRobin", "roundrobin");
    switch_assignor(&mut it, "Range", "range");

    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn java_goes_from_eager_to_cooperative_in_two_rollouts() {
    let mut it = java_pair("Range");
    assert_eq!(it.membership().assignor, "range");

    switch_assignor(&mut it, "CooperativeSticky", "cooperative-sticky");

    assert_eq!(it.event_notes("StoppingGroup"), [""; 0]);
    let pods = it.pods_created("v1");
    assert_eq!(
        pods.iter().filter(|pod| *pod == "app-0").count(),
        3,
        "{pods:?}"
    );
    assert_eq!(it.journal.count(|run| run.said("Inconsistent")), 0);
    it.assert_nothing_lost();
}

#[test]
fn java_runs_the_sticky_assignor_and_a_custom_one() {
    let mut it = java_pair("Sticky");
    assert_eq!(it.membership().assignor, "sticky");

    switch_assignor(&mut it, "e2e.Consumer$HouseAssignor", "house");

    it.assert_nothing_lost();
}

fn switch_to_kip_848_and_back(mut it: Scenario) {
    for protocol in [Protocol::Consumer, Protocol::Classic] {
        switch(&mut it, json!({"protocol": protocol}), |group| {
            group.protocol == protocol
        });
    }

    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn librdkafka_goes_to_kip_848_and_back() {
    switch_to_kip_848_and_back(pair(Protocol::Classic, json!({})).started());
}

#[test]
fn java_goes_to_kip_848_and_back() {
    switch_to_kip_848_and_back(java_pair("CooperativeSticky"));
}

#[test]
fn kip_848_takes_a_server_side_assignor() {
    let it = pair(Protocol::Consumer, json!({"assignor": "range"})).started();

    assert_eq!(it.membership().assignor, "range");
}

fn dynamic_members_become_static_and_back(protocol: Protocol) {
    let mut it = pair(protocol, json!({"staticMembership": false})).started();
    assert!(
        it.membership()
            .members
            .iter()
            .all(|member| member.instance_id.is_none())
    );

    for wanted in [true, false] {
        switch(&mut it, json!({"staticMembership": wanted}), |group| {
            group
                .members
                .iter()
                .filter(|it| it.instance_id.is_some() == wanted)
                .count()
                >= 2
        });
    }

    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

#[test]
fn a_group_is_taken_over_from_an_eager_deployment() {
    let mut it = pair(Protocol::Classic, json!({}));
    it.apply_workload(
        DEPLOYMENT,
        "old",
        json!({"replicas": 2}),
        it.unmanaged_app("old"),
    );
    it.wait_whole("old", 2);
    assert_eq!(it.membership().assignor, "range");

    it.deploy(it.app("v1"));
    it.wait("our pods to start", || {
        it.journal.count(|run| run.said("\"started\"")) >= 4
    });
    it.assert_holds(10, "the Deployment is left alone", || {
        it.journal
            .count(|run| run.release == "old" && run.is_live())
            == 2
    });
    it.objects(DEPLOYMENT).delete("old");

    it.wait("cooperative members", || {
        it.membership().assignor == "cooperative-sticky"
    });
    it.wait_settled("v1", 2);
    it.assert_each_message_processed_once();
}
