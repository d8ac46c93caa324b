//! Which dead members to remove, so that their partitions need not wait out the session timeout.

use jiff::SignedDuration;

use crate::api::{RequestedStrategy, Wave};
use crate::plan::{Departure, Step};
use crate::view::{Entry, HandOff, PodView, Stuck, View};
use crate::workload::Slot;

/// Pods told to stop together end a moment apart, and one request makes one rebalance.
const BATCH_WAIT: SignedDuration = SignedDuration::from_millis(500);
/// Time for the other consumers of a new process to take over their ids, once one has.
const TAKEOVER_WAIT: SignedDuration = SignedDuration::from_secs(10);

/// `replicas` is the count that is wanted, and 0 on deletion.
pub fn propose(view: &View, replicas: u32, wave: Option<&Wave>) -> Option<Step> {
    let group = view.membership()?;
    let dead = view
        .witness
        .roster
        .entries()
        .filter(|entry| entry.is_removable());
    let mut departures = vec![];
    let mut longest_absence = SignedDuration::ZERO;
    for (entry, ended) in dead.filter_map(|entry| Some((entry, entry.ended?))) {
        let absence = view.since(ended);
        // Under KIP-848 a member that was killed keeps its instance id, and its successor is refused.
        let may_block_successor =
            group.consumer_protocol && entry.member.instance_id.is_some() && !entry.released;
        let why = why_remove(view, entry, absence, replicas, wave);
        if why.is_some() || may_block_successor {
            longest_absence = longest_absence.max(absence);
            departures.push(Departure {
                member_id: entry.member.id.clone(),
                instance_id: entry.member.instance_id.clone(),
                slot: entry.seat.slot,
                unless_released: why.is_none(),
                why: why.unwrap_or("it was killed, and would block its successor"),
            });
        }
    }
    let others_stopping = view
        .pods
        .iter()
        .any(|pod| pod.deleted.is_some() && pod.is_running());
    let urgent = departures.iter().any(|departure| departure.unless_released);
    let wait = others_stopping && longest_absence < BATCH_WAIT && !urgent;
    (!departures.is_empty() && !wait).then_some(Step::RemoveMembers(departures))
}

/// KIP-848: a pod whose process started before its killed predecessor could be removed. It was
/// refused for good, and has either exited into a back-off or stays up and reads nothing.
pub fn refused_successor<'a>(view: &View<'a>) -> Option<&'a PodView> {
    view.membership()?;
    view.live_pods()
        .filter(|pod| view.joined_at(pod).is_none() && view.hand_off_of(pod).is_none())
        .find(|pod| {
            view.witness
                .roster
                .freed_at(pod.slot)
                .is_some_and(|freed| match pod.stuck {
                    Some(Stuck::Crashing(_)) => view.since(freed) < TAKEOVER_WAIT,
                    _ => {
                        pod.is_running()
                            && view.since(freed.max(pod.created))
                                > view.start_time().unwrap_or_default() * 2 + TAKEOVER_WAIT
                    }
                })
        })
}

fn why_remove(
    view: &View,
    entry: &Entry,
    absence: SignedDuration,
    replicas: u32,
    wave: Option<&Wave>,
) -> Option<&'static str> {
    let home = entry.seat.slot.home();
    let main = view.pod(home).filter(|pod| pod.deleted.is_none());
    let hand_off = home
        .home_ordinal()
        .and_then(|it| HandOff::at(view.pods, it));
    let stand_in = hand_off.filter(HandOff::is_on).map(|it| it.stand_in);
    let pod = stand_in
        .filter(|pod| view.joined_at(pod).is_some())
        .or(main);
    let joined = pod.and_then(|pod| view.joined_at(pod));
    let is_retired = (view.status.retirees.iter()).any(|it| it.members.contains(&entry.member.id));
    let is_handed_on = main
        .into_iter()
        .chain(stand_in)
        .any(|next| next.is_running() && (is_retired || view.answers(next)));
    let wanted = match entry.seat.slot {
        Slot::Main(ordinal) | Slot::StandIn(ordinal) => ordinal < replicas,
        Slot::Relief(_) => pod.is_some(),
    };
    let wave = wave.filter(|wave| {
        wave.pods
            .iter()
            .any(|old| Slot::Main(old.ordinal) == entry.seat.slot)
    });
    let group = view.membership()?;

    if !wanted {
        Some("its pod will not come back")
    } else if entry.member.instance_id.is_none() {
        Some("it ended without leaving")
    } else if wave.is_some_and(|wave| {
        wave.remove_members
            && wave
                .pods
                .iter()
                .any(|old| old.members.contains(&entry.member.id))
    }) {
        Some("its pod is being replaced")
    } else if is_handed_on && joined.is_none() && absence < TAKEOVER_WAIT {
        None
    } else if pod.is_some_and(|pod| pod.stuck.is_some()) {
        Some("its pod cannot run")
    } else if view.is_rebalancing()
        && !group.consumer_protocol
        && absence > view.spec.client.heartbeat_interval.0 * 3
    {
        Some("a rebalance is waiting for it")
    } else if let Some(joined) = joined {
        (view.since(joined) > TAKEOVER_WAIT).then_some("its pod no longer uses that instance id")
    } else {
        returns_too_late(view, absence, wave.is_some()).then_some("its pod will be back too late")
    }
}

fn returns_too_late(view: &View, absence: SignedDuration, planned: bool) -> bool {
    if !view.witness.roster.entries().any(Entry::is_live) {
        return false;
    }
    let expected = view.start_time().unwrap_or_default();
    let keeps_partitions = !view.spec.volume_claim_templates.is_empty()
        || view.spec.rollout.strategy == RequestedStrategy::InPlace;
    if keeps_partitions || planned {
        // The member would expire anyway.
        expected > view.spec.client.session_timeout.0
    } else {
        expected >= view.tolerable_restart() || absence > view.tolerable_restart() * 3 / 2
    }
}
