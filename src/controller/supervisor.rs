//! Starts a worker for each ConsumerGroup, and wakes it when its objects change.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use kube::ResourceExt;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::cache::{Cache, Key};
use super::worker::Worker;
use super::{Context, Tenure, cordons};

type Workers = Arc<Mutex<HashMap<Key, Arc<Notify>>>>;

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
    let workers = Workers::default();
    let cordons = cordons::follow(&context.client, |nodes| {
        for cache in &caches {
            cache.cordoned.write().clone_from(nodes);
        }
        workers.lock().values().for_each(|wake| wake.notify_one());
    });
    let serving = scopes.iter().zip(&caches).map(|(scope, cache)| {
        let (context, workers) = (&context, &workers);
        cache.fill(&context.client, *scope, move |key| {
            wake(context, cache, workers, tenure, key)
        })
    });
    let readiness = async {
        join_all(caches.iter().map(|cache| cache.listed())).await;
        context.telemetry.set_ready();
        tracing::info!("watching");
    };
    tokio::join!(join_all(serving), readiness, cordons);
}

fn wake(context: &Arc<Context>, cache: &Arc<Cache>, workers: &Workers, tenure: &Tenure, key: &Key) {
    let mut running = workers.lock();
    if let Some(wake) = running.get(key) {
        wake.notify_one();
    } else if cache.groups.get(key, &key.1).is_some() {
        let wake = Arc::new(Notify::new());
        running.insert(key.clone(), wake.clone());
        tokio::spawn(supervise(
            context.clone(),
            cache.clone(),
            workers.clone(),
            tenure.clone(),
            key.clone(),
            wake,
        ));
    }
}

/// Serves each object that has this name in turn, for as long as there is one.
async fn supervise(
    context: Arc<Context>,
    cache: Arc<Cache>,
    workers: Workers,
    tenure: Tenure,
    key: Key,
    wake: Arc<Notify>,
) {
    tenure.clone().confine(cache.listed()).await;
    while !tenure.is_over() {
        let group = {
            let mut running = workers.lock();
            let Some(group) = cache.groups.get(&key, &key.1) else {
                running.remove(&key);
                return;
            };
            group
        };
        let worker = Worker::new(context.clone(), cache.clone(), &group, wake.clone());
        // A task of its own, so that a panic costs one group its memory and no more.
        if let Err(error) = tokio::spawn(tenure.clone().confine(worker.run())).await {
            tracing::error!(namespace = group.namespace(), name = group.name_any(), %error, "the worker failed");
            tokio::time::sleep(Duration::from_secs(5)).await;
        }
        context.telemetry.groups.forget(&key.0, &key.1);
    }
}
