//! The pods, sorted by how they stand to the release being rolled out.

use crate::view::{HandOff, PodView, View};
use crate::workload::{Release, Slot};

pub struct Census<'a> {
    /// Main pods on the release.
    pub updated: Vec<&'a PodView>,
    /// Main pods on another release.
    pub outdated: Vec<&'a PodView>,
    pub relief: Vec<&'a PodView>,
    /// With those that are of no more use for another reason.
    pub outdated_relief: Vec<&'a PodView>,
    /// Stand-ins on the release.
    pub stand_ins: Vec<&'a PodView>,
    /// Ordinals whose pod is on its way out, or not there yet.
    pub vacant: Vec<u32>,
    /// Main pods and stand-ins on a silent node. No step waits for them, and each gets a relief pod.
    pub stranded: Vec<&'a PodView>,
    /// Whether pods that will not come back are still stopping.
    pub has_leavers: bool,
}

impl<'a> Census<'a> {
    pub fn take(view: &View<'a>, release: &Release, replicas: u32) -> Self {
        let mut census = Self {
            updated: vec![],
            outdated: vec![],
            relief: vec![],
            outdated_relief: vec![],
            stand_ins: vec![],
            vacant: vec![],
            stranded: vec![],
            has_leavers: false,
        };
        for ordinal in 0..replicas {
            match view.pod(Slot::Main(ordinal)) {
                Some(pod) if view.is_stranded(pod) => census.stranded.push(pod),
                Some(pod) if pod.deleted.is_none() && is_current(view, release, pod) => {
                    census.updated.push(pod)
                }
                Some(pod) if pod.deleted.is_none() => census.outdated.push(pod),
                _ => census.vacant.push(ordinal),
            }
        }
        for hand_off in HandOff::all(view.pods).filter(|it| it.ordinal < replicas) {
            let pod = hand_off.stand_in;
            if view.is_stranded(pod) {
                let is_missed = !hand_off.predecessor_reads()
                    && !hand_off
                        .main
                        .is_some_and(|main| view.is_stranded(main) || view.is_serving(main));
                census.stranded.extend(is_missed.then_some(pod));
            } else if hand_off.is_on() && is_current(view, release, pod) {
                census.stand_ins.push(pod);
            }
        }
        for pod in view.pods.iter().filter(|pod| match pod.slot {
            Slot::Main(ordinal) => ordinal >= replicas,
            Slot::Relief(_) => true,
            Slot::StandIn(_) => false,
        }) {
            if view.is_stranded(pod) {
                census
                    .outdated_relief
                    .extend((pod.is_relief() && pod.deleted.is_none()).then_some(pod));
            } else if pod.deleted.is_some() || !pod.is_relief() {
                census.has_leavers = true;
            } else if is_current(view, release, pod) && !pod.finished {
                census.relief.push(pod);
            } else {
                census.outdated_relief.push(pod);
            }
        }
        census
    }

    /// The pods that run the release.
    pub fn new_pods(&self) -> impl Iterator<Item = &'a PodView> {
        self.updated
            .iter()
            .chain(&self.relief)
            .chain(&self.stand_ins)
            .copied()
    }
}

/// The revision also covers what others have added to the template, such as a restart's annotation.
pub fn is_current(view: &View, release: &Release, pod: &PodView) -> bool {
    pod.release == release.digest
        && view.set.is_none_or(|set| match &set.revision {
            Some(revision) if !pod.is_relief() && set.release == release.digest => {
                pod.revision.as_ref() == Some(revision)
            }
            _ => pod.restarted_at == set.restarted_at,
        })
}
