//! A small HTTPS server that pods can reach.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::Value;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::host;
use super::pki::{EC, KeyPair};

pub struct Request {
    headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter().filter_map(|line| line.split_once(": "));
        Some(headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1)
    }
}

/// Serves until the tests end, and returns its URL. `answer` gives a status and a body.
pub fn serve(
    authority: &KeyPair,
    answer: impl Fn(&Request) -> (u16, Value) + Send + 'static,
) -> String {
    let own = authority.issue("server", &format!("IP:{}", host()), EC, 1);
    let certificate = CertificateDer::from_pem_slice(own.certificate.as_bytes()).unwrap();
    let key = PrivateKeyDer::from_pem_slice(own.key.as_bytes()).unwrap();
    #[expect(deprecated, reason = "ring is the provider that kube brings")]
    let tls = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let tls = Arc::new(tls.with_single_cert(vec![certificate], key).unwrap());
    let listener = TcpListener::bind((host(), 0)).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), connection);
            // The client is the one to report a call that fails.
            let _ = exchange(BufReader::new(stream), &answer);
        }
    });
    url
}

fn exchange(
    mut stream: BufReader<impl Read + Write>,
    answer: impl Fn(&Request) -> (u16, Value),
) -> anyhow::Result<()> {
    let lines = stream.by_ref().lines().map_while(Result::ok);
    let mut request = Request {
        headers: lines.take_while(|line| !line.is_empty()).collect(),
        body: vec![],
    };
    request.body = vec![
        0;
        request
            .header("Content-Length")
            .unwrap_or_default()
            .parse()?
    ];
    stream.read_exact(&mut request.body)?;
    let (status, body) = answer(&request);
    let body = body.to_string();
    let response = format!(
        "HTTP/1.1 {status} -\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    Ok(stream.get_mut().write_all(response.as_bytes())?)
}
