//! The pods, sorted by how they stand to the release being rolled out.

use crate::view::{PodView, View};
use crate::workload::{Release, Slot};

pub struct Census<'a> {
    /// Main pods on the release.
    pub updated: Vec<&'a PodView>,
    /// Main pods on another release.
    pub outdated: Vec<&'a PodView>,
    pub relief: Vec<&'a PodView>,
    /// With those that are of no more use for another reason.
    pub outdated_relief: Vec<&'a PodView>,
    /// Ordinals whose pod is on its way out, or not there yet.
    pub vacant: Vec<u32>,
    /// Main pods on a silent node. No step waits for them, and each gets a relief pod.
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
        for pod in view
            .pods
            .iter()
            .filter(|pod| pod.ordinal().is_none_or(|ordinal| ordinal >= replicas))
        {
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
        self.updated.iter().chain(&self.relief).copied()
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
