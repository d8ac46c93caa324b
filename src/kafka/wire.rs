//! A connection that speaks Kafka's protocol, one request at a time.

use std::sync::Arc;
use std::time::Duration;

use bytes::{BufMut, BytesMut};
use kafka_protocol::messages::{
    ApiKey, ApiVersionsRequest, ApiVersionsResponse, RequestHeader, ResponseHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::Error;
use super::budget::Budgeted;

/// Far above any real answer. Something that is not Kafka can announce gigabytes.
pub const MAX_RESPONSE_BYTES: u32 = 16 << 20;
/// One is enough with one request in flight, and its echo shows that the peer is a broker.
const CORRELATION_ID: i32 = 0x6b65_656c;
/// How a TLS alert starts.
const TLS_ALERT: u32 = 0x1503;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

/// Room for the answers that one cluster's connections are receiving, in bytes.
#[derive(Clone)]
pub struct Inbox(Arc<Semaphore>);

impl Default for Inbox {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(2 * MAX_RESPONSE_BYTES as usize)))
    }
}

pub struct Connection {
    stream: Box<dyn Stream>,
    inbox: Inbox,
    versions: ApiVersionsResponse,
    retires: Option<Instant>,
}

impl Connection {
    pub async fn greet(stream: Box<dyn Stream>, inbox: Inbox) -> Result<Self, Error> {
        let mut connection = Self {
            stream,
            inbox,
            versions: ApiVersionsResponse::default(),
            retires: None,
        };
        connection.versions = connection
            .send_version(&ApiVersionsRequest::default(), 0, 64 << 10)
            .await?;
        Ok(connection)
    }

    /// The broker closes a connection that is used after its session, so a new one is made before.
    pub fn limit_session(&mut self, lifetime: Duration) {
        self.retires = Instant::now().checked_add(lifetime.mul_f32(0.8));
    }

    pub fn is_retired(&self) -> bool {
        self.retires.is_some_and(|at| at <= Instant::now())
    }

    /// Sends `request` in the newest version up to `newest` that the broker knows.
    pub async fn send<R: Request>(
        &mut self,
        request: &R,
        newest: i16,
        max_bytes: u32,
    ) -> Result<R::Response, Error> {
        let mut known = self.versions.api_keys.iter();
        let theirs = known.find(|api| api.api_key == R::KEY && api.min_version <= newest);
        let version = theirs.ok_or_else(unsupported::<R>)?.max_version.min(newest);
        self.send_version(request, version, max_bytes).await
    }

    async fn send_version<R: Request>(
        &mut self,
        request: &R,
        version: i16,
        max_bytes: u32,
    ) -> Result<R::Response, Error> {
        let frame = frame(request, version).map_err(|_| unsupported::<R>())?;
        self.stream.write_all(&frame).await?;
        self.stream.flush().await?;

        let length = self.stream.read_u32().await?;
        if length >> 16 == TLS_ALERT {
            return Err(Error::misconfigured(
                "ProtocolMismatch",
                "the port expects TLS; add tls",
            ));
        }
        if length < 4 || self.stream.read_i32().await? != CORRELATION_ID {
            return Err(Error::Unreachable(
                "the answer is not Kafka's protocol".into(),
            ));
        }
        let too_large = || Error::TooLarge(format!("the answer to {} is too large", name::<R>()));
        if length > max_bytes.min(MAX_RESPONSE_BYTES) {
            return Err(too_large());
        }
        let _room = self.inbox.0.acquire_many(length).await;
        let mut body = vec![0; length as usize];
        self.stream.read_exact(&mut body[4..]).await?;

        let mut body = Budgeted::new(body.into());
        ResponseHeader::decode(&mut body, R::Response::header_version(version))
            .and_then(|_| R::Response::decode(&mut body, version))
            .map_err(|_| match body.is_spent() {
                true => too_large(),
                false => Error::Unreachable(format!("the answer to {} is garbled", name::<R>())),
            })
    }
}

fn frame<R: Request>(request: &R, version: i16) -> anyhow::Result<BytesMut> {
    let header = RequestHeader::default()
        .with_request_api_key(R::KEY)
        .with_request_api_version(version)
        .with_correlation_id(CORRELATION_ID)
        .with_client_id(Some(string("evenkeel")));
    let mut frame = BytesMut::new();
    frame.put_u32(0);
    header.encode(&mut frame, R::header_version(version))?;
    request.encode(&mut frame, version)?;
    let length = frame.len() as u32 - 4;
    frame[..4].copy_from_slice(&length.to_be_bytes());
    Ok(frame)
}

fn name<R: Request>() -> String {
    ApiKey::try_from(R::KEY).map_or_else(|_| R::KEY.to_string(), |key| format!("{key:?}"))
}

fn unsupported<R: Request>() -> Error {
    Error::Unsupported(format!(
        "the broker has no version of {} that would do",
        name::<R>()
    ))
}

pub fn string(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}
