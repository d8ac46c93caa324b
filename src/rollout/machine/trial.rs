//! What follows from the verdict on a release: it is proven, taken back, or halted.

use super::Machine;
use crate::api::{Failure, Phase, Strategy};
use crate::rollout::canary::{self, Verdict};
use crate::rollout::{strategy, waves};

impl Machine<'_, '_> {
    pub(super) fn try_canary(&mut self) {
        let nothing_to_replace = self.census.outdated.is_empty();
        match canary::judge(self.situation, &self.rollout, self.census) {
            _ if self.situation.replicas == 0 => self.rollout.phase = Phase::Complete,
            _ if self.give_up_surge() || self.give_up_hand_off() => {}
            _ if self.rollout.strategy == Strategy::HandOff
                && self.rollout.crashes.len() >= 2
                && !nothing_to_replace =>
            {
                self.fail(self.rollout.crashes[0].message.clone())
            }
            Some(Verdict::Passed) => self.prove(),
            // The pod that it replaced had no partition either, or there is none to take.
            Some(Verdict::Idle)
                if !self.census.updated.is_empty()
                    || !self.census.stand_ins.is_empty()
                    || nothing_to_replace =>
            {
                self.prove()
            }
            Some(Verdict::Failed(why)) => self.fail(why),
            Some(Verdict::FaultElsewhere(why)) => {
                self.halt("BadRelease", format!("{why}. Nothing is taken back"))
            }
            Some(Verdict::Waiting) => {}
            None if self.rollout.strategy == Strategy::Surge && !nothing_to_replace => {}
            // An idle relief pod gets its partitions from the first pod to stop.
            None | Some(Verdict::Idle) => {
                let shortfall = waves::shortfall(self.view, &self.rollout, self.census);
                if let Some(why) = shortfall
                    .overdue
                    .first()
                    .filter(|_| self.rollout.wave.is_some() || nothing_to_replace)
                {
                    self.fail(why.clone());
                } else if shortfall.starting == 0
                    && self.is_quiet()
                    && !nothing_to_replace
                    && !self.try_by_hand_off()
                {
                    self.start_wave(&waves::next(self.view, self.census, 1));
                }
            }
        }
    }

    fn prove(&mut self) {
        self.rollout.proven = true;
        self.rollout.phase = Phase::Rolling;
        self.outcome
            .last_good
            .get_or_insert(&self.situation.target.release);
        // The first pod has measured the new release's start.
        if !self.rollout.no_room && !self.rollout.no_hand_off && !self.census.outdated.is_empty() {
            (self.rollout.strategy, self.rollout.strategy_reason) =
                strategy::choose(self.situation, None);
        }
    }

    /// Takes the release back if most of its pods crash while old ones remain.
    pub(super) fn fail_if_most_crash(&mut self) -> bool {
        let judged: Vec<_> = self
            .census
            .new_pods()
            .filter(|pod| !canary::is_excused(&self.rollout, pod))
            .collect();
        let mut faults: Vec<_> = judged
            .iter()
            .filter_map(|pod| canary::fatal_fault(self.view, pod))
            .collect();
        let failed = faults.len() * 2 > judged.len()
            && self.rollout.failure.is_none()
            && !self.census.outdated.is_empty();
        if failed {
            self.fail(faults.swap_remove(0));
        }
        failed
    }

    fn fail(&mut self, why: String) {
        let target = self.situation.target;
        let obstacle = match self.outcome.last_good {
            None => "It is the first release, so there is nothing to return to".into(),
            Some(good) if good.digest == target.release.digest => {
                "The template has not changed, so there is nothing to return to".into()
            }
            Some(_) if !self.view.spec.rollout.auto_rollback => {
                "spec.rollout.autoRollback is off".into()
            }
            Some(good) => match self.situation.missing_reference {
                Some(missing) => {
                    format!("The last good release cannot return, since {missing} is gone")
                }
                None => {
                    let message = format!(
                        "{why}. The release is taken back; a new spec or a restart tries again"
                    );
                    // The next pass finds the failure, and begins a rollout of the last good release.
                    self.rollout.failure = Some(Failure {
                        attempt: target.attempt.clone(),
                        message,
                    });
                    self.rollout.wave = None;
                    self.outcome.template = good;
                    return;
                }
            },
        };
        self.halt("BadRelease", format!("{why}. {obstacle}"));
    }
}
