//! An OAuth token endpoint with one client. Its tokens are unsigned, which Kafka's default validator takes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::pki::KeyPair;
use super::{https, now};

pub const CLIENT_ID: &str = "evenkeel";
pub const CLIENT_SECRET: &str = "hush+client:secret";
pub const TOKEN_SECONDS: i64 = 10;

pub struct Issuer {
    pub url: String,
    issued: Arc<AtomicUsize>,
}

impl Issuer {
    /// Kafka knows the holder of its tokens as `user`.
    pub fn start(authority: &KeyPair, user: &str) -> Self {
        let issued = Arc::new(AtomicUsize::new(0));
        let (counter, user) = (issued.clone(), user.to_owned());
        let credentials = format!(
            "Basic {}",
            BASE64_STANDARD.encode("evenkeel:hush%2Bclient%3Asecret")
        );
        let url = https::serve(authority, move |request| {
            let field = |name| {
                form_urlencoded::parse(&request.body)
                    .find(|(key, _)| key == name)
                    .map(|it| it.1)
            };
            if request.header("Authorization") != Some(&credentials)
                || field("grant_type").as_deref() != Some("client_credentials")
            {
                return (
                    401,
                    json!({"error": "invalid_client", "error_description": request.header("Authorization")}),
                );
            }
            counter.fetch_add(1, Ordering::Relaxed);
            let claims = json!({
                "sub": user,
                "scope": field("scope").unwrap_or("none".into()),
                "exp": now() / 1000 + 1 + TOKEN_SECONDS,
            });
            let part = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
            let token = format!("{}.{}.", part(json!({"alg": "none"})), part(claims));
            (
                200,
                json!({"access_token": token, "expires_in": TOKEN_SECONDS}),
            )
        });
        Self { url, issued }
    }

    pub fn issued(&self) -> usize {
        self.issued.load(Ordering::Relaxed)
    }
}
