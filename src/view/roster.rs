//! Which container run made each member.
//!
//! A stopped static member stays listed, with its partitions, so being listed proves nothing. Each
//! member id is bound to the run that was up when it appeared, and is dead once that run has ended.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::{HandOff, PodView};
use crate::api::ConsumerGroupStatus;
use crate::lag::{Member, Membership};
use crate::plan::Departure;
use crate::workload::{Identity, Seat, Slot};

/// A process can join before the kubelet has reported it running.
const REPORT_LAG: SignedDuration = SignedDuration::from_secs(20);
const REPORT_LAG_WHEN_STUCK: SignedDuration = SignedDuration::from_secs(4);
/// A process that has been fenced finds out at its next heartbeat, and exits.
const FENCED_EXIT: SignedDuration = SignedDuration::from_secs(10);
/// A start is measured only if the group was also read this shortly before the member appeared.
const MEASURABLE_GAP: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Run {
    pod_uid: String,
    restarts: i32,
}

impl Run {
    /// The seat's latest run, and whether it is up.
    fn latest(pod: Option<&PodView>, seat: Seat) -> Option<(Self, bool)> {
        let (pod, process) = pod.zip(pod?.processes.get(seat.container))?;
        Some((
            Self {
                pod_uid: pod.uid.clone(),
                restarts: process.restarts,
            },
            process.running,
        ))
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub member: Member,
    pub seat: Seat,
    /// Whether it carries one of our ids, rather than only coming from a pod's address.
    named: bool,
    pub seen: Timestamp,
    /// When its process was known to be gone.
    pub ended: Option<Timestamp>,
    /// KIP-848: it closed cleanly, so a successor can take its instance id.
    pub released: bool,
    /// The broker has been asked to remove it, and has not refused.
    dismissed: bool,

    pub(super) is_first_of_its_pod: bool,
    run: Option<Run>,
    /// The seat's latest run when it appeared, if that run had had a member with this id already.
    usurped: Option<Run>,
    /// Whether that was the last run before the member was taken for dead.
    impostor: bool,
}

impl Entry {
    pub fn is_live(&self) -> bool {
        self.run.is_some() && self.ended.is_none()
    }

    /// Whether it seems dead only because another process has taken our instance id. That process
    /// would rejoin after each removal, so it is left alone.
    pub fn is_impostor(&self) -> bool {
        self.impostor
    }

    pub fn is_named(&self) -> bool {
        self.named
    }

    pub fn is_removable(&self) -> bool {
        self.named && !self.dismissed && !self.impostor
    }

    fn name(&self) -> &str {
        self.member.name()
    }
}

#[derive(Debug, Default)]
pub struct Roster {
    slots: BTreeMap<Slot, Vec<Entry>>,
    /// The members that belong to no pod of ours.
    pub foreign: Vec<Member>,
    pub start_seconds: Option<u32>,
    /// For each removed instance id, its seat's latest run at the time.
    removals: HashMap<String, Option<Run>>,
    /// The UID of the last pod in each slot that has had a member.
    started: HashMap<Slot, String>,
    /// The UID of the last pod in each slot that may have waited for its turn.
    waited: HashMap<Slot, String>,
    freed: HashMap<Slot, Timestamp>,
    read_at: Option<Timestamp>,
}

impl Roster {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.slots.values().flatten()
    }

    pub fn in_slot(&self, slot: Slot) -> impl Iterator<Item = &Entry> {
        self.slots.get(&slot).into_iter().flatten()
    }

    /// False before the first description, which finds the watches fresh.
    pub(super) fn lacks_any(&self, members: &[Member]) -> bool {
        let known = self
            .entries()
            .map(|entry| &entry.member)
            .chain(&self.foreign);
        let known: HashSet<_> = known.map(|member| &member.id).collect();
        self.read_at.is_some() && members.iter().any(|member| !known.contains(&member.id))
    }

