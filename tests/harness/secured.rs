//! One broker with a listener for each way to connect, and with ACLs. Applications and the tests
//! themselves use its plaintext port, where they may do anything.

use std::sync::{Arc, Weak};

use kafka_protocol::messages::alter_user_scram_credentials_request::ScramCredentialUpsertion;
use kafka_protocol::messages::{
    AlterUserScramCredentialsRequest, AlterUserScramCredentialsResponse, ApiKey,
};
use parking_lot::Mutex;

use super::broker::{Broker, text};
use super::host;
use super::pki::{EC, KeyPair, openssl};

/// PLAIN's users are part of the broker's settings.
pub const PLAIN_USER: &str = "plain";
pub const PLAIN_PASSWORD: &str = "hush plain";
/// The broker closes a connection that is used for longer without a new login.
pub const SESSION_SECONDS: u64 = 8;

/// Each is that many ports above the plaintext one.
#[derive(Clone, Copy, Debug)]
pub enum Listener {
    Tls = 2,
    Mutual,
    /// TLS, and every mechanism. A token needs the scope `kafka`.
    Login,
    /// No TLS, and only SCRAM-SHA-512.
    Scram,
    /// Like `Scram`, for the one test that counts failed logins.
    Counted,
    Expired,
    Misnamed,
}

const LISTENERS: [(Listener, &str); 7] = [
    (Listener::Tls, "SSL"),
    (Listener::Mutual, "SSL"),
    (Listener::Login, "SASL_SSL"),
    (Listener::Scram, "SASL_PLAINTEXT"),
    (Listener::Counted, "SASL_PLAINTEXT"),
    (Listener::Expired, "SSL"),
    (Listener::Misnamed, "SSL"),
];

pub struct Secured {
    pub broker: Broker,
    /// Of the broker's certificates, and of those that it accepts.
    pub authority: KeyPair,
    _files: tempfile::TempDir,
}

impl Secured {
    /// It runs for as long as some test holds it.
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Secured>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock();
        running.upgrade().unwrap_or_else(|| {
            let secured = Arc::new(Self::start(None));
            *running = Arc::downgrade(&secured);
            secured
        })
    }

    pub fn start(version: Option<&str>) -> Self {
        let authority = KeyPair::authority("ca");
        let files = tempfile::tempdir().unwrap();
        let file = |name: &str, content: &str| {
            let path = files.path().join(name);
            std::fs::write(&path, content).unwrap();
            path.display().to_string()
        };
        let key_store = |name, address: &str, days| {
            file(name, &authority.issue("broker", address, EC, days).both())
        };
        let address = format!("IP:{}", host());
        let stores = [
            format!(
                "ssl.truststore.location={}",
                file("ca", &authority.certificate)
            ),
            format!("ssl.keystore.location={}", key_store("sound", &address, 1)),
            format!(
                "listener.name.expired.ssl.keystore.location={}",
                key_store("expired", &address, 0)
            ),
            format!(
                "listener.name.misnamed.ssl.keystore.location={}",
                key_store("misnamed", "DNS:elsewhere.example", 1)
            ),
        ];
        let settings = |port| [listeners(port), stores.into(), security()].concat();
        Self {
            broker: Broker::start(1, version, settings),
            authority,
            _files: files,
        }
    }

    pub fn address(&self, listener: Listener) -> String {
        format!("{}:{}", host(), self.broker.port + listener as u16)
    }

    /// For both SCRAM mechanisms.
    pub fn set_password(&self, user: &str, password: &str) {
        for (mechanism, bits) in [(1, 256), (2, 512)] {
            let derive = format!(
                "kdf -keylen {} -kdfopt digest:SHA{bits} -kdfopt pass:{password} -kdfopt salt:salt -kdfopt iter:4096 PBKDF2",
                bits / 8
            );
            let hex = openssl(&derive, "");
            let salted = hex
                .trim()
                .split(':')
                .map(|byte| u8::from_str_radix(byte, 16).unwrap());
            let credential = ScramCredentialUpsertion::default()
                .with_name(text(user))
                .with_mechanism(mechanism)
                .with_iterations(4096)
                .with_salt("salt".into())
                .with_salted_password(salted.collect());
            let request =
                AlterUserScramCredentialsRequest::default().with_upsertions(vec![credential]);
            let reply: AlterUserScramCredentialsResponse = self
                .broker
                .ask(ApiKey::AlterUserScramCredentials, 0, request)
                .unwrap();
            assert_eq!(reply.results[0].error_code, 0, "{reply:?}");
        }
    }

    pub fn failed_logins(&self, listener: Listener) -> usize {
        let channel = format!("channelId={}-", self.address(listener));
        let is_failure =
            |line: &&str| line.contains("Failed authentication") && line.contains(&channel);
        self.broker.log().lines().filter(is_failure).count()
    }
}

fn listeners(port: u16) -> Vec<String> {
    let host = host();
    let mut addresses = format!("PLAINTEXT://{host}:{port}");
    let mut protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT".to_owned();
    for (listener, protocol) in LISTENERS {
        let name = format!("{listener:?}").to_uppercase();
        addresses += &format!(",{name}://{host}:{}", port + listener as u16);
        protocols += &format!(",{name}:{protocol}");
    }
    vec![
        format!("listeners={addresses},CONTROLLER://{host}:{}", port + 1),
        format!("advertised.listeners={addresses}"),
        format!("listener.security.protocol.map={protocols}"),
    ]
}

fn security() -> Vec<String> {
    let module = |listener: &str, mechanism: &str, module: &str| {
        format!(
            "listener.name.{listener}.{mechanism}.sasl.jaas.config=org.apache.kafka.common.security.{module};"
        )
    };
    let scram = "scram.ScramLoginModule required";
    let plain = format!("plain.PlainLoginModule required user_{PLAIN_USER}=\"{PLAIN_PASSWORD}\"");
    let oauth = "oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=\"broker\" \
        unsecuredValidatorRequiredScope=\"kafka\"";
    vec![
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer".into(),
        "super.users=User:ANONYMOUS".into(),
        // So that a request that would create a topic does.
        "auto.create.topics.enable=true".into(),
        "num.network.threads=1".into(),
        "ssl.keystore.type=PEM".into(),
        "ssl.truststore.type=PEM".into(),
        "ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/,DEFAULT".into(),
        "listener.name.mutual.ssl.client.auth=required".into(),
        format!("connections.max.reauth.ms={SESSION_SECONDS}000"),
        "sasl.enabled.mechanisms=SCRAM-SHA-512".into(),
        "listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER"
            .into(),
        module("login", "plain", &plain),
        module("login", "scram-sha-256", scram),
        module("login", "scram-sha-512", scram),
        module("login", "oauthbearer", oauth),
        module("scram", "scram-sha-512", scram),
        module("counted", "scram-sha-512", scram),
        "group.consumer.min.heartbeat.interval.ms=1000".into(),
    ]
}
