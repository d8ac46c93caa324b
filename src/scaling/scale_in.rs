//! When to take pods away, and how many.

use super::packing::Packing;
use super::proposal::Figure;
use super::scale_out::REBALANCE;
use super::{POLL, Proposal, Reason, Situation};

/// The part of its capacity that the busiest pod may be left with.
const UTILISATION: f64 = 1.0;
/// A smaller count is worth a rebalance when it is at most this part of the present one.
const WORTHWHILE: f64 = 0.8;
/// The part of the pods that a probe keeps.
const PROBE_KEEPS: f64 = 0.7;

impl Situation<'_> {
    pub(super) fn scale_in(&self) -> Option<Proposal> {
        let (law, from) = (self.law, self.fleet.replicas);
        let patience = law.changes.patience(self.now, self.policy);
        let ready = from > self.fewest()
            && law.is_calm()
            && self.fleet.is_complete()
            && !self.fleet.planned_restart
            && self.since_change() >= patience
            && self.now - law.watching_since >= patience;
        if !ready {
            return None;
        }
        let peak = law.demand.peak_since(self.now - patience);
        let loads = (0..self.history.tracks().len()).map(|index| law.demand.share(index) * peak);
        let packing = Packing::new(loads, self.fleet.members_per_pod);

        let fits = packing
            .fewest_pods(UTILISATION * law.capacity.rate)
            .max(self.fewest());
        let (replicas, reason) = match self.probe(&packing) {
            Some(probe) if probe < fits => (probe, Reason::Probe),
            _ if fits == self.fewest() || from > self.most() => (fits, Reason::SpareCapacity),
            _ if f64::from(fits) <= WORTHWHILE * f64::from(from) => (fits, Reason::SpareCapacity),
            _ => return None,
        };
        let measured = law.capacity.is_fresh(self.now);
        let why = format_args!(
            "at most {} msg/s arriving for {patience:.0} s, a pod does {}{}, no backlog",
            Figure(peak),
            if measured { "" } else { "at least " },
            Figure(law.capacity.rate),
        );
        let replicas = replicas.min(self.most());
        (replicas < from).then(|| Proposal::new(from, replicas, reason, why))
    }

    /// Pods that keep up never show their limit, so fewer are tried, provided that the target
    /// delay would hold even if they were at it already.
    fn probe(&self, packing: &Packing) -> Option<u32> {
        if self.fleet.stateful || self.law.capacity.is_fresh(self.now) {
            return None;
        }
        let from = self.fleet.replicas;
        let to_notice = 2.0 * self.law.cadence.commit_interval() + POLL;
        let to_recover = to_notice + self.start_seconds() + REBALANCE;
        let is_safe = |&pods: &u32| {
            let shortfall = 1.0 - self.law.capacity.rate / packing.busiest(pods);
            to_recover * shortfall <= self.target_delay()
        };
        let boldest = ((PROBE_KEEPS * f64::from(from)) as u32).max(1);
        (boldest..from)
            .map(|pods| packing.trimmed(pods).max(self.fewest()))
            .find(is_safe)
    }
}
