//! A few connections to one broker, which all groups share.
//!
//! Once the broker has failed, requests fail at once with that cause while one task tries again,
//! less and less often. So a black hole delays nobody twice, and a wrong password is not hammered.

use std::sync::Arc;
use std::time::Duration;

use kafka_protocol::protocol::Request;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout, timeout_at};

use super::dial::Dialer;
use super::wire::{Connection, MAX_RESPONSE_BYTES};
use super::{Error, REQUEST_TIMEOUT};

const CONNECTIONS: usize = 4;
/// How long requests wait for an attempt to reconnect, which is enough for a broker that is back.
const GRACE: Duration = Duration::from_secs(1);

/// A request that can be handed to another task.
pub trait Question: Request<Response: Send + Sync> + Clone + Send + Sync + 'static {}
impl<R: Request<Response: Send + Sync> + Clone + Send + Sync + 'static> Question for R {}

struct Outage {
    error: Error,
    failed_retries: u32,
    /// When the next attempt is due, or when the running one began.
    retry_at: Instant,
    is_retrying: bool,
}

impl Outage {
    fn new(error: Error, failed_retries: u32) -> Self {
        let doubled = 2u32.saturating_pow(failed_retries);
        let pause = match error {
            Error::Unreachable(_) => Duration::from_millis(250) * (doubled - 1).min(8),
            _ => Duration::from_secs(1) * doubled.min(30),
        };
        Self {
            error,
            failed_retries,
            retry_at: Instant::now() + pause,
            is_retrying: false,
        }
    }
}

pub struct Broker {
    pub address: String,
    dialer: Arc<Dialer>,
    turns: Semaphore,
    idle: Mutex<Vec<Connection>>,
    outage: watch::Sender<Option<Outage>>,
}

impl Broker {
    pub fn new(address: String, dialer: Arc<Dialer>) -> Self {
        Self {
            address,
            dialer,
            turns: Semaphore::new(CONNECTIONS),
            idle: Mutex::default(),
            outage: watch::Sender::new(None),
        }
    }

    /// `newest` is the last version of the request whose fields the caller has filled in.
    pub async fn ask<R: Question>(
        self: &Arc<Self>,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        self.ask_for_at_most(MAX_RESPONSE_BYTES, request, newest)
            .await
    }

    /// A longer answer is left unread, as [`Error::TooLarge`].
    pub async fn ask_for_at_most<R: Question>(
        self: &Arc<Self>,
        max_bytes: u32,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        // A task of its own, so that a caller who gives up wastes no connection and hides no outage.
        let (broker, request) = (self.clone(), request.clone());
        tokio::spawn(async move { broker.exchange(&request, newest, max_bytes).await })
            .await
            .unwrap_or_else(|_| Err(Error::Refused("the answer could not be read".into())))
            .map_err(|error| error.at(&self.address))
    }

    async fn exchange<R: Question>(
        self: &Arc<Self>,
        request: &R,
        newest: i16,
        max_bytes: u32,
    ) -> Result<R::Response, Error> {
        let turn = timeout(REQUEST_TIMEOUT, self.turns.acquire()).await;
        let _turn = turn.map_err(|_| Error::no_answer())?;
        self.require_up().await?;
        loop {
            let idle = self.take_idle();
            let is_fresh = idle.is_none();
            let mut connection = match idle {
                Some(connection) => connection,
                None => self
                    .dialer
                    .open(&self.address)
                    .await
                    .map_err(|error| self.fail(error))?,
            };
            let outcome =
                timeout(REQUEST_TIMEOUT, connection.send(request, newest, max_bytes)).await;
            match outcome.map_err(|_| self.fail(Error::no_answer()))? {
                // Brokers close idle connections. Every request of ours may be repeated.
                Err(Error::Unreachable(_)) if !is_fresh => {}
                Err(error @ Error::Unreachable(_)) => return Err(self.fail(error)),
                outcome @ (Ok(_) | Err(Error::Unsupported(_))) => {
                    self.idle.lock().push(connection);
                    return outcome;
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock();
        idle.retain(|connection| !connection.is_retired());
        idle.pop()
    }

    fn fail(&self, error: Error) -> Error {
        self.idle.lock().clear();
        self.outage.send_modify(|outage| {
            outage.get_or_insert_with(|| Outage::new(error.clone(), 0));
        });
        error
    }

    async fn require_up(self: &Arc<Self>) -> Result<(), Error> {
        let mut retrying_since = None;
        self.outage.send_if_modified(|outage| {
            if let Some(outage) = outage {
                let now = Instant::now();
                if !outage.is_retrying && outage.retry_at <= now {
                    (outage.is_retrying, outage.retry_at) = (true, now);
                    tokio::spawn(self.clone().reconnect(outage.failed_retries));
                }
                retrying_since = outage.is_retrying.then_some(outage.retry_at);
            }
            false
        });
        if let Some(since) = retrying_since {
            let mut outage = self.outage.subscribe();
            let ended = outage.wait_for(|it| it.as_ref().is_none_or(|it| !it.is_retrying));
            let _ = timeout_at(since + GRACE, ended).await;
        }
        match &*self.outage.borrow() {
            Some(outage) => Err(outage.error.clone()),
            None => Ok(()),
        }
    }

    async fn reconnect(self: Arc<Self>, failed_retries: u32) {
        let outage = match self.dialer.open(&self.address).await {
            Ok(connection) => {
                self.idle.lock().push(connection);
                None
            }
            Err(error) => Some(Outage::new(error, failed_retries.saturating_add(1))),
        };
        self.outage.send_replace(outage);
    }
}
