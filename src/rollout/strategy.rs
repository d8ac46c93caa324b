//! Which way pods are replaced, and why.

use super::Situation;
use crate::api::{RequestedStrategy, Strategy};
use crate::view::Sight;
use crate::workload::hand_off;

/// `failure` is why hand-offs were given up, if they were.
pub fn choose(situation: &Situation, failure: Option<&str>) -> (Strategy, String) {
    let Situation { view, target, .. } = situation;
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
    let asked = |strategy| (strategy, "the spec asks for it".to_owned());
    match (
        view.spec.rollout.strategy,
        failure.or_else(|| hand_off_obstacle(situation)),
    ) {
        (RequestedStrategy::InPlace, _) => asked(Strategy::InPlace),
        (RequestedStrategy::Surge, _) => asked(Strategy::Surge),
        (RequestedStrategy::HandOff, None) => asked(Strategy::HandOff),
        (RequestedStrategy::Auto, None) => {
            (Strategy::HandOff, "the client can wait for its turn".into())
        }
        (RequestedStrategy::Auto, Some(_)) if !view.spec.client.hands_off() => next_best(situation),
        (_, Some(obstacle)) => {
            let (strategy, reason) = next_best(situation);
            (strategy, format!("{reason}; no hand-off, since {obstacle}"))
        }
    }
}

fn hand_off_obstacle(Situation { view, target, .. }: &Situation) -> Option<&'static str> {
    let release = &target.release;
    let mut balances = view.live_pods().filter_map(|pod| pod.balance.as_ref());
    let all_can_wait = release.hands_off()
        && view.set.is_some_and(|set| set.hands_off)
        && view.live_pods().all(|pod| pod.turn.can_wait);
    if !all_can_wait {
        hand_off::obstacle(view.spec).or(Some("not every pod can wait for its turn yet"))
    } else if !balances.all(|old| release.balance.succeeds(old)) {
        Some("the protocol changes")
    } else {
        (view.witness.sight == Sight::Blind).then_some("no member can be seen")
    }
}

fn next_best(situation: &Situation) -> (Strategy, String) {
    let Situation {
        view,
        target,
        replicas,
        ..
    } = situation;
    let balance = &target.release.balance;
    let in_place = |reason: &str| (Strategy::InPlace, reason.to_owned());
    let surge = |reason: &str| (Strategy::Surge, reason.to_owned());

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
