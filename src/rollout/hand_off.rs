//! Sees each hand-off through: from a main pod to its stand-in, and back to the next main pod.
//!
//! Two processes never read under one instance id, because:
//!
//! - the ordinal has a cue from before its stand-in exists until that has ended, so every main
//!   process that starts meanwhile waits;
//! - a stand-in never restarts, and reads only once its predecessor has said that it is done, or
//!   has been seen to end.
//!
//! So deleting the stand-in is a safe way out of every state.

use jiff::SignedDuration;

use super::census::is_current;
use crate::api::{Crash, Retiree, RolloutStatus, Strategy};
use crate::plan::{Notice, Plan, Step};
use crate::view::{Door, HandOff, PodView, Sight, Stuck, View};
use crate::workload::hand_off::{Errand, GO};
use crate::workload::{Release, Slot};

/// A drain tries a refused eviction again after up to 10 s, by name, and so hits the next pod.
const EVICTION_RETRY: SignedDuration = SignedDuration::from_secs(12);
const READINESS_PATIENCE: SignedDuration = SignedDuration::from_mins(2);
const START_MARGIN: SignedDuration = SignedDuration::from_secs(10);
const CRASHES_KEPT: usize = 8;

/// The step that starts a stand-in of `release` for a main pod.
pub fn begin(view: &View, release: &Release, pod: &PodView) -> Option<Step> {
    let (lifetime_seconds, patience_seconds) =
        Errand::limits(release, view.spec.rollout.progress_deadline.0);
    let errand = Errand {
        predecessor: pod.uid.clone(),
        restarts: pod.restarts(),
        draining: super::drain::is_draining(view, pod),
        lifetime_seconds,
        patience_seconds,
    };
    Some(Step::CreateStandIn {
        ordinal: pod.ordinal()?,
        predecessor: pod.name.clone(),
        cue: errand.cue(pod.ip.as_deref(), &pod.uid),
        errand,
    })
}

/// How many more may begin. Each ordinal starts twice, so two waves at a time keep a Deployment's pace.
pub fn vacancies(view: &View, wave: usize) -> usize {
    (2 * wave).saturating_sub(HandOff::all(view.pods).filter(HandOff::is_on).count())
}

/// How many more old pods may be told to stop, so that only one wave changes release at a time.
fn openings(view: &View, replicas: u32) -> usize {
    let is_changing = |it: &HandOff| {
        let is_stopping = |pod: &PodView| pod.deleted.is_some() && !view.is_stranded(pod);
        it.is_on()
            && it.predecessor().is_some_and(is_stopping)
            && view.joined_at(it.stand_in).is_none()
    };
    let changing = HandOff::all(view.pods).filter(is_changing).count();
    super::waves::size(view, replicas).saturating_sub(changing)
}

/// Why a stand-in that has a place to run will not be able to take over.
pub fn why_unfit(view: &View, hand_off: &HandOff) -> Option<String> {
    let (pod, deadline) = (hand_off.stand_in, view.spec.rollout.progress_deadline.0);
    let Some(Door::Open(since)) = view.witness.backstage.door(pod) else {
        return None;
    };
    let unready = !pod.ready && view.since(since) > READINESS_PATIENCE.min(deadline / 2);
    (hand_off.is_warming() && unready)
        .then(|| format!("pod {} is not ready while it waits for its turn", pod.name))
}

/// Adds to `plan` what the hand-offs need. `release` is `None` while the spec cannot be run.
pub fn tend(view: &View, release: Option<&Release>, replicas: u32, plan: &mut Plan) {
    // A pod of a template that cannot wait would take the instance id from its stand-in.
    let template_must_wait = HandOff::all(view.pods).any(|it| !it.stand_in.finished)
        && plan
            .workload
            .as_ref()
            .is_some_and(|it| !it.release.hands_off());
    if template_must_wait {
        plan.workload = None;
    }
    if view.membership().is_some() {
        let roster = &view.witness.roster;
        plan.status.retirees.retain(|retiree| {
            (roster.entries()).any(|entry| retiree.members.contains(&entry.member.id))
        });
    }
    let mut tender = Tender {
        view,
        release,
        replicas,
        hurried: template_must_wait,
        openings: openings(view, replicas),
        plan,
    };
    HandOff::all(view.pods).for_each(|hand_off| tender.tend(&hand_off));
    super::cues::give(view, plan);
}

struct Tender<'a, 'b> {
    view: &'a View<'a>,
    release: Option<&'a Release>,
    replicas: u32,
    /// Whether the StatefulSet's next template is waiting for the stand-ins to go.
    hurried: bool,
    openings: usize,
    plan: &'b mut Plan,
}

impl Tender<'_, '_> {
    fn tend(&mut self, hand_off: &HandOff) {
        let (view, stand_in) = (self.view, hand_off.stand_in);
        if stand_in.deleted.is_some() {
            return;
        }
        self.note_crash(stand_in);
        let waits_in_vain = hand_off
            .predecessor()
            .is_some_and(|it| view.is_stranded(it))
            && view.joined_at(stand_in).is_none();
        if !hand_off.is_on()
            || hand_off.ordinal >= self.replicas
            || view.is_stranded(stand_in)
            || waits_in_vain
        {
            return self.delete(stand_in);
        }
        match hand_off.predecessor() {
            Some(pod) if pod.deleted.is_none() => self.warm_up(hand_off, pod),
            Some(_) => {}
            None => self.cover(hand_off),
        }
    }

