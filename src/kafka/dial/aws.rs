//! Amazon MSK's IAM login: a presigned request to connect to one broker, sent as JSON.

use std::collections::BTreeMap;
use std::time::Duration;

use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, ECSCredentialProvider,
    EMPTY_STRING_SHA256, PayloadHash, RequestSigner, StaticCredentialProvider,
};
use reqsign_core::{Context, OsEnv, ProvideCredential, Signer};
use reqsign_crypto_rustcrypto::RustCryptoProvider;
use reqsign_file_read_tokio::TokioFileRead;
use reqsign_http_send_reqwest::ReqwestHttpSend;

use super::oauth::{http_client, unavailable};
use super::{AwsKeys, tls};
use crate::kafka::Error;

const SERVICE: &str = "kafka-cluster";
const SIGNATURE_LASTS: Duration = Duration::from_secs(900);

pub struct MskSigner(Signer<Credential>);

impl MskSigner {
    pub fn new(region: &str, keys: Option<&AwsKeys>) -> Result<Self, Error> {
        let Some(keys) = keys else {
            let http = http_client(tls::trusting(&[])?.with_no_client_auth())?;
            return Ok(Self::of_pod(region, Context::new().with_env(OsEnv), http));
        };
        let mut provider = StaticCredentialProvider::new(&keys.id, &keys.secret);
        if let Some(token) = &keys.session_token {
            provider = provider.with_session_token(token);
        }
        Ok(Self::with(region, Context::new(), provider))
    }

    fn of_pod(region: &str, context: Context, http: reqwest::Client) -> Self {
        let context = context
            .with_file_read(TokioFileRead)
            .with_http_send(ReqwestHttpSend::new(http));
        Self::with(region, context, PodRole)
    }

    fn with(
        region: &str,
        context: Context,
        provider: impl ProvideCredential<Credential = Credential>,
    ) -> Self {
        let context = context.with_crypto(RustCryptoProvider::new());
        Self(Signer::new(
            context,
            provider,
            RequestSigner::new(SERVICE, region),
        ))
    }

    pub async fn sign(&self, host: &str) -> Result<String, Error> {
        let query = self.presign(host).await.map_err(|error| {
            // Only the kind of a refusal: its text can quote the answer of whoever issues the keys.
            let cause = error.to_string();
            unavailable(format!(
                "sasl.aws: {}",
                cause.split(':').next().unwrap_or_default()
            ))
        })?;
        let mut fields: BTreeMap<String, String> = form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| (name.to_lowercase(), value.into_owned()))
            .collect();
        for (name, value) in [
            ("version", "2020_10_22"),
            ("host", host),
            ("user-agent", "evenkeel"),
        ] {
            fields.insert(name.into(), value.into());
        }
        Ok(serde_json::json!(fields).to_string())
    }

    async fn presign(&self, host: &str) -> reqsign_core::Result<String> {
        let request = http::Request::get(format!("https://{host}/?Action={SERVICE}%3AConnect"))
            .extension(PayloadHash::new(EMPTY_STRING_SHA256)?);
        let (mut request, ()) = request.body(())?.into_parts();
        self.0.sign(&mut request, Some(SIGNATURE_LASTS)).await?;
        Ok(request.uri.query().unwrap_or_default().to_owned())
    }
}

/// IRSA, or else EKS Pod Identity. Never the node's role, which is not the operator's to use.
#[derive(Debug)]
struct PodRole;

impl ProvideCredential for PodRole {
    type Credential = Credential;

