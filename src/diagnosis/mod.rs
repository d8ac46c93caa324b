//! How a group is doing and why: health, findings and the figures behind them. No I/O and no clock.
//! docs/findings.md has the rules.

mod docket;
mod flow;
mod members;
mod readers;
mod rebalances;
mod report;
mod tenures;
mod vitals;
mod wording;

use jiff::Timestamp;

pub use report::{PartitionReport, Report};

use crate::api::{ConsumerGroupStatus, Health};
use crate::lag::{Details, History};
use crate::scaling::{Autoscaler, Fleet, Hold, Policy, Symptoms};
use crate::view::View;
use docket::{Docket, Suspicion};
use readers::Readers;
use rebalances::Rebalances;
use tenures::Tenures;
use vitals::Vitals;

/// A reading, once the history and the law have taken it in.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub view: &'a View<'a>,
    pub history: &'a History,
    pub details: &'a Details,
    pub law: &'a Autoscaler,
    pub fleet: &'a Fleet<'a>,
    pub policy: &'a Policy,
}

impl Sample<'_> {
    fn target_delay(&self) -> f64 {
        self.view.spec.target_delay.0.as_secs_f64()
    }
}

/// What a finding is drawn from.
struct Evidence<'a> {
    sample: Sample<'a>,
    report: &'a Report,
    readers: &'a Readers<'a>,
    tenures: &'a Tenures,
    rebalances: &'a Rebalances,
    holds: &'a [Hold],
}

pub struct Diagnosis {
    pub report: Report,
    vitals: Vitals,
    symptoms: Symptoms,
    tenures: Tenures,
    rebalances: Rebalances,
    docket: Docket,
}

impl Diagnosis {
    /// Verdicts take a while to reach, so those in `status` stand until they can be reached again.
    pub fn restore(status: &ConsumerGroupStatus, now: Timestamp) -> Self {
        Self {
            report: Report {
                health: Health::Unknown,
                sampled_at: status.last_sample_time,
                findings: status.findings.clone(),
                ..Report::default()
            },
            vitals: Vitals::restore(&status.worst_partitions),
            symptoms: Symptoms::default(),
            tenures: Tenures::default(),
            rebalances: Rebalances::new(status, now),
            docket: Docket::restore(&status.findings, now),
        }
    }

    pub fn observe(&mut self, sample: Sample) {
        let readers = Readers::of(sample.view);
        self.rebalances.observe(&sample, &readers);
        self.tenures.observe(&sample, &readers);
        let Sample {
            law,
            history,
            fleet,
            policy,
            ..
        } = sample;
        let holds = self.symptoms.observe(law, history, fleet, policy);
        let catch_up = report::catch_up_seconds(&sample);
        let health = self.vitals.observe(&sample, catch_up.is_some());
        let report = Report {
            catch_up_seconds: catch_up,
            unplanned_rebalances: self.rebalances.unplanned,
            ..Report::of(&sample, &readers, &health)
        };

        let evidence = Evidence {
            sample,
            report: &report,
            readers: &readers,
            tenures: &self.tenures,
            rebalances: &self.rebalances,
            holds: &holds,
        };
        let mut suspicions = members::suspicions(&evidence);
        suspicions.extend(flow::suspicions(&evidence));
        let findings = self.docket.review(suspicions, sample.view.now);
        self.report = Report { findings, ..report };
    }

    /// Call while Kafka cannot be read. Figures go, and findings stay as they were.
    pub fn lose_sight(&mut self) {
        self.report = Report {
            health: Health::Unknown,
            sampled_at: self.report.sampled_at,
            unplanned_rebalances: self.report.unplanned_rebalances,
            findings: std::mem::take(&mut self.report.findings),
            ..Report::default()
        };
    }
}

#[cfg(test)]
mod tests;
