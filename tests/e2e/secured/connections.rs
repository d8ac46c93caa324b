//! A namespace gets the use of a KafkaConnection that lists it, and of nothing else beyond itself.

use serde_json::json;

use super::{FINE, PASSWORD, put_connection, put_operators_secret, stage, with_login};
use crate::bad_specs::assert_refused;
use crate::harness::cluster::{KAFKA_CONNECTION, OPERATOR_NAMESPACE};
use crate::harness::membership::Protocol;
use crate::harness::scenario::NAME;
use crate::harness::secured::{Listener, Secured};

#[test]
fn a_connection_serves_only_whom_it_lists_and_only_while_it_does() {
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    put_operators_secret(&it.id, json!({"password": PASSWORD}));
    let server = json!({"bootstrapServers": kafka.address(Listener::Scram)});
    let login = with_login(server, "SCRAM-SHA-512", &it.id, &it.id);
    let allow = |namespace: &str| {
        let mut spec = login.clone();
        spec["allowedNamespaces"] = json!([namespace]);
        spec["allowedGroupIds"] = json!(["{namespace}.our*"]);
        spec
    };
    let shared = put_connection(&it.id, allow("another"));
    // Neither a tenant's own KafkaConnection nor the name of the operator's Secret gets it anywhere.
    it.objects(KAFKA_CONNECTION)
        .apply(&it.id, json!({"spec": allow(&it.id)}));
    for (name, settings) in [("ours", &shared), ("theirs", &shared), ("direct", &login)] {
        it.let_watch(&it.id, &it.group_of(name));
        it.watch_as(name, settings);
    }
    it.wait_readable("ours", "ConnectionNotAllowed", "allowedNamespaces");

    put_connection(&it.id, allow(&it.id));

    it.wait_readable("ours", FINE, "");
    it.wait_readable("theirs", "ConnectionNotAllowed", "allowedGroupIds");
    it.wait_readable(
        "direct",
        "SecretNotFound",
        &format!("in namespace {}", it.id),
    );

    put_connection(&it.id, allow("another"));

    it.wait_readable("ours", "ConnectionNotAllowed", "allowedNamespaces");
    assert!(it.groups.get("ours")["status"]["lag"].is_null());
}

#[test]
fn the_schema_keeps_references_at_home_and_cloud_identity_in_connections() {
    let it = stage(&Secured::shared(), Protocol::Classic);
    let elsewhere = json!({"name": format!("../../{OPERATOR_NAMESPACE}/secrets/user")});
    let mistakes = [
        (
            json!({"sasl": {"passwordSecretRef": elsewhere}}),
            "passwordSecretRef.name",
        ),
        (
            json!({"sasl": {"passwordSecretRef": {"namespace": OPERATOR_NAMESPACE}}}),
            "namespace",
        ),
        (json!({"sasl": {"mechanism": "AWS_MSK_IAM"}}), "mechanism"),
        (json!({"sasl": {"username": null}}), "username"),
        (json!({"connection": "main"}), "connection"),
    ];

    for (mistake, field) in mistakes {
        assert_refused(&it, NAME, json!({"kafka": mistake}), field);
    }
}
