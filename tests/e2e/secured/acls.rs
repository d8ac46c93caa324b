//! Each feature works with just the ACLs that docs/security.md lists, and names the one that it lacks.

use serde_json::json;

use super::{FINE, over_tls, stage};
use crate::harness::acl::Operation::{AlterConfigs, Describe, Read};
use crate::harness::acl::Resource::{Group, Topic};
use crate::harness::cluster::condition;
use crate::harness::membership::Protocol;
use crate::harness::scenario::NAME;
use crate::harness::secured::{Listener, Secured};
use crate::setup::assert_mentions;

under_both_protocols!(each_acl_is_named_when_it_is_withdrawn);

fn each_acl_is_named_when_it_is_withdrawn(protocol: Protocol) {
    let kafka = Secured::shared();
    let it = stage(&kafka, protocol).with(json!({"replicas": 2}));
    let id = it.id.clone();
    it.let_watch(&id, &id);
    let mut it = it.started_in_plaintext();

    for (resource, kind) in [(Group, "group"), (Topic, "topic")] {
        it.broker.withdraw(Describe, resource, &id);
        it.assert_denied("Describe", kind);
        it.broker.grant(&id, Describe, resource, &id);
        it.wait_readable(NAME, FINE, "");
    }
    if protocol == Protocol::Consumer {
        assert_mentions(
            &it.wait_condition("GroupConfig", "False", "NotAuthorized"),
            "AlterConfigs on group",
        );
        it.broker.grant(&id, AlterConfigs, Group, &id);
        it.change(json!({"client": {"sessionTimeout": "55s"}}));
        it.wait("the broker to have it", || {
            it.broker.group_config(&id, "consumer.session.timeout.ms") == "55000"
        });
    }

    it.change(json!({"replicas": 1}));
    assert_mentions(
        &it.wait_condition("MemberRemoval", "False", "NotAuthorized"),
        "Read on group",
    );
    it.broker.grant(&id, Read, Group, &id);
    it.wait_whole("v1", 1);
    it.assert_nothing_lost();
}

#[test]
fn sleep_needs_read_on_the_topics_too() {
    let kafka = Secured::shared();
    let autoscaling = json!({"minReplicas": 0, "cooldown": {"down": "5s"}});
    let sleepy = json!({"replicas": null, "client": {"autoOffsetReset": "earliest"}, "autoscaling": autoscaling});
    let mut it = stage(&kafka, Protocol::Classic).with(sleepy);
    it.load.set_rate(0.0);
    it.let_run(&it.id);

    it.deploy(it.plaintext_app("v1"));

    it.wait("the ACL to be named", || {
        condition(&it.groups.get(NAME), "ScalingHelps")["message"]
            .to_string()
            .contains("Read on topic")
    });
    it.broker.grant(&it.id, Read, Topic, &it.id);
    it.wait(
        "the group to sleep on offsets that the operator committed",
        || it.pods.current().is_empty() && it.broker.commits(&it.id).len() == it.load.partitions(),
    );
}

#[test]
fn a_missing_topic_is_not_created_though_the_broker_would() {
    let kafka = Secured::shared();
    let mut it = stage(&kafka, Protocol::Classic);
    it.spec["kafka"] = over_tls(&kafka, Listener::Tls);
    let misspelt = it.group_of("misspelt");

    it.change(json!({"topics": [misspelt]}));

    it.wait_readable(NAME, "TopicNotFound", &misspelt);
    it.assert_holds(5, "the broker has no such topic", || {
        !it.broker.log().contains(&misspelt)
    });
}