    /// Takes in a new description of the group. `status` tells, after a restart of the operator,
    /// which members belong to pods that have since been replaced.
    pub(super) fn enrol(
        &mut self,
        identity: &Identity,
        group: &Membership,
        pods: &[PodView],
        status: &ConsumerGroupStatus,
        now: Timestamp,
    ) {
        let watched = self
            .read_at
            .replace(now)
            .is_some_and(|before| now.duration_since(before) < MEASURABLE_GAP);
        let before = std::mem::take(&mut self.slots);
        let known: HashMap<&str, &Entry> = before
            .values()
            .flatten()
            .map(|entry| (entry.member.id.as_str(), entry))
            .collect();
        let by_slot = by_slot(pods);
        let retired: HashSet<&String> = status
            .rollout
            .iter()
            .flat_map(|rollout| &rollout.wave)
            .flat_map(|wave| &wave.pods)
            .filter(|old| {
                by_slot
                    .get(&Slot::Main(old.ordinal))
                    .is_none_or(|pod| pod.uid != old.uid)
            })
            .flat_map(|old| &old.members)
            .collect();
        self.foreign.clear();

        for member in &group.members {
            let entry = match known.get(member.id.as_str()) {
                Some(&entry) => Entry {
                    member: member.clone(),
                    ..entry.clone()
                },
                None => {
                    let Some(mut entry) = newcomer(identity, member, pods, now) else {
                        self.foreign.push(member.clone());
                        continue;
                    };
                    self.freed.remove(&entry.seat.slot);
                    let maker = maker_of(&entry, pods, status);
                    entry.seat.slot = maker.unwrap_or(entry.seat.slot);
                    entry.ended = (maker.is_none() || retired.contains(&member.id)).then_some(now);
                    let latest = Run::latest(by_slot.get(&entry.seat.slot).copied(), entry.seat)
                        .map(|(run, _)| run);
                    let mut elders = before
                        .get(&entry.seat.slot)
                        .into_iter()
                        .flatten()
                        .filter(|elder| elder.name() == entry.name());
                    let had_one =
                        elders.any(|elder| elder.run == latest || elder.usurped == latest);
                    entry.usurped = latest.filter(|_| had_one && member.instance_id.is_some());
                    if let Some(pod) = by_slot
                        .get(&entry.seat.slot)
                        .filter(|_| entry.ended.is_none())
                    {
                        entry.is_first_of_its_pod =
                            self.started.insert(pod.slot, pod.uid.clone()).as_ref()
                                != Some(&pod.uid);
                        if entry.is_first_of_its_pod
                            && watched
                            && pod.restarts() == 0
                            && self.waited.get(&pod.slot) != Some(&pod.uid)
                        {
                            self.note_start(pod, now);
                        }
                    }
                    entry
                }
            };
            self.slots.entry(entry.seat.slot).or_default().push(entry);
        }
    }

    pub(super) fn note_start(&mut self, pod: &PodView, started: Timestamp) {
        let seconds = started.duration_since(pod.created).as_secs().max(1);
        self.start_seconds = seconds.try_into().ok();
    }

    /// Binds members to the runs that are up, and notes the runs that have ended.
    pub(super) fn follow(&mut self, pods: &[PodView], now: Timestamp) {
        let cued = HandOff::all(pods).flat_map(HandOff::pods);
        self.waited
            .extend(cued.map(|pod| (pod.slot, pod.uid.clone())));
        let by_slot = by_slot(pods);
        for entry in self
            .slots
            .values_mut()
            .flatten()
            .filter(|entry| entry.ended.is_none())
        {
            let pod = by_slot.get(&entry.seat.slot).copied();
            let latest = Run::latest(pod, entry.seat);
            let up = latest
                .clone()
                .and_then(|(run, running)| running.then_some(run));
            if entry.run.is_some() {
                entry.ended = (up != entry.run).then_some(now);
                entry.impostor = entry.ended.is_some()
                    && entry.usurped == entry.run
                    && now.duration_since(entry.seen) < FENCED_EXIT;
            } else if let Some(run) = up {
                self.removals.remove(entry.name());
                entry.run = Some(run);
            } else if now.duration_since(entry.seen) >= report_lag(pod) {
                entry.ended = Some(now);
                let latest = latest.map(|(run, _)| run);
                entry.impostor = (entry.usurped.is_some() && entry.usurped == latest)
                    || self.removals.get(entry.name()) == Some(&latest);
            }
        }
    }

    /// Notes that the broker has removed `departures`, but for those that it spared as `released`.
    pub fn note_removal(
        &mut self,
        departures: &[Departure],
        released: &[String],
        pods: &[PodView],
        now: Timestamp,
    ) {
        let by_slot = by_slot(pods);
        for departure in departures {
            let mut entries = self.slots.get_mut(&departure.slot).into_iter().flatten();
            let Some(entry) = entries.find(|entry| entry.member.id == departure.member_id) else {
                continue;
            };
            if departure.unless_released && released.contains(&departure.member_id) {
                entry.released = true;
                continue;
            }
            entry.dismissed = true;
            if departure.unless_released && entry.run.is_some() {
                self.freed.insert(departure.slot.home(), now);
            }
            let latest = Run::latest(by_slot.get(&departure.slot).copied(), entry.seat);
            self.removals
                .insert(entry.name().to_owned(), latest.map(|(run, _)| run));
        }
    }

