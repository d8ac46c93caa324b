//! Requests to a group's coordinator, over a few connections a broker that all groups share.
//!
//! None goes through librdkafka. It cannot remove a member, and in 2.16 a request for a coordinator
//! that times out stays queued and is used after it has been freed, once the broker is back.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::select_ok;
use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::FindCoordinatorRequest;
use kafka_protocol::protocol::Request;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::wire::{Connection, string};
use super::{Error, REQUEST_TIMEOUT};

const CONNECTIONS_PER_BROKER: usize = 4;

struct Broker {
    address: String,
    turns: Semaphore,
    idle: Mutex<Vec<Connection>>,
}

impl Broker {
    async fn ask<R: Request>(&self, request: &R, newest: i16) -> Result<R::Response, Error> {
        let exchange = async {
            let _turn = self.turns.acquire().await;
            loop {
                // Taken out, so that one abandoned in mid-request is never used again.
                let idle = self.idle.lock().pop();
                let is_fresh = idle.is_none();
                let mut connection = match idle {
                    Some(connection) => connection,
                    None => Connection::open(&self.address).await?,
                };
                let outcome = connection.send(request, newest).await;
                if !matches!(outcome, Err(Error::Unreachable(_))) {
                    self.idle.lock().push(connection);
                    return outcome;
                }
                // Brokers close idle connections. Every request of ours may be repeated.
                if is_fresh {
                    return outcome;
                }
            }
        };
        match tokio::time::timeout(REQUEST_TIMEOUT, exchange).await {
            Ok(Err(Error::Unreachable(cause))) => {
                Err(Error::Unreachable(format!("{}: {cause}", self.address)))
            }
            Ok(outcome) => outcome,
            Err(_) => {
                self.idle.lock().clear();
                Err(Error::Unreachable(format!("{}: no answer", self.address)))
            }
        }
    }
}

pub struct Coordinators {
    bootstrap: Vec<String>,
    brokers: Mutex<HashMap<String, Arc<Broker>>>,
    by_group: Mutex<HashMap<String, Arc<Broker>>>,
}

impl Coordinators {
    pub fn new(bootstrap: Vec<String>) -> Self {
        Self {
            bootstrap,
            brokers: Mutex::default(),
            by_group: Mutex::default(),
        }
    }

    /// `newest` is the last version of the request whose fields the caller has filled in.
    pub async fn ask_any<R: Request>(
        &self,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        let attempts = self
            .bootstrap
            .iter()
            .map(|address| Box::pin(async { self.broker(address).ask(request, newest).await }));
        match select_ok(attempts).await {
            Ok((response, _)) => Ok(response),
            Err(Error::Unreachable(cause)) => Err(Error::Unreachable(format!(
                "spec.kafka.bootstrapServers: {cause}"
            ))),
            Err(error) => Err(error),
        }
    }

    pub async fn ask<R: Request>(
        &self,
        group: &str,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        let known = self.by_group.lock().get(group).cloned();
        let coordinator = match known {
            Some(coordinator) => coordinator,
            None => self.find(group).await?,
        };
        coordinator.ask(request, newest).await.inspect_err(|error| {
            if matches!(error, Error::Unreachable(_)) {
                self.forget(group);
            }
        })
    }

    /// Interprets an error code in a coordinator's answer. `operation` is the request's ACL.
    pub fn check(&self, code: i16, operation: &'static str, group: &str) -> Result<(), Error> {
        match code.err() {
            None => Ok(()),
            Some(ResponseError::GroupAuthorizationFailed) => {
                Err(Error::denied_on_group(operation, group))
            }
            Some(error) if error.is_retriable() => {
                self.forget(group);
                Err(Error::Unreachable(format!("group {group:?}: {error}")))
            }
            Some(error) => Err(Error::Refused(format!("group {group:?}: {error}"))),
        }
    }

    fn forget(&self, group: &str) {
        self.by_group.lock().remove(group);
    }

    async fn find(&self, group: &str) -> Result<Arc<Broker>, Error> {
        let found = self
            .ask_any(
                &FindCoordinatorRequest::default().with_key(string(group)),
                3,
            )
            .await?;
        self.check(found.error_code, "Describe", group)?;
        let (host, port) = (found.host.as_str(), found.port);
        let coordinator = self.broker(&if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        });
        self.by_group
            .lock()
            .insert(group.to_owned(), coordinator.clone());
        Ok(coordinator)
    }

    fn broker(&self, address: &str) -> Arc<Broker> {
        let new = || Broker {
            address: address.to_owned(),
            turns: Semaphore::new(CONNECTIONS_PER_BROKER),
            idle: Mutex::default(),
        };
        self.brokers
            .lock()
            .entry(address.to_owned())
            .or_insert_with(|| Arc::new(new()))
            .clone()
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn a_server_that_is_not_kafka_is_named() {
        let replies: [&[u8]; 3] = [
            b"HTTP/1.1 400 Bad Request\r\n\r\n",
            b"\x15\x03\x03\x00\x02\x02\x50",
            b"\0\0\0\x0a\0\0\0\0\0\0\x7f\xff\xff\xff",
        ];
        for reply in replies {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap().to_string();
            let server = async {
                let (mut stream, _) = listener.accept().await.unwrap();
                stream.read_u32().await.unwrap();
                stream.write_all(reply).await.unwrap();
                stream
            };
            let coordinators = Coordinators::new(vec![address.clone()]);

            let (_stream, outcome) = tokio::join!(server, coordinators.find("orders"));

            let expected = format!(
                "spec.kafka.bootstrapServers: {address}: the answer is not Kafka's plaintext protocol"
            );
            assert_eq!(outcome.err(), Some(Error::Unreachable(expected)));
        }
    }
}
