//! Where a setting's value is kept, and what a container's variables hold.

use std::fmt;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;

use super::fields::items;
use super::source::{CONFIG_MAP, SECRET, Source};
use super::subject::Subject;
use crate::plugin::cluster::{Kind, object_name};

/// Variables that each name the one before twice would double in length for ever.
const MAX_EXPANSIONS: usize = 64;

#[derive(Clone, PartialEq, Serialize)]
pub struct Key {
    pub name: String,
    pub key: String,
}

impl Key {
    pub fn of(reference: &Value) -> Result<Self> {
        let part = |field: &str| {
            reference[field]
                .as_str()
                .with_context(|| format!("a reference has no {field}"))
        };
        Ok(Self {
            name: object_name(part("name")?)?,
            key: part("key")?.into(),
        })
    }
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    Literal(String),
    ConfigMap(Key),
    Secret(Key),
}

/// Never the value.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(_) => write!(f, "a manifest, as plain text"),
            Self::ConfigMap(Key { name, key }) => write!(f, "the key {key} of ConfigMap {name}"),
            Self::Secret(Key { name, key }) => write!(f, "the key {key} of Secret {name}"),
        }
    }
}

/// What surrounds one workload.
pub struct Scope<'a> {
    pub source: &'a Source,
    pub subject: &'a Subject,
}

impl Scope<'_> {
    pub fn get(&self, kind: Kind, name: &str) -> Result<Value> {
        self.source
            .get(kind, self.subject.namespace.as_deref(), name)
    }

    /// The value, which may be a secret: to decide by, never to print.
    pub fn peek(&self, origin: &Origin) -> Result<String> {
        let text = match origin {
            Origin::Literal(text) => Some(text.clone()),
            Origin::ConfigMap(at) => self.get(CONFIG_MAP, &at.name)?["data"][&at.key]
                .as_str()
                .map(String::from),
            Origin::Secret(at) => {
                let secret = self.get(SECRET, &at.name)?;
                let decoded = || {
                    let encoded = secret["data"][&at.key]
                        .as_str()?
                        .replace(char::is_whitespace, "");
                    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
                };
                secret["stringData"][&at.key]
                    .as_str()
                    .map(String::from)
                    .or_else(decoded)
            }
        };
        Ok(text
            .with_context(|| format!("there is no text at {origin}"))?
            .trim()
            .to_owned())
    }

    /// The value, for the manifest.
    pub fn reveal(&self, origin: &Origin) -> Result<String> {
        if let Origin::Secret(_) = origin {
            bail!("it is kept at {origin}, and nothing in a Secret is printed");
        }
        self.peek(origin)
    }

    /// By default the first.
    pub fn container(&self, name: Option<&str>) -> Result<Value> {
        let workload = self.subject.fetch(self.source)?;
        let mut containers = items(&workload["spec"]["template"]["spec"]["containers"]).iter();
        let container =
            containers.find(|it| name.is_none_or(|name| name.is_empty() || it["name"] == name));
        let missing = || {
            format!(
                "{} has no container {}",
                self.subject.workload,
                name.unwrap_or("at all")
            )
        };
        container.cloned().with_context(missing)
    }

    /// `None` if the container surely has no such variable.
    pub fn variable(&self, container: &Value, name: &str) -> Result<Option<Origin>> {
        let mut budget = MAX_EXPANSIONS;
        self.among(items(&container["env"]), container, name, &mut budget)
    }

    fn among(
        &self,
        env: &[Value],
        container: &Value,
        name: &str,
        budget: &mut usize,
    ) -> Result<Option<Origin>> {
        let Some(at) = env.iter().rposition(|variable| variable["name"] == name) else {
            return self.inherited(container, name);
        };
        let from = &env[at]["valueFrom"];
        Ok(Some(if from["secretKeyRef"].is_object() {
            Origin::Secret(Key::of(&from["secretKeyRef"])?)
        } else if from["configMapKeyRef"].is_object() {
            Origin::ConfigMap(Key::of(&from["configMapKeyRef"])?)
        } else if from.is_object() {
            bail!("the variable {name} gets its value only in a pod");
        } else {
            let text = env[at]["value"]
                .as_str()
                .or(env[at]["value"].is_null().then_some(""));
            let text = text
                .with_context(|| format!("the variable {name} must be text; put it in quotes"))?;
            Origin::Literal(self.expand(text, &env[..at], container, budget)?)
        }))
    }

    /// As the kubelet does: `$(NAME)` is an earlier variable, if there is one, and `$$` is `$`.
    fn expand(
        &self,
        mut text: &str,
        earlier: &[Value],
        container: &Value,
        budget: &mut usize,
    ) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            expanded += before;
            let reference = after
                .strip_prefix('(')
                .and_then(|rest| rest.split_once(')'));
            let Some((name, rest)) = reference else {
                expanded.push('$');
                text = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            *budget = budget
                .checked_sub(1)
                .context("its variables refer to each other too often")?;
            expanded += &match self.among(earlier, container, name, budget)? {
                Some(origin) => self
                    .reveal(&origin)
                    .with_context(|| format!("it is made of the variable {name}"))?,
                None => format!("$({name})"),
            };
            text = rest;
        }
        Ok(expanded + text)
    }

    /// From `envFrom`, where the last source wins.
    fn inherited(&self, container: &Value, name: &str) -> Result<Option<Origin>> {
        for from in items(&container["envFrom"]).iter().rev() {
            let Some(key) = name.strip_prefix(from["prefix"].as_str().unwrap_or_default()) else {
                continue;
            };
            let (kind, reference, origin): (_, _, fn(Key) -> Origin) = match from.get("secretRef") {
                Some(reference) => (SECRET, reference, Origin::Secret),
                None => (CONFIG_MAP, &from["configMapRef"], Origin::ConfigMap),
            };
            let holder = reference["name"].as_str().unwrap_or_default();
            let object = if reference["optional"] == true && self.source.is_live() {
                self.source.find(kind, None, holder)?.unwrap_or_default()
            } else {
                self.get(kind, holder)
                    .context("envFrom cannot be looked into")?
            };
            if !object["data"][key].is_null() || !object["stringData"][key].is_null() {
                return Ok(Some(origin(Key {
                    name: holder.into(),
                    key: key.into(),
                })));
            }
        }
        Ok(None)
    }
}
