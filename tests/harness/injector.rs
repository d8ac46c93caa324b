//! An admission webhook that puts a container first in a namespace's pods, as a service mesh does.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::cluster::{Kind, Objects};
use super::{command, host};

const WEBHOOKS: Kind = (
    "admissionregistration.k8s.io",
    "v1",
    "MutatingWebhookConfiguration",
);

pub struct Injector(String);

impl Injector {
    pub fn start(namespace: &str, container: Value) -> Self {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout - -subj /CN=injector -addext subjectAltName=IP:{}",
            host()
        );
        let pem = command::run(Command::new("openssl").args(request.split(' ')));
        let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap();
        #[expect(deprecated, reason = "ring is the provider that kube brings")]
        let tls = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![certificate], key).unwrap());
        let listener = TcpListener::bind((host(), 0)).unwrap();
        let public = &pem[pem.find("-----BEGIN CERTIFICATE").unwrap()..];
        let webhook = json!({
            "name": "injector.e2e.evenkeel.dev",
            "clientConfig": {"url": format!("https://{}", listener.local_addr().unwrap()), "caBundle": BASE64_STANDARD.encode(public)},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        });
        let patch = json!([{"op": "add", "path": "/spec/containers/0", "value": container}]);
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let stream =
                    StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), connection);
                // The API server reports a call that fails, and the test then lacks its pod.
                let _ = answer(BufReader::new(stream), &patch);
            }
        });
        Objects::new(WEBHOOKS, None).apply(namespace, json!({"webhooks": [webhook]}));
        Self(namespace.to_owned())
    }
}

fn answer(mut stream: BufReader<impl Read + Write>, patch: &Value) -> std::io::Result<()> {
    stream
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|header| !header.is_empty())
        .for_each(drop);
    let mut review: Value =
        serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_reader(&mut stream))?;
    let uid = review["request"].take()["uid"].take();
    review["response"] = json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())});
    let body = review.to_string();
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: {}",
        body.len()
    );
    stream
        .get_mut()
        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
}

impl Drop for Injector {
    fn drop(&mut self) {
        Objects::new(WEBHOOKS, None).delete(&self.0);
    }
}
