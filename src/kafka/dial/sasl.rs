//! Logging in. A broker's own words for a failure are not passed on, since they can quote the attempt.

use std::time::Duration;

use bytes::Bytes;
use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::{
    SaslAuthenticateRequest, SaslHandshakeRequest, SaslHandshakeResponse,
};
use rsasl::prelude::{Mechname, SASLClient, SASLConfig};
use tokio::time::timeout;

use super::aws::MskSigner;
use super::oauth::Tokens;
use super::{Login, Password};
use crate::api::PasswordMechanism;
use crate::kafka::wire::{Connection, string};
use crate::kafka::{Error, REQUEST_TIMEOUT};

const MAX_CHALLENGE_BYTES: u32 = 64 << 10;
/// Kafka's own limit. The server chooses the count, and the hashing is ours to do.
const MAX_SCRAM_ITERATIONS: u32 = 16_384;

pub enum Authenticator {
    Password(Password),
    OAuth(Box<Tokens>),
    Aws(MskSigner),
}

/// What one connection logs in with.
pub enum Proof<'a> {
    Password(&'a Password),
    Bearer(&'a Tokens, String),
    Signature(String),
}

impl Authenticator {
    pub fn new(login: &Login) -> Result<Self, Error> {
        Ok(match login {
            Login::Password(password) => Self::Password(password.clone()),
            Login::OAuth(client) => Self::OAuth(Box::new(Tokens::new(client.clone())?)),
            Login::AwsMskIam { region, keys } => Self::Aws(MskSigner::new(region, keys.as_ref())?),
        })
    }

    pub async fn proof(&self, host: &str) -> Result<Proof<'_>, Error> {
        let proof = async {
            Ok(match self {
                Self::Password(password) => Proof::Password(password),
                Self::OAuth(tokens) => Proof::Bearer(tokens, tokens.first_message().await?),
                Self::Aws(signer) => Proof::Signature(signer.sign(host).await?),
            })
        };
        timeout(REQUEST_TIMEOUT, proof).await.map_err(|_| {
            Error::misconfigured(
                "TokenUnavailable",
                "the issuer of credentials did not answer",
            )
        })?
    }
}

impl Proof<'_> {
    pub async fn present(self, connection: &mut Connection) -> Result<(), Error> {
        match self {
            Self::Password(password) => converse(connection, password).await,
            Self::Bearer(tokens, message) => {
                const REJECTED: &str = "the broker rejects the OAuth token; check its issuer, audience and scope against the listener's";
                choose(connection, "OAUTHBEARER").await?;
                let outcome = match say(connection, message.into(), REJECTED).await {
                    // A refusal comes as one more challenge.
                    Ok(challenge) if !challenge.is_empty() => Err(failed(REJECTED)),
                    outcome => outcome.map(drop),
                };
                if matches!(outcome, Err(Error::Misconfigured { .. })) {
                    tokens.discard().await;
                }
                outcome
            }
            Self::Signature(message) => {
                const REJECTED: &str = "the broker rejects the AWS identity; check its keys, sasl.aws.region, and that it is allowed kafka-cluster:Connect";
                choose(connection, "AWS_MSK_IAM").await?;
                say(connection, message.into(), REJECTED).await.map(drop)
            }
        }
    }
}

async fn converse(connection: &mut Connection, login: &Password) -> Result<(), Error> {
    let mechanism = match login.mechanism {
        PasswordMechanism::Plain => "PLAIN",
        PasswordMechanism::ScramSha256 => "SCRAM-SHA-256",
        PasswordMechanism::ScramSha512 => "SCRAM-SHA-512",
    };
    let rejected = format!("the broker rejects the user name or the password under {mechanism}");
    choose(connection, mechanism).await?;
    let name = Mechname::parse(mechanism.as_bytes()).expect("these are SASL names");
    let mut session =
        SASLConfig::with_credentials(None, login.username.clone(), login.password.clone())
            .and_then(|config| SASLClient::new(config).start_suggested(&[name]))
            .expect("these mechanisms are compiled in");
    let unproven = || {
        failed(format!(
            "the server does not complete {mechanism} as a broker would"
        ))
    };
    let mut challenge: Option<Bytes> = None;
    loop {
        if !challenge.as_deref().is_none_or(is_sound_scram) {
            return Err(unproven());
        }
        let mut message = vec![];
        let state = session
            .step(challenge.as_deref(), &mut message)
            .map_err(|_| unproven())?;
        if state.has_sent_message() {
            challenge = Some(say(connection, message.into(), &rejected).await?);
        }
        if state.is_finished() {
            return Ok(());
        }
    }
}

/// The library panics on an attribute that is cut short, and iterates as often as it is told.
fn is_sound_scram(challenge: &[u8]) -> bool {
    String::from_utf8_lossy(challenge)
        .split(',')
        .all(|attribute| match attribute.split_once('=') {
            Some(("i", count)) => count
                .parse()
                .is_ok_and(|count: u32| count <= MAX_SCRAM_ITERATIONS),
            Some((name, _)) => !name.is_empty(),
            None => false,
        })
}

async fn handshake(
    connection: &mut Connection,
    mechanism: &str,
) -> Result<SaslHandshakeResponse, Error> {
    let request = SaslHandshakeRequest::default().with_mechanism(string(mechanism));
    connection.send(&request, 1, MAX_CHALLENGE_BYTES).await
}

async fn choose(connection: &mut Connection, mechanism: &str) -> Result<(), Error> {
    let response = handshake(connection, mechanism).await?;
    let cause = match response.error_code.err() {
        None => return Ok(()),
        Some(ResponseError::UnsupportedSaslMechanism) => format!(
            "the port does not offer {mechanism}, but {}; change sasl.mechanism",
            offer(&response)
        ),
        Some(_) => "the port has no SASL; use a SASL listener's port, or remove sasl".into(),
    };
    Err(Error::misconfigured("ProtocolMismatch", cause))
}

/// An error that says so, if the port requires a login.
pub async fn demand(connection: &mut Connection) -> Option<Error> {
    let response = handshake(connection, "NONE").await.ok()?;
    (response.error_code.err() == Some(ResponseError::UnsupportedSaslMechanism)).then(|| {
        let cause = format!(
            "the port requires a login by {}; add sasl",
            offer(&response)
        );
        Error::misconfigured("ProtocolMismatch", cause)
    })
}

fn offer(response: &SaslHandshakeResponse) -> String {
    let offered = response.mechanisms.iter().map(|name| name.as_str());
    let mut offered: Vec<&str> = offered
        .filter(|name| Mechname::parse(name.as_bytes()).is_ok())
        .collect();
    offered.sort();
    offered.join(" or ")
}

/// Returns the broker's reply.
async fn say(connection: &mut Connection, message: Bytes, rejected: &str) -> Result<Bytes, Error> {
    let request = SaslAuthenticateRequest::default().with_auth_bytes(message);
    let response = connection.send(&request, 2, MAX_CHALLENGE_BYTES).await?;
    if response.error_code != 0 {
        return Err(failed(rejected));
    }
    if let Ok(millis @ 1..) = u64::try_from(response.session_lifetime_ms) {
        connection.limit_session(Duration::from_millis(millis));
    }
    Ok(response.auth_bytes)
}

fn failed(cause: impl Into<String>) -> Error {
    Error::misconfigured("AuthenticationFailed", cause)
}
