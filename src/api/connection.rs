//! The `KafkaConnection` resource: a cluster and its credentials, stated once for many groups.

// Clippy takes printer columns of one type for a repeated attribute.
#![allow(clippy::duplicated_attributes)]

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kafka::{OBJECT_NAME, brokers};
use super::{KeyRef, PasswordMechanism, Sasl, SpecError, Tls};

/// How the operator reaches a Kafka cluster, and who may have it do so.
#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "evenkeel.dev",
    version = "v1alpha1",
    kind = "KafkaConnection",
    namespaced,
    doc = "How the operator reaches a Kafka cluster. Only those in the operator's own namespace count.",
    printcolumn(
        name = "Servers",
        type_ = "string",
        json_path = ".spec.bootstrapServers"
    ),
    printcolumn(name = "SASL", type_ = "string", json_path = ".spec.sasl.mechanism"),
    printcolumn(
        name = "Namespaces",
        type_ = "string",
        json_path = ".spec.allowedNamespaces"
    ),
    printcolumn(
        name = "Age",
        type_ = "date",
        json_path = ".metadata.creationTimestamp"
    )
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.sasl) || self.sasl.mechanism != 'AWS_MSK_IAM' || has(self.tls)",
    "fieldPath": ".tls",
    "message": "is required with AWS_MSK_IAM; `tls: {}` trusts Amazon's CA",
}]))]
pub struct KafkaConnectionSpec {
    /// Brokers as `host:port`, separated by commas.
    #[schemars(length(min = 1, max = 4096))]
    pub bootstrap_servers: String,
    /// Makes the operator use TLS. `{}` trusts the public CAs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// How the operator logs in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sasl: Option<ConnectionSasl>,
    /// The namespaces whose ConsumerGroups may use it. `*` is all of them.
    #[schemars(
        length(max = 5000),
        inner(pattern(r"^(\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)$"))
    )]
    pub allowed_namespaces: Vec<String>,
    /// The group ids that they may use it for; any when left out. A last `*` stands for any ending,
    /// and `{namespace}` for the ConsumerGroup's own, as in `{namespace}.*`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(
        length(max = 5000),
        inner(length(min = 1, max = 255), pattern(r"^[^*]*\*?$"))
    )]
    pub allowed_group_ids: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.mechanism in ['OAUTHBEARER', 'AWS_MSK_IAM'] ? !has(self.username) && !has(self.usernameSecretRef) && !has(self.passwordSecretRef) : has(self.username) != has(self.usernameSecretRef) && has(self.passwordSecretRef)",
    "message": "PLAIN and SCRAM need passwordSecretRef and either username or usernameSecretRef, and no other mechanism takes them",
}, {
    "rule": "(self.mechanism == 'OAUTHBEARER') == has(self.oauth)",
    "message": "OAUTHBEARER needs oauth, and no other mechanism takes it",
}, {
    "rule": "(self.mechanism == 'AWS_MSK_IAM') == has(self.aws)",
    "message": "AWS_MSK_IAM needs aws, and no other mechanism takes it",
}]))]
pub struct ConnectionSasl {
    /// Kafka's name for it.
    pub mechanism: Mechanism,
    /// For PLAIN and SCRAM, the user's name in Kafka.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub username: Option<String>,
    /// In place of `username`, by default under the key `username`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username_secret_ref: Option<KeyRef>,
    /// For PLAIN and SCRAM, the password, by default under the key `password`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password_secret_ref: Option<KeyRef>,
    /// For OAUTHBEARER, where tokens come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OAuth>,
    /// For AWS_MSK_IAM, the region and the identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aws: Option<Aws>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Mechanism {
    #[serde(rename = "PLAIN")]
    Plain,
    #[serde(rename = "SCRAM-SHA-256")]
    ScramSha256,
    #[serde(rename = "SCRAM-SHA-512")]
    ScramSha512,
    #[serde(rename = "OAUTHBEARER")]
    OAuthBearer,
    #[serde(rename = "AWS_MSK_IAM")]
    AwsMskIam,
}

