//! The objects that the operator applies, as JSON for server-side apply.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::settings::SLOT_VARIABLE;
use super::{Identity, Release, digest, keys};
use crate::api::{DisruptionBudget, EnvVar};

pub fn stateful_set(
    identity: &Identity,
    release: &Release,
    last_good: Option<&Release>,
    replicas: u32,
) -> Value {
    let mut annotations = json!({keys::CLAIMS: digest(&release.claims)});
    if let Some(last_good) = last_good {
        annotations[keys::LAST_GOOD] = json!(last_good).to_string().into();
    }
    let mut spec = json!({
        "replicas": replicas,
        "serviceName": identity.service(),
        "selector": main_pods(identity),
        // Restarts are ours to time, and no unready pod may hold up another.
        "updateStrategy": {"type": "OnDelete"},
        "podManagementPolicy": "Parallel",
        "template": release.template,
    });
    if !release.claims.is_empty() {
        spec["volumeClaimTemplates"] = json!(release.claims);
    }
    child(
        identity,
        ("apps/v1", "StatefulSet"),
        &identity.name,
        annotations,
        spec,
    )
}

pub fn service(identity: &Identity) -> Value {
    let spec = json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": {keys::GROUP: identity.name}});
    child(
        identity,
        ("v1", "Service"),
        &identity.service(),
        json!({}),
        spec,
    )
}

/// The pods of the `exempt` ordinals may be evicted at any time.
pub fn disruption_budget(identity: &Identity, budget: &DisruptionBudget, exempt: &[u32]) -> Value {
    let mut selector = main_pods(identity);
    if !exempt.is_empty() {
        let values: Vec<_> = exempt.iter().map(u32::to_string).collect();
        selector["matchExpressions"] =
            json!([{"key": keys::POD_INDEX, "operator": "NotIn", "values": values}]);
    }
    let spec = json!({
        "selector": selector,
        "maxUnavailable": budget.max_unavailable,
        // Otherwise a pod that is already broken blocks a drain.
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    });
    child(
        identity,
        ("policy/v1", "PodDisruptionBudget"),
        &identity.name,
        json!({}),
        spec,
    )
}

/// An extra member that belongs to no StatefulSet. `restarted_at` is that of the main pods.
pub fn relief_pod(
    identity: &Identity,
    release: &Release,
    index: u32,
    restarted_at: Option<&str>,
) -> Value {
    let (name, slot) = (
        identity.relief_pod(index),
        format!("{}{index}", keys::RELIEF),
    );
    let mut pod = extra_pod(identity, release, (&name, &slot), restarted_at);
    pod["metadata"]["labels"][keys::RELIEF_INDEX] = index.to_string().into();
    pod
}

/// `slot` is as its instance ids spell it.
pub(super) fn extra_pod(
    identity: &Identity,
    release: &Release,
    (name, slot): (&str, &str),
    restarted_at: Option<&str>,
) -> Value {
    let mut template = release.template.unpack();
    let variables = template
        .spec
        .containers
        .iter_mut()
        .flat_map(|container| &mut container.env);
    for variable in variables.filter(|variable| variable.name == SLOT_VARIABLE) {
        *variable = EnvVar::new(SLOT_VARIABLE, slot);
    }
    // As in a StatefulSet, a claim displaces a volume of the same name. This one lasts as long as the pod.
    for claim in &release.claims {
        if let Some(Value::Array(volumes)) = template.spec.other.get_mut("volumes") {
            volumes.retain(|volume| volume["name"].as_str() != claim.metadata.name.as_deref());
        }
        let ephemeral = json!({"volumeClaimTemplate": {"spec": claim.other.get("spec")}});
        template.spec.append(
            "volumes",
            json!({"name": claim.metadata.name, "ephemeral": ephemeral}),
        );
    }
    let mut annotations = template.metadata.annotations;
    annotations.extend(restarted_at.map(|time| (keys::RESTARTED_AT.into(), time.into())));
    let mut labels = template.metadata.labels;
    labels.insert(keys::ROLE.into(), keys::RELIEF.into());

    let mut pod = child(
        identity,
        ("v1", "Pod"),
        name,
        json!(annotations),
        json!(template.spec),
    );
    pod["metadata"]["labels"] = json!(labels);
    pod
}

fn main_pods(identity: &Identity) -> Value {
    json!({"matchLabels": {keys::GROUP: identity.name, keys::ROLE: keys::MAIN}})
}

pub(super) fn child(
    identity: &Identity,
    (api_version, kind): (&str, &str),
    name: &str,
    mut annotations: Value,
    spec: Value,
) -> Value {
    annotations[keys::APPLIED] = digest(&(&annotations, &spec)).into();
    let labels = BTreeMap::from([
        (keys::GROUP, identity.name.as_str()),
        ("app.kubernetes.io/managed-by", "evenkeel"),
    ]);
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {
            "name": name,
            "namespace": identity.namespace,
            "labels": labels,
            "annotations": annotations,
            "ownerReferences": [identity.owner_reference()],
        },
        "spec": spec,
    })
}
