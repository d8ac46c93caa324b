//! When to add pods, and how many.

use super::packing::Packing;
use super::pod::Pod;
use super::proposal::Figure;
use super::{Proposal, Reason, Situation};
use crate::lag::Track;

/// The part of the target delay that a pod's queue may be heading for.
const TRIGGER: f64 = 0.1;
/// Seconds beyond a pod's start that the queue is projected, to catch a slow build-up early.
const LOOK_AHEAD: f64 = 30.0;
/// Seconds from a pod's joining to its first message.
pub(super) const REBALANCE: f64 = 3.0;
/// A backlog is to be gone within this many times what it leaves of the target delay.
const DRAIN: f64 = 3.0;
/// The part of the target delay that counts as left, however long the backlog.
const LEAST_LEFT: f64 = 0.25;
/// Arrivals must exceed capacity by this factor to count without a commit to prove it.
pub(super) const OVERLOAD: f64 = 1.1;
/// A pod is assumed to have this much more capacity than an old measurement or a lower bound says.
/// A probe exceeds those on purpose.
const BENEFIT_OF_DOUBT: f64 = 2.0;
/// The least growth that is worth a second step while pods are starting.
const FURTHER_STEP: f64 = 1.5;
/// The growth in arrivals that counts as real during a planned restart.
const REAL_GROWTH: f64 = 1.2;

/// The part of a pod that one partition's backlog may claim. More would take a pod for each partition
/// to drain one of them a little sooner.
const MOST_CLAIM: f64 = 0.75;

impl Situation<'_> {
    pub(super) fn scale_out(&self) -> Option<Proposal> {
        let (law, from) = (self.law, self.fleet.replicas);
        let measured = law.capacity.measured();
        let capacity = measured.or_else(|| self.guessed_capacity())?;
        let pods = &law.pods.pods;
        if self.since_change() < self.policy.cooldown_up.as_secs_f64()
            || self.storm().is_some()
            || !pods.iter().any(|pod| self.is_in_danger(pod))
        {
            return None;
        }
        let replicas = self.count_needed(capacity).min(self.most());
        let reason = if law.pods.busiest_share() * law.demand.rate > capacity {
            Reason::ArrivalRate
        } else {
            Reason::Backlog
        };
        let longest_queue = pods.iter().map(|pod| pod.queue).fold(0.0, f64::max);
        let likely = if law.surges.lasting() < 0.95 {
            format!(" and {} likely to last", Figure(self.lasting_rate()))
        } else {
            String::new()
        };
        let why = format_args!(
            "{} msg/s arriving{likely}, a pod does {}{}, {:.0} s of backlog",
            Figure(law.demand.rate),
            if measured.is_some() { "" } else { "at least " },
            Figure(capacity),
            longest_queue / capacity,
        );
        (replicas > from).then(|| Proposal::new(from, replicas, reason, why))
    }

    /// A measurement takes one or two commits. Where those would use up the target delay, the
    /// lower bound must do: too many pods cost less than a second step would.
    fn guessed_capacity(&self) -> Option<f64> {
        let too_slow = 1.5 * self.law.cadence.commit_interval() > self.target_delay();
        let guess = self.law.capacity.rate;
        (too_slow && guess > 0.0 && !self.fleet.stateful && self.law.restart.is_none())
            .then_some(guess)
    }

    fn lasting_rate(&self) -> f64 {
        self.law.demand.rate * self.law.surges.lasting()
    }

    fn is_in_danger(&self, pod: &Pod) -> bool {
        let (law, capacity) = (self.law, self.law.capacity.rate);
        let load = pod.share * law.demand.confirmed.min(self.lasting_rate());
        let fresh = law.capacity.is_fresh(self.now);
        let margin = if fresh { OVERLOAD } else { BENEFIT_OF_DOUBT };
        let overloaded = load > margin * capacity && pod.queue > 0.0;
        if let Some(restart) = &law.restart {
            let grown = law.demand.confirmed > REAL_GROWTH * restart.rate_before;
            return overloaded && grown && load > REAL_GROWTH * capacity;
        }
        let projected = pod.queue + (load - capacity) * (self.start_seconds() + LOOK_AHEAD);
        let whole_target = self.target_delay() * capacity;
        let too_long = projected > TRIGGER * whole_target || pod.queue > whole_target;
        overloaded || (fresh && pod.behind && too_long)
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
        let starting_for = if self.fleet.is_complete() {
            0.0
        } else {
            self.since_change()
        };
        let lead = (self.start_seconds() - starting_for).max(0.0) + REBALANCE;
        let load = |(partition, track): (usize, &Track)| {
            if law.pods.is_stuck(partition) {
                return 0.0;
            }
            let rate = law.demand.share(partition) * self.lasting_rate();
            let owner = self
                .fleet
                .owner(partition)
                .filter(|_| law.restart.is_none());
            let Some(pod) = owner.map(|owner| &law.pods.pods[owner]) else {
                return rate;
            };
            let pod_rate = pod.share * self.lasting_rate();
            let arriving = pod_rate * lead;
            let backlog = (pod.queue + arriving - capacity * lead).max(0.0);
            let part = (track.lag() as f64 + rate * lead) / (pod.lag + arriving).max(1.0);
            let wait = backlog / pod_rate.max(capacity);
            let left = (self.target_delay() - wait).max(LEAST_LEFT * self.target_delay());
            let draining = rate + part * backlog / (DRAIN * left);
            draining.min(MOST_CLAIM * capacity).max(rate)
        };
        self.history.tracks().iter().enumerate().map(load).collect()
    }
}