/// OAuth 2.0's client credentials grant.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OAuth {
    /// The URL that issues tokens.
    #[schemars(length(max = 2048), pattern(r"^https?://[^\s@/]+(/\S*)?$"))]
    pub token_endpoint: String,
    /// The operator's client id there.
    #[schemars(length(min = 1, max = 1024))]
    pub client_id: String,
    /// The client secret, by default under the key `clientSecret`.
    pub client_secret_ref: KeyRef,
    /// The scopes to ask for, separated by spaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub scope: Option<String>,
    /// The audience to ask for, where the issuer wants one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 2048))]
    pub audience: Option<String>,
    /// SASL extensions for the broker, such as Confluent Cloud's `logicalCluster` and `identityPoolId`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extensions: BTreeMap<String, String>,
    /// The CAs to trust for `tokenEndpoint` in place of the public ones, by default under the key `ca.crt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Aws {
    /// The cluster's region.
    #[schemars(pattern("^[a-z][-a-z0-9]{1,40}$"))]
    pub region: String,
    /// A Secret with `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and perhaps `AWS_SESSION_TOKEN`.
    /// Without it the operator's pod's own role is used, from IRSA or EKS Pod Identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_secret_ref: Option<SecretRef>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct SecretRef {
    /// A Secret in this object's namespace.
    #[schemars(pattern(OBJECT_NAME))]
    pub name: String,
}

impl From<Sasl> for ConnectionSasl {
    fn from(sasl: Sasl) -> Self {
        Self {
            mechanism: match sasl.mechanism {
                PasswordMechanism::Plain => Mechanism::Plain,
                PasswordMechanism::ScramSha256 => Mechanism::ScramSha256,
                PasswordMechanism::ScramSha512 => Mechanism::ScramSha512,
            },
            username: sasl.username,
            username_secret_ref: sasl.username_secret_ref,
            password_secret_ref: Some(sasl.password_secret_ref),
            oauth: None,
            aws: None,
        }
    }
}

impl KafkaConnectionSpec {
    /// The checks that the schema cannot make.
    pub fn validate(&self) -> Result<(), SpecError> {
        self.brokers()?;
        let oauth = self.sasl.iter().flat_map(|sasl| &sasl.oauth);
        for (name, value) in oauth.flat_map(|oauth| &oauth.extensions) {
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic());
            let is_value = !value.is_empty() && value.chars().all(|c| (' '..='~').contains(&c));
            if !is_name || name == "auth" || !is_value {
                return Err(SpecError::new(
                    format!("spec.sasl.oauth.extensions[{name}]"),
                    "needs a name of letters, other than auth, and a value of printable ASCII",
                ));
            }
        }
        Ok(())
    }

    /// Each bootstrap server as `host:port`.
    pub fn brokers(&self) -> Result<Vec<&str>, SpecError> {
        brokers(
            &self.bootstrap_servers,
            self.tls.is_some(),
            self.sasl.is_some(),
        )
        .map_err(|cause| SpecError::new("spec.bootstrapServers", cause))
    }

    pub fn allows_namespace(&self, namespace: &str) -> bool {
        self.allowed_namespaces
            .iter()
            .any(|allowed| allowed == "*" || allowed == namespace)
    }

    pub fn allows_group(&self, namespace: &str, group_id: &str) -> bool {
        let matches = |pattern: &String| {
            let pattern = pattern.replace("{namespace}", namespace);
            match pattern.strip_suffix('*') {
                Some(prefix) => group_id.starts_with(prefix),
                None => group_id == pattern,
            }
        };
        self.allowed_group_ids
            .as_ref()
            .is_none_or(|patterns| patterns.iter().any(matches))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_the_listed_namespaces_and_groups_are_allowed() {
        let spec: KafkaConnectionSpec = from_value(json!({
            "bootstrapServers": "kafka:9092",
            "allowedNamespaces": ["shop"],
            "allowedGroupIds": ["{namespace}.*", "legacy"],
        }))
        .unwrap();

        assert!(spec.allows_namespace("shop") && !spec.allows_namespace("shop-eu"));
        assert!(spec.allows_group("shop", "shop.orders") && spec.allows_group("shop", "legacy"));
        assert!(!spec.allows_group("shop", "bank.loans") && !spec.allows_group("shop", "legacy2"));
    }
}
