//! Turns `spec.kafka` into addresses and credentials, within what the group's namespace may use.

use std::sync::Arc;

use bytes::Bytes;

use super::lookups::{Data, Reader};
use crate::api::{
    Aws, ConnectionSasl, ConsumerGroupSpec, KafkaConnectionSpec, KeyRef, Mechanism, OAuth,
    PasswordMechanism, Tls,
};
use crate::kafka::{self, Access, AwsKeys, Login, OAuthClient, Password, TlsFiles};
use crate::lag::KafkaError;

pub const SECRET_NOT_FOUND: &str = "SecretNotFound";

/// The rules for `spec.kafka`, which are the operator's administrator's to set.
pub struct ConnectionPolicy {
    /// Where KafkaConnections and their Secrets are.
    pub namespace: String,
    /// Whether groups must use one.
    pub connections_only: bool,
}

/// `brokers` are those that the spec itself names.
pub async fn resolve(
    reader: &mut Reader<'_>,
    namespace: &str,
    spec: &ConsumerGroupSpec,
    brokers: &[&str],
) -> Result<Access, KafkaError> {
    let policy = &reader.context.connection_policy;
    let Some(name) = &spec.kafka.connection else {
        if policy.connections_only {
            let cause = "spec.kafka: this operator connects only through KafkaConnections; name one in spec.kafka.connection";
            return Err(KafkaError::misconfigured("ConnectionNotAllowed", cause));
        }
        let sasl = spec.kafka.sasl.clone().map(ConnectionSasl::from);
        let mut sources = Sources {
            reader,
            namespace,
            origin: "spec.kafka",
        };
        let access = sources
            .access(brokers, spec.kafka.tls.as_ref(), sasl.as_ref())
            .await?;
        let in_cluster = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let is_relative = in_cluster && brokers.iter().any(|broker| kafka::is_relative(broker));
        return Ok(Access {
            namespace: is_relative.then(|| namespace.to_owned()),
            ..access
        });
    };
    let found = reader.connection(&policy.namespace, name).await;
    let connection = found
        .and_then(|connection| {
            permit(
                connection,
                (&policy.namespace, name),
                namespace,
                &spec.group_id,
            )
        })
        .map_err(|error| error.at("spec.kafka.connection"))?;
    let invalid = |error| {
        KafkaError::misconfigured(
            "ConnectionInvalid",
            format!("KafkaConnection {name:?}: {error}"),
        )
    };
    connection.validate().map_err(invalid)?;
    let brokers = connection.brokers().map_err(invalid)?;
    let qualified = brokers
        .iter()
        .map(|broker| kafka::qualify(broker, Some(&policy.namespace)));
    reader.connection_brokers = Some(qualified.collect::<Vec<_>>().join(","));
    let mut sources = Sources {
        reader,
        namespace: &policy.namespace,
        origin: &format!("KafkaConnection {name:?}: spec"),
    };
    sources
        .access(&brokers, connection.tls.as_ref(), connection.sasl.as_ref())
        .await
}

fn permit(
    connection: Option<Arc<KafkaConnectionSpec>>,
    (home, name): (&str, &str),
    namespace: &str,
    group_id: &str,
) -> Result<Arc<KafkaConnectionSpec>, KafkaError> {
    let Some(connection) = connection else {
        let cause =
            format!("there is no KafkaConnection {name:?} in the operator's namespace, {home}");
        return Err(KafkaError::misconfigured("ConnectionNotFound", cause));
    };
    let unlisted = if !connection.allows_namespace(namespace) {
        format!("namespace {namespace} in its allowedNamespaces")
    } else if !connection.allows_group(namespace, group_id) {
        format!("group {group_id:?} in its allowedGroupIds")
    } else {
        return Ok(connection);
    };
    let cause = format!("KafkaConnection {name:?} does not list {unlisted}");
    Err(KafkaError::misconfigured("ConnectionNotAllowed", cause))
}

/// Follows one object's references, which never leave its namespace.
struct Sources<'a, 'b> {
    reader: &'a mut Reader<'b>,
    namespace: &'a str,
    origin: &'a str,
}

