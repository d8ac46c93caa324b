//! The group as the autoscaler wants to see it.

use std::collections::HashMap;

use crate::api::{ConsumerGroupSpec, Phase};
use crate::lag::{GroupState, PartitionId};
use crate::scaling::{Fleet, Policy};
use crate::view::View;
use crate::workload::Slot;

pub fn policy(spec: &ConsumerGroupSpec) -> Option<Policy> {
    let autoscaling = spec.autoscaling.as_ref()?;
    let floor = autoscaling.min_replicas.max(spec.replicas);
    Some(Policy {
        target_delay: spec.target_delay.0,
        min_replicas: floor,
        max_replicas: autoscaling.max_replicas.map(|max| max.max(floor)),
        cooldown_up: autoscaling.cooldown.up.0,
        cooldown_down: autoscaling.cooldown.down.0,
        capacity_hint: autoscaling.capacity_hint,
        target_lag: autoscaling.target_lag,
    })
}

/// A number for the process that reads each partition: main pods, then relief pods, then others.
pub struct Owners(Vec<Option<u32>>);

impl Owners {
    pub fn of(view: &View) -> Self {
        let first_extra = view
            .pods
            .iter()
            .filter_map(|pod| pod.ordinal())
            .max()
            .map_or(0, |last| last + 1);
        let mut extras = first_extra..;
        let mut owners: HashMap<&PartitionId, Option<u32>> = HashMap::new();
        for pod in view.pods {
            let number = pod.ordinal().or_else(|| extras.next());
            owners.extend(view.partitions_of(pod).map(|id| (id, number)));
        }
        for (member, number) in view.witness.roster.foreign.iter().zip(extras) {
            owners.extend(member.partitions.iter().map(|id| (id, Some(number))));
        }
        let partitions = view
            .witness
            .offsets()
            .into_iter()
            .flat_map(|offsets| &offsets.partitions);
        Self(
            partitions
                .map(|partition| *owners.get(&partition.id)?)
                .collect(),
        )
    }

    pub fn fleet<'a>(&'a self, view: &View<'a>) -> Fleet<'a> {
        let replicas = super::count::present(view.status, view).unwrap_or(0);
        let staying = view
            .live_pods()
            .filter(|pod| !matches!(pod.slot, Slot::Main(ordinal) if ordinal >= replicas));
        let joined = staying.filter(|pod| view.joined_at(pod).is_some()).count() as u32;
        let last_good = view.set.and_then(|set| set.last_good.as_ref());
        let planned_restart = view.status.rollout.as_ref().is_some_and(|rollout| {
            matches!(rollout.phase, Phase::Canary | Phase::Rolling)
                && (rollout.wave.is_some()
                    || view.pods.iter().any(|pod| pod.is_relief())
                    || last_good.is_some_and(|good| good.digest != rollout.release))
        });
        let is_streams = view
            .membership()
            .is_some_and(|group| group.assignor == "stream");
        Fleet {
            replicas,
            joined: joined.min(replicas),
            stable: view
                .membership()
                .is_some_and(|group| group.state != GroupState::Rebalancing),
            owners: &self.0,
            members_per_pod: view
                .pods
                .iter()
                .map(|pod| view.members_of(pod).count() as u32)
                .max()
                .unwrap_or(1)
                .max(1),
            start_seconds: view.start_time().map(|start| start.as_secs_f64()),
            planned_restart,
            release: last_good.map_or("", |good| &good.digest),
            stateful: is_streams || !view.spec.volume_claim_templates.is_empty(),
        }
    }
}
