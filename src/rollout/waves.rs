//! Which pods go next, and whether they may.

use super::Situation;
use super::canary::is_excused;
use super::census::Census;
use crate::api::{RolloutStatus, Strategy, Wave, WavePod};
use crate::view::{PodView, Sight, View};

/// One at a time while the broker cannot show what a wave has done.
pub fn size(view: &View, replicas: u32) -> usize {
    match view.witness.sight {
        Sight::Clear => view.spec.rollout.pods_per_wave(replicas),
        _ => 1,
    }
}

/// The places in the group that nobody is working in.
pub struct Shortfall {
    /// Pods that are expected to join soon.
    pub starting: usize,
    /// Pods past the deadline, each of which takes one place of every wave.
    pub overdue: Vec<String>,
}

pub fn shortfall(view: &View, rollout: &RolloutStatus, census: &Census) -> Shortfall {
    let deadline = view.spec.rollout.progress_deadline.0;
    let mut shortfall = Shortfall {
        starting: 0,
        overdue: vec![],
    };
    for ordinal in census.vacant.iter() {
        if view.since(rollout.step_time) < deadline {
            shortfall.starting += 1;
        } else if !rollout.excused.contains(ordinal) {
            shortfall.overdue.push(format!(
                "no pod with ordinal {ordinal} has been created; see the StatefulSet's events"
            ));
        }
    }
    for pod in census.updated.iter().filter(|pod| !view.is_serving(pod)) {
        if is_excused(rollout, pod) {
            shortfall.starting += usize::from(view.is_starting(pod));
        } else if view.since(pod.created) < deadline {
            shortfall.starting += 1;
        } else {
            let fault = pod.stuck.as_ref().map_or(
                "is not ready, or has not joined".into(),
                ToString::to_string,
            );
            shortfall.overdue.push(format!("pod {} {fault}", pod.name));
        }
    }
    shortfall
}

/// Outdated pods that do no work and will not, so that replacing them costs nothing.
pub fn broken<'a>(view: &View, census: &Census<'a>) -> Vec<&'a PodView> {
    census
        .outdated
        .iter()
        .copied()
        .filter(|pod| pod.stuck.is_some() && view.joined_at(pod).is_none())
        .collect()
}

/// Those that do no work first. Then those that keep up best, since a canary on an idle or a stuck
/// partition proves nothing.
pub fn next<'a>(view: &View, census: &Census<'a>, count: usize) -> Vec<&'a PodView> {
    let mut pods = census.outdated.clone();
    pods.sort_by_cached_key(|pod| {
        let tracks = || {
            view.partitions_of(pod)
                .filter_map(|id| view.witness.progress.of(id))
        };
        let recent = |at| view.since(at) < view.spec.target_delay.0;
        let active = tracks().any(|track| track.advanced.is_some_and(recent));
        let held_up = !active && tracks().any(|track| track.has_waiting());
        (
            view.is_serving(pod),
            tracks().next().is_none(),
            held_up,
            !active,
            std::cmp::Reverse(pod.slot),
        )
    });
    pods.truncate(count);
    pods
}

pub fn wave_of(situation: &Situation, strategy: Strategy, pods: &[&PodView]) -> Wave {
    let balance = &situation.target.release.balance;
    let roster = &situation.view.witness.roster;
    let succeeded = pods.iter().all(|pod| {
        pod.balance
            .as_ref()
            .is_some_and(|old| balance.succeeds(old))
    });
    let entry = |pod: &&PodView| {
        let members = roster
            .in_slot(pod.slot)
            .map(|entry| entry.member.id.clone())
            .collect();
        Some(WavePod {
            ordinal: pod.ordinal()?,
            uid: pod.uid.clone(),
            members,
        })
    };
    Wave {
        pods: pods.iter().filter_map(entry).collect(),
        remove_members: !matches!(strategy, Strategy::InPlace | Strategy::HandOff) || !succeeded,
    }
}
