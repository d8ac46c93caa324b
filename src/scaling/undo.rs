//! Taking back a scale-out that bought nothing, as when the pods share a saturated database.

use super::memory::Trial;
use super::proposal::Figure;
use super::{Proposal, Reason, Situation};

/// Seconds for which a useless scale-out is not tried again.
const RETRY_AFTER: f64 = 600.0;
/// Seconds for a group to find its pace after a rebalance.
const SETTLE: f64 = 10.0;
/// The growth in pods that should show in throughput.
const CLEAR_STEP: f64 = 1.3;
/// Throughputs within this factor of each other count as the same.
pub(super) const SAME: f64 = 1.15;

impl Situation<'_> {
    pub(super) fn undo(&self) -> Option<Proposal> {
        let trial = self.law.trial.as_ref()?;
        let (from, throughput) = (self.fleet.replicas, self.law.throughput);
        if !self.has_found_its_pace() || trial.vindicated {
            return None;
        }
        if let Some(tried) = trial.undone {
            let why = format_args!(
                "throughput fell from {} to {} msg/s with fewer pods",
                Figure(trial.throughput),
                Figure(throughput),
            );
            let replicas = tried.min(self.most());
            let fell = throughput * SAME < trial.throughput && replicas > from;
            return fell.then(|| Proposal::new(from, replicas, Reason::ThroughputFell, why));
        }

        let replicas = trial.from.max(self.fewest());
        let useless = self.bought_nothing(replicas, trial.throughput);
        let allowed = !self.fleet.stateful
            && self.law.restart.is_none()
            && self.history.tracks().iter().all(|track| track.known)
            && self.since_change() >= self.policy.cooldown_down.as_secs_f64();
        let why = format_args!(
            "{from} pods do {} msg/s and {} did {}, so something they share is the limit",
            Figure(throughput),
            trial.from,
            Figure(trial.throughput),
        );
        (useless && allowed).then(|| Proposal::new(from, replicas, Reason::NoGain, why))
    }

    /// Whether the pods are behind, and do no more than clearly fewer did.
    pub(super) fn bought_nothing(&self, fewer: u32, their_throughput: f64) -> bool {
        let (throughput, window) = (self.law.throughput, self.law.throughput_window());
        f64::from(self.fleet.replicas) >= CLEAR_STEP * f64::from(fewer)
            && self.now - self.law.coping_at >= window
            && throughput < SAME * their_throughput
            && throughput * SAME < self.history.arrival_rate(window)
    }

    /// Whether the throughput was measured wholly with the present pods.
    pub(super) fn has_found_its_pace(&self) -> bool {
        let steady_for = self
            .since_change()
            .min(self.now - self.law.pods.disturbed_at);
        self.fleet.is_complete() && steady_for >= SETTLE + self.law.throughput_window()
    }

    /// Whether the trial has nothing more to say: the group caught up, or the limit may have gone.
    pub(super) fn is_over(&self, trial: &Trial) -> bool {
        let lifted = self.has_found_its_pace() && self.law.throughput > SAME * trial.throughput;
        let caught_up = self.law.is_calm() && self.fleet.is_complete();
        caught_up || (trial.undone.is_some() && (lifted || self.since_change() > RETRY_AFTER))
    }
}

/// The trial after a proposal has been taken, at a throughput.
pub(super) fn trial_after(
    trial: Option<Trial>,
    proposal: &Proposal,
    throughput: f64,
) -> Option<Trial> {
    let throughput = super::proposal::significant(throughput, 3);
    match proposal.reason {
        Reason::ArrivalRate | Reason::Backlog => trial.or(Some(Trial {
            from: proposal.from,
            throughput,
            ..Trial::default()
        })),
        Reason::NoGain => trial.map(|trial| Trial {
            throughput,
            undone: Some(proposal.from),
            ..trial
        }),
        Reason::ThroughputFell => trial.map(|trial| Trial {
            undone: None,
            vindicated: true,
            ..trial
        }),
        Reason::MessagesWaiting | Reason::Idle | Reason::SpareCapacity | Reason::Probe => None,
    }
}
