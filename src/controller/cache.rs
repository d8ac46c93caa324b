//! Watched objects, filed by the group that they belong to.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::core::{DeserializeGuard, NamespaceResourceScope};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use parking_lot::RwLock;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::Error;
use super::child::{Child, ChildKind};
use super::lookout::Lookout;
use crate::api::ConsumerGroup;
use crate::view::PodView;
use crate::workload::keys;

/// A namespace and the name of a ConsumerGroup in it.
pub type Key = (String, String);
/// A malformed object keeps its metadata and cannot break the watch.
pub type Guarded = DeserializeGuard<ConsumerGroup>;
/// Each shelf is sorted by name. Most hold one object, for which a map would take 600 bytes.
type Shelves<T> = HashMap<Key, Vec<Filed<T>>>;

struct Filed<T> {
    name: String,
    generation: Option<i64>,
    object: Arc<T>,
}

fn place<T>(shelf: &[Filed<T>], name: &str) -> Result<usize, usize> {
    shelf.binary_search_by(|filed| filed.name.as_str().cmp(name))
}

/// A page is held whole, with all that is then dropped of its objects.
pub const PAGE_SIZE: u32 = 50;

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
    edition: AtomicU64,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self {
            shelves: RwLock::default(),
            version: watch::Sender::new(None),
            edition: AtomicU64::default(),
        }
    }
}

impl<T> Index<T> {
    pub fn all(&self, key: &Key) -> Vec<Arc<T>> {
        self.shelves
            .read()
            .get(key)
            .map(|shelf| shelf.iter().map(|filed| filed.object.clone()).collect())
            .unwrap_or_default()
    }

    /// Sorted by name.
    pub fn in_namespace(&self, namespace: &str, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        let shelves = self.shelves.read();
        let mut found: Vec<_> = (shelves.iter().filter(|(key, _)| key.0 == namespace))
            .flat_map(|(_, shelf)| shelf)
            .filter(|filed| wanted(&filed.object))
            .collect();
        found.sort_unstable_by_key(|filed| &filed.name);
        found.iter().map(|filed| filed.object.clone()).collect()
    }

    pub fn everything(&self) -> Vec<Arc<T>> {
        let shelves = self.shelves.read();
        let objects = shelves.values().flatten();
        objects.map(|filed| filed.object.clone()).collect()
    }

    /// How many groups have an object here.
    pub fn keys(&self) -> usize {
        self.shelves.read().len()
    }

    /// Grows whenever an object comes, goes or has its spec changed.
    pub fn edition(&self) -> u64 {
        self.edition.load(Ordering::Acquire)
    }

    pub fn get(&self, key: &Key, name: &str) -> Option<Arc<T>> {
        let shelves = self.shelves.read();
        let shelf = shelves.get(key)?;
        Some(shelf[place(shelf, name).ok()?].object.clone())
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
        let mut events = watcher(api, config.page_size(PAGE_SIZE))
            .default_backoff()
            .boxed();
        let mut relisted = Shelves::new();
        let mut newest = 0;
        while let Some(event) = events.next().await {
            let (object, exists, listing) = match event {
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
                    self.edition.fetch_add(1, Ordering::Release);
                    self.version.send_replace(Some(newest));
                    keys.iter().for_each(changed);
                    continue;
                }
                Err(error) => {
                    tracing::warn!(kind = %K::kind(&()), %error, "cannot watch");
                    continue;
                }
            };
            newest = newest.max(version_of(&object).unwrap_or(0));
            let (key, name) = (
                (object.namespace().unwrap_or_default(), group_of(&object)),
                object.name_any(),
            );
            let generation = object.meta().generation;
            let kept = exists
                .then(|| keep(object))
                .flatten()
                .map(|it| (generation, Arc::new(it)));
            if listing {
                file(&mut relisted, &key, name, kept);
            } else {
                if file(&mut self.shelves.write(), &key, name, kept) {
                    self.edition.fetch_add(1, Ordering::Release);
                }
                self.version.send_replace(Some(newest));
                changed(&key);
            }
        }
    }
}

/// Returns whether more has changed than an object's metadata and status.
fn file<T>(
    shelves: &mut Shelves<T>,
    key: &Key,
    name: String,
    object: Option<(Option<i64>, Arc<T>)>,
) -> bool {
    let shelf = shelves
        .entry(key.clone())
        .or_insert_with(|| Vec::with_capacity(1));
    let generation = object.as_ref().map(|(generation, _)| *generation);
    let place = place(shelf, &name);
    let before = place.ok().map(|at| shelf.remove(at).generation);
    if let Some((generation, object)) = object {
        let (Ok(at) | Err(at)) = place;
        shelf.insert(
            at,
            Filed {
                name,
                generation,
                object,
            },
        );
    }
    if shelf.is_empty() {
        shelves.remove(key);
    }
    before != generation
}