    fn warm_up(&mut self, hand_off: &HandOff, predecessor: &PodView) {
        let (view, stand_in) = (self.view, hand_off.stand_in);
        let wanted = self.is_replacing(stand_in, predecessor)
            || (hand_off.errand.draining
                && self.is_current(stand_in)
                && super::drain::is_draining(view, predecessor));
        if !wanted || self.hurried || view.set.is_none_or(|set| !set.hands_off) {
            self.delete(stand_in);
        } else if view.can_take_over(stand_in) {
            if (self.is_calm() && self.openings > 0) || !hand_off.predecessor_reads() {
                self.openings = self.openings.saturating_sub(1);
                self.relieve(predecessor, stand_in);
            }
        } else if !hand_off.predecessor_reads() {
            // The predecessor's next process would wait for a stand-in that is not up.
            self.delete(stand_in);
        }
    }

    fn cover(&mut self, hand_off: &HandOff) {
        let (view, stand_in) = (self.view, hand_off.stand_in);
        let successor = hand_off.successor();
        let is_late = |pod: &PodView| {
            view.since(pod.created) > view.start_time().unwrap_or_default() * 2 + START_MARGIN
        };
        let hopeless =
            self.hurried && successor.is_none_or(|pod| pod.stuck.is_some() || is_late(pod));
        let never_ran = matches!(stand_in.stuck, Some(Stuck::Unschedulable(_)));
        if hopeless || never_ran {
            return self.delete(stand_in);
        }
        let waits = stand_in.turn.cue != GO && view.joined_at(stand_in).is_none();
        if waits && is_free(view, hand_off.ordinal) {
            self.plan.steps.push(Step::cue(stand_in, GO));
        }
        let Some(successor) = successor else {
            return;
        };
        let reads = view.is_serving(stand_in);
        if self.is_replacing(stand_in, successor) && view.is_warm(stand_in) {
            // While the stand-in proves the release, a pod of the old one waits to take over again.
            let is_proven = |it: &RolloutStatus| it.proven && it.revision.is_some();
            if self.plan.status.rollout.as_ref().is_some_and(is_proven) {
                self.delete(successor);
            }
            return;
        }
        let is_safe = !hand_off.errand.draining || view.since(successor.created) > EVICTION_RETRY;
        if (view.can_take_over(successor) && self.is_calm() && is_safe)
            || (view.is_warm(successor) && !reads && !view.is_warm(stand_in))
        {
            self.relieve(stand_in, successor);
        }
    }

    /// Stops a pod whose instance ids `next` is ready to take.
    fn relieve(&mut self, pod: &PodView, next: &PodView) {
        let view = self.view;
        let members: Vec<_> = view.members_of(pod).map(|it| it.id.clone()).collect();
        let retirees = &mut self.plan.status.retirees;
        retirees.retain(|retiree| retiree.uid != pod.uid);
        retirees.extend((!members.is_empty()).then(|| Retiree {
            uid: pod.uid.clone(),
            members,
        }));
        if !view.answers(next) && !pod.is_relief() {
            let message = format!(
                "Pod {} does not answer on its hand-off port, so it takes over by its readiness and the usual start time; check network policies",
                next.name
            );
            (self.plan.notices).push(Notice::warning("HandOffBlocked", message));
        }
        if let Some(rollout) = self.rollout().filter(|_| !pod.is_relief()) {
            rollout.step_time = view.now;
        }
        self.delete(pod);
    }

    fn note_crash(&mut self, stand_in: &PodView) {
        let cause = stand_in.turn.crash.as_ref();
        let cause = cause.filter(|_| self.is_current(stand_in));
        let Some((cause, rollout)) = cause.zip(self.plan.status.rollout.as_mut()) else {
            return;
        };
        if rollout.crashes.iter().all(|it| it.uid != stand_in.uid) {
            rollout.crashes.insert(
                0,
                Crash {
                    uid: stand_in.uid.clone(),
                    time: self.view.now,
                    message: format!("pod {} {}", stand_in.name, Stuck::Crashing(cause.clone())),
                },
            );
            rollout.crashes.truncate(CRASHES_KEPT);
        }
    }

    fn delete(&mut self, pod: &PodView) {
        let step = Step::delete(pod);
        if !self.plan.steps.contains(&step) {
            self.plan.steps.push(step);
        }
    }

    /// The rollout, while it goes by hand-off.
    fn rollout(&mut self) -> Option<&mut RolloutStatus> {
        let rollout = self.plan.status.rollout.as_mut();
        rollout.filter(|it| it.strategy == Strategy::HandOff && !it.phase.is_over())
    }

    fn is_current(&self, pod: &PodView) -> bool {
        (self.release).is_some_and(|release| is_current(self.view, release, pod))
    }

    /// Whether the rollout wants the stand-in's release in place of that of `main`.
    fn is_replacing(&mut self, stand_in: &PodView, main: &PodView) -> bool {
        self.rollout().is_some() && self.is_current(stand_in) && !self.is_current(main)
    }

    /// A classic group refuses a last commit that crosses a rebalance. A KIP-848 group does not,
    /// and looks unsettled during each hand-over.
    fn is_calm(&self) -> bool {
        let view = self.view;
        match view.witness.sight {
            Sight::Pending => false,
            Sight::Clear => {
                !view.is_rebalancing() || view.membership().is_some_and(|it| it.consumer_protocol)
            }
            Sight::Unsettled | Sight::Blind => true,
        }
    }
}

/// Whether the broker would give the ordinal's instance ids to a new process. Under KIP-848 it
/// refuses one for good while a killed member is still listed.
pub(super) fn is_free(view: &View, ordinal: u32) -> bool {
    let Some(group) = view.membership() else {
        return view.witness.sight == Sight::Blind;
    };
    let mut entries = [Slot::Main(ordinal), Slot::StandIn(ordinal)]
        .into_iter()
        .flat_map(|slot| view.witness.roster.in_slot(slot));
    !group.consumer_protocol
        || !entries.any(|entry| entry.ended.is_some() && !entry.released && entry.is_removable())
}
