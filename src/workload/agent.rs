//! The `Jvm` profile: how the Java agent in `agent/` gets into a pod, and what it is told to do.
//!
//! A pod may be given a newer agent than its template was made for, so that is a stored format.

use serde_json::{Value, json};

use super::settings::{OWNED, Properties};
use super::{helper, keys};
use crate::api::{Client, Container, EnvVar, PodTemplate, SpecError};

/// In the operator's image it lies beside the program.
pub const JAR: &str = "evenkeel-agent.jar";
const DIRECTORY: &str = "/var/run/evenkeel-agent";

/// The variables that a JVM takes options from. Setting one hides the image's and `envFrom`'s,
/// which cannot be seen from here, so the first is the one that they are least likely to have.
const OPTIONS: [&str; 3] = ["_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"];

/// Kafka Streams sets these itself, and does not work with others.
const LEFT_TO_STREAMS: [&str; 6] = [
    "auto.offset.reset",
    "client.id",
    "group.protocol",
    "group.remote.assignor",
    "isolation.level",
    "partition.assignment.strategy",
];

/// The agent's variable, in the syntax of `java.util.Properties`.
pub(super) fn variable(client: &Client, properties: &Properties) -> (String, String) {
    let mut set = properties.clone();
    let group = set.remove("group.id").unwrap_or_default();
    // The application's address goes with its credentials, and its client id with its metrics and
    // quotas. Ours is needed only to tell whose a dynamic member is.
    let is_static = set.contains_key("group.instance.id");
    set.retain(|key, _| {
        let theirs = key == "bootstrap.servers" || (key == "client.id" && is_static);
        !theirs || client.properties.contains_key(key)
    });
    // A later client may default to the other protocol, and an earlier one ignores the property.
    set.entry("group.protocol".into())
        .or_insert("classic".into());
    let owned = OWNED.iter().map(|(key, _)| *key);
    let unset: Vec<_> = owned
        .filter(|key| *key != "group.id" && !set.contains_key(*key))
        .collect();

    let mut lines = vec![
        format!("group={}", escape(&group)),
        format!("unset={}", unset.join(",")),
        format!("leftToStreams={}", LEFT_TO_STREAMS.join(",")),
    ];
    lines.extend((set.iter()).map(|(key, value)| format!("set.{key}={}", escape(value))));
    ("EVENKEEL_AGENT".into(), lines.join("\n"))
}

/// To ASCII, since a JVM decodes its variables by a locale that containers seldom have.
fn escape(value: &str) -> String {
    let escape_unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_graphic() && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.encode_utf16().map(escape_unit).collect()
}

/// Has the container's JVM load the agent.
pub(super) fn attach(container: &mut Container) -> Result<(), SpecError> {
    let mount = json!({"name": keys::AGENT_CONTAINER, "mountPath": DIRECTORY, "readOnly": true});
    container.append("volumeMounts", mount);

    let option = format!("-javaagent:{DIRECTORY}/{JAR}");
    let env = &mut container.env;
    let find = |name: &str| env.iter().rposition(|variable| variable.name == name);
    let written_out = (OPTIONS.iter().filter_map(|name| find(name)))
        .find(|at| !env[*at].other.contains_key("valueFrom"));
    let ours = OPTIONS[0];
    match (written_out, find(ours)) {
        (Some(at), _) => *env[at].value.get_or_insert_default() += &format!(" {option}"),
        (None, Some(at)) => {
            let mut sources = env[at].other["valueFrom"].as_object().into_iter().flatten();
            if sources.any(|(_, source)| source["optional"] == true) {
                return Err(SpecError::new(
                    format!(
                        "spec.template.spec.containers[{}].env[{ours}]",
                        container.name
                    ),
                    "the agent cannot be added to a value that may be absent; make it required, \
                     or add a JAVA_TOOL_OPTIONS with a value, which may be empty",
                ));
            }
            env[at].name = "EVENKEEL_THEIR_OPTIONS".into();
            let both = format!("$(EVENKEEL_THEIR_OPTIONS) {option}");
            env.insert(at + 1, EnvVar::new(ours, both));
        }
        (None, None) => {
            // A reference that finds nothing stays as text, which would end a JVM. So the agent
            // can only be shown what has been hidden, and say so.
            if container.other.contains_key("envFrom") {
                env.push(EnvVar::new(
                    "EVENKEEL_DISPLACED_OPTIONS",
                    format!("$({ours})"),
                ));
            }
            env.push(EnvVar::new(ours, option));
        }
    }
    Ok(())
}

/// Adds the init container that copies the agent into the pod.
pub(super) fn supply(template: &mut PodTemplate, image: &str, consumers: &[String]) {
    // Those of a container that runs later cost the pod nothing, and suit its quota and QoS class.
    let mut containers = template.spec.containers.iter();
    let theirs = containers
        .find(|container| consumers.contains(&container.name))
        .and_then(|container| container.other.get("resources"));
    let mut resources = json!({});
    for bound in ["requests", "limits"] {
        for resource in ["cpu", "memory"] {
            if let Some(amount) = theirs.and_then(|all| all[bound].get(resource)) {
                resources[bound][resource] = Value::clone(amount);
            }
        }
    }
    // The cluster autoscaler keeps a node for the sake of any other kind of emptyDir.
    let volume = json!({"emptyDir": {"medium": "Memory", "sizeLimit": "8Mi"}});
    helper::add(
        template,
        (keys::AGENT_CONTAINER, image),
        ["copy-agent", DIRECTORY],
        (volume, DIRECTORY),
        resources,
    );
}

#[cfg(test)]
mod tests;
