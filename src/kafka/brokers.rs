//! The brokers of one cluster, and requests that any of them can answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use kafka_protocol::messages::MetadataResponse;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::broker::{Broker, Question};
use super::dial::Dialer;
use super::{Access, Error};

/// How long one broker has before the next is asked too.
const HEAD_START: Duration = Duration::from_millis(250);
/// How many advertised brokers stand in when no bootstrap server answers.
const STAND_INS: usize = 4;
const MAX_BROKERS: usize = 1000;
/// Of a host, as DNS has it, and of a cluster.
pub const MAX_NAME_BYTES: usize = 255;

pub struct Brokers {
    /// An error if the settings allow no connection at all. Every request then fails with it.
    dialer: Result<Arc<Dialer>, Error>,
    origin: String,
    bootstrap: Vec<Arc<Broker>>,
    by_address: Mutex<HashMap<String, Arc<Broker>>>,
    advertised: Mutex<Vec<Arc<Broker>>>,
}

impl Brokers {
    pub fn new(access: &Access) -> Self {
        let mut brokers = Self::with(Dialer::new(access));
        let bootstrap = access.bootstrap.iter();
        brokers.bootstrap = bootstrap
            .flat_map(|address| brokers.at(address.clone()))
            .collect();
        brokers.origin.clone_from(&access.origin);
        brokers
    }

    pub fn unreachable(cause: Error) -> Self {
        Self::with(Err(cause))
    }

    fn with(dialer: Result<Dialer, Error>) -> Self {
        Self {
            dialer: dialer.map(Arc::new),
            origin: String::new(),
            bootstrap: vec![],
            by_address: Mutex::default(),
            advertised: Mutex::default(),
        }
    }

    pub async fn ask_any<R: Question>(
        &self,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        self.dialer.as_ref().map_err(Clone::clone)?;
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
        Err(error.at(&format!("{}.bootstrapServers", self.origin)))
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
    pub fn learn(&self, metadata: &MetadataResponse) -> Result<HashMap<i32, Arc<Broker>>, Error> {
        if metadata.brokers.len() > MAX_BROKERS {
            return Err(Error::TooLarge(format!(
                "the cluster lists over {MAX_BROKERS} brokers"
            )));
        }
        let mut by_id = HashMap::new();
        for node in &metadata.brokers {
            by_id.insert(node.node_id.0, self.advertised_as(&node.host, node.port)?);
        }
        let mut advertised: Vec<_> = by_id.values().cloned().collect();
        advertised.sort_by(|a, b| a.address.cmp(&b.address));
        *self.advertised.lock() = advertised;
        self.by_address
            .lock()
            .retain(|_, broker| Arc::strong_count(broker) > 1);
        Ok(by_id)
    }

    pub fn advertised_as(&self, host: &str, port: i32) -> Result<Arc<Broker>, Error> {
        if host.len() > MAX_NAME_BYTES || !host.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::Refused(
                "a broker is advertised under what is no host name".into(),
            ));
        }
        self.at(if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        })
    }

    fn at(&self, address: String) -> Result<Arc<Broker>, Error> {
        let dialer = self.dialer.clone()?;
        let mut brokers = self.by_address.lock();
        let broker = brokers
            .entry(address)
            .or_insert_with_key(|address| Arc::new(Broker::new(address.clone(), dialer)));
        Ok(broker.clone())
    }
}
