//! Members that will not be back in time are removed, so that nobody waits out their session.

use serde_json::json;

use crate::harness::acl::{Operation, Resource};
use crate::harness::broker::Broker;
use crate::harness::cluster::{CONSUMER_GROUP, POD};
use crate::harness::host;
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{PARTITIONS, assert_mentions, group, group_on};

under_both_protocols!(
    deletion_empties_the_group_and_keeps_its_offsets,
    a_crash_looping_pod_loses_its_member,
    an_unschedulable_pod_loses_its_member,
    an_evicted_pod_that_will_return_too_late_loses_its_member,
    without_the_acl_the_timeout_is_waited_out_and_the_acl_named,
);

fn deletion_empties_the_group_and_keeps_its_offsets(protocol: Protocol) {
    let mut it = group(protocol).started();

    delete_and_wait(&it);

    assert_eq!(it.membership().members, []);
    it.assert_no_session_timed_out();
    it.roll_to("v2");
    it.assert_each_message_processed_once();
}

#[test]
fn deletion_does_not_hang_on_an_unreachable_kafka() {
    let it = group_on(Broker::private(), PARTITIONS, Protocol::Classic)
        .started_as(|app| app.pod(json!({"terminationGracePeriodSeconds": 3})));
    it.broker.kill();

    delete_and_wait(&it);
}

fn delete_and_wait(it: &Scenario) {
    it.objects(CONSUMER_GROUP).delete(NAME);
    it.wait("the ConsumerGroup and its pods to go", || {
        it.groups.current().is_empty() && it.pods.current().is_empty()
    });
}

#[track_caller]
fn assert_others_take_over(it: &Scenario, count: usize) {
    it.wait_reading("v1", count);
    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

fn a_crash_looping_pod_loses_its_member(protocol: Protocol) {
    let it = group(protocol).started();

    it.journal.set_crashing("app-1", true);
    it.journal.kill("app-1");

    assert_others_take_over(&it, 2);
}

fn an_unschedulable_pod_loses_its_member(protocol: Protocol) {
    let it = group(protocol);
    let id = it.id.clone();
    it.set_room(3);
    let it = it.started_as(|app| app.needing_room(&id));

    it.set_room(2);
    it.objects(POD).delete("app-1");

    assert_others_take_over(&it, 2);
}

fn an_evicted_pod_that_will_return_too_late_loses_its_member(protocol: Protocol) {
    let it = group(protocol)
        .with(json!({"client": {"sessionTimeout": "20s"}}))
        .started_as(|app| app.starting_in(25));

    it.wait("the budget to allow an eviction", || {
        it.objects(POD).evict("app-1").is_ok()
    });

    assert_others_take_over(&it, 2);
}

/// A classic rebalance waits for every static member, and meanwhile nobody can commit.
#[test]
fn a_pod_killed_in_mid_rebalance_does_not_make_the_group_wait() {
    let mut it = group(Protocol::Classic).with(json!({"client": {"heartbeatInterval": "10s"}}));
    it = it.started();
    it.journal.set_crashing("app-1", true);

    it.change(json!({"replicas": 4}));
    it.wait("a rebalance", || {
        it.membership().state == "PreparingRebalance"
    });
    it.journal.kill("app-1");

    assert_others_take_over(&it, 3);
}

fn without_the_acl_the_timeout_is_waited_out_and_the_acl_named(protocol: Protocol) {
    let broker = Broker::private_with(anonymous_and_sasl_listeners);
    let sign_in = format!(
        "export KAFKA_BOOTSTRAP_SERVERS={}:{} KAFKA_SECURITY_PROTOCOL=sasl_plaintext \
         KAFKA_SASL_MECHANISM=PLAIN KAFKA_SASL_USERNAME=app KAFKA_SASL_PASSWORD=app",
        host(),
        broker.port + 2
    );
    let it = group_on(broker, PARTITIONS, protocol);
    // Once a group has an ACL, whatever else is asked of it is refused.
    it.broker
        .grant("ANONYMOUS", Operation::Describe, Resource::Group, &it.id);
    let timeout = json!({"replicas": 2, "client": {"sessionTimeout": "15s"}});
    let mut it = it.with(timeout).started_as(|app| app.after(&sign_in));

    it.change(json!({"replicas": 1}));

    let missing = it.wait_condition("MemberRemoval", "False", "NotAuthorized");
    assert_mentions(&missing, "Read");
    assert_mentions(&missing, &it.id);
    it.wait_whole("v1", 1);
    assert_eq!(it.broker.expired_members(&it.id), 1);
    it.assert_each_message_processed_once();
}

/// The operator stays anonymous on `port`, and the application may do anything two ports higher.
fn anonymous_and_sasl_listeners(port: u16) -> Vec<String> {
    let host = host();
    let listeners = format!(
        "PLAINTEXT://{host}:{port},SASL_PLAINTEXT://{host}:{}",
        port + 2
    );
    let login =
        "org.apache.kafka.common.security.plain.PlainLoginModule required user_app=\"app\";";
    vec![
        format!("listeners={listeners},CONTROLLER://{host}:{}", port + 1),
        format!("advertised.listeners={listeners}"),
        "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT".into(),
        "sasl.enabled.mechanisms=PLAIN".into(),
        format!("listener.name.sasl_plaintext.plain.sasl.jaas.config={login}"),
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer".into(),
        "allow.everyone.if.no.acl.found=true".into(),
        "super.users=User:app".into(),
        "group.consumer.session.timeout.ms=15000".into(),
        "group.consumer.min.session.timeout.ms=15000".into(),
    ]
}
