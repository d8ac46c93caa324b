//! Feeds readings to the lag history, the autoscaler and the diagnosis, and decides when their
//! figures are worth a write.

use std::time::Instant;

use jiff::{SignedDuration, Timestamp};

use super::rota::{Rotas, Turn};
use crate::api::{ConsumerGroup, ConsumerGroupStatus, OffsetReset};
use crate::diagnosis::{Diagnosis, Report, Sample};
use crate::lag::{History, POLL_INTERVAL};
use crate::plan::{Advice, Feedback, Notice, Owners, Plan, policy};
use crate::scaling::{Autoscaler, Policy, Proposal};
use crate::view::View;

const REFRESH_WHEN_BEHIND: SignedDuration = SignedDuration::from_secs(4);
const REFRESH: SignedDuration = SignedDuration::from_secs(20);
const MAX_TOPICS: usize = 1000;
const MAX_DECISIONS: usize = 5;
/// A proposal that nobody acts on comes and goes with each commit. It stands for this long.
const SUGGESTION_STANDS: SignedDuration = SignedDuration::from_secs(20);

pub struct Figures {
    history: History,
    autoscaler: Autoscaler,
    diagnosis: Diagnosis,
    recorded: Option<Timestamp>,
    written: Timestamp,
    turn: Turn,
    turn_when_behind: Turn,
    /// A watched group's proposal, with its time and the count that it was made for.
    suggestion: Option<(Timestamp, u32, Proposal)>,
}

impl Figures {
    pub fn restore(status: &ConsumerGroupStatus, now: Timestamp) -> Self {
        let autoscaler = Autoscaler::restore(status.autoscaling.clone().unwrap_or_default());
        Self {
            history: History::default(),
            autoscaler,
            diagnosis: Diagnosis::restore(status, now),
            recorded: None,
            written: now,
            turn: Turn::default(),
            turn_when_behind: Turn::default(),
            suggestion: None,
        }
    }

    pub fn advise(&mut self, group: &ConsumerGroup, view: &View, feedback: &Feedback) -> Advice {
        let owners = Owners::of(view);
        let (fleet, policy) = (
            owners.fleet(view),
            policy(group, view, feedback).map(|(policy, _)| policy),
        );
        let read = view.witness.offsets().zip(view.witness.reading.as_deref());
        // Readings come faster while pods change, but the law is made for one pace.
        let due = |at: Timestamp| {
            self.recorded.is_none_or(|last| {
                at.duration_since(last).unsigned_abs() >= POLL_INTERVAL.mul_f64(0.8)
            })
        };
        if let Some((offsets, reading)) = read.filter(|(offsets, _)| due(offsets.at)) {
            self.recorded = Some(offsets.at);
            self.history.set_reset_to_latest(
                view.spec.client.auto_offset_reset != Some(OffsetReset::Earliest),
            );
            self.history.record_with(offsets, &reading.details);
            let watching = Policy {
                target_delay: view.spec.target_delay.0,
                ..Policy::default()
            };
            let policy = policy.as_ref().unwrap_or(&watching);
            self.autoscaler.observe(&self.history, &fleet, policy);
            self.diagnosis.observe(Sample {
                view,
                history: &self.history,
                details: &reading.details,
                law: &self.autoscaler,
                fleet: &fleet,
                policy,
            });
        } else if read.is_none() {
            self.diagnosis.lose_sight();
        }
        let complete = read.is_some_and(|(_, reading)| reading.missing_topics.is_empty());
        let proposal = policy.filter(|_| complete).and_then(|policy| {
            self.autoscaler
                .propose(&self.history, &fleet, &policy, view.now)
        });
        Advice {
            proposal: match view.spec.is_watched() {
                true => self.steady(proposal, fleet.replicas, view),
                false => proposal,
            },
            hold: self.autoscaler.hold(),
            is_idle: (self.report().summary)
                .is_some_and(|it| it.delay_seconds == 0.0 && it.arrival_rate == 0.0),
            memory: self.autoscaler.memory(),
            commit_interval: self.autoscaler.commit_interval(),
        }
    }

