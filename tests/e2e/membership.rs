//! How pods join their group, and come back to it.

use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::cluster::{POD, condition};
use crate::harness::membership::Protocol;
use crate::harness::now;
use crate::harness::scenario::NAME;
use crate::setup::{PARTITIONS, group, group_on};

under_both_protocols!(
    a_deleted_pod_returns_to_its_partitions_unnoticed,
    a_killed_container_reads_again_without_waiting_for_the_timeout,
);

#[test]
fn pods_join_as_static_cooperative_members_and_consume_everything() {
    let it = group(Protocol::Classic).started();

    let membership = it.membership();
    assert_eq!(membership.protocol, Protocol::Classic);
    assert_eq!(membership.assignor, "cooperative-sticky");
    let ids = membership
        .members
        .iter()
        .map(|member| member.instance_id.as_deref().unwrap());
    let mut pods: Vec<_> = ids.map(|id| id.split_once('.').unwrap().0).collect();
    pods.sort();
    assert_eq!(pods, ["app-0", "app-1", "app-2"]);
    it.assert_each_message_processed_once();
    it.wait("the status to show no lag", || it.status()["lag"] == 0);
    assert_eq!(it.status()["partitions"], PARTITIONS);
    let table = it.kubectl("get kcg");
    assert!(table.contains("LAG") && table.contains("DELAY"), "{table}");
}

fn a_deleted_pod_returns_to_its_partitions_unnoticed(protocol: Protocol) {
    let it = group(protocol).started();
    let partitions_of_app_1 = || {
        it.journal
            .runs()
            .iter()
            .rfind(|run| run.pod == "app-1")
            .unwrap()
            .owned
            .clone()
    };
    let (before, rebalances, deleted) = (partitions_of_app_1(), it.rebalances(), now());

    it.objects(POD).delete("app-1");

    it.wait("its successor", || {
        it.journal.count(|run| run.pod == "app-1") == 2
    });
    it.wait_settled("v1", 3);
    assert_eq!(partitions_of_app_1(), before);
    assert_eq!(it.rebalances(), rebalances);
    let disturbed = it
        .journal
        .count(|run| run.pod != "app-1" && run.released.iter().any(|(at, _)| *at > deleted));
    assert_eq!(disturbed, 0);
    it.assert_each_message_processed_once();
}

/// Under KIP-848 the dead member keeps its instance id, and each successor dies of that.
fn a_killed_container_reads_again_without_waiting_for_the_timeout(protocol: Protocol) {
    let it = group(protocol).started();

    it.journal.kill("app-1");

    it.wait("its successor", || {
        it.journal.count(|run| run.pod == "app-1") > 1
    });
    it.wait_settled("v1", 3);
    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn a_second_process_with_our_instance_id_is_named_and_not_fought() {
    let it = group(Protocol::Classic).started();
    let instance_id = it.journal.runs()[0].identity.clone();
    let rebalances = it.rebalances();

    let twin = it
        .unmanaged_app("twin")
        .env("KAFKA_GROUP_INSTANCE_ID", &instance_id);
    let twin = twin.env("KAFKA_PARTITION_ASSIGNMENT_STRATEGY", "cooperative-sticky");
    it.objects(POD).apply("twin", twin.template());

    it.wait("the two to fence each other", || {
        it.journal.count(|run| run.said("\"fatal\"")) >= 3
    });
    it.wait("a condition or an event to name the fencing", || {
        let mut objects = [it.groups.history(), it.events.history()]
            .concat()
            .into_iter();
        objects.any(|(_, object)| {
            let told = format!("{} {}", object["status"], object["note"]).to_lowercase();
            told.contains("fenc") && told.contains(&instance_id)
        })
    });
    assert!(it.wait_finding("Fenced").0.contains(&instance_id));
    // Taking an instance id over is no rebalance. Each removal is one, and the return another.
    assert!(
        it.rebalances() <= rebalances + 2,
        "the member was removed again and again"
    );
    it.objects(POD).delete("twin");
    it.wait_settled("v1", 3);
    it.assert_nothing_lost();
}

#[test]
fn kip_848_timeouts_become_group_configs() {
    let timeouts = json!({"client": {"sessionTimeout": "30s", "heartbeatInterval": "2s"}});
    let it = group(Protocol::Consumer).with(timeouts).started();

    assert_eq!(it.membership().protocol, Protocol::Consumer);
    assert_eq!(
        it.broker
            .group_config(&it.id, "consumer.session.timeout.ms"),
        "30000"
    );
    assert_eq!(
        it.broker
            .group_config(&it.id, "consumer.heartbeat.interval.ms"),
        "2000"
    );
}

#[test]
fn kip_848_timeouts_that_the_broker_refuses_are_reported_and_the_group_runs() {
    let it = group_on(Broker::private(), PARTITIONS, Protocol::Consumer).started();

    it.wait("GroupConfig=False, naming the heartbeat", || {
        let group = it.groups.get(NAME);
        let condition = condition(&group, "GroupConfig");
        condition["status"] == "False" && condition["message"].to_string().contains("heartbeat")
    });
    it.assert_each_message_processed_once();
}

#[test]
fn a_client_with_variables_of_its_own_gets_its_settings_through_them() {
    let env = json!({"client": {"env": {"MEMBER": "custom-{{group.instance.id}}"}}});
    let it = group(Protocol::Classic)
        .with(env)
        .with(json!({"replicas": 1}))
        .started_as(|app| app.after("echo \"I am $MEMBER\""));

    let instance_id = it.membership().members[0].instance_id.clone().unwrap();
    assert!(it.journal.runs()[0].said(&format!("I am custom-{instance_id}")));
}
