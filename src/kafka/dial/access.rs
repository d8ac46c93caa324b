//! All that it takes to connect to a cluster. Groups share a client only if these are equal.
//!
//! They hold passwords and keys, so none of them is `Debug`.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::api::PasswordMechanism;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Where these settings were written, for errors: `spec.kafka`, or a KafkaConnection.
    pub origin: String,
    pub bootstrap: Vec<String>,
    /// Where host names without a dot are looked up, if not in the operator's own.
    pub namespace: Option<String>,
    pub tls: Option<TlsFiles>,
    pub login: Option<Login>,
}

/// Each as PEM.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct TlsFiles {
    /// With none, the public CAs are trusted.
    pub authorities: Vec<Bytes>,
    pub certificate_and_key: Option<(Bytes, Bytes)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Login {
    Password(Password),
    OAuth(OAuthClient),
    AwsMskIam {
        region: String,
        /// With none, the pod's own role is used.
        keys: Option<AwsKeys>,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Password {
    pub mechanism: PasswordMechanism,
    pub username: String,
    pub password: String,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct OAuthClient {
    pub token_endpoint: String,
    pub id: String,
    pub secret: String,
    pub scope: Option<String>,
    pub audience: Option<String>,
    pub extensions: BTreeMap<String, String>,
    pub authorities: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AwsKeys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
}
