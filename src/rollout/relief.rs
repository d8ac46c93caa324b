//! Relief pods: extra members that cover for a wave, or for a pod on a silent node.

use jiff::SignedDuration;

use super::Situation;
use super::census::Census;
use crate::plan::Step;
use crate::view::{PodView, Stuck, View};
use crate::workload::Slot;

/// Time for a node autoscaler to make room.
const ROOM_PATIENCE: SignedDuration = SignedDuration::from_secs(60);

/// Creates and deletes relief pods until there are `surge` of them, and one for each stranded pod.
pub fn provide(situation: &Situation, census: &Census, surge: usize) -> Vec<Step> {
    let view = &situation.view;
    let serving = census
        .relief
        .iter()
        .filter(|pod| view.is_serving(pod))
        .count();
    // When a node returns, its pods start afresh, and their cover stays until they have.
    let starting = census.vacant.len()
        + census
            .updated
            .iter()
            .filter(|pod| view.is_starting(pod))
            .count();
    let wanted = (census.stranded.len() + surge).max(serving.min(census.stranded.len() + starting));

    let free = (0..).filter(|index| view.pod(Slot::Relief(*index)).is_none());
    let missing = if situation.relief_refused.is_some() {
        0
    } else {
        wanted.saturating_sub(census.relief.len())
    };
    let created = free.take(missing).map(|index| Step::CreateRelief { index });

    let mut current = census.relief.clone();
    current.sort_by_key(|pod| !view.is_serving(pod));

    // Outdated ones stay for as long as they do the work of current ones that have not joined.
    let (mut covering, idle): (Vec<&PodView>, Vec<_>) =
        census.outdated_relief.iter().partition(|pod| {
            view.is_serving(pod)
                && pod.balance.as_ref().is_some_and(|old| {
                    situation
                        .target
                        .release
                        .balance
                        .can_join(old, view.spec.client.profile())
                })
        });
    let spare = covering.split_off(
        census
            .stranded
            .len()
            .saturating_sub(serving)
            .min(covering.len()),
    );
    let deleted = current
        .into_iter()
        .skip(wanted)
        .chain(idle)
        .chain(spare)
        .map(Step::delete);
    created.chain(deleted).collect()
}

pub fn room_patience(view: &View) -> SignedDuration {
    ROOM_PATIENCE.min(view.spec.rollout.progress_deadline.0 / 2)
}

/// Says so if the pod has waited too long for a node.
pub fn lack_of_place(view: &View, pod: &PodView) -> Option<String> {
    let stuck = pod.stuck.as_ref()?;
    (matches!(stuck, Stuck::Unschedulable(_)) && view.since(pod.created) > room_patience(view))
        .then(|| format!("pod {} {stuck}", pod.name))
}

/// Why no more relief pods can be expected to join, if so.
pub fn lack_of_room(situation: &Situation, census: &Census) -> Option<String> {
    let view = &situation.view;
    let deadline = view.spec.rollout.progress_deadline.0;
    let mut late = (census.relief.iter())
        .filter(|pod| !view.is_serving(pod))
        .map(|pod| {
            lack_of_place(view, pod).or_else(|| {
                (view.since(pod.created) > deadline * 2)
                    .then(|| format!("pod {} has not joined", pod.name))
            })
        });
    match late.next() {
        Some(first) => first.filter(|_| late.all(|why| why.is_some())),
        None => situation.relief_refused.map(String::from),
    }
}
