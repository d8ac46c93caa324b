//! The group as the autoscaler wants to see it.

use std::collections::HashMap;

use crate::api::Phase;
use crate::lag::{GroupState, Member, PartitionId};
use crate::scaling::Fleet;
use crate::view::{View, guess_pods};

/// Which pod reads each partition. Pods are numbered: main pods, then relief pods, then others.
pub struct Owners {
    of_partition: Vec<Option<u32>>,
    members_of_pod: HashMap<u32, u32>,
}

impl Owners {
    pub fn of(view: &View) -> Self {
        let mut owners: HashMap<&PartitionId, u32> = HashMap::new();
        let mut members_of_pod = HashMap::new();
        for (pod, member) in numbered_members(view) {
            owners.extend(member.partitions.iter().map(|id| (id, pod)));
            *members_of_pod.entry(pod).or_default() += 1;
        }
        let partitions = view.witness.partitions();
        Self {
            of_partition: partitions
                .map(|partition| owners.get(&partition.id).copied())
                .collect(),
            members_of_pod,
        }
    }

    /// How many pods have a member.
    pub fn pods(&self) -> u32 {
        self.members_of_pod.len() as u32
    }

    pub fn fleet<'a>(&'a self, view: &View<'a>) -> Fleet<'a> {
        let replicas = super::count::present(view.status, view).unwrap_or(0);
        let is_streams = view
            .membership()
            .is_some_and(|group| group.assignor == "stream");
        let fleet = Fleet {
            replicas,
            joined: self.pods().min(replicas),
            stable: view
                .membership()
                .is_some_and(|group| group.state != GroupState::Rebalancing),
            owners: &self.of_partition,
            members_per_pod: self.members_of_pod.values().copied().max().unwrap_or(1),
            start_seconds: view.start_time().map(|start| start.as_secs_f64()),
            planned_restart: false,
            release: "",
            stateful: is_streams,
        };
        if view.spec.is_watched() {
            return fleet;
        }
        if let Some(guest) = view.guest {
            // With no pods, the release is taken to be the one that was last seen.
            let remembered = view
                .status
                .autoscaling
                .as_ref()
                .and_then(|memory| memory.release.as_deref());
            return Fleet {
                planned_restart: guest.is_rolling(),
                release: guest
                    .pods
                    .first()
                    .map(|pod| pod.revision.as_str())
                    .or(remembered)
                    .unwrap_or_default(),
                stateful: is_streams || guest.pods.iter().any(|pod| pod.has_claims),
                ..fleet
            };
        }
        let last_good = view.set.and_then(|set| set.last_good.as_ref());
        let staying = view
            .live_pods()
            .filter(|pod| pod.ordinal().is_none_or(|ordinal| ordinal < replicas));
        Fleet {
            joined: replicas
                .min(staying.filter(|pod| view.joined_at(pod).is_some()).count() as u32),
            planned_restart: view.status.rollout.as_ref().is_some_and(|rollout| {
                matches!(rollout.phase, Phase::Canary | Phase::Rolling)
                    && (rollout.wave.is_some()
                        || view.pods.iter().any(|pod| pod.is_relief())
                        || last_good.is_some_and(|good| good.digest != rollout.release))
            }),
            // The first release is its own even before it has been proved.
            release: last_good
                .map(|good| &good.digest)
                .or(view.set.map(|set| &set.release))
                .map_or("", String::as_str),
            stateful: is_streams || !view.spec.volume_claim_templates.is_empty(),
            ..fleet
        }
    }
}

/// The live members, each with the number of its pod.
pub fn numbered_members<'a>(view: &View<'a>) -> Vec<(u32, &'a Member)> {
    let mut foreign: Vec<&Member> = view.witness.roster.foreign.iter().collect();
    foreign.sort_by_key(|member| &member.id);
    if view.spec.is_watched() {
        return guess_pods(foreign);
    }
    if let Some(guest) = view.guest {
        let hosts: Vec<&str> = foreign.iter().map(|member| member.host.as_str()).collect();
        return guest.pods_of(&hosts).into_iter().zip(foreign).collect();
    }
    let mut extras = view
        .pods
        .iter()
        .filter_map(|pod| pod.slot.home_ordinal())
        .max()
        .map_or(0, |last| last + 1)..;
    let mut members = vec![];
    for pod in view.pods {
        let number = pod
            .slot
            .home_ordinal()
            .or_else(|| extras.next())
            .unwrap_or_default();
        members.extend(view.members_of(pod).map(|member| (number, member)));
    }
    members.extend(extras.zip(foreign));
    members
}
