//! Opens connections to one cluster's brokers: TCP, then TLS, then SASL.

mod access;
mod aws;
mod oauth;
mod pem;
mod sasl;
mod tls;

use kafka_protocol::messages::MetadataRequest;
use tokio::net::TcpStream;
use tokio::time::timeout;

pub use access::{Access, AwsKeys, Login, OAuthClient, Password, TlsFiles};

use super::wire::{Connection, Inbox, MAX_RESPONSE_BYTES, Stream};
use super::{Error, REQUEST_TIMEOUT};
use sasl::{Authenticator, Proof};
use tls::Tls;

pub struct Dialer {
    namespace: Option<String>,
    tls: Option<Tls>,
    authenticator: Option<Authenticator>,
    inbox: Inbox,
}

impl Dialer {
    pub fn new(access: &Access) -> Result<Self, Error> {
        let at = |field| move |error: Error| error.at(&format!("{}.{field}", access.origin));
        let authenticator = access.login.as_ref().map(Authenticator::new);
        Ok(Self {
            namespace: access.namespace.clone(),
            tls: access
                .tls
                .as_ref()
                .map(Tls::new)
                .transpose()
                .map_err(at("tls"))?,
            authenticator: authenticator.transpose().map_err(at("sasl"))?,
            inbox: Inbox::default(),
        })
    }

    /// A connection that the broker has accepted for ordinary requests.
    pub async fn open(&self, address: &str) -> Result<Connection, Error> {
        let proof = match &self.authenticator {
            Some(authenticator) => Some(authenticator.proof(host_of(address)).await?),
            None => None,
        };
        timeout(REQUEST_TIMEOUT, self.open_with(address, proof))
            .await
            .map_err(|_| Error::no_answer())?
    }

    async fn open_with(
        &self,
        address: &str,
        proof: Option<Proof<'_>>,
    ) -> Result<Connection, Error> {
        let mut connection = self.greet(address).await?;
        if let Some(proof) = proof {
            proof.present(&mut connection).await?;
            return Ok(connection);
        }
        // A port that wants a login greets anybody, and hangs up on the first real request.
        let request = MetadataRequest::default().with_topics(Some(vec![]));
        if let Err(error) = connection.send(&request, 12, MAX_RESPONSE_BYTES).await {
            let demand = sasl::demand(&mut self.greet(address).await?).await;
            return Err(demand.unwrap_or(error));
        }
        Ok(connection)
    }

    async fn greet(&self, address: &str) -> Result<Connection, Error> {
        let greet = |stream: Box<dyn Stream>| Connection::greet(stream, self.inbox.clone());
        let tcp = self.connect(address).await?;
        let Some(tls) = &self.tls else {
            return greet(Box::new(tcp)).await;
        };
        match tls.wrap(host_of(address), tcp).await {
            Ok(stream) => greet(Box::new(stream)).await,
            // A plaintext port just hangs up, as does a broker that is stopping. A greeting, which
            // holds no secret, tells them apart.
            Err(error @ Error::Unreachable(_)) => {
                let tcp = self.connect(address).await?;
                Err(match greet(Box::new(tcp)).await {
                    Ok(_) => Error::misconfigured(
                        "ProtocolMismatch",
                        "the port is plaintext, not TLS; use a TLS listener's port, or remove tls",
                    ),
                    Err(_) => error,
                })
            }
            Err(error) => Err(error),
        }
    }

    async fn connect(&self, address: &str) -> Result<TcpStream, Error> {
        let stream = TcpStream::connect(qualify(address, self.namespace.as_deref())).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

fn host_of(address: &str) -> &str {
    let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
    host.trim_matches(['[', ']'])
}

/// Whether the address means another host in each namespace.
pub fn is_relative(address: &str) -> bool {
    let host = host_of(address);
    !host.contains(['.', ':']) && host != "localhost"
}

/// To a group's pods `kafka` is the Service in their namespace, which the operator is not in.
pub fn qualify(address: &str, namespace: Option<&str>) -> String {
    match namespace.filter(|_| is_relative(address)) {
        Some(namespace) => address.replace(':', &format!(".{namespace}.svc:")),
        None => address.to_owned(),
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        tls::explain(&error).unwrap_or_else(|| match error.kind() {
            // Which of them it is depends on timing, and would rewrite a condition each time.
            BrokenPipe | ConnectionReset | UnexpectedEof => {
                Self::Unreachable("the connection was closed".into())
            }
            _ => Self::Unreachable(error.to_string()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_name_is_looked_up_in_the_groups_namespace() {
        assert_eq!(qualify("kafka:9092", Some("shop")), "kafka.shop.svc:9092");
        assert_eq!(qualify("kafka:9092", None), "kafka:9092");
        for broker in [
            "kafka.data:9092",
            "10.0.0.1:9092",
            "[::1]:9092",
            "localhost:9092",
        ] {
            assert_eq!(qualify(broker, Some("shop")), broker);
        }
    }
}
