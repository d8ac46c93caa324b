//! The operator's own connection to a secured Kafka. Every password here starts with "hush".

mod acls;
mod connections;
mod mistakes;
mod rotation;
mod ways;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::harness::acl::{Operation, Resource};
use crate::harness::app::App;
use crate::harness::cluster::{
    CONSUMER_GROUP, KAFKA_CONNECTION, OPERATOR_NAMESPACE, Objects, SECRET, condition,
};
use crate::harness::issuer::{CLIENT_ID, CLIENT_SECRET, Issuer};
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::harness::secured::{Listener, Secured};
use crate::setup::{PARTITIONS, assert_mentions, group_on};

pub const PASSWORD: &str = "hush-scram";
/// The reason of a condition that holds.
pub const FINE: &str = "NoFault";

/// A scenario whose operator is the Kafka user named like it, so far with no ACL. The Secrets `ca`
/// and `user` hold the broker's CA and that user's password.
pub fn stage(kafka: &Arc<Secured>, protocol: Protocol) -> Scenario {
    let it = group_on(kafka.broker.borrowed(), PARTITIONS, protocol);
    kafka.set_password(&it.id, PASSWORD);
    it.put_secret("ca", json!({"ca.crt": kafka.authority.certificate}));
    it.put_secret("user", json!({"password": PASSWORD}));
    let scram = it.by_scram(kafka);
    it.with(json!({"kafka": scram}))
}

pub fn over_tls(kafka: &Secured, listener: Listener) -> Value {
    json!({"bootstrapServers": kafka.address(listener), "tls": {"caSecretRef": {"name": "ca"}}})
}

pub fn with_certificate(kafka: &Secured, secret: &str) -> Value {
    let mut settings = over_tls(kafka, Listener::Mutual);
    settings["tls"]["certificateSecretRef"] = json!({"name": secret});
    settings
}

pub fn with_login(mut settings: Value, mechanism: &str, user: &str, secret: &str) -> Value {
    settings["sasl"] =
        json!({"mechanism": mechanism, "username": user, "passwordSecretRef": {"name": secret}});
    settings
}

/// Puts it in the operator's namespace, and returns the `spec.kafka` that uses it.
pub fn put_connection(name: &str, spec: Value) -> Value {
    Objects::new(KAFKA_CONNECTION, Some(OPERATOR_NAMESPACE)).apply(name, json!({"spec": spec}));
    json!({"connection": name})
}

pub fn put_operators_secret(name: &str, data: Value) {
    Objects::new(SECRET, Some(OPERATOR_NAMESPACE)).apply(name, json!({"stringData": data}));
}

impl Scenario {
    pub fn by_scram(&self, kafka: &Secured) -> Value {
        with_login(
            over_tls(kafka, Listener::Login),
            "SCRAM-SHA-512",
            &self.id,
            "user",
        )
    }

    /// The spec of a KafkaConnection for this namespace.
    fn by_oauth(&self, kafka: &Secured, issuer: &Issuer) -> Value {
        let secret = json!({"name": self.id});
        let data = json!({"ca.crt": kafka.authority.certificate, "clientSecret": CLIENT_SECRET, "wrong": "hush-wrong"});
        put_operators_secret(&self.id, data);
        json!({
            "bootstrapServers": kafka.address(Listener::Login),
            "allowedNamespaces": [self.id],
            "tls": {"caSecretRef": secret},
            "sasl": {"mechanism": "OAUTHBEARER", "oauth": {
                "tokenEndpoint": issuer.url,
                "clientId": CLIENT_ID,
                "clientSecretRef": secret,
                "caSecretRef": secret,
                "scope": "kafka",
                "extensions": {"logicalCluster": "lkc-1"},
            }},
        })
    }

    pub fn put_secret(&self, name: &str, data: Value) {
        self.objects(SECRET)
            .apply(name, json!({"stringData": data}));
    }

    /// The least that lets `user` watch `group`, if it reads this scenario's topic.
    pub fn let_watch(&self, user: &str, group: &str) {
        self.broker
            .grant(user, Operation::Describe, Resource::Group, group);
        self.broker
            .grant(user, Operation::Describe, Resource::Topic, &self.id);
    }

    /// The least that lets `user` run this scenario's group.
    pub fn let_run(&self, user: &str) {
        self.broker
            .grant(user, Operation::Read, Resource::Group, &self.id);
        self.broker
            .grant(user, Operation::Describe, Resource::Topic, &self.id);
    }

    /// Whatever way the operator takes, the application stays on the plaintext port.
    pub fn started_in_plaintext(self) -> Self {
        let address = self.broker.address();
        self.started_as(|app| app.env("KAFKA_BOOTSTRAP_SERVERS", address))
    }

    pub fn plaintext_app(&self, release: &str) -> App {
        self.app(release)
            .env("KAFKA_BOOTSTRAP_SERVERS", self.broker.address())
    }

    /// Applies a ConsumerGroup without pods, for a group of its own on this scenario's topic.
    pub fn watch_as(&self, name: &str, kafka: &Value) {
        let spec = json!({"kafka": kafka, "groupId": self.group_of(name), "topics": [self.id]});
        self.objects(CONSUMER_GROUP)
            .apply(name, json!({"spec": spec}));
    }

    pub fn group_of(&self, name: &str) -> String {
        format!("{}.{name}", self.id)
    }

    #[track_caller]
    pub fn wait_readable(&self, name: &str, reason: &str, phrase: &str) {
        let mut found = Value::Null;
        let is_shown = self.eventually(|| {
            let group = self.groups.get(name);
            found = condition(&group, "KafkaReadable").clone();
            found["reason"] == reason
                && found["observedGeneration"] == group["metadata"]["generation"]
                && found["message"]
                    .as_str()
                    .unwrap_or_default()
                    .contains(phrase)
        });
        assert!(
            is_shown,
            "{name} shows {found}, not {reason} with {phrase:?}"
        );
    }

    /// By one pod, whose member the broker must not have to time out.
    #[track_caller]
    pub fn scale_in_without_a_stall(&mut self) {
        let fewer = self.spec["replicas"].as_u64().unwrap() - 1;
        let release = self.spec["template"]["metadata"]["labels"]["release"].clone();
        self.change(json!({"replicas": fewer}));
        self.wait_settled(release.as_str().unwrap(), fewer as usize);
        self.assert_no_session_timed_out();
    }

    #[track_caller]
    fn assert_denied(&self, operation: &str, resource: &str) {
        self.wait_readable(
            NAME,
            "NotAuthorized",
            &format!("{operation} on {resource} {:?}", self.id),
        );
        assert_mentions(&self.status()["health"].to_string(), "unknown");
        assert!(self.status()["lag"].is_null(), "{}", self.status());
    }
}
