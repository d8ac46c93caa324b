//! The top of the spec.

// Clippy takes printer columns of one type for a repeated attribute.
#![allow(clippy::duplicated_attributes)]

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Autoscaling, Client, ConsumerGroupStatus, Interval, Kafka, PackedTemplate, Rollout,
    ScaleTarget, VolumeClaimTemplate,
};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A Kafka consumer group, and the pods that are its members.
#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "evenkeel.dev",
    version = "v1alpha1",
    kind = "ConsumerGroup",
    shortname = "kcg",
    namespaced,
    status = "ConsumerGroupStatus",
    doc = "A Kafka consumer group, and the pods that are its members.",
    scale(
        spec_replicas_path = ".spec.replicas",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn(name = "Ready", type_ = "integer", json_path = ".status.readyReplicas"),
    printcolumn(
        name = "Desired",
        type_ = "integer",
        json_path = ".status.desiredReplicas"
    ),
    printcolumn(
        name = "Partitions",
        type_ = "integer",
        json_path = ".status.partitions"
    ),
    printcolumn(name = "Lag", type_ = "integer", json_path = ".status.lag"),
    printcolumn(
        name = "Delay(s)",
        type_ = "integer",
        json_path = ".status.delaySeconds"
    ),
    printcolumn(name = "Health", type_ = "string", json_path = ".status.health"),
    printcolumn(
        name = "Status",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].reason"#
    ),
    printcolumn(
        name = "Age",
        type_ = "date",
        json_path = ".metadata.creationTimestamp"
    )
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.template) || !has(self.scaleTargetRef)",
    "message": "takes template, to run the pods, or scaleTargetRef, to scale somebody else's, but not both",
}, {
    "rule": "!has(self.template) || has(self.topics) || has(self.topicPattern)",
    "fieldPath": ".topics",
    "message": "topics or topicPattern is required with a template",
}, {
    "rule": "!has(self.template) || has(self.client.profile)",
    "fieldPath": ".client.profile",
    "message": "is required with a template: Jvm, Librdkafka, Java or Spring",
}]))]
pub struct ConsumerGroupSpec {
    /// The Kafka cluster, and how the operator reaches it.
    pub kafka: Kafka,
    /// Kafka's `group.id`. It cannot change, since another group has other offsets.
    #[schemars(length(min = 1, max = 255), extend("x-kubernetes-validations" = [{
        "rule": "self == oldSelf",
        "message": "cannot change, since another group has other offsets; create a new ConsumerGroup",
    }]))]
    pub group_id: String,
    /// The topics that the group must read. The application subscribes to them itself. Without
    /// a template, by default those that the members read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 1000), inner(pattern("^[a-zA-Z0-9._-]{1,249}$")))]
    pub topics: Vec<String>,
    /// A regular expression for more topics. It must match the whole name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1000))]
    pub topic_pattern: Option<String>,
    /// How long a message may wait. Scaling and rollouts both work from it.
    #[serde(default = "default_target_delay")]
    pub target_delay: Interval,
    /// The consumer settings, and how they reach the application.
    #[serde(default)]
    pub client: Client,
    /// The number of pods without `autoscaling`, and a floor with it.
    #[serde(default = "default_replicas")]
    #[schemars(range(max = 1000))]
    pub replicas: u32,
    /// Sizes the group so that no message waits longer than `targetDelay`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaling: Option<Autoscaling>,
    /// How pods are replaced.
    #[serde(default)]
    pub rollout: Rollout,
    /// The PodDisruptionBudget. It is left out while another budget selects the pods.
    #[serde(default)]
    pub disruption_budget: DisruptionBudget,
    /// Whether a pod is Ready only once it has joined the group. Only a running operator opens the gate.
    #[serde(default)]
    pub readiness_gate: bool,
    /// The pods, as in a StatefulSet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<PackedTemplate>,
    /// In place of `template`, a workload to scale. Nothing else of it is touched. With neither, the
    /// group is only watched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_target_ref: Option<ScaleTarget>,
    /// Volumes that each pod keeps across restarts, as in a StatefulSet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volume_claim_templates: Vec<VolumeClaimTemplate>,
}

fn default_target_delay() -> Interval {
    Interval::seconds(30)
}

fn default_replicas() -> u32 {
    1
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DisruptionBudget {
    /// Whether to create the budget.
    pub enabled: bool,
    /// How many pods evictions may take down at once: a number or a percentage.
    pub max_unavailable: IntOrString,
}

impl Default for DisruptionBudget {
    fn default() -> Self {
        Self {
            enabled: true,
            max_unavailable: IntOrString::Int(1),
        }
    }
}

impl ConsumerGroupSpec {
    /// Whether the operator only reports on the group, and changes nothing.
    pub fn is_watched(&self) -> bool {
        self.template.is_none() && self.scale_target_ref.is_none()
    }
}

impl ConsumerGroup {
    /// Whether `spec.replicas` came from a person. The schema has to fill in 1, or `/scale`
    /// could not be read, so a 1 counts only if the applied manifest has it.
    pub fn replicas_are_stated(&self) -> bool {
        let client_side = || {
            let applied = self.annotations().get(LAST_APPLIED)?;
            serde_json::from_str::<Value>(applied)
                .ok()?
                .pointer("/spec/replicas")
                .map(drop)
        };
        let server_side = self.managed_fields().iter().any(|entry| {
            let owns = |fields: &Value| fields.pointer("/f:spec/f:replicas").is_some();
            (entry.operation.as_deref() == Some("Apply")
                || entry.subresource.as_deref() == Some("scale"))
                && entry
                    .fields_v1
                    .as_ref()
                    .is_some_and(|fields| owns(&fields.0))
        });
        self.spec.replicas != default_replicas() || server_side || client_side().is_some()
    }

    /// Drops the managed fields and kubectl's copy of the manifest, which outweigh all else, and
    /// keeps only what they say of `replicas`.
    pub fn shed_bookkeeping(&mut self) {
        let are_stated = self.replicas_are_stated();
        self.metadata.managed_fields = None;
        let annotations = self.annotations_mut();
        annotations.remove(LAST_APPLIED);
        if are_stated {
            annotations.insert(LAST_APPLIED.into(), r#"{"spec":{"replicas":1}}"#.into());
        }
        self.metadata
            .annotations
            .take_if(|annotations| annotations.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::group_with;

    #[test]
    fn shedding_keeps_whether_a_count_of_one_was_stated() {
        let by_apply =
            |spec| json!({"managedFields": [{"operation": "Apply", "fieldsV1": {"f:spec": spec}}]});
        let by_kubectl =
            |spec: Value| json!({"annotations": {LAST_APPLIED: json!({"spec": spec}).to_string()}});
        for (metadata, are_stated) in [
            (by_apply(json!({"f:replicas": {}})), true),
            (by_apply(json!({"f:groupId": {}})), false),
            (
                by_kubectl(json!({"groupId": "orders", "replicas": 1})),
                true,
            ),
            (by_kubectl(json!({"groupId": "orders"})), false),
        ] {
            let mut group = group_with(json!({}));
            group.metadata = serde_json::from_value(metadata).unwrap();

            group.shed_bookkeeping();

            assert_eq!(group.replicas_are_stated(), are_stated);
            assert!(!json!(group.metadata).to_string().contains("groupId"));
        }
    }
}
