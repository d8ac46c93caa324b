//! Going to no pods at all, and coming back.

use super::packing::Packing;
use super::proposal::Figure;
use super::{POLL, Proposal, Reason, Situation};

/// What waits for a sleeping group is to be gone within this many target delays.
const WAKING_DRAIN: f64 = 2.0;

impl Situation<'_> {
    pub(super) fn sleep(&self) -> Option<Proposal> {
        let law = self.law;
        let silent_for = self.now - law.demand.arrived_at.max(law.watching_since);
        let patience = law.changes.patience(self.now, self.policy).max(POLL);
        let idle = self.policy.min_replicas == 0
            && silent_for.min(self.since_change()) >= patience
            && self.history.tracks().iter().all(|track| track.known)
            && self.history.lag() == 0
            && !self.fleet.planned_restart;
        let why = format_args!("no message for {silent_for:.0} s, and none waiting");
        idle.then(|| Proposal::new(self.fleet.replicas, 0, Reason::Idle, why))
    }

    pub(super) fn wake(&self) -> Option<Proposal> {
        let (demand, lag) = (&self.law.demand, self.history.lag());
        if lag == 0 {
            return None;
        }
        let tracks = self.history.tracks().iter().enumerate();
        let loads = tracks.map(|(index, track)| {
            demand.share(index) * demand.confirmed
                + track.lag() as f64 / (WAKING_DRAIN * self.target_delay())
        });
        let packing = Packing::new(loads, self.fleet.members_per_pod);
        let capacity = self.law.capacity.measured();
        let needed = capacity.map_or(1, |capacity| packing.fewest_pods(capacity));
        let known = capacity.map(|it| format!(", a pod does {} msg/s", Figure(it)));
        let why = format_args!(
            "{} waiting{}",
            Figure(lag as f64),
            known.unwrap_or_default()
        );
        let replicas = needed.clamp(self.fewest(), self.most());
        Some(Proposal::new(0, replicas, Reason::MessagesWaiting, why))
    }
}