fn version_of(object: &impl Resource) -> Option<u64> {
    object.meta().resource_version.as_ref()?.parse().ok()
}

pub fn api_in<K: Watched>(client: &Client, scope: Option<&str>) -> Api<K> {
    scope.map_or_else(
        || Api::all(client.clone()),
        |namespace| Api::namespaced(client.clone(), namespace),
    )
}

/// What one namespace, or the whole cluster, holds for us: ConsumerGroups, and objects with our label.
#[derive(Default)]
pub struct Cache {
    pub groups: Index<Guarded>,
    pub sets: Index<Child<StatefulSet>>,
    pub services: Index<Child<Service>>,
    pub cues: Index<Child<ConfigMap>>,
    pub budgets: Index<Child<PodDisruptionBudget>>,
    pub pods: Index<PodView>,
    /// Since when each cordoned node has been.
    pub cordoned: RwLock<Arc<HashMap<String, Timestamp>>>,
    pub other_budgets: Lookout<PodDisruptionBudget>,
    pub autoscalers: Lookout<HorizontalPodAutoscaler>,
}

impl<T> Index<T> {
    async fn fill_with_labelled<K: Watched>(
        &self,
        api: Api<K>,
        keep: impl Fn(&K) -> Option<T>,
        changed: &impl Fn(&Key),
    ) {
        let ours = watcher::Config::default().labels(keys::GROUP);
        let group_of = |object: &K| {
            object
                .labels()
                .get(keys::GROUP)
                .cloned()
                .unwrap_or_default()
        };
        self.fill(api, ours, group_of, |object| keep(&object), changed)
            .await;
    }
}

fn slim(mut group: Guarded) -> Option<Guarded> {
    match &mut group.0 {
        Ok(group) => group.shed_bookkeeping(),
        Err(malformed) => malformed.metadata.managed_fields = None,
    }
    // A copy lacks the spare room that parsing leaves in every list.
    Some(group.clone())
}

impl Cache {
    pub async fn fill(&self, client: &Client, scope: Option<&str>, changed: impl Fn(&Key)) {
        fn child<K: ChildKind>(object: &K) -> Option<Child<K>> {
            Some(Child::of(object))
        }
        let (all, changed) = (watcher::Config::default(), &changed);
        tokio::join!(
            (self.groups).fill(api_in(client, scope), all, Guarded::name_any, slim, changed),
            (self.sets).fill_with_labelled(api_in(client, scope), child, changed),
            (self.services).fill_with_labelled(api_in(client, scope), child, changed),
            (self.cues).fill_with_labelled(api_in(client, scope), child, changed),
            (self.budgets).fill_with_labelled(api_in(client, scope), child, changed),
            (self.pods).fill_with_labelled(api_in(client, scope), PodView::of, changed),
            self.other_budgets.follow(client, scope, changed),
            self.autoscalers.follow(client, scope, changed),
        );
    }

    pub async fn listed(&self) {
        tokio::join!(
            self.groups.listed(),
            self.sets.listed(),
            self.services.listed(),
            self.cues.listed(),
            self.budgets.listed(),
            self.pods.listed(),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_are_found_by_name_and_only_a_new_generation_is_news() {
        let (index, key) = (Index::default(), ("shop".to_owned(), "orders".to_owned()));
        let put = |name: &str, object: Option<(i64, &'static str)>| {
            let object = object.map(|(generation, it)| (Some(generation), Arc::new(it)));
            file(&mut index.shelves.write(), &key, name.into(), object)
        };

        assert!(
            put("b", Some((1, "b1"))) && put("c", Some((1, "c1"))) && put("a", Some((1, "a1")))
        );
        assert!(!put("b", Some((1, "b1, with status"))));
        assert!(put("a", Some((2, "a2"))) && put("c", None) && !put("d", None));

        assert_eq!(index.all(&key), ["a2", "b1, with status"].map(Arc::new));
        assert_eq!(index.get(&key, "a"), Some(Arc::new("a2")));
        assert_eq!(index.get(&key, "c"), None);
        assert!(put("a", None) && put("b", None));
        assert_eq!(index.keys(), 0);
    }
}
