//! The state of one group's law, and the order in which its stages run.

use jiff::{SignedDuration, Timestamp};

use super::cadence::Cadence;
use super::capacity::Capacity;
use super::changes::Changes;
use super::demand::{Demand, STEADY_WINDOW};
use super::memory::{follow, timestamp};
use super::pods::Pods;
use super::restart::Restart;
use super::surges::Surges;
use super::{
    Fleet, Hold, Memory, POLL, Policy, Proposal, Reason, STALE_AFTER, Situation, Trial, undo,
};
use crate::lag::{History, Track, seconds};

/// The least time, in seconds, for which all must be well before the group counts as calm.
const CALM_AFTER: f64 = 10.0;

#[derive(Debug, Default)]
pub struct Autoscaler {
    pub(super) demand: Demand,
    pub(super) surges: Surges,
    pub(super) pods: Pods,
    pub(super) cadence: Cadence,
    pub(super) capacity: Capacity,
    pub(super) changes: Changes,
    pub(super) trial: Option<Trial>,
    pub(super) restart: Option<Restart>,
    /// Messages per second that the group commits.
    pub(super) throughput: f64,
    pub(super) watching_since: f64,
    /// When partitions had last stayed put for a while.
    pub(super) settled_at: f64,
    /// When at most half of the pods were last behind.
    pub(super) coping_at: f64,
    /// When something was last wrong or unknown.
    pub(super) troubled_at: f64,
    observed_at: f64,
    generation: Option<u64>,
    replicas: Option<u32>,
    policy: Policy,
    hold: Option<Hold>,
    /// The figures that drift, as last stored.
    stored: Memory,
}

impl Autoscaler {
    pub fn restore(memory: Memory) -> Self {
        let positive = |figure: Option<f64>| figure.filter(|it| (1e-9..1e9).contains(it));
        let mut law = Self {
            capacity: Capacity::new(
                positive(memory.capacity).unwrap_or(0.0),
                memory.fresh_until.map(seconds),
            ),
            changes: Changes {
                at: memory.changed_at.map(seconds),
                was_scale_in: memory.scaled_in_at.is_some(),
                patience: positive(memory.patience_seconds),
            },
            trial: memory.trial.clone(),
            ..Self::default()
        };
        law.cadence.interval = positive(memory.commit_seconds);
        law.stored = memory;
        law
    }

    /// Call once for each reading that the history records.
    pub fn observe(&mut self, history: &History, fleet: &Fleet, policy: &Policy) {
        let now = history.now();
        if history.tracks().is_empty() || now == self.observed_at {
            return;
        }
        self.observed_at = now;
        self.policy.clone_from(policy);
        if self.generation.replace(history.generation()) != Some(history.generation()) {
            self.start_watching(now);
        }
        self.follow_fleet(history, fleet);
        self.demand
            .observe(history, Changes::longest_patience(policy));
        self.surges
            .observe(history, self.demand.rate, policy.target_delay.as_secs_f64());
        let sample = self.pods.observe(
            history,
            fleet,
            &self.demand,
            &mut self.cadence,
            self.capacity.rate,
        );
        self.throughput = history.consume_rate(self.throughput_window());
        self.observe_health(history, fleet);

        self.capacity.learn(sample, now);
        self.learn_latency(history);
        if !self.capacity.is_fresh(now) {
            self.capacity.kept_up_with(self.pods.best_pace());
        }
        if self.is_calm() {
            // Only arrivals that are old enough to have been committed are known to be handled.
            let ago = self.cadence.commit_interval() + 2.0 * POLL;
            let rate = history.earlier_arrival_rate(STEADY_WINDOW, ago);
            self.capacity.kept_up_with(self.pods.busiest_share() * rate);
        }

        let situation = self.situation(history, fleet, policy, now);
        let trial = self.trial.clone().filter(|trial| !situation.is_over(trial));
        (self.hold, self.trial) = (situation.hold(), trial);
        self.store_drifting_figures();
    }

    /// The count that the group should have, if that differs from the present one.
    pub fn propose(
        &self,
        history: &History,
        fleet: &Fleet,
        policy: &Policy,
        now: Timestamp,
    ) -> Option<Proposal> {
        let situation = self.situation(history, fleet, policy, seconds(now));
        let observed =
            self.generation == Some(history.generation()) && self.observed_at == history.now();
        if !observed || situation.now - self.observed_at > STALE_AFTER {
            return None;
        }
        if fleet.replicas == 0 {
            return situation.wake();
        }
        if !fleet.stable || !self.pods.match_owners(fleet) || self.replicas != Some(fleet.replicas)
        {
            return None;
        }
        if self
            .trial
            .as_ref()
            .is_some_and(|trial| trial.undone.is_some())
        {
            return situation.undo();
        }
        situation
            .sleep()
            .or_else(|| situation.undo())
            .or_else(|| situation.scale_out())
            .or_else(|| situation.scale_in())
    }

