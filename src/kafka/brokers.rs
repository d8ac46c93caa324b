//! The brokers of one cluster, and requests that any of them can answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use kafka_protocol::messages::MetadataResponse;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::Error;
use super::broker::{Broker, Question};

/// How long one broker has before the next is asked too.
const HEAD_START: Duration = Duration::from_millis(250);
/// How many advertised brokers stand in when no bootstrap server answers.
const STAND_INS: usize = 4;

pub struct Brokers {
    bootstrap: Vec<Arc<Broker>>,
    by_address: Mutex<HashMap<String, Arc<Broker>>>,
    advertised: Mutex<Vec<Arc<Broker>>>,
}

impl Brokers {
    pub fn new(bootstrap: &[String]) -> Self {
        let mut brokers = Self {
            bootstrap: vec![],
            by_address: Mutex::default(),
            advertised: Mutex::default(),
        };
        let bootstrap = bootstrap.iter().map(|address| brokers.at(address.clone()));
        brokers.bootstrap = bootstrap.collect();
        brokers
    }

    pub async fn ask_any<R: Question>(
        &self,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        let mut candidates = self.candidates().into_iter().enumerate();
        let attempt = |(rank, broker): (usize, Arc<Broker>)| async move {
            let outcome = broker.ask(request, newest).await;
            outcome.map_err(|error| (rank, error))
        };
        let (mut attempts, mut failures) = (FuturesUnordered::new(), vec![]);
        loop {
            attempts.extend(candidates.next().map(attempt));
            match timeout(HEAD_START, attempts.next()).await {
                Ok(Some(Ok(response))) => return Ok(response),
                Ok(Some(Err((_, error @ Error::TooLarge(_))))) => return Err(error),
                Ok(Some(Err(failure))) => failures.push(failure),
                Ok(None) => break,
                Err(_) => {}
            }
        }
        // The most telling cause, and the same one each time, since it goes into a condition.
        let telling = failures
            .into_iter()
            .min_by_key(|(rank, error)| (matches!(error, Error::Unreachable(_)), *rank));
        let error = telling.map_or(Error::Unreachable("names no broker".into()), |it| it.1);
        Err(error.at("spec.kafka.bootstrapServers"))
    }

    fn candidates(&self) -> Vec<Arc<Broker>> {
        let advertised = self.advertised.lock();
        let stand_ins = advertised
            .iter()
            .filter(|broker| !self.bootstrap.iter().any(|it| Arc::ptr_eq(it, broker)));
        let candidates = self.bootstrap.iter().chain(stand_ins.take(STAND_INS));
        candidates.cloned().collect()
    }

    /// The brokers that `metadata` lists, by node id. Those that nobody needs any more are let go.
    pub fn learn(&self, metadata: &MetadataResponse) -> HashMap<i32, Arc<Broker>> {
        let nodes = metadata.brokers.iter();
        let by_id: HashMap<_, _> = nodes
            .map(|node| (node.node_id.0, self.advertised_as(&node.host, node.port)))
            .collect();
        let mut advertised: Vec<_> = by_id.values().cloned().collect();
        advertised.sort_by(|a, b| a.address.cmp(&b.address));
        *self.advertised.lock() = advertised;
        self.by_address
            .lock()
            .retain(|_, broker| Arc::strong_count(broker) > 1);
        by_id
    }

    pub fn advertised_as(&self, host: &str, port: i32) -> Arc<Broker> {
        self.at(if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        })
    }

    fn at(&self, address: String) -> Arc<Broker> {
        self.by_address
            .lock()
            .entry(address)
            .or_insert_with_key(|address| Arc::new(Broker::new(address.clone())))
            .clone()
    }
}
