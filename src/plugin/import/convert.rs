//! One workload's ConsumerGroup, checked as the operator will check it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::fields::{Fields, Notes, items};
use super::source::Source;
use super::subject::{Subject, Workload};
use super::triggers::{Triggers, is_kafka};
use super::variables::Scope;
use super::{Mode, Options, scaling, template};
use crate::api::{ConsumerGroup, Interval, PIN_ANNOTATION, TargetKind};
use crate::plugin::cluster::{STATEFUL_SET, name_of, object_name};
use crate::workload::{Balance, Identity, Release};

pub fn convert(source: &Source, subject: &Subject, options: &Options) -> Result<(Value, Notes)> {
    let (scope, mut notes) = (Scope { source, subject }, Notes::new());
    let name = name(&subject.workload, options)?;
    let (mut metadata, mut spec) = (json!({"name": name}), json!({}));
    if let Some(namespace) = &subject.namespace {
        metadata["namespace"] = namespace.as_str().into();
    }

    let (mut kafka_triggers, mut container) = (vec![], None);
    if let Some(object) = &subject.scaled_object {
        let place = format!("ScaledObject {}", name_of(object));
        let mut fields = Fields::new(format!("{place}: spec"), object["spec"].clone());
        container = fields.text("scaleTargetRef.envSourceContainerName")?;
        fields.take("scaleTargetRef");
        let mut others = vec![];
        for (index, trigger) in items(&fields.take("triggers")).iter().enumerate() {
            let mut its_fields =
                Fields::new(fields.name(&format!("triggers[{index}]")), trigger.clone());
            if is_kafka(trigger) {
                its_fields.take("type");
                kafka_triggers.push(its_fields);
            } else {
                others.push(its_fields);
            }
        }
        spec["autoscaling"] = scaling::autoscaling(fields, others, &mut notes)?;
        if let Some(count) = scaling::pin(&place, &object["metadata"]["annotations"], &mut notes)? {
            metadata["annotations"] = json!({PIN_ANNOTATION: count.to_string()});
        }
    } else if options.mode != Mode::Run {
        spec["autoscaling"] = json!({"minReplicas": 1});
    }

    let triggers = Triggers {
        scope: &scope,
        options,
        container: container.as_deref(),
    };
    let reading = triggers.read(kafka_triggers, &mut notes)?;
    (spec["groupId"], spec["kafka"]) = (reading.group_id.into(), reading.kafka);
    if !reading.topics.is_empty() {
        spec["topics"] = reading.topics.into();
    }
    if let Some(policy) = reading.offset_reset {
        spec["client"]["autoOffsetReset"] = policy.into();
    }
    if let Some(profile) = options.profile {
        spec["client"]["profile"] = json!(profile);
    }
    if let Some(delay) = options.target_delay {
        spec["targetDelay"] = json!(Interval(delay.try_into()?));
    }
    match options.mode {
        Mode::Watch => {}
        Mode::Scale => spec["scaleTargetRef"] = scale_target(subject)?,
        Mode::Run => {
            ensure!(
                !spec["topics"].is_null(),
                "to run a group evenkeel must know all its topics; give --topic"
            );
            let profile = options.profile.context("give --profile")?;
            template::fill(
                &mut spec,
                &name,
                &scope,
                container.as_deref(),
                profile,
                &mut notes,
            )?;
        }
    }

    let manifest = json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ConsumerGroup", "metadata": metadata, "spec": spec});
    check(&manifest).with_context(|| {
        format!(
            "the ConsumerGroup for {} would be refused",
            subject.workload
        )
    })?;
    let mut seen = BTreeSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    Ok((manifest, notes))
}

/// The same in every mode, so that each manifest replaces the one before.
fn name(workload: &Workload, options: &Options) -> Result<String> {
    // The group's own StatefulSet will bear the group's name.
    let is_taken = |name: &str| workload.kind == STATEFUL_SET.2 && name == workload.name;
    let suffix = if is_taken(&workload.name) { "-kcg" } else { "" };
    let name = options
        .name
        .clone()
        .unwrap_or_else(|| workload.name.replace('.', "-") + suffix);
    let sound = object_name(&name).is_ok()
        && name.len() <= 52
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with('-')
        && !name.contains('.');
    ensure!(
        sound,
        "{name:?} cannot name a ConsumerGroup, which takes up to 52 lower-case letters, digits and '-', a letter first; give --name"
    );
    ensure!(
        options.mode != Mode::Run || !is_taken(&name),
        "--name: the group needs a StatefulSet of its own name, and {workload} has it"
    );
    Ok(name)
}

fn scale_target(subject: &Subject) -> Result<Value> {
    let workload = &subject.workload;
    let kind = TargetKind::deserialize(json!(workload.kind)).ok();
    let stated = subject
        .scaled_object
        .as_ref()
        .and_then(|it| it["spec"]["scaleTargetRef"]["apiVersion"].as_str());
    let group = stated
        .and_then(|version| version.split_once('/'))
        .map(|(group, _)| group);
    ensure!(
        kind.is_some_and(|kind| group.is_none_or(|group| group == kind.group_and_version().0)),
        "evenkeel scales Kubernetes' Deployments and StatefulSets and Argo's Rollouts, so it can only watch {workload}"
    );
    Ok(json!({"kind": kind, "name": object_name(&workload.name)?}))
}

fn check(manifest: &Value) -> Result<()> {
    let group = ConsumerGroup::deserialize(manifest)?;
    group.validate()?;
    if group.spec.template.is_some() {
        let balance = Balance::of(&group.spec.client);
        Release::build(&Identity::of(&group), &group.spec, balance, |_| {
            Some(String::new())
        })?;
    }
    Ok(())
}
