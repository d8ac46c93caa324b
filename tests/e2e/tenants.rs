//! ConsumerGroups that share a Kafka group or a connection.

use serde_json::{Value, json};

use crate::harness::cluster::{CONSUMER_GROUP, DEPLOYMENT, Kind, SERVICE, STATEFUL_SET, condition};
use crate::harness::host;
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::secured::put_connection;
use crate::setup::{assert_mentions, group};

const ENDPOINTS: Kind = ("discovery.k8s.io", "v1", "EndpointSlice");

/// Another spelling of the broker's address.
fn service_for_kafka(it: &Scenario) -> Value {
    let ports = json!([{"port": it.broker.port}]);
    it.objects(SERVICE).apply(
        "kafka",
        json!({"spec": {"clusterIP": "None", "ports": ports}}),
    );
    let metadata = json!({"labels": {"kubernetes.io/service-name": "kafka"}});
    let endpoints = json!([{"addresses": [host()], "conditions": {"ready": true}}]);
    it.objects(ENDPOINTS).apply("kafka", json!({"metadata": metadata, "addressType": "IPv4", "ports": ports, "endpoints": endpoints}));
    json!({"bootstrapServers": format!("kafka:{}", it.broker.port)})
}

#[test]
fn a_second_object_for_one_group_is_refused_however_it_spells_the_address_until_the_first_is_gone()
{
    let it = group(Protocol::Classic).with(json!({"replicas": 2}));
    let kafka = service_for_kafka(&it);
    let it = it.started();
    let rebalances = it.rebalances();
    let mut runs = it.spec.clone();
    (runs["kafka"], runs["template"]) = (kafka.clone(), it.app("second").template());
    let target = json!({"kind": "Deployment", "name": "theirs"});
    let scales = json!({"kafka": kafka, "groupId": it.id, "replicas": 2, "scaleTargetRef": target});
    it.apply_workload(
        DEPLOYMENT,
        "theirs",
        json!({"replicas": 0}),
        it.unmanaged_app("third"),
    );

    for (name, spec) in [("another", runs), ("a-scaler", scales)] {
        it.objects(CONSUMER_GROUP)
            .apply(name, json!({"spec": spec}));
        let stalled = || condition(&it.groups.get(name), "Stalled").clone();
        it.wait("a refusal", || {
            stalled()["message"]
                .as_str()
                .is_some_and(|text| text.contains("on this Kafka cluster"))
        });
        assert_eq!(stalled()["reason"], "GroupTaken");
        assert_mentions(
            stalled()["message"].as_str().unwrap(),
            "spec.groupId: ConsumerGroup app",
        );
    }

    it.assert_holds(4, "the first is left alone", || it.is_whole("v1", 2));
    assert_eq!(
        (it.rebalances(), it.objects(STATEFUL_SET).list().len()),
        (rebalances, 1)
    );
    it.kubectl("delete kcg a-scaler app");
    it.wait_whole("second", 2);
    it.assert_each_message_processed_once();
    it.kubectl("delete kcg another");
}

#[test]
fn an_object_of_the_same_name_and_group_in_another_namespace_removes_only_its_own_members() {
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .started();
    let ids = || {
        let mut ids: Vec<_> = it
            .membership()
            .members
            .into_iter()
            .map(|member| member.id)
            .collect();
        ids.sort();
        ids
    };
    let ours = ids();
    let mut other =
        group(Protocol::Classic).with(json!({"replicas": 2, "groupId": it.id, "topics": [it.id]}));
    other.deploy(it.app("theirs"));
    it.wait("four members", || ids().len() == 4);

    other.kubectl(&format!("delete kcg {NAME}"));

    it.wait_whole("v1", 2);
    assert_eq!(ids(), ours);
    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn pods_get_a_connections_address_and_run_on_when_it_is_withdrawn() {
    let mut it = group(Protocol::Classic).with(json!({"replicas": 1}));
    let connection = |namespace| json!({"bootstrapServers": it.broker.address(), "allowedNamespaces": [namespace]});
    let (allowed, withdrawn) = (connection(it.id.as_str()), connection("elsewhere"));
    it.spec["kafka"] = put_connection(&it.id, allowed);
    let it = it.started();

    put_connection(&it.id, withdrawn);

    it.wait_condition("KafkaReadable", "False", "ConnectionNotAllowed");
    it.assert_holds(5, "the pod reads on", || it.is_whole("v1", 1));
    assert_eq!(it.pods_created("v1").len(), 1);
}