    async fn provide_credential(
        &self,
        context: &Context,
    ) -> reqsign_core::Result<Option<Credential>> {
        let irsa = AssumeRoleWithWebIdentityCredentialProvider::new();
        let credential = match irsa.provide_credential(context).await? {
            None => {
                ECSCredentialProvider::new()
                    .provide_credential(context)
                    .await?
            }
            assumed => assumed,
        };
        credential.map(Some).ok_or_else(|| {
            reqsign_core::Error::config_invalid(
                "the operator's pod has no role from IRSA or EKS Pod Identity; give it one, or set credentialsSecretRef",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use axum::routing::{any, get};
    use reqsign_core::StaticEnv;
    use serde_json::{Value, json};

    use super::*;

    async fn signed(signer: &MskSigner) -> Result<Value, Error> {
        Ok(serde_json::from_str(&signer.sign("b-1.shop.example").await?).unwrap())
    }

    /// The signature is what AWS's own botocore computes from the same inputs.
    #[tokio::test]
    async fn the_login_is_signed_as_aws_signs_it() {
        let keys = AwsKeys {
            id: "AKIDEXAMPLE".into(),
            secret: "secret/key+1".into(),
            session_token: Some("session/token+1=".into()),
        };
        let then = RequestSigner::new(SERVICE, "eu-west-1")
            .with_time("2026-01-02T03:04:05Z".parse().unwrap());
        let signer = MskSigner::new("eu-west-1", Some(&keys)).unwrap();

        let login = signed(&MskSigner(signer.0.with_request_signer(then))).await;

        let expected = json!({
            "version": "2020_10_22",
            "host": "b-1.shop.example",
            "user-agent": "evenkeel",
            "action": "kafka-cluster:Connect",
            "x-amz-algorithm": "AWS4-HMAC-SHA256",
            "x-amz-credential": "AKIDEXAMPLE/20260102/eu-west-1/kafka-cluster/aws4_request",
            "x-amz-date": "20260102T030405Z",
            "x-amz-expires": "900",
            "x-amz-security-token": "session/token+1=",
            "x-amz-signedheaders": "host",
            "x-amz-signature": "daf82c95f5c376ea18487caca2ba0d478485bf803dbdf774f86df1387e8677f5",
        });
        assert_eq!(login, Ok(expected));
    }

    const FROM_STS: &str = "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
        <AccessKeyId>IRSA</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>\
        <Expiration>2999-01-01T00:00:00Z</Expiration>\
        </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>";
    const FROM_AGENT: &str = r#"{"AccessKeyId": "AGENT", "SecretAccessKey": "s", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}"#;

    /// It sees only these variables, and every request goes to the mock, whatever its URL.
    async fn pod_with(variables: &[(&str, &str)]) -> Result<Value, Error> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = format!("http://{}", listener.local_addr().unwrap());
        let routes = axum::Router::new()
            .route("/", any(async || FROM_STS))
            .route("/agent", get(async || FROM_AGENT));
        tokio::spawn(axum::serve(listener, routes).into_future());

        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls::trusting_nobody().with_no_client_auth())
            .proxy(reqwest::Proxy::all(&mock).unwrap());
        let variables = variables
            .iter()
            .map(|(name, value)| (name.to_string(), value.replace("MOCK", &mock)));
        let context = Context::new().with_env(StaticEnv {
            home_dir: None,
            envs: variables.collect(),
        });
        signed(&MskSigner::of_pod(
            "eu-west-1",
            context,
            http.build().unwrap(),
        ))
        .await
    }

    #[tokio::test]
    async fn without_keys_the_pods_own_role_signs() {
        let mut token = tempfile::NamedTempFile::new().unwrap();
        write!(token, "projected-token").unwrap();
        let irsa = [
            ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/evenkeel"),
            (
                "AWS_WEB_IDENTITY_TOKEN_FILE",
                token.path().to_str().unwrap(),
            ),
            ("AWS_ENDPOINT_URL_STS", "MOCK"),
        ];
        let pod_identity = [("AWS_CONTAINER_CREDENTIALS_FULL_URI", "MOCK/agent")];

        for (variables, key) in [(&irsa[..], "IRSA/"), (&pod_identity[..], "AGENT/")] {
            let login = pod_with(variables).await.unwrap();
            assert!(
                login["x-amz-credential"].as_str().unwrap().starts_with(key),
                "{login}"
            );
        }
        let error = pod_with(&[]).await.unwrap_err();
        assert!(error.to_string().contains("has no role"), "{error}");
    }
}
