//! One step of a rollout: from the recorded one and what is seen, to the next record and its steps.
//!
//! A wave is recorded in one pass and its pods are deleted in a later one, once the StatefulSet
//! is known to make the right replacements. Each pass can therefore be repeated or lost.

mod by_hand_off;
mod by_surge;
mod trial;

use super::advance::Outcome;
use super::canary::ASSIGNMENT_SETTLES;
use super::census::{Census, is_current};
use super::{Situation, relief, waves};
use crate::api::{Phase, RolloutStatus, Strategy};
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

    fn halt(&mut self, reason: &'static str, message: String) {
        self.outcome.halt = Some(Fault { reason, message });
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

    fn wave_size(&self) -> usize {
        waves::size(self.view, self.situation.replicas)
    }

    /// Whether the last disruption is over, or has lasted too long to wait for.
    fn is_quiet(&self) -> bool {
        !self.census.has_leavers
            && (self.view.witness.sight != Sight::Clear || !self.view.is_rebalancing())
    }
}
