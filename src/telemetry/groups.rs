//! The metrics of each group and its partitions. A figure that is not known has no series.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use kube::ResourceExt;
use parking_lot::Mutex;

use prometheus::TextEncoder;
use prometheus::proto::{self, LabelPair, Metric, MetricFamily, MetricType};

use super::metrics::PREFIX;
use crate::api::{ConsumerGroup, ConsumerGroupStatus, Health};
use crate::diagnosis::{PartitionReport, Report};
use crate::lag::PartitionId;
use Read::{ByLabel, Counter, Gauge, Partition};

/// With `true`, gives one group the series of its partitions.
const PARTITIONS_ANNOTATION: &str = "evenkeel.dev/partition-metrics";
const GROUP_HEALTHS: [Health; 4] = [Health::Ok, Health::Unknown, Health::Warn, Health::Err];
const PARTITION_HEALTHS: [Health; 6] = [
    Health::Ok,
    Health::Unknown,
    Health::Warn,
    Health::Rewind,
    Health::Stop,
    Health::Stall,
];

pub struct Sample<'a> {
    pub status: &'a ConsumerGroupStatus,
    /// `None` for a group that cannot be worked on at all.
    pub observed: Option<(&'a ConsumerGroup, &'a Report)>,
    pub capacity: Option<f64>,
}

impl Sample<'_> {
    fn group(&self) -> Option<&ConsumerGroup> {
        self.observed.map(|(group, _)| group)
    }

    fn report(&self) -> Option<&Report> {
        self.observed.map(|(_, report)| report)
    }

    fn condition(&self, kind: &str) -> Option<f64> {
        let condition = self.status.condition(kind)?;
        Some(f64::from(condition.status == "True"))
    }
}

