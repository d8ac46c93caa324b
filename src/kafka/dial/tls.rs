//! TLS, and the causes of its failures in words that stay the same from one attempt to the next.

use std::sync::Arc;

use bytes::Bytes;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::{WantsClientCert, verify_server_cert_signed_by_trust_anchor};
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::rustls::{
    self, AlertDescription, CertificateError, ClientConfig, ConfigBuilder, InconsistentKeys,
    RootCertStore, WantsVerifier,
};

use super::TlsFiles;
use super::pem::{self, invalid};
use crate::kafka::Error;

pub struct Tls {
    connector: TlsConnector,
    own_certificate: Option<CertificateDer<'static>>,
}

impl Tls {
    pub fn new(files: &TlsFiles) -> Result<Self, Error> {
        let config = trusting(&files.authorities)?;
        let (config, own_certificate) = match &files.certificate_and_key {
            None => (config.with_no_client_auth(), None),
            Some((chain, key)) => {
                let identity = identity(chain, key)?;
                let own = identity.cert.first().cloned();
                let resolver = Arc::new(SingleCertAndKey::from(identity));
                (config.with_client_cert_resolver(resolver), own)
            }
        };
        Ok(Self {
            connector: Arc::new(config).into(),
            own_certificate,
        })
    }

    pub async fn wrap(&self, host: &str, tcp: TcpStream) -> Result<TlsStream<TcpStream>, Error> {
        // The broker would refuse it without saying why.
        if let Some(error) = self.own_certificate.as_ref().and_then(out_of_date) {
            return Err(error);
        }
        let name = ServerName::try_from(host.to_owned()).map_err(|_| {
            Error::misconfigured(
                "HostNameMismatch",
                "no certificate can be for such a host name",
            )
        })?;
        Ok(self.connector.connect(name, tcp).await?)
    }
}

/// With no `authorities`, the public CAs.
pub fn trusting(
    authorities: &[Bytes],
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, Error> {
    if authorities.is_empty() {
        return builder().with_platform_verifier().map_err(|_| {
            let cause = "the operator's image has no public CAs; add them, or give caSecretRef";
            Error::misconfigured("CertificateUntrusted", cause)
        });
    }
    let mut roots = RootCertStore::empty();
    for bundle in authorities {
        roots.add_parsable_certificates(pem::certificates(bundle, "the CA bundle")?);
    }
    if roots.is_empty() {
        return Err(invalid("no certificate of the CA bundle can be read"));
    }
    Ok(builder().with_root_certificates(roots))
}

/// For an HTTP client that has no use for TLS.
pub fn trusting_nobody() -> ConfigBuilder<ClientConfig, WantsClientCert> {
    builder().with_root_certificates(RootCertStore::empty())
}

#[expect(deprecated, reason = "ring is the provider that kube brings")]
fn builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()
        .expect("ring has TLS 1.2 and 1.3")
}

fn identity(chain: &[u8], key: &[u8]) -> Result<CertifiedKey, Error> {
    let chain = pem::certificates(chain, "the client certificate")?;
    let key = ring::sign::any_supported_type(&pem::private_key(key)?).map_err(|_| {
        invalid("the private key is not RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")
    })?;
    let identity = CertifiedKey::new(chain, key);
    // Its other complaints are for the broker to make, which accepts more, such as X.509 version 1.
    match identity.keys_match() {
        Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => Err(invalid(
            "the private key does not belong to the client certificate",
        )),
        _ => Ok(identity),
    }
}

/// Verification checks the dates before it looks for an issuer, so it needs none for this.
fn out_of_date(certificate: &CertificateDer) -> Option<Error> {
    let parsed = ParsedCertificate::try_from(certificate).ok()?;
    let nobody = RootCertStore::empty();
    match verify_server_cert_signed_by_trust_anchor(&parsed, &nobody, &[], UnixTime::now(), &[]) {
        Err(rustls::Error::InvalidCertificate(fault)) => wrong_dates(&fault, "the operator's own"),
        _ => None,
    }
}

fn wrong_dates(fault: &CertificateError, whose: &str) -> Option<Error> {
    let (problem, time) = match fault {
        CertificateError::ExpiredContext { not_after, .. } => ("expired at", not_after),
        CertificateError::NotValidYetContext { not_before, .. } => {
            ("is not valid until", not_before)
        }
        _ => return None,
    };
    let time = jiff::Timestamp::from_second(time.as_secs().try_into().ok()?).ok()?;
    let cause = format!("{whose} certificate {problem} {time}");
    Some(Error::misconfigured("CertificateExpired", cause))
}

/// What went wrong, if TLS is behind `error` and trying again will not help.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    use AlertDescription as Alert;
    let Some(fault) = error.downcast_ref::<rustls::Error>() else {
        // An I/O error's `source` skips the error that it wraps.
        return match error.downcast_ref::<std::io::Error>() {
            Some(io) => explain(io.get_ref()?),
            None => explain(error.source()?),
        };
    };
    Some(match fault {
        rustls::Error::InvalidCertificate(fault) => distrust(fault),
        rustls::Error::AlertReceived(
            alert @ (Alert::BadCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRequired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnknownCA
            | Alert::UnsupportedCertificate),
        ) => Error::misconfigured(
            "ClientCertificateRejected",
            format!(
                "the server wants a client certificate from a CA that it trusts ({alert:?}); check tls.certificateSecretRef"
            ),
        ),
        rustls::Error::PeerIncompatible(_)
        | rustls::Error::AlertReceived(Alert::HandshakeFailure | Alert::ProtocolVersion) => {
            Error::misconfigured(
                "ProtocolMismatch",
                "the TLS handshake failed; the server must offer TLS 1.3, or 1.2 with ECDHE and an AEAD cipher, and may want a client certificate",
            )
        }
        _ => return None,
    })
}

fn distrust(fault: &CertificateError) -> Error {
    let (reason, cause) = match fault {
        CertificateError::NotValidForNameContext { .. } | CertificateError::NotValidForName => {
            ("HostNameMismatch", format!("the server's {fault}"))
        }
        CertificateError::UnknownIssuer | CertificateError::BadSignature => (
            "CertificateUntrusted",
            "the server's certificate is from none of the trusted CAs; check caSecretRef".into(),
        ),
        _ => (
            "CertificateUntrusted",
            format!("the server's certificate is not acceptable: {fault}"),
        ),
    };
    wrong_dates(fault, "the server's").unwrap_or_else(|| Error::misconfigured(reason, cause))
}
