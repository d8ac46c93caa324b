//! A stand-in and the main pod whose instance ids it shares, seen together.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::ResourceExt;

use super::pod::has_finished;
use super::{BLIND_MARGIN, PodView, View, Witness};
use crate::workload::hand_off::{Cues, Errand};
use crate::workload::{Slot, keys};

/// A pod's part in hand-offs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    pub can_wait: bool,
    /// A stand-in's cue. On a main pod only a mark: changing it makes the kubelet refresh the file.
    pub cue: String,
    pub errand: Option<Errand>,
    /// How a stand-in ended of its own accord.
    pub crash: Option<String>,
}

impl Turn {
    pub(super) fn of(pod: &Pod, status: &PodStatus) -> Self {
        let annotation = |key| pod.annotations().get(key);
        let errand = annotation(keys::ERRAND).and_then(|json| serde_json::from_str(json).ok());
        let containers = || {
            let all = status.init_container_statuses.iter();
            all.chain(&status.container_statuses).flatten()
        };
        let consumes = |name: &str| {
            annotation(keys::CONSUMERS).is_some_and(|all| all.split(',').any(|it| it == name))
        };
        let crash = containers().find_map(|container| {
            let code = container.state.as_ref()?.terminated.as_ref()?.exit_code;
            (consumes(&container.name) || (code != 0 && has_finished(status)))
                .then(|| format!("container {}: exit code {code}", container.name))
        });
        // The kubelet gives a reason when it has ended the pod itself, as at its deadline.
        let unasked = pod.metadata.deletion_timestamp.is_none() && status.reason.is_none();
        Self {
            can_wait: annotation(keys::HANDS_OFF).is_some(),
            cue: annotation(keys::CUE).cloned().unwrap_or_default(),
            crash: crash.filter(|_| unasked && errand.is_some()),
            errand,
        }
    }
}

/// What came of calling a pod's hand-off port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Door {
    /// Its process has started, and reads or waits to.
    Open(Timestamp),
    Refused,
    Silent,
}

/// What hand-offs need beyond pods and members.
#[derive(Debug, Default)]
pub struct Backstage {
    /// As the ConfigMap has them.
    pub cues: Cues,
    /// Since when each cordoned node has been. All groups share one copy.
    pub cordoned: Arc<HashMap<String, Timestamp>>,
    /// By pod UID, with the pod's restarts at the time.
    doors: HashMap<String, (i32, Door)>,
}

impl Backstage {
    pub fn door(&self, pod: &PodView) -> Option<Door> {
        let (restarts, door) = self.doors.get(&pod.uid)?;
        (*restarts == pod.restarts() && pod.is_running()).then_some(*door)
    }

    pub(super) fn forget_all_but(&mut self, pods: &[PodView]) {
        let mut before = std::mem::take(&mut self.doors);
        self.doors = (pods.iter())
            .filter_map(|pod| before.remove_entry(&pod.uid))
            .collect();
    }
}

impl Witness {
    pub fn note_door(&mut self, pod: &PodView, door: Door) {
        let was_shut = self.backstage.door(pod) == Some(Door::Refused);
        if let (Door::Open(at), true, 0) = (door, was_shut, pod.restarts()) {
            self.roster.note_start(pod, at);
        }
        (self.backstage.doors).insert(pod.uid.clone(), (pod.restarts(), door));
    }
}

#[derive(Clone, Copy)]
pub struct HandOff<'a> {
    pub ordinal: u32,
    pub stand_in: &'a PodView,
    pub errand: &'a Errand,
    pub main: Option<&'a PodView>,
}

impl<'a> HandOff<'a> {
    /// `pods` are sorted by slot.
    pub fn at(pods: &'a [PodView], ordinal: u32) -> Option<Self> {
        let stand_in = PodView::find(pods, Slot::StandIn(ordinal))?;
        Some(Self {
            ordinal,
            stand_in,
            errand: stand_in.turn.errand.as_ref()?,
            main: PodView::find(pods, Slot::Main(ordinal)),
        })
    }

    pub fn all(pods: &'a [PodView]) -> impl Iterator<Item = Self> {
        pods.iter().filter_map(|pod| match pod.slot {
            Slot::StandIn(ordinal) => Self::at(pods, ordinal),
            _ => None,
        })
    }

    pub fn pods(self) -> impl Iterator<Item = &'a PodView> {
        self.main.into_iter().chain([self.stand_in])
    }

    /// The pod to be relieved, until it has ended.
    pub fn predecessor(&self) -> Option<&'a PodView> {
        self.main
            .filter(|pod| pod.uid == self.errand.predecessor && !pod.finished)
    }

    /// The pod to hand back to.
    pub fn successor(&self) -> Option<&'a PodView> {
        self.main
            .filter(|pod| pod.uid != self.errand.predecessor && pod.deleted.is_none())
    }

    /// Whether the predecessor has not been told to stop.
    pub fn is_warming(&self) -> bool {
        self.predecessor().is_some_and(|pod| pod.deleted.is_none())
    }

    /// Whether the process that the stand-in was made for reads on undisturbed.
    pub fn predecessor_reads(&self) -> bool {
        let is_same = |pod: &PodView| pod.is_running() && pod.restarts() == self.errand.restarts;
        self.is_warming() && self.predecessor().is_some_and(is_same)
    }

    /// Whether the stand-in reads, or is still meant to.
    pub fn is_on(&self) -> bool {
        let pod = self.stand_in;
        pod.deleted.is_none() && !pod.finished && pod.turn.crash.is_none()
    }
}

impl<'a> View<'a> {
    /// The hand-off that the pod is part of, on either side.
    pub fn hand_off_of(&self, pod: &PodView) -> Option<HandOff<'a>> {
        HandOff::at(self.pods, pod.slot.home_ordinal()?)
    }

    pub fn answers(&self, pod: &PodView) -> bool {
        matches!(self.witness.backstage.door(pod), Some(Door::Open(_)))
    }

    /// Whether the pod's process has started, so that it reads as soon as it may.
    pub fn is_warm(&self, pod: &PodView) -> bool {
        let blocked = match self.witness.backstage.door(pod) {
            Some(Door::Open(_)) => return true,
            Some(Door::Silent) => true,
            // Some network policies refuse rather than drop. Then the other pod seems shut too.
            Some(Door::Refused) => self.hand_off_of(pod).is_some_and(|hand_off| {
                let is_shut = |it| {
                    matches!(
                        self.witness.backstage.door(it),
                        Some(Door::Refused | Door::Silent)
                    )
                };
                let has_restarted = hand_off.is_warming() && !hand_off.predecessor_reads();
                !has_restarted
                    && (hand_off.pods()).any(|other| other.uid != pod.uid && is_shut(other))
            }),
            None => false,
        };
        let had_time =
            self.since(pod.created) >= self.start_time().unwrap_or_default() + BLIND_MARGIN;
        (blocked && pod.ready && had_time) || self.joined_at(pod).is_some()
    }

    /// Whether the pod could take over now, and Services would send it requests.
    pub fn can_take_over(&self, pod: &PodView) -> bool {
        self.is_warm(pod) && pod.ready && !pod.gate_closed && !self.is_stranded(pod)
    }
}