type Labelled = Vec<(Cow<'static, str>, f64)>;

enum Read {
    Gauge(fn(&Sample) -> Option<f64>),
    Counter(fn(&Sample) -> Option<f64>),
    ByLabel(&'static str, fn(&Sample) -> Option<Labelled>),
    Partition(fn(&PartitionReport) -> Option<f64>),
}

#[rustfmt::skip]
const METRICS: &[(&str, &str, Read)] = &[
    ("group_info", "The group's id in Kafka.",
        ByLabel("group_id", |it| Some(vec![(it.group()?.spec.group_id.clone().into(), 1.0)]))),
    ("group_ready", "Whether the Ready condition is true.",
        Gauge(|it| it.condition("Ready"))),
    ("group_stalled", "Whether the group has a fault that needs a person.",
        Gauge(|it| it.condition("Stalled"))),
    ("group_kafka_readable", "Whether the last reading of Kafka was complete.",
        Gauge(|it| it.condition("KafkaReadable"))),
    ("group_last_reading_timestamp_seconds", "When Kafka was last read.",
        Gauge(|it| Some(it.report()?.sampled_at?.as_second() as f64))),
    ("group_health", "1 for the group's health, and 0 for the others.",
        ByLabel("health", |it| Some(tally(&GROUP_HEALTHS, [it.report()?.health])))),
    ("group_findings", "What is found to be wrong.",
        ByLabel("reason", |it| Some(it.report()?.findings.iter().map(|it| (it.reason.clone().into(), 1.0)).collect()))),
    ("group_desired_replicas", "The count that the operator has chosen, or would choose.",
        Gauge(|it| it.status.desired_replicas.map(f64::from))),
    ("group_ready_replicas", "Pods that are ready and have joined.",
        Gauge(|it| Some(it.status.ready_replicas.into()))),
    ("group_pod_start_seconds", "The time from a pod's creation to its joining.",
        Gauge(|it| it.status.start_seconds.map(f64::from))),
    ("group_pod_capacity_messages_per_second", "What one pod is known to handle.",
        Gauge(|it| it.capacity)),
    ("group_partitions", "Partitions of all topics.",
        Gauge(|it| Some(it.report()?.summary?.partitions as f64))),
    ("group_partitions_by_health", "Partitions of each health.",
        ByLabel("health", |it| partitions_by_health(it.report()?))),
    ("group_lag_messages", "Messages not yet committed.",
        Gauge(|it| Some(it.report()?.summary?.lag as f64))),
    ("group_delay_seconds", "How long the oldest message not yet committed has waited.",
        Gauge(|it| Some(it.report()?.summary?.delay_seconds))),
    ("group_target_delay_seconds", "How long a message may wait.",
        Gauge(|it| Some(it.group()?.spec.target_delay.0.as_secs_f64()))),
    ("group_catch_up_seconds", "The time to catch up at the present rates.",
        Gauge(|it| it.report()?.catch_up_seconds)),
    ("group_retention_left_seconds", "The least time until retention may delete a message that waits.",
        Gauge(|it| it.report()?.retention_seconds())),
    ("group_lost_messages", "Messages lately deleted before the group had committed them.",
        Gauge(|it| Some(it.report()?.lost()? as f64))),
    ("group_arriving_messages_per_second", "The rate at which messages arrive.",
        Gauge(|it| Some(it.report().filter(|it| it.has_rates)?.summary?.arrival_rate))),
    ("group_committed_messages_per_second", "The rate at which commits advance.",
        Gauge(|it| Some(it.report().filter(|it| it.has_rates)?.summary?.consume_rate))),
    ("group_unplanned_rebalances_total", "Rebalances that the operator did not cause.",
        Counter(|it| Some(it.report()?.unplanned_rebalances as f64))),
    ("partition_lag_messages", "Messages not yet committed.",
        Partition(|it| Some(it.lag as f64))),
    ("partition_delay_seconds", "How long the oldest message not yet committed has waited.",
        Partition(|it| Some(it.delay_seconds))),
    ("partition_committed_offset", "The offset that the group has committed.",
        Partition(|it| Some(it.position?.committed? as f64))),
    ("partition_end_offset", "The offset after the last message that the group can read.",
        Partition(|it| Some(it.position?.end as f64))),
];

fn tally(healths: &[Health], seen: impl IntoIterator<Item = Health> + Clone) -> Labelled {
    let count = |health: Health| seen.clone().into_iter().filter(|it| *it == health).count();
    healths
        .iter()
        .map(|&health| (health.as_str().into(), count(health) as f64))
        .collect()
}

fn partitions_by_health(report: &Report) -> Option<Labelled> {
    report.summary?;
    Some(tally(
        &PARTITION_HEALTHS,
        report.partitions.iter().map(|it| it.health),
    ))
}

struct Series {
    /// Its place in [`METRICS`].
    metric: usize,
    labels: OwnLabels,
    value: f64,
}

/// The values of a metric's own labels. Every pass makes them, so few of them allocate.
enum OwnLabels {
    None,
    One(Cow<'static, str>),
    Of(PartitionId),
}

impl OwnLabels {
    fn values(&self) -> Vec<String> {
        match self {
            Self::None => vec![],
            Self::One(value) => vec![value.to_string()],
            Self::Of(id) => vec![id.topic.to_string(), id.index.to_string()],
        }
    }
}

impl Read {
    fn labels(&self) -> Vec<&'static str> {
        match self {
            Gauge(_) | Counter(_) => vec![],
            ByLabel(label, _) => vec![label],
            Partition(_) => vec!["topic", "partition"],
        }
    }

    fn kind(&self) -> MetricType {
        match self {
            Counter(_) => MetricType::COUNTER,
            _ => MetricType::GAUGE,
        }
    }

    fn metric<'a>(&self, labels: impl Iterator<Item = (&'a str, String)>, value: f64) -> Metric {
        let pair = |(name, value): (&str, String)| {
            let mut pair = LabelPair::default();
            pair.set_name(name.into());
            pair.set_value(value);
            pair
        };
        let mut pairs: Vec<_> = labels.map(pair).collect();
        pairs.sort();
        let mut metric = Metric::from_label(pairs);
        if let Counter(_) = self {
            let mut counter = proto::Counter::default();
            counter.set_value(value);
            metric.set_counter(counter);
        } else {
            let mut gauge = proto::Gauge::default();
            gauge.set_value(value);
            metric.set_gauge(gauge);
        }
        metric
    }

    fn series(
        &self,
        sample: &Sample,
        partitions: &[PartitionReport],
        mut add: impl FnMut(OwnLabels, f64),
    ) {
        match self {
            Gauge(read) | Counter(read) => {
                if let Some(value) = read(sample) {
                    add(OwnLabels::None, value);
                }
            }
            ByLabel(_, read) => {
                for (label, value) in read(sample).into_iter().flatten() {
                    add(OwnLabels::One(label), value);
                }
            }
            Partition(read) => {
                for partition in partitions.iter().filter(|it| it.position.is_some()) {
                    if let Some(value) = read(partition) {
                        add(OwnLabels::Of(partition.id.clone()), value);
                    }
                }
            }
        }
    }
}

/// By namespace and name, in the order of [`METRICS`].
type Latest = HashMap<[String; 2], Arc<[Series]>>;

/// A scrape is made afresh from each group's latest sample, so no series outlives what it is about.
pub struct Groups {
    all_partitions: bool,
    latest: Mutex<Latest>,
}

impl Groups {
    pub(super) fn new(all_partitions: bool) -> Self {
        Self {
            all_partitions,
            latest: Mutex::default(),
        }
    }

