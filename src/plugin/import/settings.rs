//! The consumer settings that a container has as variables, where evenkeel sets the same ones.

use anyhow::{Context, Result, bail, ensure};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::fields::{Notes, items};
use super::variables::{Origin, Scope};
use crate::api::{Client, Interval, Profile};
use crate::workload::{OWNED, variable_names};

/// Moves them from `container` into `spec.client`, so that the pods consume as they did.
pub fn adopt(
    spec: &mut Value,
    container: &mut Value,
    scope: &Scope,
    profile: Profile,
    notes: &mut Notes,
) -> Result<()> {
    let (original, title) = (container.clone(), &scope.subject.workload);
    let mut env = items(&original["env"]).to_vec();
    for (property, field) in OWNED {
        for name in spellings(profile, property) {
            let stated = env.iter().any(|variable| variable["name"] == name);
            env.retain(|variable| profile == Profile::Jvm || variable["name"] != name);
            let origin = match scope.variable(&original, &name) {
                Ok(None) => continue,
                _ if stated && property == "group.instance.id" => Origin::Literal(String::new()),
                Ok(Some(origin)) => origin,
                Err(error) => {
                    let what = if stated {
                        &name
                    } else {
                        "any consumer setting there"
                    };
                    notes.push(format!(
                        "{title}: {what} gives way to the spec's, unchecked: {error:#}"
                    ));
                    continue;
                }
            };
            if property == "group.id" {
                match scope.peek(&origin) {
                    Ok(theirs) => ensure!(
                        spec["groupId"] == theirs,
                        "{title}: {name} names another group than {}; correct the one that is wrong",
                        spec["groupId"]
                    ),
                    Err(error) => notes.push(format!(
                        "{title}: {name} gives way to {field}, unchecked: {error:#}"
                    )),
                }
            } else if let Err(error) = scope
                .reveal(&origin)
                .and_then(|value| translate(&mut spec["client"], property, &value))
            {
                notes.push(format!("{title}: {name} gives way to {field}: {error:#}"));
            }
        }
    }
    fit_heartbeat(&mut spec["client"])?;
    env.splice(0..0, own_brokers(&original, scope, profile));
    if let Some(container) = container.as_object_mut() {
        container.remove("env");
        container.extend((!env.is_empty()).then(|| ("env".into(), env.into())));
    }
    Ok(())
}

/// The agent overrides a setting however the application came by it, and never changes its group.
fn spellings(profile: Profile, property: &str) -> Vec<String> {
    match profile {
        Profile::Jvm if property != "group.id" => [Profile::Java, Profile::Spring]
            .map(|it| variable_names(it, property))
            .concat(),
        _ => variable_names(profile, property),
    }
}

fn translate(client: &mut Value, property: &str, value: &str) -> Result<()> {
    let interval = || {
        let millis = value.parse().context("it is not a number of milliseconds");
        millis.map(|millis| json!(Interval(SignedDuration::from_millis(millis))))
    };
    let (field, value) = match (property, &*value.to_lowercase()) {
        ("group.instance.id", _) => ("staticMembership", true.into()),
        ("group.protocol", "classic") => ("protocol", "Classic".into()),
        ("group.protocol", "consumer") => ("protocol", "Consumer".into()),
        ("session.timeout.ms", _) => ("sessionTimeout", interval()?),
        ("heartbeat.interval.ms", _) => ("heartbeatInterval", interval()?),
        ("partition.assignment.strategy" | "group.remote.assignor", _) => {
            ("assignor", assignor(value)?.into())
        }
        _ => bail!("evenkeel does not know its value"),
    };
    client[field] = value;
    Ok(())
}

/// Of a list, the first is the one in use.
fn assignor(list: &str) -> Result<&str> {
    let first = list.split(',').next().unwrap_or_default().trim();
    Ok(
        match first.trim_start_matches("org.apache.kafka.clients.consumer.") {
            "cooperative-sticky" | "CooperativeStickyAssignor" => "CooperativeSticky",
            "StickyAssignor" => "Sticky",
            "range" | "RangeAssignor" => "Range",
            "roundrobin" | "RoundRobinAssignor" => "RoundRobin",
            _ if (1..=255).contains(&first.len())
                && first
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_.$-".contains(c)) =>
            {
                first
            }
            _ => bail!("it names no assignor"),
        },
    )
}

/// Clients take any heartbeat below the session timeout, and evenkeel a third of it at most.
fn fit_heartbeat(client: &mut Value) -> Result<()> {
    let typed: Client = serde_json::from_value(client.clone())?;
    let most = SignedDuration::from_millis((typed.session_timeout.0.as_millis() / 3) as i64);
    if typed.heartbeat_interval.0 > most {
        client["heartbeatInterval"] = json!(Interval(most));
    }
    Ok(())
}

/// The application may use another listener than KEDA. Its `env` wins over ours, but its `envFrom` would not.
fn own_brokers(container: &Value, scope: &Scope, profile: Profile) -> Vec<Value> {
    let inherited = |name: String| {
        let stated = items(&container["env"])
            .iter()
            .any(|variable| variable["name"] == name);
        let from = match scope.variable(container, &name).ok()?.filter(|_| !stated)? {
            Origin::ConfigMap(key) => json!({"configMapKeyRef": key}),
            Origin::Secret(key) => json!({"secretKeyRef": key}),
            Origin::Literal(_) => return None,
        };
        Some(json!({"name": name, "valueFrom": from}))
    };
    variable_names(profile, "bootstrap.servers")
        .into_iter()
        .filter_map(inherited)
        .collect()
}
