//! A server on the loopback interface that answers as a test tells it to.

use std::sync::Arc;

use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::api_versions_response::ApiVersion;
use kafka_protocol::messages::{
    ApiKey, ApiVersionsResponse, MetadataResponse, RequestHeader, ResponseHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

/// Those of Kafka 2.4, which tests against real brokers do not reach.
const VERSIONS: [(ApiKey, i16); 7] = [
    (ApiKey::Metadata, 9),
    (ApiKey::ListOffsets, 5),
    (ApiKey::OffsetFetch, 6),
    (ApiKey::FindCoordinator, 3),
    (ApiKey::DescribeGroups, 5),
    (ApiKey::SaslHandshake, 1),
    (ApiKey::SaslAuthenticate, 1),
];

pub struct Asked {
    pub api: ApiKey,
    /// The server's own.
    pub port: i32,
    header: RequestHeader,
    body: Bytes,
}

impl Asked {
    pub fn request<R: Decodable>(&self) -> R {
        R::decode(&mut self.body.clone(), self.header.request_api_version).unwrap()
    }

    pub fn answer(&self, response: impl Encodable) -> Vec<u8> {
        let mut body = BytesMut::new();
        response
            .encode(&mut body, self.header.request_api_version)
            .unwrap();
        self.answer_bytes(&body)
    }

    pub fn answer_bytes(&self, body: &[u8]) -> Vec<u8> {
        let mut header = vec![];
        let version = self
            .api
            .response_header_version(self.header.request_api_version);
        ResponseHeader::default()
            .with_correlation_id(self.header.correlation_id)
            .encode(&mut header, version)
            .unwrap();
        let mut frame = vec![];
        frame.put_u32((header.len() + body.len()) as u32);
        [&frame, &header, body].concat()
    }

    /// What a broker says while a connection is being opened.
    pub fn greeting(&self) -> Vec<u8> {
        if self.api == ApiKey::Metadata {
            return self.answer(MetadataResponse::default());
        }
        let api = |(key, newest): (ApiKey, i16)| {
            ApiVersion::default()
                .with_api_key(key as i16)
                .with_max_version(newest)
        };
        self.answer(ApiVersionsResponse::default().with_api_keys(VERSIONS.map(api).into()))
    }
}

/// Returns its port. It sends whatever bytes `reply` gives for each request, so none is silence.
pub async fn serve(reply: impl Fn(&Asked) -> Vec<u8> + Send + Sync + 'static) -> i32 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port().into();
    let reply = Arc::new(reply);
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let reply = reply.clone();
            tokio::spawn(async move {
                while let Some(asked) = next_request(&mut stream, port).await {
                    let _ = stream.write_all(&reply(&asked)).await;
                }
            });
        }
    });
    port
}

async fn next_request(stream: &mut TcpStream, port: i32) -> Option<Asked> {
    let mut frame = vec![0; stream.read_u32().await.ok()? as usize];
    stream.read_exact(&mut frame).await.ok()?;
    let number = |at: usize| i16::from_be_bytes([frame[at], frame[at + 1]]);
    let (api, version) = (ApiKey::try_from(number(0)).unwrap(), number(2));
    let mut body = Bytes::from(frame);
    let header = RequestHeader::decode(&mut body, api.request_header_version(version)).unwrap();
    Some(Asked {
        api,
        port,
        header,
        body,
    })
}
