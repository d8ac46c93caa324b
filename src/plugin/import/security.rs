//! A trigger's TLS and SASL settings, as references to the same Secrets.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::fields::{Fields, Notes, items, not_carried};
use super::source::TRIGGER_AUTHENTICATION;
use super::variables::{Key, Origin, Scope};

const USE_CONNECTION: &str = "put the credentials in a KafkaConnection, and give --connection";
const INLINE: [&str; 3] = ["tls", "sasl", "saslTokenProvider"];
const ONLY_SECRETS: &str = "evenkeel reads credentials only from Secrets";
const LEFT_BEHIND: &[(&str, &str)] = &[
    ("podIdentity", USE_CONNECTION),
    ("oauth2", USE_CONNECTION),
    ("hashiCorpVault", ONLY_SECRETS),
    ("azureKeyVault", ONLY_SECRETS),
    ("gcpSecretManager", ONLY_SECRETS),
    ("awsSecretManager", ONLY_SECRETS),
    ("boundServiceAccountToken", ONLY_SECRETS),
];

/// A KafkaConnection stands in for all of it.
pub fn discard(trigger: &mut Fields) {
    for key in INLINE.iter().chain(&["unsafeSsl", "awsRegion"]) {
        trigger.take(&format!("metadata.{key}"));
    }
    trigger.take("authenticationRef");
}

/// The `tls` and `sasl` of `spec.kafka`.
pub fn read(scope: &Scope, trigger: &mut Fields, notes: &mut Notes) -> Result<Value> {
    let mut parameters = Parameters {
        scope,
        origins: BTreeMap::new(),
    };
    let reference = trigger.take("authenticationRef");
    if let Some(Err(error)) = (!reference.is_null()).then(|| parameters.load(&reference, notes)) {
        notes.push(not_carried(
            &trigger.name("authenticationRef"),
            &format!("{error:#}"),
        ));
    }
    for key in INLINE {
        let stated = trigger.text(&format!("metadata.{key}"))?;
        parameters
            .origins
            .extend(stated.map(|text| (key.to_owned(), Origin::Literal(text))));
    }
    if !trigger.take("metadata.unsafeSsl").is_null() {
        let why =
            "evenkeel always verifies the brokers; name their CA in spec.kafka.tls.caSecretRef";
        notes.push(not_carried(&trigger.name("metadata.unsafeSsl"), why));
    }

    let mut kafka = json!({});
    let mut lost = |what: &str, why: String| {
        notes.push(not_carried(&format!("{}'s {what}", trigger.place), &why))
    };
    if parameters.wants_tls(&mut lost) {
        kafka["tls"] = parameters.tls(&mut lost);
    }
    match parameters.sasl() {
        Ok(None) => {}
        Ok(Some(sasl)) => kafka["sasl"] = sasl,
        Err(error) => lost("login", format!("{error:#}")),
    }
    let unused: Vec<_> = parameters.origins.into_keys().collect();
    if !unused.is_empty() {
        lost(
            &format!("authentication parameter {}", unused.join(", ")),
            "nothing here uses it".into(),
        );
    }
    Ok(kafka)
}

/// Those not used yet, by KEDA's names.
struct Parameters<'a> {
    scope: &'a Scope<'a>,
    origins: BTreeMap<String, Origin>,
}

