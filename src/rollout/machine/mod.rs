//! One step of a rollout: from the recorded one and what is seen, to the next record and its steps.
//!
//! A wave is recorded in one pass and its pods are deleted in a later one, once the StatefulSet
//! is known to make the right replacements. Each pass can therefore be repeated or lost.

mod by_hand_off;

use super::advance::Outcome;
use super::canary::{self, ASSIGNMENT_SETTLES, Verdict};
use super::census::{Census, is_current};
use super::{Situation, relief, strategy, waves};
use crate::api::{Failure, Phase, RolloutStatus, Strategy};
use crate::plan::{Fault, Notice, Step};
use crate::view::{PodView, Sight, View};
use crate::workload::Slot;

/// One is enough, unless the successor came before the operator could remove the member.
const MAX_FORCED_REBALANCES: u32 = 2;

pub fn step<'a>(
    situation: &'a Situation<'a>,
    census: &Census<'a>,
    rollout: RolloutStatus,
    outcome: Outcome<'a>,
) -> Outcome<'a> {
    let mut machine = Machine {
        situation,
        view: &situation.view,
        census,
        rollout,
        outcome,
    };
    machine.run();
    Outcome {
        rollout: Some(machine.rollout),
        ..machine.outcome
    }
}

struct Machine<'a, 'b> {
    situation: &'a Situation<'a>,
    view: &'a View<'a>,
    census: &'b Census<'a>,
    rollout: RolloutStatus,
    outcome: Outcome<'a>,
}

