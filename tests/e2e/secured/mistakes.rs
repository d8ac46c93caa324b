//! Each mistake is named by its cause, and no secret is.

use serde_json::{Value, json};

use super::{FINE, over_tls, put_connection, stage, with_certificate, with_login};
use crate::harness::app::merge;
use crate::harness::cluster::{OPERATOR_NAMESPACE, Objects, POD, name_of};
use crate::harness::command::{kubectl, run};
use crate::harness::issuer::Issuer;
use crate::harness::membership::Protocol;
use crate::harness::pki::{EC, KeyPair};
use crate::harness::scenario::Scenario;
use crate::harness::secured::{Listener, PLAIN_USER, Secured};

/// A `spec.kafka`, with the reason and a phrase that it must get.
type Mistake = (Value, &'static str, &'static str);

fn changed(mut settings: Value, change: Value) -> Value {
    merge(&mut settings, change);
    settings
}

fn tls_mistakes(it: &Scenario, kafka: &Secured) -> Vec<Mistake> {
    let stranger = KeyPair::authority("stranger");
    let pair = |authority: &KeyPair, days| authority.issue(&it.id, "DNS:operator", EC, days);
    let (expired, foreign) = (pair(&kafka.authority, 0), pair(&stranger, 1));
    it.put_secret("stranger", json!({"ca.crt": stranger.certificate}));
    it.put_secret(
        "expired",
        json!({"tls.crt": expired.certificate, "tls.key": expired.key}),
    );
    it.put_secret(
        "foreign",
        json!({"tls.crt": foreign.certificate, "tls.key": foreign.key}),
    );
    it.put_secret(
        "mixed-up",
        json!({"tls.crt": foreign.certificate, "tls.key": expired.key}),
    );
    let tls = |change| changed(over_tls(kafka, Listener::Tls), change);
    let ca = |reference| tls(json!({"tls": {"caSecretRef": reference}}));
    vec![
        (
            over_tls(kafka, Listener::Expired),
            "CertificateExpired",
            "the server's certificate expired at",
        ),
        (
            over_tls(kafka, Listener::Misnamed),
            "HostNameMismatch",
            "elsewhere.example",
        ),
        (
            ca(json!({"name": "stranger"})),
            "CertificateUntrusted",
            "none of the trusted CAs",
        ),
        (
            ca(json!({"name": "absent"})),
            "SecretNotFound",
            "spec.kafka.tls.caSecretRef: there is no Secret \"absent\"",
        ),
        (
            ca(json!({"name": "user"})),
            "SecretNotFound",
            "has no key ca.crt",
        ),
        (
            ca(json!({"name": "user", "key": "password"})),
            "SecretInvalid",
            "no certificate in PEM form",
        ),
        (
            tls(json!({"bootstrapServers": kafka.broker.address()})),
            "ProtocolMismatch",
            "the port is plaintext",
        ),
        (
            tls(json!({"tls": null})),
            "ProtocolMismatch",
            "the port expects TLS",
        ),
        (
            over_tls(kafka, Listener::Mutual),
            "ClientCertificateRejected",
            "certificateSecretRef",
        ),
        (
            with_certificate(kafka, "foreign"),
            "ClientCertificateRejected",
            "a CA that it trusts",
        ),
        (
            with_certificate(kafka, "expired"),
            "CertificateExpired",
            "the operator's own certificate",
        ),
        (
            with_certificate(kafka, "mixed-up"),
            "SecretInvalid",
            "does not belong",
        ),
    ]
}

fn login_mistakes(it: &Scenario, kafka: &Secured) -> Vec<Mistake> {
    it.put_secret("wrong", json!({"password": "hush-wrong"}));
    let login = || over_tls(kafka, Listener::Login);
    let scram_only = json!({"bootstrapServers": kafka.address(Listener::Scram)});
    vec![
        (
            with_login(login(), "PLAIN", PLAIN_USER, "wrong"),
            "AuthenticationFailed",
            "the password under PLAIN",
        ),
        (
            with_login(login(), "SCRAM-SHA-256", &it.id, "wrong"),
            "AuthenticationFailed",
            "the password",
        ),
        (
            with_login(login(), "SCRAM-SHA-512", "nobody", "user"),
            "AuthenticationFailed",
            "the user name",
        ),
        (
            with_login(login(), "PLAIN", PLAIN_USER, "ca"),
            "SecretNotFound",
            "has no key password",
        ),
        (
            with_login(scram_only.clone(), "PLAIN", PLAIN_USER, "user"),
            "ProtocolMismatch",
            "but SCRAM-SHA-512",
        ),
        (
            scram_only,
            "ProtocolMismatch",
            "requires a login by SCRAM-SHA-512",
        ),
        (
            with_login(over_tls(kafka, Listener::Tls), "PLAIN", PLAIN_USER, "user"),
            "ProtocolMismatch",
            "has no SASL",
        ),
    ]
}

