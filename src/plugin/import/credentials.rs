//! Keeps passwords that a workload has as plain variables out of the printed manifest.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::fields::{Notes, items};
use super::source::TRIGGER_AUTHENTICATION;
use super::variables::Scope;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "password|passwd|passphrase|[._-]pass|[._-]pwd|secret|token|(api|secret|access|private)[._-]?key";
    Regex::new(&format!("(?i)({endings}|jaas[._-]?config|user[._-]info)$")).expect("it is valid")
});
/// A login in a URL, a password in a connection string, or a private key.
static SECRET_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)://[^/\s:@]*:[^/\s@$][^/\s@]*@|(password|accesskey)"?\s*[=:]\s*["']?[^$\s"']|PRIVATE KEY-----"#)
        .expect("it is valid")
});
const SECRET_PARAMETERS: [&str; 7] = [
    "password",
    "key",
    "keyPassword",
    "keytab",
    "oauthToken",
    "awsSecretAccessKey",
    "awsSessionToken",
];

/// Points each such variable at `secret`, which the user is told to create.
pub fn hide(pod: &mut Value, secret: &str, scope: &Scope, notes: &mut Notes) {
    let declared = declared_to_keda(scope);
    let mut hidden = vec![];
    let lists = pod.as_object_mut().into_iter().flatten();
    let lists = lists.filter(|(key, _)| *key == "containers" || *key == "initContainers");
    for container in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
        let owner = container["name"].as_str().unwrap_or_default().to_owned();
        for variable in container
            .get_mut("env")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let name = variable["name"].as_str().unwrap_or_default().to_owned();
            let value = match &variable["value"] {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                _ => continue,
            };
            // `$(NAME)` only refers to a secret, and would not be expanded inside a Secret.
            let is_given = !["", "true", "false"].contains(&&*value) && !value.contains("$(");
            if SECRET_VALUE.is_match(&value)
                || (is_given && (SECRET_NAME.is_match(&name) || declared.contains(&name)))
            {
                let key = format!("{owner}.{name}");
                *variable = json!({"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}});
                hidden.push(format!("--from-literal={key}=..."));
            }
        }
    }
    if !hidden.is_empty() {
        notes.push(format!(
            "{}: variables that look like credentials are not printed. The pods start once you have run: kubectl create secret generic {secret} {}",
            scope.subject.workload,
            hidden.join(" ")
        ));
    }
}

/// The variables that a TriggerAuthentication takes a secret from, whatever their names.
fn declared_to_keda(scope: &Scope) -> Vec<String> {
    let triggers = scope
        .subject
        .scaled_object
        .iter()
        .flat_map(|it| items(&it["spec"]["triggers"]));
    let names = triggers.filter_map(|trigger| trigger["authenticationRef"]["name"].as_str());
    let objects = names.filter_map(|name| scope.get(TRIGGER_AUTHENTICATION, name).ok());
    objects
        .flat_map(|object| items(&object["spec"]["env"]).to_vec())
        .filter(|entry| {
            SECRET_PARAMETERS
                .iter()
                .any(|parameter| entry["parameter"] == *parameter)
        })
        .filter_map(|entry| entry["name"].as_str().map(String::from))
        .collect()
}