    fn steady(&mut self, proposal: Option<Proposal>, pods: u32, view: &View) -> Option<Proposal> {
        let age = |at: &Timestamp| view.since(*at);
        let stands = if proposal.is_some() {
            SUGGESTION_STANDS / 2
        } else {
            SUGGESTION_STANDS
        };
        self.suggestion = (self.suggestion.take())
            .filter(|(at, made_for, _)| *made_for == pods && age(at) < stands)
            .or(proposal.map(|proposal| (view.now, pods, proposal)));
        self.suggestion.clone().map(|(_, _, proposal)| proposal)
    }

    pub fn report(&self) -> &Report {
        &self.diagnosis.report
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

    /// Completes the plan's status, and says whether to write it. Figures alone are written only now and then.
    pub fn complete(&mut self, plan: &mut Plan, view: &View, rotas: &Rotas) -> bool {
        let (status, before) = (&mut plan.status, view.status);
        self.report().write_to(status);
        if status.last_scaling.as_ref() != status.recent_scaling.first() {
            (status.recent_scaling).splice(0..0, status.last_scaling.clone());
            status.recent_scaling.truncate(MAX_DECISIONS);
        }
        if !view.spec.topics.is_empty() || view.spec.topic_pattern.is_some() {
            status.topics.clear();
        } else if view.witness.offsets().is_some() {
            let firsts = view.witness.partitions().filter(|it| it.id.index == 0);
            let topics = firsts.map(|partition| partition.id.topic.to_string());
            status.topics = topics.take(MAX_TOPICS).collect();
        }
        plan.notices.extend(new_findings(status, before));

        let behind = status.delay_seconds.max(before.delay_seconds).unwrap_or(0) as i64 * 3
            > view.spec.target_delay.0.as_secs();
        let (refresh, turn, rota) = match behind {
            true => (
                REFRESH_WHEN_BEHIND,
                &mut self.turn_when_behind,
                &rotas.figures_when_behind,
            ),
            false => (REFRESH, &mut self.turn, &rotas.figures),
        };
        let write = status != before
            && (without_figures(status) != without_figures(before)
                || (view.since(self.written) >= refresh && turn.has_come(rota, Instant::now())));
        if write {
            self.written = view.now;
        }
        write
    }
}

/// A finding that a condition has announced under the same reason is not announced again.
fn new_findings(status: &ConsumerGroupStatus, before: &ConsumerGroupStatus) -> Vec<Notice> {
    let is_known = |reason: &str| {
        before.findings.iter().any(|old| old.reason == reason)
            || status.conditions.iter().any(|it| it.reason == reason)
    };
    let new = status.findings.iter().filter(|it| !is_known(&it.reason));
    new.map(|it| Notice::warning(it.reason.clone(), format!("{}. {}", it.evidence, it.fix)))
        .collect()
}

/// What is left of a status when all that drifts is taken out.
fn without_figures(status: &ConsumerGroupStatus) -> ConsumerGroupStatus {
    let mut status = ConsumerGroupStatus {
        lag: status.lag.map(|_| 0),
        delay_seconds: None,
        message_age_seconds: None,
        catch_up_seconds: None,
        retention_seconds: None,
        lost_messages: None,
        arriving_per_second: None,
        committed_per_second: None,
        worst_partitions: vec![],
        autoscaling: status.autoscaling.as_ref().map(|_| Default::default()),
        ..status.clone()
    };
    for condition in &mut status.conditions {
        // A hold's message has rates in it.
        if condition.type_ == "ScalingHelps" {
            condition.message.clear();
        }
    }
    for finding in &mut status.findings {
        (finding.evidence, finding.fix) = Default::default();
    }
    for pod in &mut status.pods {
        (pod.lag, pod.delay_seconds) = (0, 0);
    }
    status
}
