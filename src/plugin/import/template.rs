//! A workload's pods, as the fields of a spec that runs them.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::fields::{Fields, Notes, items, not_carried};
use super::variables::Scope;
use super::{credentials, settings};
use crate::api::{Interval, Profile};
use crate::workload::keys::RESTARTED_AT;

const OWN_ROLLOUTS: &str = "evenkeel replaces pods by what the broker shows; see spec.rollout";
const LEFT_BEHIND: &[(&str, &str)] = &[
    ("strategy", OWN_ROLLOUTS),
    ("updateStrategy", OWN_ROLLOUTS),
    ("minReadySeconds", OWN_ROLLOUTS),
    ("paused", "evenkeel rolls out every change at once"),
    (
        "serviceName",
        "the pods get new names, under the Service <name>-headless",
    ),
    ("podManagementPolicy", "pods start and stop in parallel"),
    (
        "persistentVolumeClaimRetentionPolicy",
        "volumes are always kept",
    ),
];

/// Fills in `spec`, which has its `groupId` and `kafka`. `name` is the ConsumerGroup's.
pub fn fill(
    spec: &mut Value,
    name: &str,
    scope: &Scope,
    consumer: Option<&str>,
    profile: Profile,
    notes: &mut Notes,
) -> Result<()> {
    let (mut workload, title) = (scope.subject.fetch(scope.source)?, &scope.subject.workload);
    let container = scope.container(consumer)?;
    let mut fields = Fields::new(format!("{title}: spec"), workload["spec"].take());
    let (metadata, mut pod) = (
        fields.take("template.metadata"),
        fields.take("template.spec"),
    );

    let position = items(&pod["containers"])
        .iter()
        .position(|it| *it == container);
    let position = position.context("the workload changed while it was read")?;
    if position > 0 {
        spec["client"]["containers"] = json!([container["name"]]);
    } else if consumer.is_none() && items(&pod["containers"]).len() > 1 {
        notes.push(format!("{title}: the first container is taken to consume; if another does, set client.containers"));
    }
    settings::adopt(
        spec,
        &mut pod["containers"][position],
        scope,
        profile,
        notes,
    )?;
    credentials::hide(&mut pod, &format!("{name}-credentials"), scope, notes);
    if pod["enableServiceLinks"].is_null() {
        notes.push(not_carried(
            &format!("{title}: the default of enableServiceLinks"),
            "a Service named kafka would set KAFKA_PORT; turn it on if the application reads such variables",
        ));
    }
    spec["template"] =
        json!({"metadata": labelled(&metadata, &["labels", "annotations"]), "spec": pod});
    if let Some(annotations) = spec
        .pointer_mut("/template/metadata/annotations")
        .and_then(Value::as_object_mut)
    {
        annotations.remove(RESTARTED_AT);
    }

    let claim = |claim: &Value| json!({"metadata": labelled(&claim["metadata"], &["name", "labels", "annotations"]), "spec": claim["spec"]});
    let claims: Vec<_> = items(&fields.take("volumeClaimTemplates"))
        .iter()
        .map(claim)
        .collect();
    if !claims.is_empty() {
        spec["volumeClaimTemplates"] = claims.into();
        notes.push(not_carried(
            &format!("{title}: the data in its volumes"),
            "the new pods get new, empty claims",
        ));
    }

    let replicas = fields.count("replicas")?.unwrap_or(1);
    // With autoscaling it would be a floor.
    if spec["autoscaling"].is_null() {
        ensure!(
            replicas <= crate::api::MAX_REPLICAS,
            "{} is more than a group can have",
            fields.name("replicas")
        );
        spec["replicas"] = replicas.into();
    }
    fields.ignore("progressDeadlineSeconds", 600);
    if let Some(seconds) = fields.count("progressDeadlineSeconds")? {
        spec["rollout"]["progressDeadline"] = json!(Interval::seconds(seconds.min(86_400).into()));
    }
    ignore_defaults(&mut fields);
    fields.finish(LEFT_BEHIND, notes);
    notes.extend(own_metadata(&workload).map(|keys| {
        not_carried(
            &format!("{title}: its own metadata ({keys})"),
            "the tools that manage the workload would claim the group",
        )
    }));
    Ok(())
}

fn labelled(metadata: &Value, keys: &[&str]) -> Value {
    let present = keys.iter().filter(|key| !metadata[key].is_null());
    present.map(|&key| (key, metadata[key].clone())).collect()
}

/// What the API server fills in, so that a live object reads like its manifest.
fn ignore_defaults(fields: &mut Fields) {
    fields.take("selector");
    fields.take("revisionHistoryLimit");
    fields.ignore("strategy.type", "RollingUpdate");
    fields.ignore("strategy.rollingUpdate.maxSurge", "25%");
    fields.ignore("strategy.rollingUpdate.maxUnavailable", "25%");
    fields.ignore("updateStrategy.type", "RollingUpdate");
    fields.ignore("updateStrategy.rollingUpdate.partition", 0);
    fields.ignore("updateStrategy.rollingUpdate.maxUnavailable", 1);
    fields.ignore("podManagementPolicy", "Parallel");
    fields.ignore("persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain");
    fields.ignore("persistentVolumeClaimRetentionPolicy.whenScaled", "Retain");
    fields.ignore("serviceName", "");
}

fn own_metadata(workload: &Value) -> Option<String> {
    let maps = ["labels", "annotations"].map(|map| workload["metadata"][map].as_object());
    let keys = maps
        .into_iter()
        .flatten()
        .flat_map(|map| map.keys().map(String::as_str));
    let theirs = |key: &&str| {
        !key.starts_with("kubectl.kubernetes.io/") && !key.starts_with("deployment.kubernetes.io/")
    };
    Some(keys.filter(theirs).collect::<Vec<_>>().join(", ")).filter(|keys| !keys.is_empty())
}
