//! Every way to connect serves both for observing and for removing members.

use serde_json::json;

use super::{FINE, PASSWORD, over_tls, put_connection, stage, with_certificate, with_login};
use crate::harness::cluster::{CONFIG_MAP, condition};
use crate::harness::issuer::{Issuer, TOKEN_SECONDS};
use crate::harness::membership::Protocol;
use crate::harness::pki::{EC, KeyPair, RSA_PKCS_1};
use crate::harness::scenario::NAME;
use crate::harness::secured::{Listener, PLAIN_PASSWORD, PLAIN_USER, Secured};

#[test]
fn members_are_removed_over_each_kind_of_connection() {
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    let user = it.id.clone();
    let own = kafka.authority.issue(&user, "DNS:operator", EC, 1);
    it.put_secret(
        "own",
        json!({"tls.crt": own.certificate, "tls.key": own.key_as_pkcs_8()}),
    );
    it.put_secret("plain", json!({"password": PLAIN_PASSWORD}));
    let issuer = Issuer::start(&kafka.authority, &user);
    it.let_run(&user);
    it.let_run(PLAIN_USER);
    let login = || over_tls(&kafka, Listener::Login);
    let ways = [
        over_tls(&kafka, Listener::Tls),
        with_certificate(&kafka, "own"),
        with_login(login(), "PLAIN", PLAIN_USER, "plain"),
        with_login(login(), "SCRAM-SHA-256", &user, "user"),
        with_login(
            json!({"bootstrapServers": kafka.address(Listener::Scram)}),
            "SCRAM-SHA-512",
            &user,
            "user",
        ),
        put_connection(&it.id, it.by_oauth(&kafka, &issuer)),
    ];
    let pods = ways.len() + 1;
    let mut it = it.with(json!({"replicas": pods})).started_in_plaintext();

    for way in ways {
        it.spec["kafka"] = way;
        it.scale_in_without_a_stall();
    }

    assert_eq!(it.journal.runs().len(), pods, "pods were restarted");
    it.assert_nothing_lost();
}

#[test]
fn secrets_work_as_their_makers_write_them() {
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    let (ca, other_ca) = (
        &kafka.authority.certificate,
        KeyPair::authority("other").certificate,
    );
    let [ec, rsa] =
        [EC, RSA_PKCS_1].map(|kind| kafka.authority.issue(&it.id, "DNS:operator", kind, 1));
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let secrets = json!({
        "cert-manager": {"ca.crt": ca, "tls.crt": rsa.certificate, "tls.key": rsa.key},
        "strimzi-cluster-ca": {"ca.crt": other_ca, "ca-2026-01-01T00-00-00Z.crt": ca, "ca.password": "hush-store"},
        "strimzi-user": {"ca.crt": other_ca, "user.crt": rsa.certificate, "user.key": rsa.key_as_pkcs_8()},
        "windows": {"bundle": windows(&format!("{other_ca}{ca}")), "crt": windows(&ec.certificate)},
        "windows-key": {"key": windows(&ec.key)},
        "echoed": {"username": format!("{}\n", it.id), "password": format!("{PASSWORD}\r\n")},
    });
    for (name, data) in secrets.as_object().unwrap() {
        it.put_secret(name, data.clone());
    }
    it.objects(CONFIG_MAP)
        .apply("trust", json!({"data": {"bundle.pem": ca}}));
    let mutual = |tls| json!({"bootstrapServers": kafka.address(Listener::Mutual), "tls": tls});
    let groups = json!({
        "cert-manager": mutual(json!({"caSecretRef": {"name": "cert-manager"}, "certificateSecretRef": {"name": "cert-manager"}})),
        "strimzi": mutual(json!({"caSecretRef": {"name": "strimzi-cluster-ca"}, "certificateSecretRef": {"name": "strimzi-user"}})),
        "windows": mutual(json!({
            "caSecretRef": {"name": "windows", "key": "bundle"},
            "certificateSecretRef": {"name": "windows", "key": "crt"},
            "privateKeySecretRef": {"name": "windows-key", "key": "key"},
        })),
        "echoed": {
            "bootstrapServers": format!("SASL_SSL://{}", kafka.address(Listener::Login)),
            "tls": {"caConfigMapRef": {"name": "trust", "key": "bundle.pem"}},
            "sasl": {"mechanism": "SCRAM-SHA-512", "usernameSecretRef": {"name": "echoed"}, "passwordSecretRef": {"name": "echoed"}},
        },
    });
    let groups = groups.as_object().unwrap();
    let produced = it.load.finish();

    for (name, settings) in groups {
        it.let_watch(&it.id, &it.group_of(name));
        it.commit_as(&it.group_of(name), &it.id, &vec![0; it.load.partitions()]);
        it.watch_as(name, settings);
    }

    for name in groups.keys() {
        it.wait_readable(name, FINE, "");
        it.wait("the lag", || {
            it.groups.get(name)["status"]["lag"] == produced
        });
    }
}

#[test]
fn tokens_and_sessions_are_renewed_before_they_end() {
    const LIFETIMES: usize = 3;
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    let issuer = Issuer::start(&kafka.authority, &it.id);
    it.let_watch(&it.id, &it.group_of(NAME));
    it.watch_as(NAME, &put_connection(&it.id, it.by_oauth(&kafka, &issuer)));
    it.wait_readable(NAME, FINE, "");
    let before = issuer.issued();

    it.assert_holds(
        LIFETIMES as u64 * TOKEN_SECONDS as u64,
        "Kafka is readable",
        || condition(&it.groups.get(NAME), "KafkaReadable")["status"] == "True",
    );

    let issued = issuer.issued() - before;
    assert!(
        (LIFETIMES - 1..=2 * LIFETIMES).contains(&issued),
        "{issued} tokens"
    );
}
