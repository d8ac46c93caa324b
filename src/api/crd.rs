//! The CustomResourceDefinitions, generated from the types.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{ConsumerGroup, KafkaConnection};

pub fn crd_yaml() -> String {
    let documents = [consumer_groups(), json!(KafkaConnection::crd())].map(|mut crd| {
        tidy(root_of(&mut crd));
        yaml_serde::to_string(&crd).expect("JSON is YAML")
    });
    documents.join("---\n")
}

fn root_of(crd: &mut Value) -> &mut Value {
    &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}

fn consumer_groups() -> Value {
    let mut crd = json!(ConsumerGroup::crd());
    let root = root_of(&mut crd);
    // The StatefulSet controller appends 11 characters to the name in a label value, which holds 63.
    root["x-kubernetes-validations"] = json!([{
        "rule": "size(self.metadata.name) <= 52",
        "message": "metadata.name must be at most 52 characters, the limit for a StatefulSet",
    }, {
        "rule": "self.metadata.name.matches('^[a-z][a-z0-9-]*$')",
        "message": "metadata.name must start with a letter and have no dots, since it also names a Service",
    }]);
    // kstatus takes an object with no status to be ready.
    root["properties"]["status"]["default"] = json!({"observedGeneration": -1});
    crd
}

/// Removes what the API server warns about or that would let a `null` be stored.
fn tidy(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    schema.remove("nullable");
    if schema
        .get("format")
        .and_then(Value::as_str)
        .is_some_and(|format| format.starts_with("uint"))
    {
        schema.insert("format".into(), "int64".into());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    if let Some(items) = schema.get_mut("items") {
        tidy(items);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(tidy);
    }
}
