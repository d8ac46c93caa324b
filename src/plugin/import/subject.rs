//! Which workloads to import, each with its ScaledObject.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::fields::items;
use super::source::{DEPLOYMENT, SCALED_OBJECT, Source};
use super::triggers::is_kafka;
use crate::plugin::cluster::{Kind, STATEFUL_SET, name_of, namespace_of, object_name};

const WORKLOADS: [Kind; 2] = [DEPLOYMENT, STATEFUL_SET];

#[derive(Clone)]
pub struct Selector {
    kind: Option<Kind>,
    name: String,
}

impl FromStr for Selector {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, name) = text.split_once('/').unwrap_or(("", text));
        let kind = match kind.to_lowercase().split('.').next().unwrap_or_default() {
            "" => None,
            "deploy" | "deployment" | "deployments" => Some(DEPLOYMENT),
            "sts" | "statefulset" | "statefulsets" => Some(STATEFUL_SET),
            "so" | "scaledobject" | "scaledobjects" => Some(SCALED_OBJECT),
            _ => bail!("name a deployment, a statefulset or a scaledobject"),
        };
        Ok(Self {
            kind,
            name: object_name(name)?,
        })
    }
}

pub struct Workload {
    pub kind: String,
    pub name: String,
}

impl Workload {
    /// `None` unless evenkeel can run its pods.
    pub fn known_kind(&self) -> Option<Kind> {
        WORKLOADS.into_iter().find(|kind| kind.2 == self.kind)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

pub struct Subject {
    pub namespace: Option<String>,
    pub workload: Workload,
    pub scaled_object: Option<Value>,
}

impl Subject {
    fn scaled_by(source: &Source, object: Value) -> Self {
        let target = &object["spec"]["scaleTargetRef"];
        let kind = target["kind"].as_str().filter(|kind| !kind.is_empty());
        let workload = Workload {
            kind: kind.unwrap_or(DEPLOYMENT.2).into(),
            name: target["name"].as_str().unwrap_or_default().into(),
        };
        Self {
            workload,
            scaled_object: Some(object.clone()),
            ..Self::alone(source, &object)
        }
    }

    fn alone(source: &Source, object: &Value) -> Self {
        Self {
            namespace: namespace_of(object)
                .map(String::from)
                .or(source.namespace.clone()),
            workload: Workload {
                kind: object["kind"].as_str().unwrap_or_default().into(),
                name: name_of(object).into(),
            },
            scaled_object: None,
        }
    }

    fn is_named_by(&self, Selector { kind, name }: &Selector) -> bool {
        let scaler = self.scaled_object.as_ref().map(name_of);
        let is = |its_kind: &str| kind.is_none_or(|kind| kind.2 == its_kind);
        (is(SCALED_OBJECT.2) && scaler == Some(name))
            || (is(&self.workload.kind) && self.workload.name == *name)
    }

    pub fn fetch(&self, source: &Source) -> Result<Value> {
        let kind = self.workload.known_kind().with_context(|| {
            format!(
                "the pods of {} cannot be read, only those of a Deployment or a StatefulSet",
                self.workload
            )
        })?;
        source.get(kind, self.namespace.as_deref(), &self.workload.name)
    }
}

/// At least one. What is passed over is named in `skipped`.
pub fn select(
    source: &Source,
    selector: Option<&Selector>,
    skipped: &mut Vec<String>,
) -> Result<Vec<Subject>> {
    let mut subjects = vec![];
    for object in source.all(SCALED_OBJECT)? {
        let name = name_of(&object).to_owned();
        let reads_kafka = items(&object["spec"]["triggers"]).iter().any(is_kafka);
        let subject = Subject::scaled_by(source, object);
        if selector.map_or(reads_kafka, |selector| subject.is_named_by(selector)) {
            ensure!(
                !subject.workload.name.is_empty(),
                "ScaledObject {name}: spec.scaleTargetRef.name is missing"
            );
            subjects.push(subject);
        } else if selector.is_none() {
            skipped.push(format!(
                "ScaledObject {name} is left out: it has no Kafka trigger"
            ));
        }
    }
    if subjects.is_empty() {
        return Ok(vec![unscaled(source, selector)?]);
    }
    let place = |subject: &Subject| (subject.namespace.clone(), subject.workload.to_string());
    subjects.sort_by_cached_key(place);
    if let Some(pair) = subjects
        .windows(2)
        .find(|pair| place(&pair[0]) == place(&pair[1]))
    {
        bail!(
            "several ScaledObjects scale {}; keep one, or name it as scaledobject/NAME",
            pair[0].workload
        );
    }
    Ok(subjects)
}

fn unscaled(source: &Source, selector: Option<&Selector>) -> Result<Subject> {
    let mut found = vec![];
    for kind in WORKLOADS {
        match selector {
            Some(selector) if selector.kind.is_some_and(|wanted| wanted != kind) => {}
            Some(selector) => found.extend(source.find(kind, None, &selector.name)?),
            None => found.extend(source.all(kind)?),
        }
    }
    let place = source.place();
    match (found.as_slice(), selector) {
        ([workload], _) => Ok(Subject::alone(source, workload)),
        ([], Some(Selector { kind, name })) => {
            let kind = kind.map_or("ScaledObject, Deployment or StatefulSet", |kind| kind.2);
            bail!("there is no {kind} {name} in {place}")
        }
        ([], None) => bail!(
            "there is no Deployment, StatefulSet or ScaledObject with a Kafka trigger in {place}"
        ),
        _ => bail!(
            "there are {} workloads in {place}, and no ScaledObject tells which; name one, as in deployment/NAME",
            found.len()
        ),
    }
}