impl Sources<'_, '_> {
    async fn access(
        &mut self,
        brokers: &[&str],
        tls: Option<&Tls>,
        sasl: Option<&ConnectionSasl>,
    ) -> Result<Access, KafkaError> {
        let mut access = Access {
            origin: self.origin.to_owned(),
            bootstrap: brokers.iter().map(|broker| broker.to_string()).collect(),
            ..Access::default()
        };
        access.bootstrap.sort();
        access.bootstrap.dedup();
        if let Some(tls) = tls {
            access.tls = Some(self.tls(tls).await?);
        }
        if let Some(sasl) = sasl {
            access.login = Some(self.login(sasl).await?);
        }
        Ok(access)
    }

    async fn tls(&mut self, tls: &Tls) -> Result<TlsFiles, KafkaError> {
        let mut files = TlsFiles::default();
        if let Some(at) = &tls.ca_secret_ref {
            files.authorities = self
                .secret("tls.caSecretRef", &at.name)
                .await?
                .authorities(at)?;
        }
        if let Some(at) = &tls.ca_config_map_ref {
            let found = self.reader.config_map(self.namespace, &at.name).await;
            let map = self.opened("tls.caConfigMapRef", "ConfigMap", &at.name, found)?;
            files.authorities.extend(map.authorities(at)?);
        }
        if let Some(at) = &tls.certificate_secret_ref {
            let secret = self.secret("tls.certificateSecretRef", &at.name).await?;
            let certificate = secret.value(at.key.as_deref(), &["tls.crt", "user.crt"])?;
            let (secret, key) = match &tls.private_key_secret_ref {
                Some(at) => (
                    self.secret("tls.privateKeySecretRef", &at.name).await?,
                    at.key.as_deref(),
                ),
                None => (secret, None),
            };
            files.certificate_and_key =
                Some((certificate, secret.value(key, &["tls.key", "user.key"])?));
        }
        Ok(files)
    }

    async fn login(&mut self, sasl: &ConnectionSasl) -> Result<Login, KafkaError> {
        let mechanism = match sasl.mechanism {
            Mechanism::Plain => PasswordMechanism::Plain,
            Mechanism::ScramSha256 => PasswordMechanism::ScramSha256,
            Mechanism::ScramSha512 => PasswordMechanism::ScramSha512,
            Mechanism::OAuthBearer => {
                return self.oauth(self.given("sasl.oauth", &sasl.oauth)?).await;
            }
            Mechanism::AwsMskIam => return self.aws(self.given("sasl.aws", &sasl.aws)?).await,
        };
        let username = match &sasl.username_secret_ref {
            Some(at) => self.text("sasl.usernameSecretRef", at, "username").await?,
            None => self.given("sasl.username", &sasl.username)?.clone(),
        };
        let at = self.given("sasl.passwordSecretRef", &sasl.password_secret_ref)?;
        Ok(Login::Password(Password {
            mechanism,
            username,
            password: self.text("sasl.passwordSecretRef", at, "password").await?,
        }))
    }

    async fn oauth(&mut self, oauth: &OAuth) -> Result<Login, KafkaError> {
        let authorities = match &oauth.ca_secret_ref {
            Some(at) => self
                .secret("sasl.oauth.caSecretRef", &at.name)
                .await?
                .authorities(at)?,
            None => vec![],
        };
        Ok(Login::OAuth(OAuthClient {
            token_endpoint: oauth.token_endpoint.clone(),
            id: oauth.client_id.clone(),
            secret: self
                .text(
                    "sasl.oauth.clientSecretRef",
                    &oauth.client_secret_ref,
                    "clientSecret",
                )
                .await?,
            scope: oauth.scope.clone(),
            audience: oauth.audience.clone(),
            extensions: oauth.extensions.clone(),
            authorities,
        }))
    }

    async fn aws(&mut self, aws: &Aws) -> Result<Login, KafkaError> {
        const TOKEN: &str = "AWS_SESSION_TOKEN";
        let mut keys = None;
        if let Some(at) = &aws.credentials_secret_ref {
            let secret = self
                .secret("sasl.aws.credentialsSecretRef", &at.name)
                .await?;
            let has_token = secret
                .data
                .get(TOKEN)
                .is_some_and(|token| !token.trim_ascii().is_empty());
            keys = Some(AwsKeys {
                id: secret.text("AWS_ACCESS_KEY_ID")?,
                secret: secret.text("AWS_SECRET_ACCESS_KEY")?,
                session_token: has_token.then(|| secret.text(TOKEN)).transpose()?,
            });
        }
        let region = aws.region.clone();
        Ok(Login::AwsMskIam { region, keys })
    }

