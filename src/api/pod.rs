//! The pod template. Only the fields that the operator touches are typed: the rest pass through as
//! written, so fields newer than this program work, and a library upgrade cannot change a pod.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::packed::Packed;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PodTemplate<Spec = PodSpec> {
    /// Labels and annotations for the pods.
    #[serde(default)]
    pub metadata: Metadata,
    /// A pod spec: see `kubectl explain pod.spec`.
    pub spec: Spec,
}

/// A template at rest. Each group keeps two: that of its spec, and that of its last good release.
pub type PackedTemplate = PodTemplate<Packed<PodSpec>>;

impl PodTemplate {
    pub fn pack(self) -> PackedTemplate {
        PodTemplate {
            metadata: self.metadata,
            spec: Packed::new(&self.spec),
        }
    }
}

impl PackedTemplate {
    pub fn unpack(&self) -> PodTemplate {
        PodTemplate {
            metadata: self.metadata.clone(),
            spec: self.spec.unpack(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Metadata {
    /// The object's name. Pods ignore it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Labels to set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations to set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Ignored. Manifests exported by kubectl have it.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        rename = "creationTimestamp"
    )]
    pub creation_timestamp: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PodSpec {
    /// The containers: see `kubectl explain pod.spec.containers`.
    #[schemars(length(min = 1))]
    pub containers: Vec<Container>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl PodSpec {
    /// Adds to a list such as `volumes`.
    pub fn append(&mut self, list: &str, item: Value) {
        append(&mut self.other, list, item);
    }
}

impl Container {
    /// Adds to a list such as `volumeMounts`.
    pub fn append(&mut self, list: &str, item: Value) {
        append(&mut self.other, list, item);
    }
}

fn append(fields: &mut Map<String, Value>, list: &str, item: Value) {
    let list = fields.entry(list).or_insert(Value::Null);
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = Value::Array(vec![item]),
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Container {
    /// The container's name.
    pub name: String,
    /// Variables. They follow the consumer settings, so they can refer to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<EnvVar>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct EnvVar {
    /// The variable's name.
    pub name: String,
    /// Its value, unless `valueFrom` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl EnvVar {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: Some(value.into()),
            other: Map::new(),
        }
    }

    /// A variable filled by the downward API.
    pub fn from_field(name: &str, path: &str) -> Self {
        let source = serde_json::json!({"fieldRef": {"fieldPath": path}});
        Self {
            name: name.into(),
            value: None,
            other: Map::from_iter([("valueFrom".into(), source)]),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct VolumeClaimTemplate {
    /// The name by which containers mount the volume, with labels and annotations for its claim.
    pub metadata: Metadata,
    /// Holds `spec`: see `kubectl explain persistentvolumeclaim.spec`.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}
