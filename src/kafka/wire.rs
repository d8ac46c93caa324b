//! A short-lived connection, for the requests that librdkafka cannot send.

use bytes::{BufMut, Bytes, BytesMut};
use futures::future::select_ok;
use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::{
    ApiVersionsRequest, ApiVersionsResponse, FindCoordinatorRequest, RequestHeader, ResponseHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, ToSocketAddrs};

use super::ffi::REQUEST_TIMEOUT;
use super::{Cluster, Error};

/// Far above any real answer. Something that is not Kafka can announce gigabytes.
const MAX_RESPONSE_BYTES: u32 = 32 << 20;

pub struct Connection {
    stream: TcpStream,
    versions: ApiVersionsResponse,
}

impl Connection {
    pub async fn open(address: impl ToSocketAddrs) -> Result<Self, Error> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let mut connection = Self {
            stream,
            versions: ApiVersionsResponse::default(),
        };
        connection.versions = connection
            .send_version(&ApiVersionsRequest::default(), 0)
            .await?;
        Ok(connection)
    }

    /// Sends `request` in the newest version that both sides know.
    pub async fn send<R: Request>(&mut self, request: &R) -> Result<R::Response, Error> {
        self.send_up_to(request, R::VERSIONS.max).await
    }

    pub async fn send_up_to<R: Request>(
        &mut self,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        let theirs = self
            .versions
            .api_keys
            .iter()
            .find(|api| api.api_key == R::KEY && api.min_version <= newest);
        let theirs = theirs.ok_or_else(|| {
            Error::Refused(format!(
                "the broker lacks API {} up to version {newest}",
                R::KEY
            ))
        })?;
        self.send_version(request, theirs.max_version.min(newest))
            .await
    }

    async fn send_version<R: Request>(
        &mut self,
        request: &R,
        version: i16,
    ) -> Result<R::Response, Error> {
        let garbled = |error: anyhow::Error| {
            Error::Refused(format!("API {} version {version}: {error}", R::KEY))
        };
        let header = RequestHeader::default()
            .with_request_api_key(R::KEY)
            .with_request_api_version(version)
            .with_client_id(Some(StrBytes::from_static_str("evenkeel")));
        let mut frame = BytesMut::new();
        frame.put_u32(0);
        header
            .encode(&mut frame, R::header_version(version))
            .map_err(garbled)?;
        request.encode(&mut frame, version).map_err(garbled)?;
        let length = frame.len() as u32 - 4;
        frame[..4].copy_from_slice(&length.to_be_bytes());
        self.stream.write_all(&frame).await?;

        let length = self.stream.read_u32().await?;
        if length > MAX_RESPONSE_BYTES {
            return Err(Error::Unreachable(
                "the answer is not Kafka's plaintext protocol".into(),
            ));
        }
        let mut body = vec![0; length as usize];
        self.stream.read_exact(&mut body).await?;
        let mut body = Bytes::from(body);
        ResponseHeader::decode(&mut body, R::Response::header_version(version)).map_err(garbled)?;
        R::Response::decode(&mut body, version).map_err(garbled)
    }
}

impl Cluster {
    pub(super) async fn at_any_broker<T, F: Future<Output = Result<T, Error>>>(
        &self,
        talk: impl FnOnce(Connection) -> F,
    ) -> Result<T, Error> {
        let exchange = async {
            let attempts = self
                .brokers
                .iter()
                .map(|broker| Box::pin(Connection::open(broker.clone())));
            let (broker, _) = select_ok(attempts).await?;
            talk(broker).await
        };
        let late =
            |_| Error::Unreachable(format!("no answer by way of {}", self.brokers.join(",")));
        tokio::time::timeout(REQUEST_TIMEOUT, exchange)
            .await
            .map_err(late)?
    }

    pub(super) async fn at_coordinator<T, F: Future<Output = Result<T, Error>>>(
        &self,
        group: &str,
        talk: impl FnOnce(Connection) -> F,
    ) -> Result<T, Error> {
        self.at_any_broker(async |mut broker| {
            let request =
                FindCoordinatorRequest::default().with_coordinator_keys(vec![string(group)]);
            let found = broker.send(&request).await?.coordinators.pop();
            let found =
                found.ok_or_else(|| Error::Refused("the broker names no coordinator".into()))?;
            check(found.error_code, "Describe", group)?;
            talk(Connection::open((found.host.as_str(), found.port as u16)).await?).await
        })
        .await
    }
}

/// `operation` is the one whose ACL the request needs.
pub fn check(code: i16, operation: &'static str, group: &str) -> Result<(), Error> {
    match code.err() {
        None => Ok(()),
        Some(ResponseError::GroupAuthorizationFailed) => {
            Err(Error::denied_on_group(operation, group))
        }
        Some(error) if error.is_retriable() => {
            Err(Error::Unreachable(format!("group {group:?}: {error}")))
        }
        Some(error) => Err(Error::Refused(format!("group {group:?}: {error}"))),
    }
}

pub fn string(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}
