//! Everything that one decision looks at.

use super::{Autoscaler, Fleet, POLL, Policy};
use crate::lag::History;

/// Seconds that a pod is assumed to need to start, until that has been measured.
const UNMEASURED_START: f64 = 30.0;

pub(super) struct Situation<'a> {
    pub law: &'a Autoscaler,
    pub history: &'a History,
    pub fleet: &'a Fleet<'a>,
    pub policy: &'a Policy,
    pub now: f64,
}

impl Situation<'_> {
    pub fn fewest(&self) -> u32 {
        self.policy.min_replicas.clamp(1, self.most())
    }

    pub fn most(&self) -> u32 {
        let partitions = self.history.tracks().len() as u32;
        let owners = partitions.div_ceil(self.fleet.members_per_pod.max(1));
        owners
            .min(self.policy.max_replicas.unwrap_or(u32::MAX))
            .max(1)
    }

    pub fn start_seconds(&self) -> f64 {
        self.fleet.start_seconds.unwrap_or(UNMEASURED_START)
    }

    pub fn since_change(&self) -> f64 {
        self.law.changes.since(self.now)
    }

    /// A target lag counts as the time that the pods would take over it.
    pub fn target_delay(&self) -> f64 {
        let throughput = self.law.capacity.rate * f64::from(self.fleet.replicas);
        let by_lag = self
            .policy
            .target_lag
            .map_or(f64::INFINITY, |lag| lag as f64 / throughput);
        self.policy.target_delay.as_secs_f64().min(by_lag).max(POLL)
    }
}
