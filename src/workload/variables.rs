//! Consumer properties spelled as each profile's environment variables.

use std::collections::BTreeMap;

use super::settings::{OWNED, Properties, RACK_VARIABLE, SLOT_VARIABLE, literal};
use super::{agent, keys};
use crate::api::{Client, Container, EnvVar, Profile, SpecError};

/// Puts the settings ahead of the container's own variables. Those win, except where the operator
/// has to know the value.
pub fn inject(
    container: &mut Container,
    client: &Client,
    properties: &Properties,
) -> Result<(), SpecError> {
    let mut ours = spell(client, properties)?;
    for (property, field) in OWNED {
        for name in names(client.profile(), property) {
            let theirs = container.env.iter().find(|variable| variable.name == name);
            if theirs.is_some_and(|theirs| {
                theirs.value.is_none() || theirs.value.as_ref() != ours.get(&name)
            }) {
                return Err(SpecError::new(
                    format!(
                        "spec.template.spec.containers[{}].env[{name}]",
                        container.name
                    ),
                    format!("disagrees with {field}; remove the variable"),
                ));
            }
        }
    }
    ours.retain(|name, _| container.env.iter().all(|theirs| theirs.name != *name));

    let mut env = vec![EnvVar::from_field(
        SLOT_VARIABLE,
        &format!("metadata.labels['{}']", keys::POD_INDEX),
    )];
    if client.rack_aware {
        env.push(EnvVar::from_field(
            RACK_VARIABLE,
            &format!("metadata.annotations['{}']", keys::RACK),
        ));
    }
    env.extend(
        ours.into_iter()
            .map(|(name, value)| EnvVar::new(name, value)),
    );
    container.env.splice(0..0, env);
    Ok(())
}

fn spell(client: &Client, properties: &Properties) -> Result<BTreeMap<String, String>, SpecError> {
    let spring = client.profile() == Profile::Spring;
    let mut variables = BTreeMap::new();
    if spring {
        // Otherwise Spring gives up on a long batch after 30 s and commits none of it.
        variables.insert("SPRING_KAFKA_LISTENER_IMMEDIATE_STOP".into(), "true".into());
    }
    if client.profile() == Profile::Jvm {
        variables.extend([agent::variable(client, properties)]);
    }
    for (property, value) in properties {
        // Spring would take `${…}` for a placeholder of its own.
        let value = if spring {
            value.replace("$${", "\\$${")
        } else {
            value.clone()
        };
        variables.extend(
            names(client.profile(), property)
                .into_iter()
                .map(|name| (name, value.clone())),
        );
    }
    for (name, template) in &client.env {
        let value = fill(template, properties)
            .map_err(|cause| SpecError::new(format!("spec.client.env[{name}]"), cause))?;
        variables.insert(name.clone(), value);
    }
    Ok(variables)
}

pub fn names(profile: Profile, property: &str) -> Vec<String> {
    let name = property.to_uppercase().replace('.', "_");
    let prefixes: &[&str] = match (profile, property) {
        (Profile::Jvm, _) => &[],
        (Profile::Librdkafka | Profile::Java, _) => &["KAFKA"],
        // For this one property Spring's typed key beats the property map.
        (Profile::Spring, "bootstrap.servers") => &["SPRING_KAFKA_CONSUMER"],
        (Profile::Spring, "group.id") => {
            &["SPRING_KAFKA_CONSUMER", "SPRING_KAFKA_CONSUMER_PROPERTIES"]
        }
        (Profile::Spring, _) => &["SPRING_KAFKA_CONSUMER_PROPERTIES"],
    };
    prefixes
        .iter()
        .map(|prefix| format!("{prefix}_{name}"))
        .collect()
}

/// Replaces each `{{property}}`. One that only some protocols or profiles have may be empty.
fn fill(template: &str, properties: &Properties) -> Result<String, String> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((text, tail)) = rest.split_once("{{") {
        let (property, tail) = tail.split_once("}}").ok_or("has a {{ with no }}")?;
        let property = property.trim();
        filled += &literal(text);
        match properties.get(property) {
            Some(value) => filled += value,
            None if OWNED.iter().any(|(owned, _)| *owned == property) => {}
            None => {
                let known = properties
                    .keys()
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join(", ");
                return Err(format!(
                    "{property:?} is not one of the properties set: {known}"
                ));
            }
        }
        rest = tail;
    }
    Ok(filled + &literal(rest))
}
