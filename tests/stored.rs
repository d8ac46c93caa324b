//! What a released version stored is still read whole, and the API server would prune none of it.

use evenkeel::api::ConsumerGroup;
use kube::CustomResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};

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

#[test]
fn objects_of_every_released_version_open_whole() {
    let schema =
        json!(ConsumerGroup::crd())["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take();
    for document in yaml_serde::Deserializer::from_str(include_str!("stored/0.1.0.yaml")) {
        let stored = Value::deserialize(document).unwrap();

        let group = ConsumerGroup::deserialize(&stored).unwrap();

        assert_eq!(group.validate(), Ok(()));
        for part in ["spec", "status"] {
            assert_kept(
                &stored[part],
                &json!(group)[part],
                &schema["properties"][part],
                part,
            );
        }
    }
}
