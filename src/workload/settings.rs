//! The consumer properties that a container gets.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Balance;
use crate::api::{ConsumerGroupSpec, Interval, Protocol, SpecError};

/// Filled in for each pod, and so written as references in the properties that use them.
pub const SLOT_VARIABLE: &str = "EVENKEEL_ORDINAL";
pub const RACK_VARIABLE: &str = "EVENKEEL_RACK";

/// Properties that the operator has to know, each with the field that sets it.
pub const OWNED: [(&str, &str); 7] = [
    ("group.id", "spec.groupId"),
    ("group.instance.id", "spec.client.staticMembership"),
    ("group.protocol", "spec.client.protocol"),
    ("group.remote.assignor", "spec.client.assignor"),
    ("partition.assignment.strategy", "spec.client.assignor"),
    ("session.timeout.ms", "spec.client.sessionTimeout"),
    ("heartbeat.interval.ms", "spec.client.heartbeatInterval"),
];

/// Values are as a pod spec wants them: users' text is escaped, our references are not.
pub type Properties = BTreeMap<String, String>;

/// Keeps the kubelet from expanding `$(NAME)`.
pub fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn properties(
    spec: &ConsumerGroupSpec,
    balance: &Balance,
    member_name: &str,
) -> Result<Properties, SpecError> {
    let client = &spec.client;
    let classic = balance.protocol == Protocol::Classic;
    let millis = |interval: Interval| interval.0.as_millis().to_string();
    let assignors =
        Some(literal(&balance.assignor_list(client.profile()))).filter(|list| !list.is_empty());
    let typed = [
        (
            "bootstrap.servers",
            Some(spec.kafka.brokers()?.join(",")).filter(|list| !list.is_empty()),
        ),
        ("group.id", Some(literal(&spec.group_id))),
        ("client.id", Some(member_name.to_owned())),
        (
            "group.instance.id",
            balance.static_membership.then(|| member_name.to_owned()),
        ),
        // Clients that predate KIP-848 refuse the property, so the default is left unsaid.
        ("group.protocol", (!classic).then(|| "consumer".to_owned())),
        (
            if classic {
                "partition.assignment.strategy"
            } else {
                "group.remote.assignor"
            },
            assignors,
        ),
        // Under KIP-848 these two belong to the broker, and clients refuse them.
        (
            "session.timeout.ms",
            classic.then(|| millis(client.session_timeout)),
        ),
        (
            "heartbeat.interval.ms",
            classic.then(|| millis(client.heartbeat_interval)),
        ),
        ("max.poll.interval.ms", client.max_poll_interval.map(millis)),
        (
            "max.poll.records",
            client.max_poll_records.map(|count| count.to_string()),
        ),
        (
            "auto.offset.reset",
            client
                .auto_offset_reset
                .and_then(|reset| scalar(&json!(reset))),
        ),
        (
            "isolation.level",
            client
                .isolation_level
                .and_then(|level| scalar(&json!(level))),
        ),
        (
            "client.rack",
            client.rack_aware.then(|| format!("$({RACK_VARIABLE})")),
        ),
    ];
    let mut properties: Properties = typed
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect();

    for (key, value) in &client.properties {
        let refuse = |cause: &str| SpecError::new(format!("spec.client.properties[{key}]"), cause);
        if key.is_empty()
            || !key
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '.')
        {
            return Err(refuse(
                "only lower-case letters, digits and dots survive as a variable's name",
            ));
        }
        if let Some((_, field)) = OWNED.iter().find(|(owned, _)| owned == key) {
            return Err(refuse(&format!("set {field} instead")));
        }
        if properties.contains_key(key)
            && !["bootstrap.servers", "client.id"].contains(&key.as_str())
        {
            return Err(refuse("a field of spec.client sets it too; keep one"));
        }
        let text = scalar(value).ok_or_else(|| refuse("must be text, a number or a boolean"))?;
        properties.insert(key.clone(), literal(&text));
    }
    Ok(properties)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