    /// When a killed KIP-848 member was removed from the slot, if no member has followed it.
    pub fn freed_at(&self, slot: Slot) -> Option<Timestamp> {
        self.freed.get(&slot).copied()
    }
}

fn by_slot(pods: &[PodView]) -> HashMap<Slot, &PodView> {
    pods.iter().map(|pod| (pod.slot, pod)).collect()
}

/// A stand-in shares its ids with a main pod, so which of them made a member follows from whose turn
/// it is. `None` if that pod is gone.
fn maker_of(entry: &Entry, pods: &[PodView], status: &ConsumerGroupStatus) -> Option<Slot> {
    let mut retirees = status.retirees.iter();
    if let Some(retiree) = retirees.find(|it| it.members.contains(&entry.member.id)) {
        return Some(pods.iter().find(|pod| pod.uid == retiree.uid)?.slot);
    }
    let hand_off = entry
        .seat
        .slot
        .home_ordinal()
        .and_then(|ordinal| HandOff::at(pods, ordinal));
    let turn = hand_off.filter(|it| {
        // Taking a live member for a dead one would get it removed, which is the worse mistake.
        let main_may_read = it
            .main
            .is_some_and(|pod| pod.is_running() && pod.deleted.is_none());
        !it.predecessor_reads() && (it.is_on() || !main_may_read)
    });
    Some(turn.map_or(entry.seat.slot, |it| it.stand_in.slot))
}

fn report_lag(pod: Option<&PodView>) -> SignedDuration {
    // A pod that is told to stop just as it starts runs for a moment, and may never be shown running.
    match pod.filter(|pod| !pod.finished) {
        None => SignedDuration::ZERO,
        Some(pod) if pod.stuck.is_some() => REPORT_LAG_WHEN_STUCK,
        Some(_) => REPORT_LAG,
    }
}

fn newcomer(
    identity: &Identity,
    member: &Member,
    pods: &[PodView],
    now: Timestamp,
) -> Option<Entry> {
    let by_id = member
        .instance_id
        .as_deref()
        .and_then(|id| identity.seat_in(id))
        .or_else(|| identity.seat_in(&member.client_id));
    let by_address = || {
        // Pods on the host network share an address.
        let mut there = pods
            .iter()
            .filter(|pod| pod.ip.as_ref() == Some(&member.host));
        let pod = there.next().filter(|_| there.next().is_none())?;
        Some(Seat {
            slot: pod.slot,
            container: 0,
        })
    };
    Some(Entry {
        member: member.clone(),
        seat: by_id.or_else(by_address)?,
        named: by_id.is_some(),
        seen: now,
        ended: None,
        released: false,
        dismissed: false,
        impostor: false,
        is_first_of_its_pod: false,
        run: None,
        usurped: None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::identity;
    use crate::lag::GroupState;
    use crate::workload::keys;

    #[test]
    fn a_member_of_a_pod_deleted_before_it_was_shown_running_is_dead_only_once_the_pod_has_ended() {
        let now = Timestamp::UNIX_EPOCH;
        let pod = |phase| {
            let labels = json!({keys::ROLE: keys::MAIN, keys::POD_INDEX: "0"});
            let annotations = json!({keys::RELEASE: "a", keys::CONSUMERS: "app"});
            let metadata = json!({"uid": "1", "creationTimestamp": now, "deletionTimestamp": now, "labels": labels, "annotations": annotations});
            let pod = json!({"metadata": metadata, "spec": {"containers": []}, "status": {"phase": phase}});
            [PodView::of(&serde_json::from_value(pod).unwrap()).unwrap()]
        };
        let member = Member {
            instance_id: Some(identity().member_name("0", 0)),
            ..Member::default()
        };
        let group = Membership {
            at: now,
            state: GroupState::Stable,
            consumer_protocol: false,
            assignor: String::new(),
            members: vec![member],
        };
        let mut roster = Roster::default();
        roster.enrol(
            &identity(),
            &group,
            &pod("Pending"),
            &Default::default(),
            now,
        );

        roster.follow(&pod("Pending"), now);
        assert_eq!(roster.entries().next().unwrap().ended, None);

        roster.follow(&pod("Succeeded"), now);
        assert_eq!(roster.entries().next().unwrap().ended, Some(now));
    }
}
