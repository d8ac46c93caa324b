//! Which pods get a stand-in next, and when a rollout stops trying.
//!
//! There are no recorded waves: the stand-ins are the record, and each place is filled as it comes free.

use super::Machine;
use crate::api::Strategy;
use crate::plan::Notice;
use crate::rollout::census::is_current;
use crate::rollout::{drain, hand_off, relief, strategy, waves};
use crate::view::{HandOff, PodView};
use crate::workload::Slot;

/// Once the release is proven. Stand-ins do not restart, so nothing else would slow a crash loop.
const MOST_CRASHES: usize = 3;

impl<'a> Machine<'a, '_> {
    /// Whether the first pod is a stand-in.
    pub(super) fn try_by_hand_off(&mut self) -> bool {
        if self.rollout.strategy != Strategy::HandOff {
            return false;
        }
        let is_clearing = HandOff::all(self.view.pods)
            .any(|it| self.is_of_release(it.stand_in) && !self.view.is_stranded(it.stand_in));
        if !is_clearing {
            self.begin_hand_offs(1);
        }
        is_clearing || self.relievable().next().is_some()
    }

    /// False once ordinary waves are to do the rest.
    pub(super) fn roll_by_hand_off(&mut self) -> bool {
        if self.rollout.strategy != Strategy::HandOff
            || self.rollout.wave.is_some()
            || self.relievable().next().is_none()
        {
            return false;
        }
        let overdue = waves::shortfall(self.view, &self.rollout, self.census).overdue;
        let wave = self.wave_size().saturating_sub(overdue.len());
        if wave == 0 {
            self.halt("ProgressDeadlineExceeded", overdue[0].clone());
        } else if !self.give_up_hand_off() {
            self.begin_hand_offs(hand_off::vacancies(self.view, wave));
        }
        true
    }

    /// Whether a stand-in that has been relieved is still stopping.
    pub(super) fn is_handing_back(&self) -> bool {
        HandOff::all(self.view.pods)
            .any(|it| it.stand_in.deleted.is_some() && !self.view.is_stranded(it.stand_in))
    }

    pub(super) fn give_up_hand_off(&mut self) -> bool {
        if self.rollout.strategy != Strategy::HandOff || self.census.outdated.is_empty() {
            return false;
        }
        if let Some(why) = self.lack_of_room() {
            self.go_on_in_place(&why);
        } else if let Some(why) = self.why_stand_ins_fail() {
            self.rollout.no_hand_off = true;
            (self.rollout.strategy, self.rollout.strategy_reason) =
                strategy::choose(self.situation, Some(&why));
            let message = format!("Going on by {:?}, since {why}", self.rollout.strategy);
            (self.outcome.notices).push(Notice::warning("HandOffGivenUp", message));
        }
        self.rollout.strategy != Strategy::HandOff
    }

    /// While one stand-in has a place, the others get it in turn.
    fn lack_of_room(&self) -> Option<String> {
        let view = self.view;
        let mut lacks = HandOff::all(view.pods).map(|it| relief::lack_of_place(view, it.stand_in));
        match lacks.next() {
            Some(first) => first.filter(|_| lacks.all(|lack| lack.is_some())),
            None if self.rollout.proven
                && view.since(self.rollout.step_time) < relief::room_patience(view) * 2 =>
            {
                None
            }
            None => self.situation.relief_refused.map(String::from),
        }
    }

    fn why_stand_ins_fail(&self) -> Option<String> {
        let (view, proven) = (self.view, self.rollout.proven);
        if proven && self.rollout.crashes.len() >= MOST_CRASHES {
            return Some(self.rollout.crashes[0].message.clone());
        }
        let deadline = view.spec.rollout.progress_deadline.0;
        let mut ours = (self.census.stand_ins.iter()).filter_map(|pod| view.hand_off_of(pod));
        ours.find_map(|it| {
            let is_late = proven && it.is_warming() && view.since(it.stand_in.created) > deadline;
            hand_off::why_unfit(view, &it).or_else(|| {
                is_late.then(|| format!("pod {} has not started in time", it.stand_in.name))
            })
        })
    }

    fn begin_hand_offs(&mut self, count: usize) {
        if count == 0 || self.situation.relief_refused.is_some() {
            return;
        }
        let (view, release) = (self.view, &self.situation.target.release);
        let mut pods = waves::next(view, self.census, usize::MAX);
        pods.retain(|pod| {
            self.is_relievable(pod) && view.hand_off_of(pod).is_none() && !self.is_taking_over(pod)
        });
        pods.sort_by_key(|pod| !drain::is_draining(view, pod));
        let first = pods.into_iter().take(count);
        (self.outcome.steps).extend(first.filter_map(|pod| hand_off::begin(view, release, pod)));
    }

    fn relievable(&self) -> impl Iterator<Item = &'a PodView> {
        (self.census.outdated.iter().copied()).filter(|pod| self.is_relievable(pod))
    }

    /// A pod that is not up has nothing to hand over, and is simply replaced.
    fn is_relievable(&self, pod: &PodView) -> bool {
        let is_in_hand = (self.view.hand_off_of(pod))
            .is_some_and(|it| it.is_warming() || self.is_of_release(it.stand_in));
        self.view.is_warm(pod) || is_in_hand
    }

    /// Whether the pod has yet to follow its last stand-in. A new cue would keep it waiting.
    fn is_taking_over(&self, pod: &PodView) -> bool {
        let witness = self.view.witness;
        let is_pending = |ordinal| {
            witness.backstage.cues.contains_key(&ordinal)
                || [pod.slot, Slot::StandIn(ordinal)]
                    .into_iter()
                    .any(|slot| witness.roster.in_slot(slot).next().is_some())
        };
        self.view.joined_at(pod).is_none() && pod.ordinal().is_some_and(is_pending)
    }

    fn is_of_release(&self, pod: &PodView) -> bool {
        is_current(self.view, &self.situation.target.release, pod)
    }
}