impl Parameters<'_> {
    fn load(&mut self, reference: &Value, notes: &mut Notes) -> Result<()> {
        ensure!(
            reference["kind"] != "ClusterTriggerAuthentication",
            "a ClusterTriggerAuthentication's Secrets are in KEDA's namespace; {USE_CONNECTION}"
        );
        let name = reference["name"].as_str().context("it has no name")?;
        let mut object = self.scope.get(TRIGGER_AUTHENTICATION, name)?;
        let mut spec = Fields::new(
            format!("TriggerAuthentication {name}: spec"),
            object["spec"].take(),
        );
        // In KEDA's order: a later source wins.
        for list in ["env", "configMapTargetRef", "secretTargetRef"] {
            for (index, entry) in items(&spec.take(list)).iter().enumerate() {
                let origin = match list {
                    "env" => self.variable(entry),
                    "configMapTargetRef" => Key::of(entry).map(Origin::ConfigMap),
                    _ => Key::of(entry).map(Origin::Secret),
                };
                let parameter = entry["parameter"].as_str().unwrap_or_default();
                match origin {
                    Ok(origin) => drop(self.origins.insert(parameter.into(), origin)),
                    Err(error) => notes.push(not_carried(
                        &spec.name(&format!("{list}[{index}]")),
                        &format!("{error:#}"),
                    )),
                }
            }
        }
        spec.ignore("podIdentity.provider", "none");
        spec.finish(LEFT_BEHIND, notes);
        Ok(())
    }

    fn variable(&self, entry: &Value) -> Result<Origin> {
        let container = self.scope.container(entry["containerName"].as_str())?;
        let name = entry["name"].as_str().unwrap_or_default();
        self.scope
            .variable(&container, name)?
            .with_context(|| format!("the container has no variable {name}"))
    }

    fn word(&mut self, parameter: &str) -> Result<Option<String>> {
        self.origins
            .remove(parameter)
            .map(|origin| self.scope.peek(&origin))
            .transpose()
    }

    fn secret(&mut self, parameter: &str) -> Result<Option<Key>> {
        match self.origins.remove(parameter) {
            None => Ok(None),
            Some(Origin::Secret(key)) => Ok(Some(key)),
            Some(origin) => bail!("its {parameter} is in {origin}, and {ONLY_SECRETS}"),
        }
    }

    /// In doubt it is on, so that no password travels in the clear.
    fn wants_tls(&mut self, lost: &mut impl FnMut(&str, String)) -> bool {
        let doubt = match self.word("tls") {
            Ok(None) => return false,
            Ok(Some(word)) if word == "enable" || word == "disable" => return word == "enable",
            Ok(Some(_)) => "it is neither enable nor disable".into(),
            Err(error) => format!("{error:#}"),
        };
        lost(
            "choice of TLS",
            format!("{doubt}. TLS is turned on; remove spec.kafka.tls if the brokers have none"),
        );
        true
    }

    fn tls(&mut self, lost: &mut impl FnMut(&str, String)) -> Value {
        let mut tls = json!({});
        match self.origins.remove("ca") {
            None => {}
            Some(Origin::Secret(key)) => tls["caSecretRef"] = json!(key),
            Some(Origin::ConfigMap(key)) => tls["caConfigMapRef"] = json!(key),
            Some(Origin::Literal(_)) => lost(
                "CA",
                "put it in a Secret, and name that in spec.kafka.tls.caSecretRef".into(),
            ),
        }
        match self.certificate() {
            Ok(None) => {}
            Ok(Some([certificate, key])) => {
                (tls["certificateSecretRef"], tls["privateKeySecretRef"]) =
                    (json!(certificate), json!(key));
            }
            Err(error) => lost("client certificate", format!("{error:#}")),
        }
        tls
    }

    fn certificate(&mut self) -> Result<Option<[Key; 2]>> {
        let (certificate, key) = (self.secret("cert"), self.secret("key"));
        ensure!(
            self.origins.remove("keyPassword").is_none(),
            "evenkeel needs its key unencrypted"
        );
        match (certificate?, key?) {
            (None, None) => Ok(None),
            (Some(certificate), Some(key)) => Ok(Some([certificate, key])),
            _ => bail!("it needs both cert and key"),
        }
    }

    fn sasl(&mut self) -> Result<Option<Value>> {
        let word = self.word("sasl").context("its mechanism cannot be read");
        let mechanism = match word?.as_deref() {
            None | Some("" | "none") => return Ok(None),
            Some("plaintext") => "PLAIN",
            Some("scram_sha256") => "SCRAM-SHA-256",
            Some("scram_sha512") => "SCRAM-SHA-512",
            Some("oauthbearer" | "aws_msk_iam") => {
                bail!("it uses OAuth or AWS IAM; {USE_CONNECTION}")
            }
            Some("gssapi") => bail!("evenkeel does not speak Kerberos"),
            Some(_) => bail!("its mechanism is not one of KEDA's"),
        };
        let username = self.origins.remove("username");
        let password = self
            .secret("password")?
            .context("no Secret is named for its password")?;
        let mut sasl = json!({"mechanism": mechanism, "passwordSecretRef": password});
        match username.context("it has no username")? {
            Origin::Secret(key) => sasl["usernameSecretRef"] = json!(key),
            origin => sasl["username"] = self.scope.reveal(&origin)?.into(),
        }
        Ok(Some(sasl))
    }
}
