//! The Prometheus metrics. A series that is not known is absent, never zero.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry,
    TextEncoder,
};

use crate::api::ConsumerGroupStatus;
use crate::lag::Summary;

struct Sample<'a> {
    status: &'a ConsumerGroupStatus,
    summary: Option<&'a Summary>,
    capacity: Option<f64>,
}

impl Sample<'_> {
    fn condition(&self, kind: &str) -> Option<f64> {
        let condition = self
            .status
            .conditions
            .iter()
            .find(|condition| condition.type_ == kind)?;
        Some(f64::from(condition.status == "True"))
    }
}

type Read = fn(&Sample) -> Option<f64>;

const GROUP_GAUGES: [(&str, &str, Read); 12] = [
    ("ready", "Whether the Ready condition is true.", |sample| {
        sample.condition("Ready")
    }),
    (
        "stalled",
        "Whether the group has a fault that needs a person.",
        |sample| sample.condition("Stalled"),
    ),
    (
        "kafka_readable",
        "Whether the last reading of Kafka was complete.",
        |sample| sample.condition("KafkaReadable"),
    ),
    (
        "desired_replicas",
        "The count that the operator has chosen.",
        |sample| sample.status.desired_replicas.map(f64::from),
    ),
    (
        "ready_replicas",
        "Pods that are ready and have joined.",
        |sample| Some(sample.status.ready_replicas.into()),
    ),
    (
        "pod_start_seconds",
        "The time from a pod's creation to its joining.",
        |sample| sample.status.start_seconds.map(f64::from),
    ),
    ("partitions", "Partitions of all topics.", |sample| {
        Some(sample.summary?.partitions as f64)
    }),
    ("lag_messages", "Messages not yet committed.", |sample| {
        Some(sample.summary?.lag as f64)
    }),
    (
        "delay_seconds",
        "The age of the oldest message not yet committed.",
        |sample| Some(sample.summary?.delay_seconds),
    ),
    (
        "arriving_messages_per_second",
        "The rate at which messages arrive.",
        |sample| Some(sample.summary?.arrival_rate),
    ),
    (
        "committed_messages_per_second",
        "The rate at which commits advance.",
        |sample| Some(sample.summary?.consume_rate),
    ),
    (
        "pod_capacity_messages_per_second",
        "What one pod is known to handle.",
        |sample| sample.capacity,
    ),
];

pub struct Telemetry {
    registry: Registry,
    gauges: Vec<(GaugeVec, Read)>,
    writes: IntCounterVec,
    passes: Histogram,
    failures: IntCounter,
    leading: IntGauge,
    ready: AtomicBool,
}

fn register<C: Collector + Clone + 'static>(
    registry: &Registry,
    collector: prometheus::Result<C>,
) -> prometheus::Result<C> {
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

impl Telemetry {
    pub fn new() -> prometheus::Result<Self> {
        let registry = Registry::new_custom(Some("evenkeel".into()), None)?;
        let gauge = |&(name, help, read): &(&str, &str, Read)| {
            let gauge = GaugeVec::new(
                Opts::new(name, help).subsystem("group"),
                &["namespace", "name"],
            );
            Ok((register(&registry, gauge)?, read))
        };
        let passes = HistogramOpts::new(
            "reconcile_duration_seconds",
            "The time that one pass over one group takes.",
        );
        Ok(Self {
            gauges: GROUP_GAUGES
                .iter()
                .map(gauge)
                .collect::<prometheus::Result<_>>()?,
            writes: register(
                &registry,
                IntCounterVec::new(
                    Opts::new("writes_total", "Writes to Kubernetes and Kafka."),
                    &["step"],
                ),
            )?,
            passes: register(&registry, Histogram::with_opts(passes))?,
            failures: register(
                &registry,
                IntCounter::new(
                    "reconcile_errors_total",
                    "Passes that failed and were retried.",
                ),
            )?,
            leading: register(
                &registry,
                IntGauge::new("leader", "Whether this process is the one that acts."),
            )?,
            ready: AtomicBool::new(false),
            registry,
        })
    }

    pub fn report(
        &self,
        namespace: &str,
        name: &str,
        status: &ConsumerGroupStatus,
        summary: Option<&Summary>,
        capacity: Option<f64>,
    ) {
        self.set_gauges(
            [namespace, name],
            Some(&Sample {
                status,
                summary,
                capacity,
            }),
        );
    }

    pub fn forget(&self, namespace: &str, name: &str) {
        self.set_gauges([namespace, name], None);
    }

    fn set_gauges(&self, labels: [&str; 2], sample: Option<&Sample>) {
        for (gauge, read) in &self.gauges {
            match sample.and_then(read) {
                Some(value) => gauge.with_label_values(&labels).set(value),
                // It fails only if there was no such series.
                None => drop(gauge.remove_label_values(&labels)),
            }
        }
    }

    pub fn count_write(&self, step: &str) {
        self.writes.with_label_values(&[step]).inc();
    }

    pub fn count_pass(&self, took: Duration, failed: bool) {
        self.passes.observe(took.as_secs_f64());
        self.failures.inc_by(failed.into());
    }

    pub fn set_leading(&self, leading: bool) {
        self.leading.set(leading.into());
    }

    pub fn set_ready(&self) {
        self.ready.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }

    pub(super) fn render(&self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_figures_have_no_series_and_a_deleted_group_has_none_at_all() {
        let telemetry = Telemetry::new().unwrap();
        let status = ConsumerGroupStatus {
            desired_replicas: Some(3),
            ..Default::default()
        };

        telemetry.report("shop", "orders", &status, None, None);
        let text = telemetry.render().unwrap();
        assert!(
            text.contains(r#"evenkeel_group_desired_replicas{name="orders",namespace="shop"} 3"#)
        );
        assert!(!text.contains("lag_messages"));

        telemetry.forget("shop", "orders");
        assert!(!telemetry.render().unwrap().contains("orders"));
    }
}
