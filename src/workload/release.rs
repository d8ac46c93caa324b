//! A release: the finished pod template for one spec.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings::{self, SLOT_VARIABLE};
use super::{Balance, Identity, agent, digest, hand_off, helper, keys, variables};
use crate::api::{ConsumerGroupSpec, PackedTemplate, Profile, SpecError, VolumeClaimTemplate};

/// Stored on the StatefulSet under [`keys::LAST_GOOD`], so its format is a stored one.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Release {
    pub digest: String,
    pub balance: Balance,
    pub template: Arc<PackedTemplate>,
    pub claims: Vec<VolumeClaimTemplate>,
}

/// The names of the objects that a template cannot start without.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct References {
    pub config_maps: BTreeSet<String>,
    pub secrets: BTreeSet<String>,
}

impl Release {
    /// `helper_image` gives the operator's own image for a release with that digest. It is no
    /// part of the digest, so that an operator upgrade is not a new release.
    pub fn build(
        identity: &Identity,
        spec: &ConsumerGroupSpec,
        balance: Balance,
        helper_image: impl FnOnce(&str) -> Option<String>,
    ) -> Result<Self, SpecError> {
        let mut template = spec
            .template
            .as_ref()
            .map(PackedTemplate::unpack)
            .ok_or_else(|| SpecError::new("spec.template", "is required"))?;
        let has_agent = spec.client.profile() == Profile::Jvm;
        let consumers = match spec.client.containers.as_slice() {
            [] => template
                .spec
                .containers
                .iter()
                .take(1)
                .map(|container| container.name.clone())
                .collect(),
            listed => listed.to_vec(),
        };
        for container in &mut template.spec.containers {
            if let Some(position) = consumers.iter().position(|name| *name == container.name) {
                let member_name = identity.member_name(&format!("$({SLOT_VARIABLE})"), position);
                variables::inject(
                    container,
                    &spec.client,
                    &settings::properties(spec, &balance, &member_name)?,
                )?;
                if has_agent {
                    agent::attach(container)?;
                }
            }
        }
        if balance.static_membership && hand_off::obstacle(spec).is_none() {
            hand_off::equip(&mut template, identity, &consumers);
        }
        // A Service named `kafka` would otherwise add KAFKA_PORT, which clients take for a property.
        template
            .spec
            .other
            .entry("enableServiceLinks")
            .or_insert(false.into());
        if spec.readiness_gate {
            template
                .spec
                .append("readinessGates", json!({"conditionType": keys::JOINED}));
        }

        let metadata = &mut template.metadata;
        (metadata.name, metadata.creation_timestamp) = (None, None);
        metadata
            .labels
            .insert(keys::GROUP.into(), identity.name.clone());
        metadata.labels.insert(keys::ROLE.into(), keys::MAIN.into());
        metadata
            .annotations
            .insert(keys::CONSUMERS.into(), consumers.join(","));
        metadata
            .annotations
            .insert(keys::BALANCE.into(), json!(balance).to_string());

        let claims = spec.volume_claim_templates.clone();
        let digest = digest(&(&template, &claims));
        template
            .metadata
            .annotations
            .insert(keys::RELEASE.into(), digest.clone());
        if spec.client.rack_aware || has_agent {
            let field = if has_agent {
                "spec.client.profile"
            } else {
                "spec.client.rackAware"
            };
            let cause = "needs the operator to be started with --helper-image";
            let image = helper_image(&digest).ok_or_else(|| SpecError::new(field, cause))?;
            if has_agent {
                agent::supply(&mut template, &image, &consumers);
            }
            if spec.client.rack_aware {
                helper::await_rack(&mut template, &image);
            }
        }
        Ok(Self {
            digest,
            balance,
            template: template.pack().into(),
            claims,
        })
    }

    pub fn references(&self) -> References {
        let mut references = References::default();
        collect_references(&json!(self.template.spec), &mut references);
        references
    }
}

fn collect_references(value: &Value, references: &mut References) {
    match value {
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect_references(item, references)),
        Value::Object(fields) => {
            for (key, source) in fields {
                let names = match key.as_str() {
                    "configMap" | "configMapRef" | "configMapKeyRef" => &mut references.config_maps,
                    "secret" | "secretRef" | "secretKeyRef" => &mut references.secrets,
                    _ => {
                        collect_references(source, references);
                        continue;
                    }
                };
                if source["optional"] != true {
                    names.extend(
                        source["name"]
                            .as_str()
                            .or(source["secretName"].as_str())
                            .map(String::from),
                    );
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests;
