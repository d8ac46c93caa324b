//! What a pass proposes for the pods, and which template the StatefulSet holds meanwhile.

use jiff::SignedDuration;

use super::census::Census;
use super::{Target, machine, record};
use crate::api::{Phase, RolloutStatus};
use crate::plan::{Fault, Notice, Step};
use crate::view::{Sight, View};
use crate::workload::Release;

pub struct Situation<'a> {
    pub view: View<'a>,
    pub target: &'a Target,
    pub replicas: u32,
    pub commit_interval: SignedDuration,
    pub removal_refused: bool,
    /// Why the API server has just refused a relief pod.
    pub relief_refused: Option<&'a str>,
    /// Something that the last good release needs and that no longer exists.
    pub missing_reference: Option<&'a str>,
}

pub struct Outcome<'a> {
    pub rollout: Option<RolloutStatus>,
    /// What the StatefulSet is to make pods from.
    pub template: &'a Release,
    pub last_good: Option<&'a Release>,
    pub steps: Vec<Step>,
    pub notices: Vec<Notice>,
    pub halt: Option<Fault>,
    /// How many pods run another release.
    pub outdated: usize,
}

pub fn advance<'a>(situation: &'a Situation<'a>) -> Outcome<'a> {
    let Situation { view, target, .. } = situation;
    let census = Census::take(view, &target.release, situation.replicas);
    // Status is never stale when it is acted on, whereas the StatefulSet may be.
    let is_complete = (view.status.rollout.as_ref()).is_some_and(|rollout| {
        rollout.phase == Phase::Complete && rollout.release == target.release.digest
    });
    let last_good = is_complete
        .then_some(&target.release)
        .or(view.set.and_then(|set| set.last_good.as_ref()));
    let mut outcome = Outcome {
        rollout: view.status.rollout.clone(),
        template: &target.release,
        last_good,
        steps: vec![],
        notices: vec![],
        halt: None,
        outdated: census.outdated.len(),
    };
    let set_is_known = view.set.is_some_and(|set| set.revision.is_some());
    if set_is_known && view.witness.sight != Sight::Pending {
        let rollout = record::resume(situation, &census)
            .unwrap_or_else(|| record::begin(situation, &census, &mut outcome.notices));
        outcome = machine::step(situation, &census, rollout, outcome);
    }

    // Until a relief pod has proved the release, a pod that restarts by chance gets the old one.
    let committed = outcome.rollout.as_ref().is_some_and(|rollout| {
        rollout.release == target.release.digest
            && (rollout.proven || rollout.wave.is_some() || rollout.phase.is_over())
    });
    if let Some(good) = last_good
        .filter(|good| !committed && view.set.is_some_and(|set| set.release == good.digest))
    {
        outcome.template = if good.digest == target.release.digest {
            &target.release
        } else {
            good
        };
    }
    outcome
}
