//! kubectl's connection flags, and blocking requests in plain JSON.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap_complete::ArgValueCandidates;
use jiff::SignedDuration;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::completion;

/// A group, a version and a kind.
pub type Kind = (&'static str, &'static str, &'static str);

pub const CONSUMER_GROUP: Kind = ("evenkeel.dev", "v1alpha1", "ConsumerGroup");
pub const STATEFUL_SET: Kind = ("apps", "v1", "StatefulSet");

#[derive(clap::Args, Default)]
#[command(next_help_heading = "As in kubectl")]
pub struct Target {
    /// The namespace [default: the context's]
    #[arg(long, short, global = true, value_parser = object_name, add = ArgValueCandidates::new(completion::namespaces))]
    pub namespace: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, global = true, add = ArgValueCandidates::new(completion::contexts))]
    context: Option<String>,
    /// The kubeconfig's cluster to use
    #[arg(long, global = true)]
    cluster: Option<String>,
    /// The kubeconfig's user to use
    #[arg(long, global = true)]
    user: Option<String>,
    /// A user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, global = true, value_name = "GROUP")]
    as_group: Vec<String>,
    /// How long to wait for one answer, such as 5s [default: for ever]
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    pub request_timeout: Option<Duration>,
}

/// Names become parts of URLs and of selectors, so nothing else may pass for one.
pub fn object_name(text: &str) -> Result<String> {
    let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let sound = text.starts_with(edge) && text.chars().all(|c| edge(c) || "-.".contains(c));
    ensure!(sound, "a name has lower-case letters, digits, '-' and '.'");
    Ok(text.to_owned())
}

/// As in kubectl, a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration> {
    let seconds = text.parse().map(SignedDuration::from_secs);
    let span = seconds.or_else(|_| text.parse::<SignedDuration>()).ok();
    span.and_then(|span| span.try_into().ok())
        .context("give a duration such as 30s or 5m")
}

/// kubectl passes over the files of `$KUBECONFIG` that do not exist, where kube would fail.
fn listed_kubeconfigs() -> Vec<PathBuf> {
    let list = std::env::var_os("KUBECONFIG").unwrap_or_default();
    std::env::split_paths(&list)
        .filter(|path| path.exists())
        .collect()
}

impl Target {
    pub fn kubeconfig(&self) -> Result<Kubeconfig> {
        let read = match (&self.kubeconfig, listed_kubeconfigs()) {
            (Some(path), _) => Kubeconfig::read_from(path),
            (None, paths) if paths.is_empty() => Kubeconfig::read(),
            (None, paths) => (paths.iter()).try_fold(Kubeconfig::default(), |all, path| {
                all.merge(Kubeconfig::read_from(path)?)
            }),
        };
        read.map_err(|error| anyhow!("{error}"))
    }

    async fn config(&self) -> Result<Config> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            cluster: self.cluster.clone(),
            user: self.user.clone(),
        };
        let chosen = [&options.context, &options.cluster, &options.user];
        let has_files = self.kubeconfig.is_some() || !listed_kubeconfigs().is_empty();
        let mut config = if has_files || chosen.iter().any(|it| it.is_some()) {
            Config::from_custom_kubeconfig(self.kubeconfig()?, &options).await?
        } else {
            Config::infer().await.map_err(|error| anyhow!("{error}"))?
        };
        if self.as_user.is_some() || !self.as_group.is_empty() {
            config.auth_info.impersonate.clone_from(&self.as_user);
            config.auth_info.impersonate_groups = Some(self.as_group.clone());
        }
        if let Some(timeout) = self.request_timeout.filter(|timeout| !timeout.is_zero()) {
            (config.connect_timeout, config.read_timeout) = (Some(timeout), Some(timeout));
        }
        // A person would rather see a refusal than wait minutes for the retries.
        config.default_retry = false;
        Ok(config)
    }

    pub fn connect(&self) -> Result<Cluster> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let config = runtime.block_on(self.config())?;
        Ok(Cluster {
            server: config.cluster_url.to_string(),
            namespace: self
                .namespace
                .as_ref()
                .unwrap_or(&config.default_namespace)
                .clone(),
            client: runtime.block_on(async { Client::try_from(config) })?,
            runtime,
        })
    }
}

pub struct Cluster {
    pub namespace: String,
    pub runtime: Runtime,
    server: String,
    client: Client,
}

/// The API server said no.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub reason: String,
    pub message: String,
}

impl Refusal {
    pub fn not_found((group, _, kind): Kind, name: &str) -> Self {
        let resource = format!("{}s.{group}", kind.to_lowercase());
        Self {
            reason: "NotFound".into(),
            message: format!("{} {name:?} not found", resource.trim_end_matches('.')),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the server doesn't have the resource type {0}; is its CRD installed?")]
pub struct UnknownKind(&'static str);

impl Cluster {
    /// With no `namespace`, in all of them.
    pub fn api(&self, (group, version, kind): Kind, namespace: Option<&str>) -> Api<DynamicObject> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource),
            None => Api::all_with(self.client.clone(), &resource),
        }
    }

    pub fn get(&self, kind: Kind, name: &str) -> Result<Value> {
        let (api, name) = (self.api(kind, Some(&self.namespace)), object_name(name)?);
        Ok(as_json(kind, self.ask(kind, api.get(&name))?))
    }

    pub fn list(&self, kind: Kind, namespace: Option<&str>) -> Result<Vec<Value>> {
        let list = self.ask(kind, self.api(kind, namespace).list(&Default::default()))?;
        Ok(list.into_iter().map(|item| as_json(kind, item)).collect())
    }

    pub fn merge(&self, kind: Kind, name: &str, patch: Value) -> Result<()> {
        let options = PatchParams {
            field_manager: Some("kubectl-evenkeel".into()),
            ..Default::default()
        };
        let api = self.api(kind, Some(&self.namespace));
        self.ask(kind, api.patch(name, &options, &Patch::Merge(patch)))
            .map(drop)
    }

    fn ask<T>(&self, kind: Kind, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        self.runtime
            .block_on(request)
            .map_err(|error| self.explain(kind, error))
    }

    pub fn explain(&self, kind: Kind, error: kube::Error) -> anyhow::Error {
        let kube::Error::Api(status) = error else {
            let cause = anyhow::Error::from(error);
            return anyhow!("no answer from {}: {}", self.server, cause.root_cause());
        };
        // A missing object is named in the details. A missing route is not.
        if status.code == 404 && status.details.is_none_or(|details| details.name.is_empty()) {
            return UnknownKind(kind.2).into();
        }
        Refusal {
            reason: status.reason,
            message: status.message,
        }
        .into()
    }
}

/// As kubectl prints it: with the type that items of a list lack, and without managed fields.
pub fn as_json((group, version, kind): Kind, mut object: DynamicObject) -> Value {
    object.metadata.managed_fields = None;
    let mut object = json!(object);
    object["apiVersion"] = format!("{group}/{version}").trim_start_matches('/').into();
    object["kind"] = kind.into();
    object
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn namespace_of(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"]
        .as_str()
        .filter(|name| !name.is_empty())
}
