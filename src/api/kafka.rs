//! How the operator reaches a Kafka cluster: `spec.kafka`, and the parts that a KafkaConnection shares.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SpecError;

/// A Secret's name becomes part of a URL, so it is held to the API server's own rule.
pub(super) const OBJECT_NAME: &str = "^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$";

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.bootstrapServers) != has(self.connection)",
    "message": "needs either bootstrapServers, or connection to name a KafkaConnection",
}, {
    "rule": "!has(self.connection) || !(has(self.tls) || has(self.sasl))",
    "message": "tls and sasl come from the KafkaConnection; remove them, or connection",
}]))]
pub struct Kafka {
    /// Brokers as `host:port`, separated by commas. A bare Service name means the one in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub bootstrap_servers: Option<String>,
    /// Makes the operator use TLS. `{}` trusts the public CAs. The application keeps its own settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// How the operator logs in. The application keeps its own credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sasl: Option<Sasl>,
    /// In place of the other fields, the name of a KafkaConnection in the operator's namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(OBJECT_NAME))]
    pub connection: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.privateKeySecretRef) || has(self.certificateSecretRef)",
    "message": "privateKeySecretRef needs certificateSecretRef",
}]))]
pub struct Tls {
    /// The CAs to trust in place of the public ones, as PEM. Without `key`: `ca.crt`, and any
    /// `ca-*.crt` that Strimzi keeps beside it during a renewal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_secret_ref: Option<KeyRef>,
    /// Likewise from a ConfigMap, such as trust-manager's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_config_map_ref: Option<KeyRef>,
    /// For mutual TLS, the operator's certificate and its chain, as PEM. Without `key`: `tls.crt`,
    /// or `user.crt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate_secret_ref: Option<KeyRef>,
    /// Its unencrypted key, as PEM. By default `tls.key`, or `user.key`, in the certificate's Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_key_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct KeyRef {
    /// Its name, in this object's namespace.
    #[schemars(pattern(OBJECT_NAME))]
    pub name: String,
    /// The key within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern("^[-._a-zA-Z0-9]{1,253}$"))]
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.username) != has(self.usernameSecretRef)",
    "message": "needs either username or usernameSecretRef",
}]))]
pub struct Sasl {
    /// OAUTHBEARER and AWS_MSK_IAM exist only in a KafkaConnection.
    pub mechanism: PasswordMechanism,
    /// The user's name in Kafka.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub username: Option<String>,
    /// In place of `username`, by default under the key `username`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username_secret_ref: Option<KeyRef>,
    /// The password, by default under the key `password`. A line end after it is ignored.
    pub password_secret_ref: KeyRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
pub enum PasswordMechanism {
    #[serde(rename = "PLAIN")]
    Plain,
    #[serde(rename = "SCRAM-SHA-256")]
    ScramSha256,
    #[serde(rename = "SCRAM-SHA-512")]
    ScramSha512,
}

impl Kafka {
    /// Each bootstrap server as `host:port`. None with a `connection`.
    pub fn brokers(&self) -> Result<Vec<&str>, SpecError> {
        if self.connection.is_some() {
            return Ok(vec![]);
        }
        let servers = self.bootstrap_servers.as_deref().unwrap_or_default();
        brokers(servers, self.tls.is_some(), self.sasl.is_some())
            .map_err(|cause| SpecError::new("spec.kafka.bootstrapServers", cause))
    }
}

/// Consoles show addresses with the security protocol in front, which may stay if it is the one in use.
pub(super) fn brokers(servers: &str, tls: bool, sasl: bool) -> Result<Vec<&str>, String> {
    let protocol = match (sasl, tls) {
        (false, false) => "PLAINTEXT",
        (false, true) => "SSL",
        (true, false) => "SASL_PLAINTEXT",
        (true, true) => "SASL_SSL",
    };
    let is_host = |host: &str| {
        !host.is_empty()
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c))
    };
    let mut brokers = vec![];
    for written in servers.split(|c: char| c == ',' || c.is_whitespace()) {
        let (stated, broker) = written.split_once("://").unwrap_or((protocol, written));
        if !stated.eq_ignore_ascii_case(protocol) {
            return Err(format!(
                "{written:?} says {stated}, but tls and sasl as given make it {protocol}"
            ));
        }
        match broker.rsplit_once(':') {
            Some((host, port)) if is_host(host) && port.parse().is_ok_and(|port: u16| port > 0) => {
                brokers.push(broker)
            }
            _ if broker.is_empty() => {}
            _ => return Err(format!("{broker:?} is not host:port")),
        }
    }
    if brokers.is_empty() {
        return Err("names no broker".into());
    }
    Ok(brokers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_protocol_before_an_address_must_be_the_one_in_use() {
        assert_eq!(brokers("SASL_SSL://a:9092", true, true), Ok(vec!["a:9092"]));
        assert_eq!(
            brokers("SASL_SSL://a:9092", false, true).unwrap_err(),
            "\"SASL_SSL://a:9092\" says SASL_SSL, but tls and sasl as given make it SASL_PLAINTEXT"
        );
    }
}
