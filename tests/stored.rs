//! What a released version stored is still read whole, and the API server would prune none of it.

use evenkeel::api::{ConsumerGroup, KafkaConnection, SpecError};
use kube::CustomResourceExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const RELEASES: [&str; 2] = [
    include_str!("stored/0.1.0.yaml"),
    include_str!("stored/0.2.0.yaml"),
];
/// Fields whose insides are not ours to version.
const KUBERNETES_OWN: [&str; 2] = ["template", "volumeClaimTemplates"];

/// `schema` is null below a field that keeps whatever it is given.
fn assert_kept(stored: &Value, read: &Value, schema: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            for (name, value) in fields {
                let (path, known) = (format!("{path}.{name}"), &schema["properties"]);
                let is_open =
                    known.is_null() || schema["x-kubernetes-preserve-unknown-fields"] == true;
                assert!(is_open || known[name].is_object(), "the CRD lacks {path}");
                assert_kept(value, &read[name], &known[name], &path);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                assert_kept(item, &read[index], &schema["items"], path);
            }
        }
        value => assert_eq!(read, value, "{path}"),
    }
}

/// Fails for a field of `schema` that none of `stored` has.
fn assert_covered(stored: &[&Value], schema: &Value, path: &str) {
    if schema["items"].is_object() {
        let items: Vec<_> = stored
            .iter()
            .flat_map(|it| it.as_array())
            .flatten()
            .collect();
        return assert_covered(&items, &schema["items"], path);
    }
    let fields = schema["properties"].as_object().into_iter().flatten();
    for (name, schema) in fields.filter(|(name, _)| !KUBERNETES_OWN.contains(&name.as_str())) {
        let path = format!("{path}.{name}");
        let values: Vec<_> = stored.iter().filter_map(|it| it.get(name)).collect();
        assert!(
            !values.is_empty(),
            "add {path} to this version's file in tests/stored"
        );
        assert_covered(&values, schema, &path);
    }
}

fn assert_opens_whole<K: CustomResourceExt + DeserializeOwned + Serialize>(
    validate: impl Fn(&K) -> Result<(), SpecError>,
) {
    let crd = json!(K::crd());
    let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let objects: Vec<_> = (RELEASES.into_iter())
        .flat_map(yaml_serde::Deserializer::from_str)
        .map(|document| Value::deserialize(document).unwrap())
        .filter(|object| object["kind"] == crd["spec"]["names"]["kind"])
        .collect();
    for stored in &objects {
        let read = K::deserialize(stored).unwrap();

        assert_eq!(validate(&read), Ok(()));
        for part in ["spec", "status"] {
            assert_kept(
                &stored[part],
                &json!(read)[part],
                &schema["properties"][part],
                part,
            );
        }
    }
    assert_covered(&objects.iter().collect::<Vec<_>>(), schema, "");
}

#[test]
fn groups_of_every_released_version_open_whole() {
    assert_opens_whole(ConsumerGroup::validate);
}

#[test]
fn connections_of_every_released_version_open_whole() {
    assert_opens_whole(|connection: &KafkaConnection| connection.spec.validate());
}
