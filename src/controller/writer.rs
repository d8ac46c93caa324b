//! Every write to the API server for one group, each with a deadline, a log line and a count.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ObjectReference, Pod};
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{
    DeleteParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams, Preconditions,
};
use kube::{Api, Resource, ResourceExt};
use serde_json::{Value, json};

use tokio::time::timeout;

use super::cache::{Cache, Guarded, Index, Key, Watched};
use super::lanes::Lanes;
use super::{Context, Error};
use crate::api::ConsumerGroupStatus;
use crate::clock;
use crate::plan::Notice;
use crate::workload::{Identity, keys};

const MANAGER: &str = "evenkeel";
const MAX_NOTE_BYTES: usize = 1024;

/// The client sets no read timeout of its own.
pub const DEADLINE: Duration = Duration::from_secs(15);
/// Each request under way takes a connection, and at a start every group has some to make.
static REQUESTS: Lanes = Lanes::new(16);

pub async fn bounded<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    let lane = timeout(DEADLINE, REQUESTS.enter()).await?;
    Ok(lane.carry(timeout(DEADLINE, request)).await??)
}

pub fn apply_params() -> PatchParams {
    PatchParams::apply(MANAGER).force()
}

pub struct Writer {
    pub context: Arc<Context>,
    pub cache: Arc<Cache>,
    pub identity: Identity,
}

impl Writer {
    pub fn key(&self) -> Key {
        (self.identity.namespace.clone(), self.identity.name.clone())
    }

    pub fn api<K: Watched>(&self) -> Api<K> {
        Api::namespaced(self.context.client.clone(), &self.identity.namespace)
    }

    /// Fails unless the cache shows the group's pods as they are now, which a broken watch does not.
    pub async fn await_present_pods(&self) -> Result<(), Error> {
        let ours = ListParams::default().labels(&format!("{}={}", keys::GROUP, self.identity.name));
        for pod in bounded(self.api::<Pod>().list_metadata(&ours)).await? {
            self.cache.pods.reach(&pod).await?;
        }
        Ok(())
    }

    pub fn note(&self, step: &str) {
        tracing::info!(step, "wrote");
        self.context.telemetry.count_write(step);
    }

    /// Returns once `index` shows the write.
    async fn write<K: Watched, T>(
        &self,
        step: &str,
        index: &Index<T>,
        request: impl Future<Output = kube::Result<K>>,
    ) -> Result<K, Error> {
        let written = bounded(request).await?;
        self.note(step);
        index.catch_up(&written).await;
        Ok(written)
    }

    pub async fn apply<K: Watched, T>(
        &self,
        step: &str,
        index: &Index<T>,
        object: &Value,
    ) -> Result<K, Error> {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        self.write(
            step,
            index,
            self.api()
                .patch(name, &apply_params(), &Patch::Apply(object)),
        )
        .await
    }

    /// Succeeds if the object with that UID is gone already.
    pub async fn delete<K: Watched, T>(
        &self,
        step: &str,
        index: &Index<T>,
        name: &str,
        uid: &str,
    ) -> Result<(), Error> {
        let preconditions = Preconditions {
            uid: Some(uid.into()),
            resource_version: None,
        };
        let params = DeleteParams::background().preconditions(preconditions);
        match bounded(self.api::<K>().delete(name, &params)).await {
            Ok(outcome) => {
                self.note(step);
                if let Some(stopping) = outcome.left() {
                    index.catch_up(&stopping).await;
                }
                Ok(())
            }
            Err(error) if error.is_outdated() => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub async fn annotate_pod(
        &self,
        step: &str,
        name: &str,
        uid: &str,
        annotations: Value,
    ) -> Result<(), Error> {
        let patch = json!({"metadata": {"uid": uid, "annotations": annotations}});
        self.patch_pod(step, name, patch).await
    }

    pub async fn patch_pod(&self, step: &str, name: &str, patch: Value) -> Result<(), Error> {
        let patch = Patch::Strategic(patch);
        self.write(
            step,
            &self.cache.pods,
            self.api::<Pod>()
                .patch(name, &PatchParams::default(), &patch),
        )
        .await
        .map(drop)
    }

    pub async fn set_pod_condition(
        &self,
        step: &str,
        name: &str,
        uid: &str,
        kind: &str,
    ) -> Result<(), Error> {
        let condition = json!({"type": kind, "status": "True", "lastTransitionTime": clock::now()});
        let patch = Patch::Strategic(
            json!({"metadata": {"uid": uid}, "status": {"conditions": [condition]}}),
        );
        self.write(
            step,
            &self.cache.pods,
            self.api::<Pod>()
                .patch_status(name, &PatchParams::default(), &patch),
        )
        .await
        .map(drop)
    }

    /// Fails if `group` is no longer the newest version, so no intent comes of a stale one.
    pub async fn status(&self, group: &Guarded, status: &ConsumerGroupStatus) -> Result<(), Error> {
        let patch = Patch::Apply(json!({
            "apiVersion": Guarded::api_version(&()),
            "kind": Guarded::kind(&()),
            "metadata": {"resourceVersion": group.resource_version()},
            "status": status,
        }));
        let (api, params) = (self.api::<Guarded>(), apply_params());
        self.write(
            "status",
            &self.cache.groups,
            api.patch_status(&self.identity.name, &params, &patch),
        )
        .await
        .map(drop)
    }

    pub async fn finalizers(&self, group: &Guarded, finalizers: Vec<&str>) -> Result<(), Error> {
        let patch = Patch::Merge(
            json!({"metadata": {"resourceVersion": group.resource_version(), "finalizers": finalizers}}),
        );
        let (api, params) = (self.api::<Guarded>(), PatchParams::default());
        self.write(
            "finalizer",
            &self.cache.groups,
            api.patch(&self.identity.name, &params, &patch),
        )
        .await
        .map(drop)
    }

    pub async fn announce_all(&self, notices: Vec<Notice>) {
        for notice in notices {
            self.announce(notice).await;
        }
    }

    /// An event is not worth failing a pass for.
    pub async fn announce(
        &self,
        Notice {
            is_warning,
            reason,
            mut message,
        }: Notice,
    ) {
        tracing::info!(reason, "{message}");
        message.truncate(message.floor_char_boundary(MAX_NOTE_BYTES));
        let Identity {
            name,
            namespace,
            uid,
            ..
        } = &self.identity;
        let event = Event {
            metadata: ObjectMeta {
                name: Some(format!("{name}.{:x}", clock::now().as_nanosecond())),
                ..ObjectMeta::default()
            },
            regarding: Some(ObjectReference {
                api_version: Some(Guarded::api_version(&()).into()),
                kind: Some(Guarded::kind(&()).into()),
                name: Some(name.clone()),
                namespace: Some(namespace.clone()),
                uid: Some(uid.clone()),
                ..ObjectReference::default()
            }),
            type_: Some(if is_warning { "Warning" } else { "Normal" }.into()),
            reason: Some(reason),
            note: Some(message),
            action: Some("Reconcile".into()),
            event_time: Some(MicroTime(clock::now())),
            reporting_controller: Some("evenkeel.dev/operator".into()),
            reporting_instance: Some(MANAGER.into()),
            ..Event::default()
        };
        if let Err(error) = bounded(self.api().create(&PostParams::default(), &event)).await {
            tracing::warn!(%error, "cannot record an event");
        }
    }
}