    /// Records that a proposal is being carried out.
    pub fn accept(&mut self, proposal: &Proposal, now: Timestamp) {
        self.changes.record(
            proposal.replicas < proposal.from,
            seconds(now),
            &self.policy,
        );
        self.replicas = Some(proposal.replicas);
        if matches!(proposal.reason, Reason::ArrivalRate | Reason::Backlog) {
            self.surges.scaled_out(seconds(now), self.demand.confirmed);
        }
        // Pods that were about to fall behind could have done more than they had to so far.
        let at_limit = self.capacity.rate * f64::from(proposal.from);
        let before = if self.trial.is_some() {
            self.throughput
        } else {
            at_limit
        };
        self.trial = undo::trial_after(self.trial.take(), proposal, before);
    }

    pub fn memory(&self) -> Memory {
        let changed_at = self.changes.at.and_then(timestamp);
        Memory {
            changed_at,
            scaled_in_at: changed_at.filter(|_| self.changes.was_scale_in),
            patience_seconds: self.changes.patience,
            trial: self.trial.clone(),
            ..self.stored.clone()
        }
    }

    /// The time between a pod's commits, as far as readings can resolve it.
    pub fn commit_interval(&self) -> SignedDuration {
        SignedDuration::from_secs_f64(self.cadence.commit_interval())
    }

    /// Messages per second that one pod handles, once that has been measured or hinted.
    pub fn capacity(&self) -> Option<f64> {
        self.capacity.measured()
    }

    pub fn hold(&self) -> Option<Hold> {
        self.hold.clone()
    }

    pub(super) fn is_calm(&self) -> bool {
        self.observed_at - self.troubled_at >= CALM_AFTER.max(1.5 * self.cadence.commit_interval())
    }

    pub(super) fn throughput_window(&self) -> f64 {
        STEADY_WINDOW.max(4.0 * self.cadence.commit_interval())
    }

    fn situation<'a>(
        &'a self,
        history: &'a History,
        fleet: &'a Fleet,
        policy: &'a Policy,
        now: f64,
    ) -> Situation<'a> {
        Situation {
            law: self,
            history,
            fleet,
            policy,
            now,
        }
    }

    fn start_watching(&mut self, now: f64) {
        (self.demand, self.surges, self.pods) = Default::default();
        (self.watching_since, self.troubled_at, self.coping_at) = (now, now, now);
        self.settled_at = now;
    }

    fn follow_fleet(&mut self, history: &History, fleet: &Fleet) {
        let now = history.now();
        if let Some(before) = self.replicas.replace(fleet.replicas)
            && before != fleet.replicas
        {
            self.changes
                .record(fleet.replicas < before, now, &self.policy);
        }
        if self.stored.release.as_deref() != Some(fleet.release) {
            if self.stored.release.is_some() {
                self.capacity.doubt();
                self.trial = None;
            }
            self.stored.release = Some(fleet.release.to_owned());
        }
        if let Some(hint) = self.policy.capacity_hint
            && self.capacity.measured().is_none()
            && hint >= self.capacity.rate
        {
            self.capacity = Capacity::hinted(hint, now);
        }

        let (calm, grace) = (self.is_calm(), 2.0 * self.throughput_window());
        self.restart = Restart::follow(self.restart.take(), history, fleet.planned_restart).filter(
            |restart| fleet.planned_restart || (!calm && restart.explains_lag(history, grace)),
        );
    }

    fn observe_health(&mut self, history: &History, fleet: &Fleet) {
        let (now, tracks) = (history.now(), history.tracks());
        if now - self.pods.disturbed_at >= CALM_AFTER {
            self.settled_at = now;
        }
        if !tracks.iter().all(|track| track.known) {
            self.watching_since = now;
        }
        let behind = self.pods.behind();
        if 2 * behind <= self.pods.pods.len() {
            self.coping_at = now;
        }
        let covered = |(index, track): (usize, &Track)| track.known && fleet.owner(index).is_some();
        if behind > 0
            || self.pods.disturbed
            || self.pods.overdue
            || fleet.planned_restart
            || !tracks.iter().enumerate().all(covered)
            || 2 * self.pods.stuck(history).count() >= tracks.len()
        {
            self.troubled_at = now;
        }
    }

    /// An application that commits late looks behind while it keeps up perfectly well.
    fn learn_latency(&mut self, history: &History) {
        let Some(age) = self.pods.age_at_commit() else {
            return;
        };
        let arriving = history.arrival_rate(self.throughput_window());
        let keeps_up = (self.throughput - arriving).abs() < 0.1 * arriving;
        if keeps_up && age <= self.policy.target_delay.as_secs_f64() / 2.0 && self.restart.is_none()
        {
            self.cadence.saw_age_at_commit(age);
        }
    }

    fn store_drifting_figures(&mut self) {
        let stored = &mut self.stored;
        follow(
            &mut stored.capacity,
            Some(self.capacity.rate).filter(|&rate| rate > 0.0),
            1.15,
        );
        follow(&mut stored.commit_seconds, self.cadence.interval, 2.1);
        let real = self.capacity.fresh_until.and_then(timestamp);
        let left = |until: Timestamp| seconds(until) - self.observed_at;
        let will_do = |(stored, real)| (left(real) / 2.0..=left(real)).contains(&left(stored));
        if !stored.fresh_until.zip(real).is_some_and(will_do) {
            stored.fresh_until = real;
        }
    }
}
