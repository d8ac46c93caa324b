//! Every reason why more pods would not help, whoever sets the count.

use super::undo::SAME;
use super::{Autoscaler, Fleet, Hold, Policy, Situation};
use crate::lag::History;

#[derive(Debug, Default)]
pub struct Symptoms {
    /// The last count that was seen at its pace and worth having, with its throughput.
    baseline: Option<(u32, f64)>,
    shared_limit: Option<Hold>,
}

impl Symptoms {
    /// Call after the law has observed the same reading.
    pub fn observe(
        &mut self,
        law: &Autoscaler,
        history: &History,
        fleet: &Fleet,
        policy: &Policy,
    ) -> Vec<Hold> {
        if history.tracks().is_empty() {
            return vec![];
        }
        let situation = Situation {
            law,
            history,
            fleet,
            policy,
            now: history.now(),
        };
        if law.is_calm() || fleet.replicas == 0 {
            self.shared_limit = None;
        }
        if situation.has_found_its_pace() {
            self.compare(&situation);
        }
        let shared_limit = situation.shared_limit().or(self.shared_limit.clone());
        let holds = [situation.storm(), shared_limit, situation.hot_partition()];
        holds.into_iter().flatten().collect()
    }

    /// Judges a step that the law did not take, or will not take back, as it does its own.
    fn compare(&mut self, situation: &Situation) {
        let (tried, throughput) = (situation.fleet.replicas, situation.law.throughput);
        let fewer = self.baseline.filter(|(pods, _)| *pods < tried);
        let useless = fewer.is_some_and(|(pods, before)| situation.bought_nothing(pods, before));
        self.shared_limit = useless.then_some(Hold::SharedLimit { tried, throughput });
        // Small steps add up to one that can be judged.
        if fewer.is_none_or(|(_, before)| throughput > SAME * before) || situation.law.is_calm() {
            self.baseline = Some((tried, throughput));
        }
    }
}

impl Autoscaler {
    /// Whether the partition has stood still for long while its pod had time for it.
    pub fn is_stuck(&self, partition: usize) -> bool {
        self.pods.is_stuck(partition)
    }
}
