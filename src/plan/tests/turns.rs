//! The world's clients, as they wait for their turn and pass it on.

use jiff::Timestamp;

use super::world::World;
use crate::plan::Step;
use crate::view::Door;
use crate::workload::Slot;

/// One process's part in hand-offs.
#[derive(Default)]
pub struct Client {
    /// Its file, which the kubelet refreshes only when the pod changes.
    pub cue: String,
    pub warm_since: Option<Timestamp>,
    pub has_turn: bool,
}

/// What becomes of connections to the hand-off port.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Network {
    #[default]
    Open,
    Drops,
    Refuses,
}

impl World {
    /// Ends the pod's process with no last word. A main pod starts another.
    pub fn kill(&mut self, slot: Slot) {
        self.end_process(slot, false);
    }

    /// As a failed liveness probe does: the process ends in good order, and a main pod starts another.
    pub fn interrupt(&mut self, slot: Slot) {
        self.end_process(slot, true);
    }

    fn end_process(&mut self, slot: Slot, orderly: bool) {
        if !self
            .pods
            .get(&slot)
            .is_some_and(|pod| pod.view.is_running())
        {
            return;
        }
        if orderly {
            self.pass_turn_on(slot);
        }
        let pod = self.pods.get_mut(&slot).unwrap();
        (pod.member, pod.began) = (None, self.now);
        (pod.client.warm_since, pod.client.has_turn) = (None, false);
        (pod.view.ready, pod.view.processes[0].running) = (false, false);
        if matches!(slot, Slot::StandIn(_)) {
            pod.view.finished = true;
            pod.view.turn.crash = Some("exit code 1".into());
        } else {
            pod.view.processes[0].restarts += 1;
            self.refresh(slot);
        }
    }

    pub(super) fn pass_turn_on(&mut self, slot: Slot) {
        let pod = &self.pods[&slot];
        if self.network != Network::Open || pod.client.cue.is_empty() {
            return;
        }
        let uid = pod.view.uid.clone();
        for pod in self.pods.values_mut() {
            let listens = pod.client.cue.split(' ').nth(2) == Some(&uid);
            pod.client.has_turn |= listens && pod.client.warm_since.is_some();
        }
    }

    /// Lets the waiting go on, and checks what no fault may ever break.
    pub(super) fn run_clients(&mut self) {
        for pod in self.pods.values_mut() {
            let seconds = pod.client.cue.split(' ').next().unwrap().parse();
            let waited = (pod.client.warm_since).map(|since| self.now.duration_since(since));
            pod.client.has_turn |= waited.is_some_and(|it| it.as_secs() >= seconds.unwrap_or(0));
        }
        let readers = self.pods.values().filter(|pod| pod.client.has_turn);
        let mut homes: Vec<_> = readers.map(|pod| pod.view.slot.home()).collect();
        homes.sort();
        assert!(
            homes.is_sorted_by(|one, next| one != next),
            "two readers under one id: {homes:?}"
        );
    }

    pub(super) fn call_doors(&mut self) {
        let has_stand_in = |slot: Slot| {
            (slot.home_ordinal()).is_some_and(|it| self.pods.contains_key(&Slot::StandIn(it)))
        };
        for pod in self.pods.values().filter(|pod| has_stand_in(pod.view.slot)) {
            let door = match (self.network, pod.client.warm_since) {
                _ if !pod.view.is_running() => continue,
                (Network::Drops, _) => Door::Silent,
                (Network::Open, Some(since)) => Door::Open(since),
                _ => Door::Refused,
            };
            self.witness.note_door(&pod.view, door);
        }
    }

    pub(super) fn cue(&mut self, uid: &str, cue: &str) {
        let mut pods = self.pods.values_mut();
        let pod = pods.find(|pod| pod.view.uid == uid).unwrap();
        pod.view.turn.cue = cue.into();
        let slot = pod.view.slot;
        self.refresh(slot);
    }

    fn refresh(&mut self, slot: Slot) {
        let pod = self.pods.get_mut(&slot).unwrap();
        pod.client.cue = match slot {
            Slot::Main(ordinal) if pod.view.turn.can_wait => {
                self.cues.get(&ordinal).cloned().unwrap_or_default()
            }
            _ => pod.view.turn.cue.clone(),
        };
    }

    pub(super) fn create_stand_in(&mut self, step: Step) {
        let Step::CreateStandIn {
            ordinal,
            errand,
            cue,
            ..
        } = step
        else {
            unreachable!()
        };

        let slot = Slot::StandIn(ordinal);
        self.create(slot, &self.wanted_release());
        let view = &mut self.pods.get_mut(&slot).unwrap().view;
        view.turn.errand = Some(errand);
        let uid = view.uid.clone();
        self.cue(&uid, &cue);
    }
}
