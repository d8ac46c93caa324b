//! When to take pods away, and how many.

use super::changes::Changes;
use super::packing::Packing;
use super::proposal::Figure;
use super::scale_out::REBALANCE;
use super::{POLL, Proposal, Reason, Situation};

/// The least part of the pods that a probe keeps.
const PROBE_KEEPS: f64 = 0.5;
/// The part of the target delay that a probe may put at stake.
const PROBE_STAKE: f64 = 0.3;
/// Seconds of calm that add as much again to the stake, so that waste does not last for ever.
const BOLDER_AFTER: f64 = 600.0;

impl Situation<'_> {
    pub(super) fn scale_in(&self) -> Option<Proposal> {
        let (law, from) = (self.law, self.fleet.replicas);
        let cooldown = self.policy.cooldown_down.as_secs_f64();
        let ready = from > self.fewest()
            && law.is_calm()
            && self.fleet.is_complete()
            && self.since_change() >= cooldown
            && self.now - law.watching_since >= cooldown;
        if !ready || self.fleet.planned_restart {
            return None;
        }
        let shares = (0..self.history.tracks().len()).map(|index| law.demand.share(index));
        let shares = Packing::new(shares, self.fleet.members_per_pod);

        let spare = self.spare_capacity(&shares);
        let probe = self.probe(&shares.times(self.peak_over(cooldown)));
        let (replicas, window, reason) = match (spare, probe) {
            (Some((fits, window)), _) if probe.is_none_or(|probe| fits <= probe) => {
                (fits, window, Reason::SpareCapacity)
            }
            _ => (probe?, cooldown, Reason::Probe),
        };
        let why = format_args!(
            "at most {} msg/s arriving for {window:.0} s, a pod does {}{}, no backlog",
            Figure(self.peak_over(window)),
            if law.capacity.is_fresh(self.now) {
                ""
            } else {
                "at least "
            },
            Figure(law.capacity.rate),
        );
        Some(Proposal::new(from, replicas.min(self.most()), reason, why))
    }

    fn peak_over(&self, window: f64) -> f64 {
        self.law.demand.peak_since(self.now - window)
    }

    /// A smaller count, and the seconds for which it would have done. A rebalance costs the same
    /// whatever it saves, so the smaller the saving, the longer it must have been on offer.
    fn spare_capacity(&self, shares: &Packing) -> Option<(u32, f64)> {
        let (law, from) = (self.law, self.fleet.replicas);
        let patience = law.changes.patience(self.now, self.policy);
        let longest = Changes::longest_patience(self.policy);
        let mut window = self.policy.cooldown_down.as_secs_f64();
        while window <= self.now - law.watching_since {
            let loads = shares.times(self.peak_over(window));
            let fits = loads.fewest_pods(law.capacity.rate).max(self.fewest());
            if fits >= from {
                return None;
            }
            let due = patience * f64::from(fits) / f64::from(from - fits);
            if window >= due.min(longest) {
                return Some((fits, window));
            }
            window = due.min(longest);
        }
        None
    }

    /// Pods that keep up never show their limit, so fewer are tried, provided that little would be
    /// lost even if they were at it already.
    fn probe(&self, loads: &Packing) -> Option<u32> {
        let (law, from) = (self.law, self.fleet.replicas);
        if self.fleet.stateful || law.capacity.is_fresh(self.now) {
            return None;
        }
        let to_notice = 2.0 * law.cadence.commit_interval() + POLL;
        let to_recover = to_notice + self.start_seconds() + REBALANCE;
        let boldness = 1.0 + (self.now - law.troubled_at) / BOLDER_AFTER;
        let is_safe = |&pods: &u32| {
            let shortfall = 1.0 - law.capacity.rate / loads.busiest(pods);
            to_recover * shortfall <= boldness * PROBE_STAKE * self.target_delay()
        };
        let boldest = ((PROBE_KEEPS * f64::from(from)) as u32).max(1);
        (boldest..from)
            .map(|pods| loads.trimmed(pods).max(self.fewest()))
            .find(is_safe)
    }
}
