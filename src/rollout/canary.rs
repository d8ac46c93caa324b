//! Judges a release by its first pods.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::Situation;
use super::census::Census;
use crate::api::RolloutStatus;
use crate::view::{PodView, Sight, Stuck, Track, View};
use crate::workload::hand_off::GO;

/// A pod that dies on its first messages should get the time to.
const SOAK: SignedDuration = SignedDuration::from_secs(3);
const SOAK_AFTER_A_CRASH: SignedDuration = SignedDuration::from_secs(30);
/// A registry can hiccup, and a ConfigMap can be applied a moment late.
const START_FAULT_PATIENCE: SignedDuration = SignedDuration::from_secs(30);
/// A cooperative rebalance is stable for a moment between its two rounds.
pub const ASSIGNMENT_SETTLES: SignedDuration = SignedDuration::from_secs(3);

/// From the least to the most telling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It has joined, but owns no partition to prove itself on.
    Idle,
    Waiting,
    /// It does not work, and neither does the old release.
    FaultElsewhere(String),
    Failed(String),
    Passed,
}

/// `None` while no pod that can speak for the release exists.
pub fn judge(situation: &Situation, rollout: &RolloutStatus, census: &Census) -> Option<Verdict> {
    let verdict = |pod: &PodView| match judge_pod(situation, rollout, census, pod) {
        verdict if !is_excused(rollout, pod) || verdict == Verdict::Passed => Some(verdict),
        Verdict::Failed(why) if census.outdated.is_empty() => Some(Verdict::FaultElsewhere(
            format!("{why}; it was broken before too"),
        )),
        verdict => census.outdated.is_empty().then_some(verdict),
    };
    census.new_pods().filter_map(verdict).max()
}

pub fn is_excused(rollout: &RolloutStatus, pod: &PodView) -> bool {
    pod.ordinal()
        .is_some_and(|ordinal| rollout.excused.contains(&ordinal))
}

/// A fault that no more waiting will cure.
pub fn fatal_fault(view: &View, pod: &PodView) -> Option<String> {
    let stuck = pod.stuck.as_ref().filter(|stuck| match stuck {
        Stuck::Crashing(_) => true,
        Stuck::CannotStart(_) => view.since(pod.created) > START_FAULT_PATIENCE,
        Stuck::Unschedulable(_) => false,
    })?;
    Some(format!("pod {} {stuck}", pod.name))
}

fn judge_pod(
    situation: &Situation,
    rollout: &RolloutStatus,
    census: &Census,
    pod: &PodView,
) -> Verdict {
    let view = &situation.view;
    if let Some(why) = fatal_fault(view, pod) {
        return Verdict::Failed(why);
    }
    let in_old_storm = view.witness.sight == Sight::Unsettled && rollout.began_unsettled;
    let verdict = match view.joined_at(pod) {
        _ if !view.is_serving(pod) => Verdict::Waiting,
        Some(joined) if view.witness.sight != Sight::Blind => {
            let crashed = pod.processes.iter().any(|process| process.restarts > 0);
            match judge_reading(situation, census, pod, view.since(joined)) {
                Verdict::Failed(why) if !in_old_storm => Verdict::Failed(why),
                _ if view.since(joined) < if crashed { SOAK_AFTER_A_CRASH } else { SOAK } => {
                    Verdict::Waiting
                }
                _ if in_old_storm => Verdict::Passed,
                verdict => verdict,
            }
        }
        _ => Verdict::Passed,
    };
    // A stand-in that has been given its turn has no more starting to do, and nobody else reads.
    let deadline = view.spec.rollout.progress_deadline.0;
    let deadline = if pod.turn.cue == GO && view.answers(pod) && view.joined_at(pod).is_none() {
        deadline.min(view.spec.client.session_timeout.0)
    } else {
        deadline
    };
    if verdict != Verdict::Waiting
        || view.since(
            view.joined_at(pod)
                .unwrap_or(pod.created)
                .max(rollout.step_time),
        ) < deadline
    {
        return verdict;
    }
    let fault = match (&pod.stuck, view.joined_at(pod)) {
        (Some(stuck), _) => stuck.to_string(),
        (None, None) => "has not joined the group".into(),
        (None, Some(_)) if !pod.ready => "is not ready".into(),
        (None, Some(_)) => "has made no progress".into(),
    };
    Verdict::Failed(format!("pod {} {fault} after {deadline:#}", pod.name))
}

fn judge_reading(
    situation: &Situation,
    census: &Census,
    pod: &PodView,
    joined_for: SignedDuration,
) -> Verdict {
    let view = &situation.view;
    let patience = (view.spec.target_delay.0 * 2)
        .max(situation.commit_interval * 3)
        .min(view.spec.rollout.progress_deadline.0 / 2);
    if let Some(topic) = unsubscribed_topic(view, pod) {
        // Another listener in the same process may be about to join.
        let why = format!("pod {} does not subscribe to topic {topic:?}", pod.name);
        return if joined_for > patience / 2 {
            Verdict::Failed(why)
        } else {
            Verdict::Waiting
        };
    }

    let mut topics: BTreeMap<&str, Vec<&Track>> = BTreeMap::new();
    for partition in view.partitions_of(pod) {
        // A partition whose offsets cannot be read has no track, and is no evidence either way.
        topics
            .entry(&partition.topic)
            .or_default()
            .extend(view.witness.progress.of(partition));
    }
    if topics.is_empty() {
        let settled = view
            .witness
            .stable_since
            .is_some_and(|since| view.since(since) >= ASSIGNMENT_SETTLES);
        return if settled {
            Verdict::Idle
        } else {
            Verdict::Waiting
        };
    }
    let unread = topics.iter().find(|(_, tracks)| {
        tracks.iter().all(|track| track.advanced.is_none())
            && tracks
                .iter()
                .any(|track| track.has_waiting() || view.since(track.since) < SOAK)
    });
    let Some((topic, tracks)) = unread else {
        return Verdict::Passed;
    };
    if tracks
        .iter()
        .all(|track| view.since(track.since) < patience)
    {
        return Verdict::Waiting;
    }

    let why = format!(
        "pod {} has consumed nothing from topic {topic:?} for {patience:#} while messages wait",
        pod.name
    );
    let old_partitions = census
        .outdated
        .iter()
        .flat_map(|old| view.partitions_of(old));
    let old_tracks: Vec<&Track> = old_partitions
        .filter(|id| *id.topic == **topic)
        .filter_map(|id| view.witness.progress.of(id))
        .collect();
    let old_ones_progress = old_tracks
        .iter()
        .any(|track| track.advanced.is_some_and(|at| view.since(at) < patience));
    // In a small group no old pod may be left on the topic, and then its last moments count.
    let old_ones_did = old_tracks.is_empty() && tracks.iter().any(|track| track.inherited_moving);
    if old_ones_progress || old_ones_did {
        Verdict::Failed(why)
    } else {
        Verdict::FaultElsewhere(format!("{why}, and no pod of an older release does better"))
    }
}

fn unsubscribed_topic<'a>(view: &View<'a>, pod: &PodView) -> Option<&'a String> {
    let subscriptions: Vec<&Vec<String>> = view
        .members_of(pod)
        .map(|member| member.subscription.as_ref())
        .collect::<Option<_>>()?;
    let missing = &view.witness.reading.as_ref()?.missing_topics;
    let mut declared = view
        .spec
        .topics
        .iter()
        .filter(|topic| !missing.contains(topic));
    declared.find(|topic| !subscriptions.iter().any(|topics| topics.contains(topic)))
}
