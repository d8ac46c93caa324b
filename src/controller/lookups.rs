//! The Secrets, ConfigMaps and KafkaConnections that groups refer to, each fetched by name now and then.
//!
//! A watch would need the right to list Secrets, and would bring in all of them.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Api;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::Context;
use super::cache::Watched;
use super::writer::bounded;
use crate::api::{KafkaConnection, KafkaConnectionSpec};
use crate::lag::KafkaError;
use crate::sharing::Shared;

const RECHECK: Duration = Duration::from_secs(30);
/// For what is missing or does not work, which somebody is likely to be correcting, and for permissions.
const RECHECK_SOON: Duration = Duration::from_secs(5);

pub type Data = BTreeMap<String, Bytes>;
/// `None` if there is no such object.
type Found<T> = Result<Option<Arc<T>>, KafkaError>;
/// By namespace and name.
type Copies<T> = Shared<(String, String), Mutex<Option<(Instant, Found<T>)>>>;

#[derive(Default)]
pub struct Lookups {
    secrets: Copies<Data>,
    config_maps: Copies<Data>,
    connections: Copies<KafkaConnectionSpec>,
}

/// A copy is kept for as long as some group holds it.
#[derive(Default)]
pub struct Held(Vec<Arc<dyn Any + Send + Sync>>);

/// The lookups of one pass over one group.
pub struct Reader<'a> {
    pub context: &'a Context,
    pub is_failing: bool,
    pub held: Held,
    /// Those of the KafkaConnection that the group may use, as pods in any namespace reach them.
    pub connection_brokers: Option<String>,
}

impl Reader<'_> {
    pub async fn secret(&mut self, namespace: &str, name: &str) -> Found<Data> {
        let keep = |secret: Secret| {
            let data = secret.data.into_iter().flatten();
            data.map(|(key, value)| (key, value.0.into())).collect()
        };
        self.read(
            &self.context.lookups.secrets,
            (namespace, name),
            RECHECK,
            keep,
        )
        .await
    }

    pub async fn config_map(&mut self, namespace: &str, name: &str) -> Found<Data> {
        let keep = |map: ConfigMap| {
            let data = map.data.into_iter().flatten();
            data.map(|(key, value)| (key, value.into())).collect()
        };
        self.read(
            &self.context.lookups.config_maps,
            (namespace, name),
            RECHECK,
            keep,
        )
        .await
    }

    pub async fn connection(&mut self, namespace: &str, name: &str) -> Found<KafkaConnectionSpec> {
        let keep = |connection: KafkaConnection| connection.spec;
        self.read(
            &self.context.lookups.connections,
            (namespace, name),
            RECHECK_SOON,
            keep,
        )
        .await
    }

    async fn read<K: Watched, T: Send + Sync + 'static>(
        &mut self,
        copies: &Copies<T>,
        (namespace, name): (&str, &str),
        lasts: Duration,
        keep: impl FnOnce(K) -> T,
    ) -> Found<T> {
        let copy = copies.get_or_make(&(namespace.into(), name.into()), Mutex::default);
        self.held.0.push(copy.clone());
        let mut copy = copy.lock().await;
        let lasts = if self.is_failing { RECHECK_SOON } else { lasts };
        if let Some((_, found)) = copy.as_ref().filter(|(at, _)| at.elapsed() < lasts) {
            return found.clone();
        }
        let api = Api::<K>::namespaced(self.context.client.clone(), namespace);
        let unreadable = |cause| {
            format!(
                "the operator cannot read {} {name:?}: {cause}",
                K::kind(&())
            )
        };
        let found = match (bounded(api.get_opt(name)).await, copy.take()) {
            (Ok(object), _) => Ok(object.map(keep).map(Arc::new)),
            (Err(error), _) if error.code() == Some(403) => {
                Err(KafkaError::misconfigured("Forbidden", unreadable(error)))
            }
            // The API server's trouble is no reason to drop a connection to Kafka.
            (Err(_), Some((_, found @ Ok(_)))) => found,
            (Err(error), _) => Err(KafkaError::Unreachable(unreadable(error))),
        };
        copy.insert((Instant::now(), found)).1.clone()
    }
}
