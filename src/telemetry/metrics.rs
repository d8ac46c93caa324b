//! The operator's own Prometheus metrics.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
};

use super::groups::Groups;

pub(super) const PREFIX: &str = "evenkeel";

pub struct Telemetry {
    registry: Registry,
    pub groups: Groups,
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
    /// `all_partitions` gives every group the series of its partitions.
    pub fn new(all_partitions: bool) -> prometheus::Result<Self> {
        let registry = Registry::new_custom(Some(PREFIX.into()), None)?;
        let passes = HistogramOpts::new(
            "reconcile_duration_seconds",
            "The time that one pass over one group takes.",
        );
        Ok(Self {
            groups: Groups::new(all_partitions),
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
        let mut text = TextEncoder::new().encode_to_string(&self.registry.gather())?;
        self.groups.encode(&mut text)?;
        Ok(text)
    }
}