    pub fn report(&self, namespace: &str, name: &str, sample: &Sample) {
        let asks = |group: &ConsumerGroup| {
            group
                .annotations()
                .get(PARTITIONS_ANNOTATION)
                .is_some_and(|it| it == "true")
        };
        let detailed = sample
            .observed
            .filter(|(group, _)| self.all_partitions || asks(group));
        let partitions = detailed.map_or(&[][..], |(_, report)| &report.partitions);
        let mut series = Vec::with_capacity(2 * METRICS.len());
        for (metric, (_, _, read)) in METRICS.iter().enumerate() {
            read.series(sample, partitions, |labels, value| {
                series.push(Series {
                    metric,
                    labels,
                    value,
                })
            });
        }
        self.latest
            .lock()
            .insert([namespace.into(), name.into()], series.into());
    }

    pub fn forget(&self, namespace: &str, name: &str) {
        self.latest.lock().remove(&[namespace.into(), name.into()]);
    }

    /// One metric at a time, since a series takes five times its text until it is encoded.
    pub(super) fn encode(&self, text: &mut String) -> prometheus::Result<()> {
        let mut latest = Vec::from_iter(self.latest.lock().clone());
        latest.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        for (index, (name, help, read)) in METRICS.iter().enumerate() {
            let labels = [vec!["namespace", "name"], read.labels()].concat();
            let series = latest.iter().flat_map(|(group, all)| {
                let labelled = |own: &OwnLabels| {
                    labels
                        .iter()
                        .copied()
                        .zip(group.clone().into_iter().chain(own.values()))
                };
                let wanted = all.iter().filter(|series| series.metric == index);
                wanted.map(move |series| read.metric(labelled(&series.labels), series.value))
            });
            let mut family = MetricFamily::default();
            family.set_name(format!("{PREFIX}_{name}"));
            family.set_help((*help).into());
            family.set_field_type(read.kind());
            family.set_metric(series.collect());
            if !family.get_metric().is_empty() {
                TextEncoder::new().encode_utf8(&[family], text)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::group_with;
    use crate::lag::{PartitionId, Position};
    use crate::telemetry::Telemetry;

    fn partition(index: i32, position: Option<Position>) -> PartitionReport {
        PartitionReport {
            id: PartitionId {
                topic: "orders".into(),
                index,
            },
            owner: None,
            position,
            offset: 2,
            lag: 7,
            delay_seconds: 1.0,
            message_age_seconds: None,
            retention_seconds: None,
            lost: 0,
            health: Health::Ok,
        }
    }

    fn scrape(telemetry: &Telemetry, group: &ConsumerGroup) -> String {
        let position = Position {
            start: 0,
            end: 9,
            committed: Some(2),
        };
        let report = Report {
            partitions: vec![partition(0, Some(position)), partition(1, None)],
            ..Report::default()
        };
        let status = ConsumerGroupStatus {
            desired_replicas: Some(3),
            ..Default::default()
        };
        let sample = Sample {
            status: &status,
            observed: Some((group, &report)),
            capacity: None,
        };
        telemetry.groups.report("shop", "orders", &sample);
        telemetry.render().unwrap()
    }

    #[test]
    fn unknown_figures_have_no_series_and_a_deleted_group_has_none_at_all() {
        let telemetry = Telemetry::new(true).unwrap();

        let text = scrape(&telemetry, &group_with(json!({"groupId": "a\"\n}"})));
        assert!(
            text.contains(r#"evenkeel_group_desired_replicas{name="orders",namespace="shop"} 3"#)
        );
        assert!(text.contains(r#"evenkeel_group_info{group_id="a\"\n}","#));
        assert!(text.contains(r#"evenkeel_partition_lag_messages{name="orders",namespace="shop",partition="0",topic="orders"} 7"#));
        assert!(!text.contains("group_lag_messages") && !text.contains(r#"partition="1""#));

        telemetry.groups.forget("shop", "orders");
        assert!(!telemetry.render().unwrap().contains("orders"));
    }

    #[test]
    fn partitions_have_series_only_while_they_are_asked_for() {
        let (telemetry, plain) = (Telemetry::new(false).unwrap(), group_with(json!({})));
        let mut asking = plain.clone();
        asking
            .annotations_mut()
            .insert(PARTITIONS_ANNOTATION.into(), "true".into());

        assert!(scrape(&telemetry, &asking).contains("evenkeel_partition_"));
        assert!(!scrape(&telemetry, &plain).contains("evenkeel_partition_"));
    }

    #[test]
    fn every_metric_is_documented() {
        let page = include_str!("../../docs/operations.md");
        for (name, ..) in METRICS {
            let (_, short) = name.split_once('_').unwrap();
            assert!(page.contains(&format!("`{short}`")), "{name}");
        }
    }
}