fn oauth_mistakes(it: &Scenario, kafka: &Secured) -> Vec<Mistake> {
    let sound = it.by_oauth(kafka, &Issuer::start(&kafka.authority, &it.id));
    let oauth = |name: &str, change| {
        put_connection(
            &it.group_of(name),
            changed(sound.clone(), json!({"sasl": {"oauth": change}})),
        )
    };
    let impostor = Issuer::start(&KeyPair::authority("stranger"), &it.id);
    vec![
        (
            oauth("secret", json!({"clientSecretRef": {"key": "wrong"}})),
            "AuthenticationFailed",
            "invalid_client",
        ),
        (
            oauth("scope", json!({"scope": "other"})),
            "AuthenticationFailed",
            "the broker rejects the OAuth token",
        ),
        (
            oauth("impostor", json!({"tokenEndpoint": impostor.url})),
            "CertificateUntrusted",
            "tokenEndpoint",
        ),
        (
            oauth("extension", json!({"extensions": {"auth": "x"}})),
            "ConnectionInvalid",
            "extensions[auth]",
        ),
        (
            json!({"connection": "absent"}),
            "ConnectionNotFound",
            OPERATOR_NAMESPACE,
        ),
    ]
}

#[test]
fn each_mistake_is_named_and_no_secret_is() {
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    let mistakes = [tls_mistakes, login_mistakes, oauth_mistakes]
        .map(|list| list(&it, &kafka))
        .concat();

    for (index, (settings, ..)) in mistakes.iter().enumerate() {
        it.watch_as(&format!("mistake-{index}"), settings);
    }

    for (index, (_, reason, phrase)) in mistakes.iter().enumerate() {
        it.wait_readable(&format!("mistake-{index}"), reason, phrase);
    }
    let mut told = format!("{:?}", [it.groups.history(), it.events.history()]);
    for pod in Objects::new(POD, Some(OPERATOR_NAMESPACE)).list() {
        let pod = name_of(&pod);
        told += &run(&mut kubectl(&format!("-n {OPERATOR_NAMESPACE} logs {pod}")));
        told += &it.kubectl(&format!(
            "get --raw /api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{pod}:8080/proxy/metrics"
        ));
    }
    // A password, the same in base64, the client's credentials, a key, and a token.
    for secret in ["hush", "aHVzaC", "ZXZlbmtlZWw6", "PRIVATE KEY", "eyJhbGci"] {
        assert!(!told.contains(secret), "{secret} got out");
    }
}

#[test]
fn a_hundred_groups_with_one_wrong_password_back_off_together() {
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    it.put_secret("wrong", json!({"password": "hush-wrong"}));
    let server = json!({"bootstrapServers": kafka.address(Listener::Counted)});
    let settings = with_login(server, "SCRAM-SHA-512", &it.id, "wrong");
    let names: Vec<_> = (0..100).map(|index| format!("group-{index}")).collect();
    it.let_watch(&it.id, &it.group_of(&names[0]));

    names.iter().for_each(|name| it.watch_as(name, &settings));

    for name in &names {
        it.wait_readable(name, "AuthenticationFailed", "password");
    }
    // Four connections at first, and then one after 1, 2, 4, 8, 16 and 30 s.
    it.assert_holds(15, "logins are few", || {
        kafka.failed_logins(Listener::Counted) <= 12
    });
    assert!(kafka.failed_logins(Listener::Counted) > 0);
    it.put_secret("wrong", json!({"password": super::PASSWORD}));
    it.wait_readable(&names[0], FINE, "");
}
