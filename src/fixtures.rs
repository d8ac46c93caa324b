//! Objects that unit tests start from.

use k8s_openapi::DeepMerge;
use serde_json::{Value, json};

use crate::api::ConsumerGroup;
use crate::workload::Identity;

/// The least that a user writes, with `patch` merged into the spec.
pub fn group_with(patch: Value) -> ConsumerGroup {
    let mut spec = json!({
        "kafka": {"bootstrapServers": "kafka:9092"},
        "groupId": "orders",
        "topics": ["orders"],
        "client": {"profile": "Librdkafka"},
        "template": {"spec": {"containers": [{"name": "app", "image": "good:1"}]}},
    });
    spec.merge_from(patch);
    let metadata = json!({"name": "orders", "namespace": "shop", "uid": "0a1b", "generation": 1});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

pub fn identity() -> Identity {
    Identity::of(&group_with(json!({})))
}
