//! Feeds readings to the lag history and the autoscaler, and decides when their figures are worth a write.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use crate::api::{ConsumerGroup, ConsumerGroupStatus, OffsetReset};
use crate::lag::{History, POLL_INTERVAL, Summary};
use crate::plan::{Advice, Feedback, Owners, policy};
use crate::scaling::{Autoscaler, Policy, Proposal};
use crate::view::View;

const REFRESH_WHEN_BEHIND: SignedDuration = SignedDuration::from_secs(4);
const MAX_TOPICS: usize = 1000;
const REFRESH: SignedDuration = SignedDuration::from_secs(20);

pub struct Figures {
    history: History,
    autoscaler: Autoscaler,
    recorded: Option<Timestamp>,
    written: Timestamp,
    /// `None` while Kafka cannot be read.
    pub summary: Option<Summary>,
}

impl Figures {
    pub fn restore(status: &ConsumerGroupStatus, now: Timestamp) -> Self {
        let autoscaler = Autoscaler::restore(status.autoscaling.clone().unwrap_or_default());
        Self {
            history: History::default(),
            autoscaler,
            recorded: None,
            written: now,
            summary: None,
        }
    }

    pub fn advise(&mut self, group: &ConsumerGroup, view: &View, feedback: &Feedback) -> Advice {
        let owners = Owners::of(view);
        let (fleet, policy) = (
            owners.fleet(view),
            policy(group, view, feedback).map(|(policy, _)| policy),
        );
        let offsets = view.witness.offsets();
        // Readings come faster while pods change, but the law is made for one pace.
        let due = |at: Timestamp| {
            self.recorded.is_none_or(|last| {
                at.duration_since(last).unsigned_abs() >= POLL_INTERVAL.mul_f64(0.8)
            })
        };
        if let Some(offsets) = offsets.filter(|offsets| due(offsets.at)) {
            self.recorded = Some(offsets.at);
            self.history.set_reset_to_latest(
                view.spec.client.auto_offset_reset != Some(OffsetReset::Earliest),
            );
            self.history.record(offsets);
            let watching = Policy {
                target_delay: view.spec.target_delay.0,
                ..Policy::default()
            };
            self.autoscaler
                .observe(&self.history, &fleet, policy.as_ref().unwrap_or(&watching));
        }
        self.summary = offsets.and_then(|_| self.history.summary());
        let complete = offsets.is_some()
            && view
                .witness
                .reading
                .as_ref()
                .is_some_and(|reading| reading.missing_topics.is_empty());
        Advice {
            proposal: policy.filter(|_| complete).and_then(|policy| {
                self.autoscaler
                    .propose(&self.history, &fleet, &policy, view.now)
            }),
            hold: self.autoscaler.hold(),
            is_idle: self
                .summary
                .is_some_and(|summary| summary.lag == 0 && summary.arrival_rate == 0.0),
            memory: self.autoscaler.memory(),
            commit_interval: self.autoscaler.commit_interval(),
        }
    }

    pub fn capacity(&self) -> Option<f64> {
        self.autoscaler.capacity()
    }

    pub fn accept(
        &mut self,
        proposal: &Proposal,
        status: &mut ConsumerGroupStatus,
        now: Timestamp,
    ) {
        self.autoscaler.accept(proposal, now);
        status.autoscaling = Some(self.autoscaler.memory());
    }

    /// Completes `status`, and says whether to write it. Figures alone are written only now and then.
    pub fn complete(&mut self, status: &mut ConsumerGroupStatus, view: &View) -> bool {
        let before = view.status;
        status.partitions = self
            .summary
            .as_ref()
            .map(|summary| summary.partitions as u32)
            .or(before.partitions);
        status.lag = self.summary.as_ref().map(|summary| summary.lag);
        status.delay_seconds = self
            .summary
            .as_ref()
            .map(|summary| summary.delay_seconds.round() as u64);

        if !view.spec.topics.is_empty() || view.spec.topic_pattern.is_some() {
            status.topics.clear();
        } else if let Some(offsets) = view.witness.offsets() {
            status.topics = offsets
                .partitions
                .iter()
                .filter(|partition| partition.id.index == 0)
                .map(|partition| partition.id.topic.to_string())
                .take(MAX_TOPICS)
                .collect();
        }

        let without_figures = |status: &ConsumerGroupStatus| ConsumerGroupStatus {
            // A hold's message has rates in it.
            conditions: status
                .conditions
                .iter()
                .map(|condition| match condition.type_.as_str() {
                    "ScalingHelps" => Condition {
                        message: String::new(),
                        ..condition.clone()
                    },
                    _ => condition.clone(),
                })
                .collect(),
            lag: status.lag.map(|_| 0),
            delay_seconds: None,
            autoscaling: status.autoscaling.as_ref().map(|_| Default::default()),
            ..status.clone()
        };
        let behind = status.delay_seconds.max(before.delay_seconds).unwrap_or(0) as i64 * 3
            > view.spec.target_delay.0.as_secs();
        let stale = view.since(self.written) >= if behind { REFRESH_WHEN_BEHIND } else { REFRESH };
        let write =
            status != before && (stale || without_figures(status) != without_figures(before));
        if write {
            self.written = view.now;
        }
        write
    }
}
