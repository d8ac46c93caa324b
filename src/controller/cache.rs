//! Watched objects, filed by the group that they belong to.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::core::{DeserializeGuard, NamespaceResourceScope};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use parking_lot::RwLock;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::Error;
use crate::api::ConsumerGroup;
use crate::view::PodView;
use crate::workload::keys;

/// A namespace and the name of a ConsumerGroup in it.
pub type Key = (String, String);
/// A malformed object keeps its metadata and cannot break the watch.
pub type Guarded = DeserializeGuard<ConsumerGroup>;
pub type Shelves<T> = BTreeMap<Key, BTreeMap<String, Arc<T>>>;

pub trait Watched:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
}
impl<K> Watched for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + DeserializeOwned
        + Send
        + Sync
        + 'static
{
}

/// The objects of one kind, each kept as a `T`.
pub struct Index<T> {
    shelves: RwLock<Shelves<T>>,
    /// The newest resource version seen. `None` until the first list is complete.
    version: watch::Sender<Option<u64>>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self {
            shelves: RwLock::default(),
            version: watch::Sender::new(None),
        }
    }
}

impl<T> Index<T> {
    pub fn all(&self, key: &Key) -> Vec<Arc<T>> {
        self.shelves
            .read()
            .get(key)
            .map(|shelf| shelf.values().cloned().collect())
            .unwrap_or_default()
    }

    pub fn in_namespace(&self, namespace: &str, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        let shelves = self.shelves.read();
        shelves
            .range(namespace_key(namespace)..)
            .take_while(|(key, _)| key.0 == namespace)
            .flat_map(|(_, shelf)| shelf.values())
            .filter(|object| wanted(object))
            .cloned()
            .collect()
    }

    pub fn get(&self, key: &Key, name: &str) -> Option<Arc<T>> {
        self.shelves.read().get(key)?.get(name).cloned()
    }

    pub async fn listed(&self) {
        let _ = self.version.subscribe().wait_for(Option::is_some).await;
    }

    /// Waits until the watch has delivered this version of an object.
    pub async fn reach(&self, object: &impl Resource) -> Result<(), Error> {
        let mut version = self.version.subscribe();
        let reached = version.wait_for(|seen| *seen >= version_of(object));
        match tokio::time::timeout(Duration::from_secs(5), reached).await {
            Ok(_) => Ok(()),
            Err(_) => Err(Error::WatchBehind),
        }
    }

    /// Waits until the watch has delivered a write of ours, so that the next pass sees it. If the
    /// watch is broken the wait ends anyway, and preconditions guard the writes that follow.
    pub async fn catch_up(&self, written: &impl Resource) {
        let _ = self.reach(written).await;
    }

    /// Fills the index for ever, and calls `changed` with each key whose objects have changed.
    async fn fill<K: Watched>(
        &self,
        api: Api<K>,
        config: watcher::Config,
        group_of: impl Fn(&K) -> String,
        keep: impl Fn(K) -> Option<T>,
        changed: &impl Fn(&Key),
    ) {
        let mut events = watcher(api, config).default_backoff().boxed();
        let mut relisted = Shelves::new();
        let mut newest = 0;
        while let Some(event) = events.next().await {
            let (mut object, exists, listing) = match event {
                Ok(Event::Apply(object)) => (object, true, false),
                Ok(Event::Delete(object)) => (object, false, false),
                Ok(Event::InitApply(object)) => (object, true, true),
                Ok(Event::Init) => {
                    relisted.clear();
                    continue;
                }
                Ok(Event::InitDone) => {
                    let mut keys: Vec<Key> = relisted.keys().cloned().collect();
                    keys.extend(
                        std::mem::replace(
                            &mut *self.shelves.write(),
                            std::mem::take(&mut relisted),
                        )
                        .into_keys(),
                    );
                    self.version.send_replace(Some(newest));
                    keys.iter().for_each(changed);
                    continue;
                }
                Err(error) => {
                    tracing::warn!(kind = %K::kind(&()), %error, "cannot watch");
                    continue;
                }
            };
            // ConsumerGroups need theirs, to tell a stated `replicas` from the default.
            object
                .meta_mut()
                .managed_fields
                .take_if(|_| K::kind(&()) != ConsumerGroup::kind(&()));
            newest = newest.max(version_of(&object).unwrap_or(0));
            let (key, name) = (
                (object.namespace().unwrap_or_default(), group_of(&object)),
                object.name_any(),
            );
            let kept = exists.then(|| keep(object)).flatten();
            if listing {
                file(&mut relisted, &key, name, kept);
            } else {
                file(&mut self.shelves.write(), &key, name, kept);
                self.version.send_replace(Some(newest));
                changed(&key);
            }
        }
    }
}

