use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;
use crate::fixtures::{group_with, identity};

fn build(patch: Value) -> Result<Release, SpecError> {
    let spec = group_with(patch).spec;
    Release::build(&identity(), &spec, Balance::of(&spec.client), |_| {
        Some("evenkeel:1".into())
    })
}

fn variables(patch: Value, container: usize) -> BTreeMap<String, String> {
    let env = build(patch)
        .unwrap()
        .template
        .spec
        .unpack()
        .containers
        .remove(container)
        .env;
    env.into_iter()
        .filter_map(|variable| Some((variable.name, variable.value?)))
        .collect()
}

fn with_env(env: Value) -> Value {
    json!({"template": {"spec": {"containers": [{"name": "app", "env": env}]}}})
}

/// A change here restarts every user's pods when they upgrade the operator.
#[test]
fn releases_are_pinned_and_stored_ones_read_back_whole() {
    for profile in ["Jvm", "Librdkafka", "Java", "Spring"] {
        for protocol in ["Classic", "Consumer"] {
            let release =
                build(json!({"client": {"profile": profile, "protocol": protocol}})).unwrap();
            let stored = serde_json::to_string_pretty(&release).unwrap();
            insta::assert_snapshot!(format!("{profile}-{protocol}"), stored);
            assert_eq!(serde_json::from_str::<Release>(&stored).unwrap(), release);
        }
    }
}

#[test]
fn fields_that_no_pod_sees_are_not_a_new_release() {
    let edited =
        json!({"replicas": 9, "topics": ["a"], "targetDelay": "1m", "rollout": {"waveSize": 2}});

    assert_eq!(
        build(edited).unwrap().digest,
        build(json!({})).unwrap().digest
    );
}

#[test]
fn the_helper_image_is_no_part_of_the_digest() {
    let spec = group_with(json!({"client": {"rackAware": true}})).spec;
    let with = |image: Option<&str>| {
        Release::build(&identity(), &spec, Balance::of(&spec.client), |_| {
            image.map(String::from)
        })
    };

    assert_eq!(
        with(Some("a:1")).unwrap().digest,
        with(Some("a:2")).unwrap().digest
    );
    assert_eq!(with(None).unwrap_err().field, "spec.client.rackAware");
}

#[test]
fn users_text_is_not_expanded_by_the_kubelet_or_by_spring() {
    let text = json!({"groupId": "$(SECRET)${x}", "client": {"env": {"G": "$(A){{ group.id }}"}}});
    let plain = variables(text, 0);
    let spring = variables(
        json!({"groupId": "${x}", "client": {"profile": "Spring"}}),
        0,
    );

    assert_eq!(plain["KAFKA_GROUP_ID"], "$$(SECRET)$${x}");
    assert_eq!(plain["G"], "$$(A)$$(SECRET)$${x}");
    assert_eq!(spring["SPRING_KAFKA_CONSUMER_GROUP_ID"], "\\$${x}");
}

#[test]
fn properties_need_no_quotes() {
    let client = json!({"autoOffsetReset": "Earliest", "properties": {"fetch.min.bytes": 1024, "check.crcs": true}});
    let variables = variables(json!({"client": client}), 0);

    assert_eq!(variables["KAFKA_FETCH_MIN_BYTES"], "1024");
    assert_eq!(variables["KAFKA_CHECK_CRCS"], "true");
    assert_eq!(variables["KAFKA_AUTO_OFFSET_RESET"], "earliest");
}

#[test]
fn each_consuming_container_has_an_instance_id_of_its_own() {
    let containers = json!([{"name": "proxy"}, {"name": "a"}, {"name": "b"}]);
    let patch = json!({"client": {"containers": ["a", "b"]}, "template": {"spec": {"containers": containers}}});
    let id = |container| variables(patch.clone(), container).remove("KAFKA_GROUP_INSTANCE_ID");

    assert_eq!(id(0), None);
    assert_eq!(id(2), id(1).map(|first| first + ".1"));
}

#[test]
fn the_applications_own_bootstrap_servers_win() {
    let patch = with_env(
        json!([{"name": "KAFKA_BOOTSTRAP_SERVERS", "value": "tls:9093"}, {"name": "KAFKA_GROUP_ID", "value": "orders"}]),
    );

    assert_eq!(variables(patch, 0)["KAFKA_BOOTSTRAP_SERVERS"], "tls:9093");
}

#[test]
fn settings_that_contradict_each_other_are_refused_by_field() {
    let cases = [
        (
            with_env(json!([{"name": "KAFKA_GROUP_ID", "value": "other"}])),
            "spec.template.spec.containers[app].env[KAFKA_GROUP_ID]",
        ),
        (
            json!({"client": {"properties": {"group.id": "x"}}}),
            "spec.client.properties[group.id]",
        ),
        (
            json!({"client": {"properties": {"a_b": "x"}}}),
            "spec.client.properties[a_b]",
        ),
        (
            json!({"client": {"properties": {"a": ["x"]}}}),
            "spec.client.properties[a]",
        ),
        (
            json!({"client": {"env": {"ID": "{{instance}}"}}}),
            "spec.client.env[ID]",
        ),
    ];
    for (patch, field) in cases {
        assert_eq!(build(patch).unwrap_err().field, field);
    }
}

#[test]
fn optional_references_are_not_needed_for_a_rollback() {
    let sources = json!([{"configMapRef": {"name": "app"}}, {"secretRef": {"name": "extra", "optional": true}}]);
    let pod = json!({"containers": [{"name": "app", "envFrom": sources}], "volumes": [{"name": "v", "secret": {"secretName": "tls"}}]});

    let references = build(json!({"template": {"spec": pod}}))
        .unwrap()
        .references();

    assert_eq!(
        references,
        References {
            config_maps: ["app".into()].into(),
            secrets: ["tls".into()].into()
        }
    );
}
