//! The checks that the schema cannot make.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use regex::{Regex, RegexBuilder};

use super::rollout::share_of;
use super::{Client, ConsumerGroup, ConsumerGroupSpec, PodTemplate, Profile, Protocol};

pub const PIN_ANNOTATION: &str = "evenkeel.dev/pinned-replicas";
pub const MAX_REPLICAS: u32 = 1000;
/// The last good template is kept in an annotation, and those hold 256 KiB in all.
const MAX_TEMPLATE_BYTES: usize = 128 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct SpecError {
    pub field: String,
    pub cause: String,
}

impl SpecError {
    pub fn new(field: impl Into<String>, cause: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            cause: cause.into(),
        }
    }
}

fn require(holds: bool, field: &str, cause: &str) -> Result<(), SpecError> {
    if holds {
        Ok(())
    } else {
        Err(SpecError::new(field, cause))
    }
}

impl ConsumerGroup {
    pub fn validate(&self) -> Result<(), SpecError> {
        self.pinned_replicas()?;
        self.spec.kafka.brokers()?;
        validate_limits(&self.spec)?;
        self.spec
            .topic_pattern
            .as_deref()
            .map(topic_regex)
            .transpose()?;
        validate_scaling(&self.spec)?;
        let Some(template) = &self.spec.template else {
            return Ok(());
        };
        validate_client(&self.spec.client)?;
        validate_pods(&self.spec, &template.unpack())
    }

    pub fn pinned_replicas(&self) -> Result<Option<u32>, SpecError> {
        let parse = |text: &String| {
            text.trim()
                .parse()
                .ok()
                .filter(|count| *count <= MAX_REPLICAS)
                .ok_or_else(|| {
                    let cause = format!("{text:?} is not a whole number from 0 to {MAX_REPLICAS}");
                    SpecError::new(format!("metadata.annotations[{PIN_ANNOTATION}]"), cause)
                })
        };
        self.annotations()
            .get(PIN_ANNOTATION)
            .map(parse)
            .transpose()
    }
}

fn validate_limits(spec: &ConsumerGroupSpec) -> Result<(), SpecError> {
    let second = SignedDuration::from_secs(1);
    require(
        spec.target_delay.0 >= second,
        "spec.targetDelay",
        "must be at least 1s",
    )?;
    require(
        spec.rollout.progress_deadline.0 >= second,
        "spec.rollout.progressDeadline",
        "must be at least 1s",
    )?;
    require(
        share_of(&spec.rollout.wave_size, 100).is_some_and(|pods| pods > 0),
        "spec.rollout.waveSize",
        "must be an unquoted number above 0, or a percentage from 1% to 100%",
    )?;
    require(
        share_of(&spec.disruption_budget.max_unavailable, 100).is_some(),
        "spec.disruptionBudget.maxUnavailable",
        "must be an unquoted number, or a percentage up to 100%",
    )
}

/// Matches whole names, as Kafka's Java client and the broker do.
pub fn topic_regex(pattern: &str) -> Result<Regex, SpecError> {
    let build = |pattern: &str| RegexBuilder::new(pattern).size_limit(1 << 20).build();
    // Alone first, or `a)(b` would pass.
    build(pattern)
        .and_then(|_| build(&format!("^(?:{pattern})$")))
        .map_err(|error| SpecError::new("spec.topicPattern", error.to_string()))
}

fn validate_scaling(spec: &ConsumerGroupSpec) -> Result<(), SpecError> {
    for (index, schedule) in spec
        .autoscaling
        .iter()
        .flat_map(|autoscaling| &autoscaling.schedules)
        .enumerate()
    {
        let located = |error: SpecError| {
            SpecError::new(
                format!("spec.autoscaling.schedules[{index}].{}", error.field),
                error.cause,
            )
        };
        schedule.is_active(Timestamp::UNIX_EPOCH).map_err(located)?;
    }
    let Some(target) = &spec.scale_target_ref else {
        return Ok(());
    };
    let (group, version) = target.kind.group_and_version();
    let implied = format!("{group}/{version}");
    require(
        target
            .api_version
            .as_ref()
            .is_none_or(|given| *given == implied),
        "spec.scaleTargetRef.apiVersion",
        &format!("must be {implied}"),
    )
}

