//! Starts a worker for each ConsumerGroup, and wakes it when its objects change.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use super::cache::{Cache, Key};
use super::roll::Roll;
use super::worker::Worker;
use super::{Context, Tenure, cordons};

/// What the watches and the workers of one tenure share.
struct Supervisor {
    context: Arc<Context>,
    roll: Arc<Roll>,
    tenure: Tenure,
    workers: Mutex<HashMap<Key, Arc<Notify>>>,
}

/// Runs until it is dropped; its workers end with `tenure`. With no `namespaces` it serves them all.
pub async fn run(context: Arc<Context>, namespaces: &[String], tenure: &Tenure) {
    let mut scopes: Vec<Option<&str>> = namespaces
        .iter()
        .map(|namespace| Some(namespace.as_str()))
        .collect();
    scopes.sort();
    scopes.dedup();
    if scopes.is_empty() {
        scopes.push(None);
    }
    let caches: Vec<Arc<Cache>> = scopes.iter().map(|_| Arc::default()).collect();
    let supervisor = Arc::new(Supervisor {
        context: context.clone(),
        roll: Arc::new(Roll::new(caches.clone(), context.max_groups)),
        tenure: tenure.clone(),
        workers: Mutex::default(),
    });
    let cordons = cordons::follow(&context.client, |nodes| {
        let nodes = Arc::new(nodes.clone());
        for cache in &caches {
            *cache.cordoned.write() = nodes.clone();
        }
        let workers = supervisor.workers.lock();
        workers.values().for_each(|wake| wake.notify_one());
    });
    let serving = scopes.iter().zip(&caches).map(|(scope, cache)| {
        cache.fill(&context.client, *scope, |key| supervisor.wake(cache, key))
    });
    let readiness = async {
        join_all(caches.iter().map(|cache| cache.listed())).await;
        context.telemetry.set_ready();
        tracing::info!("watching");
    };
    tokio::join!(join_all(serving), readiness, cordons);
}

impl Supervisor {
    fn wake(self: &Arc<Self>, cache: &Arc<Cache>, key: &Key) {
        let mut running = self.workers.lock();
        if let Some(wake) = running.get(key) {
            wake.notify_one();
        } else if cache.groups.get(key, &key.1).is_some() {
            let wake = Arc::new(Notify::new());
            running.insert(key.clone(), wake.clone());
            tokio::spawn(self.clone().supervise(cache.clone(), key.clone(), wake));
        }
    }

    /// Serves each object that has this name in turn, for as long as there is one.
    async fn supervise(self: Arc<Self>, cache: Arc<Cache>, key: Key, wake: Arc<Notify>) {
        self.tenure.clone().confine(Box::pin(cache.listed())).await;
        while !self.tenure.is_over() {
            let Some(worker) = self.start_worker(&cache, &key, &wake) else {
                return;
            };
            if let Err(error) = worker.await {
                tracing::error!(namespace = key.0, name = key.1, %error, "the worker failed");
                tokio::time::sleep(Duration::from_secs(5)).await;
            }
            self.context.telemetry.groups.forget(&key.0, &key.1);
        }
    }

    /// A task of its own, so that a panic costs one group its memory and no more.
    fn start_worker(
        &self,
        cache: &Arc<Cache>,
        key: &Key,
        wake: &Arc<Notify>,
    ) -> Option<JoinHandle<()>> {
        let mut running = self.workers.lock();
        let Some(group) = cache.groups.get(key, &key.1) else {
            running.remove(key);
            return None;
        };
        let (context, roll) = (self.context.clone(), self.roll.clone());
        let worker = Worker::new(context, cache.clone(), roll, &group, wake.clone());
        // A future keeps room for each copy of what is moved into it.
        let work = Box::pin(Box::new(worker).run());
        Some(tokio::spawn(self.tenure.clone().confine(work)))
    }
}
