//! OAUTHBEARER's tokens, by the client credentials grant.

use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tokio_rustls::rustls::ClientConfig;

use super::{OAuthClient, tls};
use crate::kafka::{Error, REQUEST_TIMEOUT};

const MAX_ANSWER_BYTES: usize = 1 << 20;
/// Taken for a token whose issuer does not say. A broker's refusal ends its use sooner.
const UNSTATED_LIFE: Duration = Duration::from_secs(60);

struct Token {
    text: String,
    asked: Instant,
    life: Duration,
}

pub struct Tokens {
    client: OAuthClient,
    http: reqwest::Client,
    token: Mutex<Option<Token>>,
}

impl Tokens {
    pub fn new(client: OAuthClient) -> Result<Self, Error> {
        let tls = match client.token_endpoint.starts_with("https:") {
            true => tls::trusting(&client.authorities)?,
            false => tls::trusting_nobody(),
        };
        Ok(Self {
            http: http_client(tls.with_no_client_auth())?,
            client,
            token: Mutex::default(),
        })
    }

    /// RFC 7628's, with Kafka's extensions.
    pub async fn first_message(&self) -> Result<String, Error> {
        let mut message = format!("n,,\x01auth=Bearer {}\x01", self.current().await?);
        for (name, value) in &self.client.extensions {
            message += &format!("{name}={value}\x01");
        }
        Ok(message + "\x01")
    }

    pub async fn discard(&self) {
        self.token.lock().await.take();
    }

    async fn current(&self) -> Result<String, Error> {
        let mut held = self.token.lock().await;
        let younger_than = |share| {
            let token = held.as_ref()?;
            (token.asked.elapsed() < token.life.mul_f32(share)).then(|| token.text.clone())
        };
        if let Some(text) = younger_than(0.7) {
            return Ok(text);
        }
        match self.fetch().await {
            Ok(token) => Ok(held.insert(token).text.clone()),
            Err(error) => younger_than(1.0).ok_or_else(|| error.at("sasl.oauth.tokenEndpoint")),
        }
    }

    async fn fetch(&self) -> Result<Token, Error> {
        let (client, asked) = (&self.client, Instant::now());
        let form = [
            ("grant_type", Some("client_credentials")),
            ("scope", client.scope.as_deref()),
            ("audience", client.audience.as_deref()),
        ];
        // RFC 6749 has both encoded first, so that a colon in the id stays a part of it.
        let encoded =
            |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let request = self
            .http
            .post(&client.token_endpoint)
            .basic_auth(encoded(&client.id), Some(encoded(&client.secret)))
            .header(http::header::ACCEPT, "application/json")
            .form(&form);
        let response = request.send().await.map_err(explain)?;
        let status = response.status();
        let answer: Value = serde_json::from_slice(&body(response).await?).unwrap_or_default();
        if !status.is_success() {
            // Only the code: a description can hold a time, or quote the request.
            let is_code = |code: &&str| code.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            let code = answer["error"]
                .as_str()
                .filter(is_code)
                .unwrap_or("no error code");
            let cause = format!("the issuer answers {status} ({code})");
            return Err(match status.as_u16() {
                400 | 401 | 403 => Error::misconfigured(
                    "AuthenticationFailed",
                    cause + "; check clientId, clientSecretRef, scope and audience",
                ),
                _ => unavailable(cause),
            });
        }
        let is_token = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
        let text = answer["access_token"].as_str().filter(is_token);
        // Some issuers put the number in quotes.
        let seconds = answer["expires_in"]
            .to_string()
            .trim_matches('"')
            .parse::<u32>();
        Ok(Token {
            text: text
                .ok_or_else(|| unavailable("the answer has no access_token"))?
                .to_owned(),
            asked,
            life: seconds.map_or(UNSTATED_LIFE, |seconds| Duration::from_secs(seconds.into())),
        })
    }
}

/// It follows no redirect, which could carry a credential to another host.
pub fn http_client(tls: ClientConfig) -> Result<reqwest::Client, Error> {
    reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .redirect(reqwest::redirect::Policy::none())
        .timeout(REQUEST_TIMEOUT.mul_f32(0.8))
        .build()
        .map_err(explain)
}

async fn body(mut response: reqwest::Response) -> Result<Bytes, Error> {
    let mut body = vec![];
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err(unavailable("the answer is too long for a token"));
        }
    }
    Ok(body.into())
}

fn explain(error: reqwest::Error) -> Error {
    tls::explain(&error).unwrap_or_else(|| {
        unavailable(
            anyhow::Error::from(error.without_url())
                .root_cause()
                .to_string(),
        )
    })
}

pub fn unavailable(cause: impl Into<String>) -> Error {
    Error::misconfigured("TokenUnavailable", cause)
}
