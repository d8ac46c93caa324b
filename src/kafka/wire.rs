//! A connection that speaks Kafka's protocol, one request at a time.

use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::{
    ApiVersionsRequest, ApiVersionsResponse, RequestHeader, ResponseHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Error;

/// Far above any real answer. Something that is not Kafka can announce gigabytes.
pub const MAX_RESPONSE_BYTES: u32 = 16 << 20;
/// One is enough with one request in flight, and its echo shows that the peer is a broker.
const CORRELATION_ID: i32 = 0x6b65_656c;

pub struct Connection {
    stream: TcpStream,
    versions: ApiVersionsResponse,
}

impl Connection {
    pub async fn open(address: &str) -> Result<Self, Error> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let mut connection = Self {
            stream,
            versions: ApiVersionsResponse::default(),
        };
        connection.versions = connection
            .send_version(&ApiVersionsRequest::default(), 0, MAX_RESPONSE_BYTES)
            .await?;
        Ok(connection)
    }

    /// Sends `request` in the newest version up to `newest` that the broker knows.
    pub async fn send<R: Request>(
        &mut self,
        request: &R,
        newest: i16,
        max_bytes: u32,
    ) -> Result<R::Response, Error> {
        let theirs = self
            .versions
            .api_keys
            .iter()
            .find(|api| api.api_key == R::KEY && api.min_version <= newest);
        let theirs = theirs.ok_or_else(|| {
            Error::Unsupported(format!(
                "the broker lacks API {} up to version {newest}",
                R::KEY
            ))
        })?;
        self.send_version(request, theirs.max_version.min(newest), max_bytes)
            .await
    }

    async fn send_version<R: Request>(
        &mut self,
        request: &R,
        version: i16,
        max_bytes: u32,
    ) -> Result<R::Response, Error> {
        let garbled = |error: anyhow::Error| {
            Error::Unreachable(format!("API {} version {version}: {error}", R::KEY))
        };
        let not_kafka =
            || Error::Unreachable("the answer is not Kafka's plaintext protocol".into());
        let header = RequestHeader::default()
            .with_request_api_key(R::KEY)
            .with_request_api_version(version)
            .with_correlation_id(CORRELATION_ID)
            .with_client_id(Some(string("evenkeel")));
        let mut frame = BytesMut::new();
        frame.put_u32(0);
        header
            .encode(&mut frame, R::header_version(version))
            .map_err(garbled)?;
        request.encode(&mut frame, version).map_err(|_| {
            Error::Unsupported(format!(
                "the broker has API {} only up to version {version}",
                R::KEY
            ))
        })?;
        let length = frame.len() as u32 - 4;
        frame[..4].copy_from_slice(&length.to_be_bytes());
        self.stream.write_all(&frame).await?;

        let length = self.stream.read_u32().await?;
        if !(4..1 << 28).contains(&length) || self.stream.read_i32().await? != CORRELATION_ID {
            return Err(not_kafka());
        }
        if length > max_bytes {
            return Err(Error::TooLarge(format!(
                "the answer to API {} is over {} KiB",
                R::KEY,
                max_bytes >> 10
            )));
        }
        let mut body = vec![0; length as usize];
        self.stream.read_exact(&mut body[4..]).await?;
        let mut body = Bytes::from(body);
        ResponseHeader::decode(&mut body, R::Response::header_version(version)).map_err(garbled)?;
        R::Response::decode(&mut body, version).map_err(garbled)
    }
}

pub fn string(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}
