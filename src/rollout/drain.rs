//! Moves pods off cordoned nodes by hand-off, and keeps evictions away from them meanwhile.

use super::census::is_current;
use super::{Situation, hand_off, relief};
use crate::api::RequestedStrategy;
use crate::plan::Step;
use crate::view::{HandOff, PodView, View};

const MOST_CRASHES: usize = 2;

/// How the PodDisruptionBudget departs from the spec's while pods are being moved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shelter {
    /// Whether to refuse every eviction, since a pod's stand-in is still to come.
    pub closed: bool,
    /// The ordinals that a stand-in reads for, so that evicting their pods costs nothing.
    pub covered: Vec<u32>,
}

/// Whether the pod is to leave its node. One that came after the cordon tolerates it, and so would the next.
pub fn is_draining(view: &View, pod: &PodView) -> bool {
    let cordoned = &view.witness.backstage.cordoned;
    let since = pod.node.as_ref().and_then(|node| cordoned.get(node));
    since.is_some_and(|since| {
        pod.created <= *since && view.since(*since) < view.spec.rollout.progress_deadline.0
    })
}

/// Adds to the rollout's `steps`.
pub fn relieve(situation: &Situation, steps: &mut Vec<Step>) -> Shelter {
    let (view, release) = (&situation.view, &situation.target.release);
    let for_drains = || HandOff::all(view.pods).filter(|it| it.errand.draining && it.is_on());
    let mut shelter = Shelter {
        closed: false,
        covered: (for_drains().filter(|it| !it.is_warming()))
            .map(|it| it.ordinal)
            .collect(),
    };
    let warming = || for_drains().filter(HandOff::is_warming);
    let thwarted = (situation.relief_refused.is_some() && for_drains().next().is_none())
        || warming().any(|it| {
            relief::lack_of_place(view, it.stand_in).is_some()
                || hand_off::why_unfit(view, &it).is_some()
        });
    if thwarted {
        return shelter;
    }
    let waiting: Vec<_> = (view.live_pods())
        .filter(|pod| pod.ordinal().is_some_and(|it| it < situation.replicas))
        .filter(|pod| is_draining(view, pod) && is_current(view, release, pod))
        .filter(|pod| view.is_serving(pod) && view.hand_off_of(pod).is_none())
        .filter(|_| can_relieve(situation))
        .collect();
    shelter.closed = !waiting.is_empty() || warming().next().is_some();
    let is_busy = steps
        .iter()
        .any(|step| matches!(step, Step::CreateStandIn { .. } | Step::DeletePod { .. }));
    if !is_busy && situation.relief_refused.is_none() {
        let wave = view.spec.rollout.pods_per_wave(situation.replicas);
        let first = waiting.into_iter().take(hand_off::vacancies(view, wave));
        steps.extend(first.filter_map(|pod| hand_off::begin(view, release, pod)));
    }
    shelter
}

fn can_relieve(situation: &Situation) -> bool {
    let (view, release) = (&situation.view, &situation.target.release);
    let allowed = matches!(
        view.spec.rollout.strategy,
        RequestedStrategy::Auto | RequestedStrategy::HandOff
    );
    let is_proven = (view.set.and_then(|set| set.last_good.as_ref()))
        .is_some_and(|good| good.digest == release.digest)
        || (view.status.rollout.as_ref())
            .is_some_and(|rollout| rollout.proven && rollout.release == release.digest);
    let crashes = (view.status.rollout.iter())
        .flat_map(|rollout| &rollout.crashes)
        .filter(|crash| view.since(crash.time) < view.spec.rollout.progress_deadline.0);
    allowed
        && is_proven
        && release.hands_off()
        && view.set.is_some_and(|set| set.hands_off)
        && crashes.count() < MOST_CRASHES
}
