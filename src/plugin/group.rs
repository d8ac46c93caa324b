//! A ConsumerGroup as the commands name and read it.

use anyhow::{Context, Result, ensure};
use clap_complete::ArgValueCandidates;
use serde::Deserialize;
use serde_json::Value;

use super::cluster::{CONSUMER_GROUP, Cluster, name_of, object_name};
use super::completion;
use crate::api::{ConsumerGroup, ConsumerGroupStatus};

#[derive(clap::Args)]
pub struct Name {
    /// The ConsumerGroup, as NAME or kcg/NAME
    #[arg(value_parser = group_name, add = ArgValueCandidates::new(completion::groups))]
    pub name: String,
}

/// Also takes what `kubectl get kcg -o name` prints.
pub fn group_name(text: &str) -> Result<String> {
    let (kind, name) = text.split_once('/').unwrap_or(("kcg", text));
    let kind = kind.to_lowercase();
    let kind = kind.trim_end_matches(".evenkeel.dev");
    ensure!(
        ["kcg", "consumergroup", "consumergroups"].contains(&kind),
        "name a ConsumerGroup, as NAME or kcg/NAME"
    );
    object_name(name)
}

/// How kubectl names an object that it has changed.
pub fn title(name: &str) -> String {
    format!("consumergroup.evenkeel.dev/{name}")
}

pub fn parse(object: &Value) -> Result<ConsumerGroup> {
    ConsumerGroup::deserialize(object).with_context(|| {
        format!(
            "cannot read {}, which may be newer than this plugin",
            title(name_of(object))
        )
    })
}

pub fn fetch(cluster: &Cluster, name: &str) -> Result<ConsumerGroup> {
    parse(&cluster.get(CONSUMER_GROUP, name)?)
}

/// The status, if the operator has written it for the present spec.
pub fn current_status(group: &ConsumerGroup) -> Option<&ConsumerGroupStatus> {
    let status = group.status.as_ref();
    status.filter(|status| Some(status.observed_generation) >= group.metadata.generation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_named_as_kubectl_names_it_and_by_nothing_that_could_reach_another_url() {
        for text in [
            "orders",
            "kcg/orders",
            "ConsumerGroup/orders",
            &title("orders"),
        ] {
            assert_eq!(group_name(text).unwrap(), "orders");
        }
        for text in [
            "",
            "..",
            "deploy/orders",
            "kcg/a/b",
            "a?watch=1",
            "a,b=c",
            "Orders",
        ] {
            assert!(group_name(text).is_err(), "{text}");
        }
    }
}
