//! Which way pods are replaced, and why.

use super::Situation;
use crate::api::{RequestedStrategy, Strategy};
use crate::view::Sight;

pub fn choose(situation: &Situation) -> (Strategy, String) {
    let Situation {
        view,
        target,
        replicas,
        ..
    } = situation;
    let balance = &target.release.balance;
    let mut present = view.live_pods().filter_map(|pod| pod.balance.as_ref());
    if let Some(old) = present.find(|old| !balance.can_join(old, view.spec.client.profile())) {
        return (
            Strategy::Restart,
            format!(
                "members that use {old} and {balance} cannot share a group, so all pods stop once"
            ),
        );
    }
    let in_place = |reason: &str| (Strategy::InPlace, reason.to_owned());
    let surge = |reason: &str| (Strategy::Surge, reason.to_owned());
    match view.spec.rollout.strategy {
        RequestedStrategy::InPlace => return in_place("the spec asks for it"),
        RequestedStrategy::Surge => return surge("the spec asks for it"),
        RequestedStrategy::Auto => {}
    }

    if !target.release.claims.is_empty() {
        return in_place("the pods have volumes");
    }
    if !view
        .live_pods()
        .filter_map(|pod| pod.balance.as_ref())
        .all(|old| balance.succeeds(old))
    {
        return surge("a new pod cannot take over its predecessor's membership");
    }
    if view.witness.sight == Sight::Blind || situation.removal_refused {
        return in_place("the members of relief pods could not be removed afterwards");
    }
    if *replicas < 2 {
        return surge("the only pod needs cover");
    }
    let limit = view.tolerable_restart();
    match view.start_time() {
        Some(start) if start < limit => {
            in_place(&format!("a pod starts in {start:#}, under {limit:#}"))
        }
        Some(start) => surge(&format!(
            "a pod takes {start:#} to start, not under {limit:#}"
        )),
        None => surge("no start has been measured yet"),
    }
}