    /// For what the schema requires only of some mechanisms.
    fn given<'v, T>(&self, field: &str, value: &'v Option<T>) -> Result<&'v T, KafkaError> {
        let cause = || format!("{}.{field}: is required with this mechanism", self.origin);
        value
            .as_ref()
            .ok_or_else(|| KafkaError::misconfigured("ConnectionInvalid", cause()))
    }

    async fn text(
        &mut self,
        field: &str,
        at: &KeyRef,
        usual_key: &str,
    ) -> Result<String, KafkaError> {
        self.secret(field, &at.name)
            .await?
            .text(at.key.as_deref().unwrap_or(usual_key))
    }

    async fn secret(&mut self, field: &str, name: &str) -> Result<Opened, KafkaError> {
        let found = self.reader.secret(self.namespace, name).await;
        self.opened(field, "Secret", name, found)
    }

    fn opened(
        &self,
        field: &str,
        kind: &str,
        name: &str,
        found: Result<Option<Arc<Data>>, KafkaError>,
    ) -> Result<Opened, KafkaError> {
        let field = format!("{}.{field}", self.origin);
        let data = found.map_err(|error| error.at(&field))?.ok_or_else(|| {
            let cause = format!(
                "{field}: there is no {kind} {name:?} in namespace {}",
                self.namespace
            );
            KafkaError::misconfigured(SECRET_NOT_FOUND, cause)
        })?;
        let place = format!("{field}: {kind} {name:?}");
        Ok(Opened { place, data })
    }
}

/// A Secret or ConfigMap, with how errors speak of it.
struct Opened {
    place: String,
    data: Arc<Data>,
}

impl Opened {
    /// That of `key`, or without one, of the first of the `usual` keys that is there.
    fn value(&self, key: Option<&str>, usual: &[&str]) -> Result<Bytes, KafkaError> {
        let keys = key.as_ref().map_or(usual, std::slice::from_ref);
        let value = keys.iter().find_map(|key| self.data.get(*key));
        value.cloned().ok_or_else(|| {
            let cause = format!("{} has no key {}", self.place, keys.join(" or "));
            KafkaError::misconfigured(SECRET_NOT_FOUND, cause)
        })
    }

    /// Without the line end that `echo` adds, or the byte order mark that some editors do.
    fn text(&self, key: &str) -> Result<String, KafkaError> {
        let value = self.value(Some(key), &[])?;
        let text = str::from_utf8(&value)
            .ok()
            .filter(|text| !text.contains('\0'));
        let text = text.map(|text| {
            text.trim_start_matches('\u{feff}')
                .trim_end_matches(['\r', '\n'])
        });
        let cause = match text {
            Some("") => "is empty",
            Some(text) => return Ok(text.to_owned()),
            None => "is not UTF-8 text",
        };
        Err(KafkaError::misconfigured(
            "SecretInvalid",
            format!("{}: its key {key} {cause}", self.place),
        ))
    }

    fn authorities(&self, at: &KeyRef) -> Result<Vec<Bytes>, KafkaError> {
        let mut bundles = vec![self.value(at.key.as_deref(), &["ca.crt"])?];
        if at.key.is_none() {
            let is_former = |key: &str| key.starts_with("ca-") && key.ends_with(".crt");
            let former = self.data.iter().filter(|(key, _)| is_former(key));
            bundles.extend(former.map(|(_, bundle)| bundle.clone()));
        }
        Ok(bundles)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn password(value: &'static [u8]) -> Result<String, String> {
        let data = Arc::new(Data::from([("password".into(), Bytes::from(value))]));
        let secret = Opened {
            place: "it".into(),
            data,
        };
        secret.text("password").map_err(|error| error.to_string())
    }

    #[test]
    fn a_password_keeps_its_spaces_and_loses_what_an_editor_adds() {
        for saved in [" p w ", " p w \n", " p w \r\n", "\u{feff} p w \n\n"] {
            assert_eq!(password(saved.as_bytes()).unwrap(), " p w ");
        }
        assert_eq!(
            password(b"\n").unwrap_err(),
            "it: its key password is empty"
        );
        assert_eq!(
            password(b"\xff\xfep\0").unwrap_err(),
            "it: its key password is not UTF-8 text"
        );
    }
}
