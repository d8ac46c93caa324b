//! A changed Secret takes effect within a minute, and restarts nothing.

use std::time::Duration;

use serde_json::json;

use super::{FINE, stage, with_certificate};
use crate::harness::cluster::{CONSUMER_GROUP, SECRET};
use crate::harness::membership::Protocol;
use crate::harness::pki::EC;
use crate::harness::scenario::NAME;
use crate::harness::secured::Secured;

const A_MINUTE: Duration = Duration::from_secs(60);

#[test]
fn a_new_password_is_taken_up() {
    let kafka = Secured::shared();
    let it = stage(&kafka, Protocol::Classic);
    it.let_run(&it.id);
    let mut it = it.started_in_plaintext();
    it.patience = A_MINUTE;

    kafka.set_password(&it.id, "hush-new");
    it.wait_readable(NAME, "AuthenticationFailed", "password");
    it.put_secret("user", json!({"password": "hush-new\n"}));

    it.wait_readable(NAME, FINE, "");
    it.scale_in_without_a_stall();
    assert_eq!(it.journal.runs().len(), 3, "pods were restarted");
}

/// The pod takes longer to stop than the operator takes to miss the Secret.
#[test]
fn a_group_that_is_deleted_with_its_secret_still_loses_its_member() {
    let kafka = Secured::shared();
    let mut it = stage(&kafka, Protocol::Classic).with(json!({"replicas": 1}));
    it.let_run(&it.id);
    let slow = it
        .plaintext_app("v1")
        .container(json!({"lifecycle": {"preStop": {"sleep": {"seconds": 35}}}}))
        .pod(json!({"terminationGracePeriodSeconds": 60}));
    it.deploy(slow);
    it.wait_settled("v1", 1);

    it.objects(CONSUMER_GROUP).delete(NAME);
    it.objects(SECRET).delete("user");

    it.wait("the ConsumerGroup to go", || it.groups.current().is_empty());
    assert_eq!(it.membership().members, []);
    it.assert_no_session_timed_out();
}

/// The new certificate is of a user without ACLs, so the broker's refusal shows that it is in use.
#[test]
fn a_new_certificate_replaces_one_that_still_works() {
    let kafka = Secured::shared();
    let mut it = stage(&kafka, Protocol::Classic);
    it.patience = A_MINUTE;
    let issue = |user| {
        let own = kafka.authority.issue(user, "DNS:operator", EC, 1);
        it.put_secret(
            "own",
            json!({"tls.crt": own.certificate, "tls.key": own.key}),
        );
    };
    it.let_watch(&it.id, &it.group_of(NAME));
    it.watch_as(NAME, &with_certificate(&kafka, "own"));
    it.wait_readable(NAME, "SecretNotFound", "own");
    issue(&it.id);
    it.wait_readable(NAME, FINE, "");

    issue("stranger");

    it.wait_readable(NAME, "NotAuthorized", "Describe");
}

#[test]
fn pods_run_and_roll_while_the_operators_secret_is_missing() {
    let kafka = Secured::shared();
    let mut it = stage(&kafka, Protocol::Classic).with(json!({"replicas": 2}));
    it.objects(SECRET).delete("user");

    for release in ["v1", "v2"] {
        it.deploy(it.plaintext_app(release));
        it.wait_whole(release, 2);
    }

    it.wait_readable(NAME, "SecretNotFound", "passwordSecretRef");
    it.assert_nothing_lost();
}
