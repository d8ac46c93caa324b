//! Objects kept current by watches.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::{BoxStream, SelectAll};
use kube::api::DynamicObject;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::cluster::{Cluster, Kind, Refusal, as_json, name_of, namespace_of};
use super::output;

/// Gathers the events of one change, and keeps a thousand groups from redrawing the screen in turn.
const GATHER: Duration = Duration::from_millis(100);

/// By namespace and name.
type Objects = BTreeMap<(String, String), Value>;
type Update = (Kind, watcher::Result<Event<DynamicObject>>);

pub struct Watch<'a> {
    cluster: &'a Cluster,
    updates: SelectAll<BoxStream<'static, Update>>,
    listing: BTreeMap<Kind, Objects>,
    listed: BTreeMap<Kind, Objects>,
    /// Whether the connection has broken since the last event.
    pub is_broken: bool,
}

impl<'a> Watch<'a> {
    pub fn new(
        cluster: &'a Cluster,
        kinds: &[Kind],
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Self {
        let config = watcher::Config {
            field_selector: name.map(|name| format!("metadata.name={name}")),
            ..Default::default()
        };
        let follow = |&kind: &Kind| {
            let events = watcher(cluster.api(kind, namespace), config.clone()).default_backoff();
            events.map(move |event| (kind, event)).boxed()
        };
        Self {
            cluster,
            updates: kinds.iter().map(follow).collect(),
            listing: BTreeMap::new(),
            listed: BTreeMap::new(),
            is_broken: false,
        }
    }

    pub fn is_listed(&self) -> bool {
        self.listed.len() == self.updates.len()
    }

    pub fn objects(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.listed.get(&kind).into_iter().flat_map(Objects::values)
    }

    /// Waits for at most `patience`, and gives the objects that are new or have changed.
    pub fn advance(&mut self, patience: Duration) -> Result<Vec<Value>> {
        let (mut deadline, mut changed) = (Instant::now() + patience, vec![]);
        loop {
            let next = async { timeout_at(deadline, self.updates.next()).await };
            let Ok(Some((kind, event))) = self.cluster.runtime.block_on(next) else {
                return Ok(changed);
            };
            match event {
                Ok(event) => changed.extend(self.record(kind, event)),
                Err(error) => self.tolerate(kind, error)?,
            }
            deadline = deadline.min(Instant::now() + GATHER);
        }
    }

    fn record(&mut self, kind: Kind, event: Event<DynamicObject>) -> Vec<Value> {
        let keyed = |object| {
            let object = as_json(kind, object);
            let namespace = namespace_of(&object).unwrap_or_default().to_owned();
            ((namespace, name_of(&object).to_owned()), object)
        };
        self.is_broken &= matches!(event, Event::Init);
        match event {
            Event::Init => drop(self.listing.remove(&kind)),
            Event::InitApply(object) => self
                .listing
                .entry(kind)
                .or_default()
                .extend([keyed(object)]),
            Event::InitDone => {
                let objects = self.listing.remove(&kind).unwrap_or_default();
                self.listed.insert(kind, objects);
                return self.objects(kind).cloned().collect();
            }
            Event::Apply(object) => {
                let (key, object) = keyed(object);
                self.listed
                    .entry(kind)
                    .or_default()
                    .insert(key, object.clone());
                return vec![object];
            }
            Event::Delete(object) => drop(
                self.listed
                    .entry(kind)
                    .or_default()
                    .remove(&keyed(object).0),
            ),
        }
        vec![]
    }

    /// A watch that once worked resumes by itself, unless the user's rights are what is wrong.
    fn tolerate(&mut self, kind: Kind, error: watcher::Error) -> Result<()> {
        use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
        let (InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error)) = error
        else {
            return Ok(());
        };
        let error = self.cluster.explain(kind, error);
        let denied = error
            .downcast_ref::<Refusal>()
            .is_some_and(|refusal| ["Forbidden", "Unauthorized"].contains(&&*refusal.reason));
        if denied || !self.listed.contains_key(&kind) {
            return Err(error);
        }
        if !std::mem::replace(&mut self.is_broken, true) {
            output::warn(&format!("{error}; trying again"));
        }
        Ok(())
    }
}