fn validate_client(client: &Client) -> Result<(), SpecError> {
    let intervals = [
        ("spec.client.sessionTimeout", Some(client.session_timeout)),
        (
            "spec.client.heartbeatInterval",
            Some(client.heartbeat_interval),
        ),
        ("spec.client.maxPollInterval", client.max_poll_interval),
    ];
    for (field, interval) in intervals {
        let usable =
            interval.is_none_or(|interval| (1..=86_400_000).contains(&interval.0.as_millis()));
        require(usable, field, "must be between 1ms and 24h")?;
    }
    let classic = client.protocol == Protocol::Classic;
    require(
        classic || client.assignor != "RoundRobin",
        "spec.client.assignor",
        "brokers have no RoundRobin assignor for the Consumer protocol; leave it out, or use Range",
    )?;
    if client.profile() != Profile::Librdkafka {
        return Ok(());
    }
    require(
        !classic || client.assignor != "Sticky",
        "spec.client.assignor",
        "librdkafka has no Sticky assignor; use CooperativeSticky, Range or RoundRobin",
    )?;
    require(
        client.max_poll_records.is_none(),
        "spec.client.maxPollRecords",
        "librdkafka has no such setting",
    )?;
    require(
        !classic
            || client
                .max_poll_interval
                .is_none_or(|interval| interval.0 >= client.session_timeout.0),
        "spec.client.maxPollInterval",
        "librdkafka needs it to be at least sessionTimeout",
    )
}

fn validate_pods(spec: &ConsumerGroupSpec, template: &PodTemplate) -> Result<(), SpecError> {
    let pod = &template.spec;
    require(
        !pod.containers.is_empty(),
        "spec.template.spec.containers",
        "needs a container",
    )?;
    require(
        pod.other
            .get("restartPolicy")
            .is_none_or(|policy| policy == "Always"),
        "spec.template.spec.restartPolicy",
        "must be Always",
    )?;
    require(
        !pod.other.contains_key("activeDeadlineSeconds"),
        "spec.template.spec.activeDeadlineSeconds",
        "is not allowed in a StatefulSet",
    )?;
    let size = serde_json::json!([spec.template, spec.client, spec.volume_claim_templates])
        .to_string()
        .len();
    require(
        size <= MAX_TEMPLATE_BYTES,
        "spec.template",
        "must be under 128 KiB; move the bulk into a ConfigMap",
    )?;

    let mut unused: BTreeSet<&String> = pod
        .containers
        .iter()
        .map(|container| &container.name)
        .collect();
    for name in &spec.client.containers {
        let cause = format!("{name:?} is listed twice, or is not in spec.template.spec.containers");
        require(unused.remove(name), "spec.client.containers", &cause)?;
    }
    for (index, claim) in spec.volume_claim_templates.iter().enumerate() {
        let field = format!("spec.volumeClaimTemplates[{index}]");
        require(
            claim.metadata.name.is_some() && claim.other.contains_key("spec"),
            &field,
            "needs metadata.name and spec",
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::fixtures::group_with;

    #[test]
    fn a_bad_spec_is_refused_by_field() {
        let cases = [
            (
                json!({"kafka": {"bootstrapServers": "kafka"}}),
                "spec.kafka.bootstrapServers",
            ),
            (
                json!({"kafka": {"bootstrapServers": "SSL://kafka:9093"}}),
                "spec.kafka.bootstrapServers",
            ),
            (
                json!({"kafka": {"bootstrapServers": " , "}}),
                "spec.kafka.bootstrapServers",
            ),
            (json!({"targetDelay": "0s"}), "spec.targetDelay"),
            (json!({"topicPattern": "*orders"}), "spec.topicPattern"),
            (json!({"topicPattern": "a)(b"}), "spec.topicPattern"),
            (
                json!({"rollout": {"waveSize": "0%"}}),
                "spec.rollout.waveSize",
            ),
            (
                json!({"rollout": {"waveSize": "half"}}),
                "spec.rollout.waveSize",
            ),
            (
                json!({"disruptionBudget": {"maxUnavailable": -1}}),
                "spec.disruptionBudget.maxUnavailable",
            ),
            (
                json!({"client": {"assignor": "Sticky"}}),
                "spec.client.assignor",
            ),
            (
                json!({"client": {"maxPollRecords": 10}}),
                "spec.client.maxPollRecords",
            ),
            (
                json!({"client": {"maxPollInterval": "10s"}}),
                "spec.client.maxPollInterval",
            ),
            (
                json!({"client": {"containers": ["other"]}}),
                "spec.client.containers",
            ),
            (
                json!({"template": {"spec": {"restartPolicy": "Never"}}}),
                "spec.template.spec.restartPolicy",
            ),
            (
                json!({"template": {"metadata": {"annotations": {"a": "x".repeat(200_000)}}}}),
                "spec.template",
            ),
        ];
        for (patch, field) in cases {
            assert_eq!(group_with(patch).validate().unwrap_err().field, field);
        }
    }

    #[test]
    fn bootstrap_servers_may_be_typed_loosely() {
        let group =
            group_with(json!({"kafka": {"bootstrapServers": "PLAINTEXT://a:9092, [::1]:9093,\n"}}));

        assert_eq!(
            group.spec.kafka.brokers().unwrap(),
            ["a:9092", "[::1]:9093"]
        );
    }
}
