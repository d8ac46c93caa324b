//! Whether the rollout in status goes on, or a new one begins.

use super::census::Census;
use super::{Situation, strategy};
use crate::api::{Phase, RolloutStatus, Strategy};
use crate::plan::Notice;

/// The recorded rollout, unless a new spec or a restart has overtaken it.
pub fn resume(situation: &Situation, census: &Census) -> Option<RolloutStatus> {
    let mut rollout = situation
        .view
        .status
        .rollout
        .clone()
        .filter(|rollout| rollout.release == situation.target.release.digest)?;
    let revision = revision_of_target(situation);
    let revised = rollout.revision.is_some() && revision.is_some() && rollout.revision != revision;
    let reopened = rollout.phase.is_over()
        && (!census.outdated.is_empty() || (!rollout.proven && situation.replicas > 0));
    rollout.revision = revision.or(rollout.revision);
    rollout.failure.clone_from(&situation.target.failure);
    if rollout.phase == Phase::RolledBack && rollout.failure.is_none() {
        rollout.phase = Phase::Complete;
    }
    (!revised && !reopened).then_some(rollout)
}

fn revision_of_target(situation: &Situation) -> Option<String> {
    situation
        .view
        .set
        .filter(|set| set.release == situation.target.release.digest)?
        .revision
        .clone()
}

pub fn begin(situation: &Situation, census: &Census, notices: &mut Vec<Notice>) -> RolloutStatus {
    let Situation { view, target, .. } = situation;
    let (strategy, strategy_reason) = strategy::choose(situation, None);
    if !census.outdated.is_empty() && target.failure.is_none() {
        let message = format!(
            "Replacing {} pods, {strategy:?}: {strategy_reason}",
            census.outdated.len()
        );
        notices.push(match strategy {
            Strategy::Restart => Notice::warning("StoppingGroup", message),
            _ => Notice::normal("RolloutStarted", message),
        });
    }
    let is_last_good = view
        .set
        .and_then(|set| set.last_good.as_ref())
        .is_some_and(|good| good.digest == target.release.digest);
    RolloutStatus {
        phase: Phase::Canary,
        strategy,
        strategy_reason,
        release: target.release.digest.clone(),
        revision: revision_of_target(situation),
        step_time: view.now,
        proven: target.failure.is_some() || (is_last_good && census.outdated.is_empty()),
        began_unsettled: view.witness.unsettled_since.is_some(),
        no_room: false,
        no_hand_off: false,
        crashes: vec![],
        forced_rebalances: 0,
        excused: vec![],
        wave: None,
        failure: target.failure.clone(),
    }
}