fn file<T>(shelves: &mut Shelves<T>, key: &Key, name: String, object: Option<T>) {
    let shelf = shelves.entry(key.clone()).or_default();
    match object {
        Some(object) => shelf.insert(name, Arc::new(object)),
        None => shelf.remove(&name),
    };
    if shelf.is_empty() {
        shelves.remove(key);
    }
}

fn version_of(object: &impl Resource) -> Option<u64> {
    object.meta().resource_version.as_ref()?.parse().ok()
}

/// What one namespace, or the whole cluster, holds for us.
#[derive(Default)]
pub struct Cache {
    pub groups: Index<Guarded>,
    pub sets: Index<StatefulSet>,
    pub services: Index<Service>,
    pub cues: Index<ConfigMap>,
    pub pods: Index<PodView>,
    /// Since when each cordoned node has been.
    pub cordoned: RwLock<HashMap<String, Timestamp>>,
    /// Everybody's, since ours must yield to another. Filed under [`namespace_key`].
    pub budgets: Index<PodDisruptionBudget>,
    /// Likewise.
    pub autoscalers: Index<Hpa>,
}

pub struct Hpa {
    pub name: String,
    pub kind: String,
    pub target: String,
}

impl Hpa {
    fn of(hpa: HorizontalPodAutoscaler) -> Option<Self> {
        let (name, target) = (hpa.name_any(), hpa.spec?.scale_target_ref);
        Some(Self {
            name,
            kind: target.kind,
            target: target.name,
        })
    }
}

pub fn namespace_key(namespace: &str) -> Key {
    (namespace.to_owned(), String::new())
}

impl Cache {
    pub async fn fill(&self, client: &Client, namespace: Option<&str>, changed: impl Fn(&Key)) {
        fn api<K: Watched>(client: &Client, namespace: Option<&str>) -> Api<K> {
            namespace.map_or_else(
                || Api::all(client.clone()),
                |namespace| Api::namespaced(client.clone(), namespace),
            )
        }
        fn labelled(object: &impl Resource) -> String {
            object
                .labels()
                .get(keys::GROUP)
                .cloned()
                .unwrap_or_default()
        }
        let all = watcher::Config::default;
        let ours = || all().labels(keys::GROUP);
        tokio::join!(
            self.groups.fill(
                api::<Guarded>(client, namespace),
                all(),
                Guarded::name_any,
                Some,
                &changed
            ),
            self.sets
                .fill(api(client, namespace), ours(), labelled, Some, &changed),
            self.services
                .fill(api(client, namespace), ours(), labelled, Some, &changed),
            self.cues
                .fill(api(client, namespace), ours(), labelled, Some, &changed),
            self.pods.fill(
                api(client, namespace),
                ours(),
                labelled,
                |pod: Pod| PodView::of(&pod),
                &changed
            ),
            self.budgets.fill(
                api(client, namespace),
                all(),
                |_| String::new(),
                Some,
                &changed
            ),
            self.autoscalers.fill(
                api(client, namespace),
                all(),
                |_| String::new(),
                Hpa::of,
                &changed
            ),
        );
    }

    pub async fn listed(&self) {
        tokio::join!(
            self.groups.listed(),
            self.sets.listed(),
            self.services.listed(),
            self.cues.listed(),
            self.pods.listed(),
            self.budgets.listed(),
            self.autoscalers.listed()
        );
    }
}
