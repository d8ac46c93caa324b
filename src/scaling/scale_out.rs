//! When to add pods, and how many.

use super::packing::Packing;
use super::pods::Pod;
use super::proposal::Figure;
use super::{Proposal, Reason, Situation};

/// The part of the target delay that a pod's queue may be heading for. The rest is for rebalancing.
const TRIGGER: f64 = 0.3;
/// Seconds beyond a pod's start that the queue is projected, to catch a slow build-up early.
const LOOK_AHEAD: f64 = 30.0;
/// Seconds from a pod's joining to its first message.
pub(super) const REBALANCE: f64 = 3.0;
/// A backlog is to be gone within this many target delays.
const DRAIN: f64 = 2.0;
/// Arrivals must exceed capacity by this factor to count without a commit to prove it.
const OVERLOAD: f64 = 1.1;
/// The same for a capacity that may be out of date, which a probe exceeds on purpose.
const STALE_OVERLOAD: f64 = 2.0;
/// The least growth that is worth a second step while pods are starting, or during a rollout.
const FURTHER_STEP: f64 = 1.2;

impl Situation<'_> {
    pub(super) fn wake(&self) -> Option<Proposal> {
        let lag = self.history.summary()?.lag;
        let why = format_args!("{} messages waiting", Figure(lag as f64));
        (lag > 0).then(|| Proposal::new(0, self.fewest(), Reason::MessagesWaiting, why))
    }

    pub(super) fn scale_out(&self) -> Option<Proposal> {
        let (law, from) = (self.law, self.fleet.replicas);
        let capacity = law.capacity.measured()?;
        let pods = &law.pods.pods;
        if self.since_change() < self.policy.cooldown_up.as_secs_f64()
            || !pods.iter().any(|pod| self.is_in_danger(pod, capacity))
        {
            return None;
        }
        let replicas = self.count_needed(capacity).min(self.most());
        if replicas <= from {
            return None;
        }
        let reason = if law.pods.busiest_share() * law.demand.rate > capacity {
            Reason::ArrivalRate
        } else {
            Reason::Backlog
        };
        let longest_queue = pods.iter().map(|pod| pod.queue).fold(0.0, f64::max);
        let why = format_args!(
            "{} msg/s arriving, a pod does {}, {:.0} s of backlog",
            Figure(law.demand.rate),
            Figure(capacity),
            longest_queue / capacity,
        );
        Some(Proposal::new(from, replicas, reason, why))
    }

    fn is_in_danger(&self, pod: &Pod, capacity: f64) -> bool {
        let load = pod.share * self.law.demand.confirmed;
        if !self.law.capacity.is_fresh(self.now) {
            return self.law.restart.is_none() && load > STALE_OVERLOAD * capacity;
        }
        if let Some(restart) = &self.law.restart {
            let grown = self.law.demand.confirmed > FURTHER_STEP * restart.rate_before;
            return grown && load > OVERLOAD * capacity;
        }
        let projected = pod.queue + (load - capacity) * (self.start_seconds() + LOOK_AHEAD);
        let overloaded = load > OVERLOAD * capacity && pod.queue > 0.0;
        let too_long = TRIGGER * self.target_delay() * capacity;
        overloaded || (pod.behind && projected > too_long) || self.is_swamped(pod, capacity)
    }

    /// A dump needs no projection: what is waiting already takes too long.
    fn is_swamped(&self, pod: &Pod, capacity: f64) -> bool {
        pod.behind && pod.queue > self.target_delay() * capacity
    }

    fn count_needed(&self, capacity: f64) -> u32 {
        let from = self.fleet.replicas;
        let loads = self.loads_with_backlog(capacity);
        let packing = Packing::new(loads.iter().copied(), self.fleet.members_per_pod);
        let fewest = packing.fewest_pods(capacity);
        if !self.fleet.is_complete() {
            let worthwhile = f64::from(fewest) >= FURTHER_STEP * f64::from(from);
            return if worthwhile { fewest } else { from };
        }

        let mut carried = vec![(0.0, 0.0); self.law.pods.pods.len()];
        for (partition, &load) in loads.iter().enumerate() {
            if let Some(owner) = self.fleet.owner(partition) {
                let (total, hottest) = carried[owner];
                carried[owner] = (total + load, load.max(hottest));
            }
        }
        let can_be_relieved =
            |&(total, hottest): &(f64, f64)| total > Packing::limit(capacity, hottest);
        if !carried.iter().any(can_be_relieved) {
            from
        } else if fewest > from {
            fewest
        } else {
            // The count would do on average, but this assignment is an unlucky one.
            packing.next_above(from)
        }
    }

    /// For each partition, the rate that keeps up and also clears in time the backlog that there
    /// will be when new pods start.
    fn loads_with_backlog(&self, capacity: f64) -> Vec<f64> {
        let law = self.law;
        let lead = self.start_seconds() + REBALANCE;
        let load = |(partition, track): (usize, &crate::lag::Track)| {
            if law.pods.is_stuck(partition) {
                return 0.0;
            }
            let rate = law.demand.share(partition) * law.demand.rate;
            let owner = self
                .fleet
                .owner(partition)
                .filter(|_| law.restart.is_none());
            let Some(pod) = owner.map(|owner| &law.pods.pods[owner]) else {
                return rate;
            };
            let arriving = pod.share * law.demand.rate * lead;
            let backlog = (pod.queue + arriving - capacity * lead).max(0.0);
            let part = (track.lag() as f64 + rate * lead) / (pod.lag + arriving).max(1.0);
            rate + part * backlog / (DRAIN * self.target_delay())
        };
        self.history.tracks().iter().enumerate().map(load).collect()
    }
}