impl<'a> Machine<'a, '_> {
    fn run(&mut self) {
        let mut surge = 0;
        if !self.rollout.phase.is_over() {
            self.rollout.phase = if self.rollout.proven {
                Phase::Rolling
            } else {
                Phase::Canary
            };
            self.step();
            surge = self.surge();
        }
        if self.rollout.failure != self.situation.target.failure {
            return; // Taken back in this pass.
        }
        if self.outcome.halt.is_some() {
            self.rollout.phase = Phase::Halted;
        }
        self.outcome
            .steps
            .extend(relief::provide(self.situation, self.census, surge));

        // Deleted gracefully, so that it is replaced if its node returns and never runs twice.
        if self.rollout.proven && self.rollout.revision.is_some() {
            let stranded = self
                .census
                .stranded
                .iter()
                .copied()
                .filter(|pod| pod.deleted.is_none());
            let outdated =
                stranded.filter(|pod| !is_current(self.view, &self.situation.target.release, pod));
            self.outcome.steps.extend(outdated.map(Step::delete));
        }
    }

    fn step(&mut self) {
        let doomed = self.doomed();
        if !doomed.is_empty() {
            if self.rollout.revision.is_some() {
                self.outcome
                    .steps
                    .extend(doomed.into_iter().map(Step::delete));
            }
            return;
        }
        let broken = waves::broken(self.view, self.census);
        if self.rollout.strategy == Strategy::Restart && !self.census.outdated.is_empty() {
            self.start_wave(&self.census.outdated);
        } else if !broken.is_empty() {
            self.start_wave(&broken);
        } else if self.rollout.proven {
            if !self.fail_if_most_crash() && !self.roll_by_hand_off() {
                self.roll();
            }
        } else {
            self.try_canary();
        }
    }

    /// The wave's pods that have yet to be told to stop.
    fn doomed(&self) -> Vec<&'a PodView> {
        let wave = self.rollout.wave.iter().flat_map(|wave| &wave.pods);
        wave.filter_map(|old| {
            self.view
                .pod(Slot::Main(old.ordinal))
                .filter(|pod| pod.uid == old.uid && pod.deleted.is_none())
        })
        .collect()
    }

    fn try_canary(&mut self) {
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
    fn fail_if_most_crash(&mut self) -> bool {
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

    fn roll(&mut self) {
        let shortfall = waves::shortfall(self.view, &self.rollout, self.census);
        if shortfall.starting > 0 || !self.is_quiet() {
            return;
        }
        // A pass with no wave lets a change of the count in between two.
        if self.rollout.wave.take().is_some() {
            return;
        }
        let room = self.wave_size().saturating_sub(shortfall.overdue.len());
        if self.census.outdated.is_empty() {
            self.finish();
        } else if room == 0 {
            self.halt("ProgressDeadlineExceeded", shortfall.overdue[0].clone());
        } else if self.rollout.strategy != Strategy::Surge {
            self.start_wave(&waves::next(self.view, self.census, room));
        } else if !self.give_up_surge() {
            let cover = self.serving_relief();
            if cover >= room.min(self.census.outdated.len())
                || relief::lack_of_room(self.situation, self.census).is_some()
            {
                self.start_wave(&waves::next(self.view, self.census, room.min(cover)));
            }
        }
    }

    fn finish(&mut self) {
        self.outcome.last_good = Some(&self.situation.target.release);
        if self.census.relief.len() > self.census.stranded.len() || self.is_handing_back() {
            return;
        }
        // Static members that restart with a new topic cause no rebalance, so nobody is given it.
        let unowned = self.view.witness.unowned().len();
        let owner = self
            .census
            .updated
            .iter()
            .rfind(|pod| self.view.is_serving(pod));
        let was_in_place = matches!(self.rollout.strategy, Strategy::InPlace | Strategy::HandOff)
            && self.view.witness.sight == Sight::Clear;
        if let Some(pod) = owner.filter(|_| {
            unowned > 0 && was_in_place && self.rollout.forced_rebalances < MAX_FORCED_REBALANCES
        }) {
            if self
                .view
                .witness
                .stable_since
                .is_some_and(|since| self.view.since(since) >= ASSIGNMENT_SETTLES)
            {
                let message = format!(
                    "{unowned} partitions have no owner; restarting pod {} to trigger a rebalance",
                    pod.name
                );
                self.outcome
                    .notices
                    .push(Notice::warning("Rebalancing", message));
                self.rollout.forced_rebalances += 1;
                self.rollout.wave = Some(waves::wave_of(self.situation, Strategy::Restart, &[pod]));
                self.rollout.step_time = self.view.now;
            }
            return;
        }
        self.rollout.excused.clear();
        if self.rollout.failure.is_some() {
            self.rollout.phase = Phase::RolledBack;
            self.outcome.notices.push(Notice::normal(
                "RolledBack",
                "Every pod runs the last good release again",
            ));
        } else {
            self.rollout.phase = Phase::Complete;
            self.outcome.notices.push(Notice::normal(
                "RolloutComplete",
                format!("Every pod runs release {}", self.rollout.release),
            ));
        }
    }

    fn start_wave(&mut self, pods: &[&PodView]) {
        // A pod that failed on the last good release has a fault of its own. One that failed on a
        // later attempt is the next attempt's canary, so that repeated bad releases do not spread.
        let last_good = self.outcome.last_good.map(|good| &good.digest);
        let failing = pods
            .iter()
            .filter(|pod| !self.view.is_serving(pod) && Some(&pod.release) == last_good);
        self.rollout
            .excused
            .extend(failing.filter_map(|pod| pod.ordinal()));
        self.rollout.wave = Some(waves::wave_of(self.situation, self.rollout.strategy, pods));
        self.rollout.step_time = self.view.now;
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

    fn halt(&mut self, reason: &'static str, message: String) {
        self.outcome.halt = Some(Fault { reason, message });
    }

    /// Goes on in place if not one relief pod finds room.
    fn give_up_surge(&mut self) -> bool {
        let uncovered = self.rollout.strategy == Strategy::Surge && self.serving_relief() == 0;
        let Some(why) = relief::lack_of_room(self.situation, self.census).filter(|_| uncovered)
        else {
            return false;
        };
        self.go_on_in_place(&why);
        true
    }

    fn go_on_in_place(&mut self, why: &str) {
        self.rollout.no_room = true;
        self.rollout.strategy = Strategy::InPlace;
        self.rollout.strategy_reason = format!("relief pods find no room: {why}");
        self.outcome.notices.push(Notice::warning(
            "NoRoomToSurge",
            format!("Going on in place, since {why}"),
        ));
    }

    /// How many relief pods the rollout needs now.
    fn surge(&self) -> usize {
        let present = self
            .census
            .relief
            .len()
            .saturating_sub(self.census.stranded.len());
        let remaining = self.census.outdated.len();
        match self.rollout.strategy {
            Strategy::Surge if self.rollout.phase.is_over() => 0,
            Strategy::Surge if !self.rollout.proven && self.rollout.wave.is_none() => {
                remaining.min(1)
            }
            Strategy::Surge if !self.rollout.proven && !self.rollout.excused.is_empty() => {
                remaining.min(1).max(present)
            }
            Strategy::Surge if !self.rollout.proven => present,
            Strategy::Surge if remaining > 0 || self.rollout.wave.is_some() => {
                let broken = waves::broken(self.view, self.census).len();
                self.wave_size().min(remaining - broken).max(present)
            }
            _ => 0,
        }
    }

    /// The relief pods that are up, beyond those that cover for a silent node.
    fn serving_relief(&self) -> usize {
        let serving = self
            .census
            .relief
            .iter()
            .filter(|pod| self.view.is_serving(pod))
            .count();
        serving.saturating_sub(self.census.stranded.len())
    }

    fn wave_size(&self) -> usize {
        match self.view.witness.sight {
            Sight::Clear => self
                .view
                .spec
                .rollout
                .pods_per_wave(self.situation.replicas),
            _ => 1,
        }
    }

    /// Whether the last disruption is over, or has lasted too long to wait for.
    fn is_quiet(&self) -> bool {
        !self.census.has_leavers
            && (self.view.witness.sight != Sight::Clear || !self.view.is_rebalancing())
    }
}
