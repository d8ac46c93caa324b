//! A short-lived connection, for the requests that librdkafka cannot send.

use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::{
    ApiVersionsRequest, ApiVersionsResponse, RequestHeader, ResponseHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, ToSocketAddrs};

use super::Error;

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
        let theirs = self
            .versions
            .api_keys
            .iter()
            .find(|api| api.api_key == R::KEY);
        let theirs =
            theirs.ok_or_else(|| Error::Refused(format!("the broker lacks API {}", R::KEY)))?;
        self.send_version(request, theirs.max_version.min(R::VERSIONS.max))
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
