//! Why more pods would not help.

use super::{Hold, Situation};

/// Seconds without a settled assignment that make a storm rather than a rebalance.
const STORM: f64 = 60.0;

impl Situation<'_> {
    pub(super) fn hold(&self) -> Option<Hold> {
        self.storm()
            .or_else(|| self.shared_limit())
            .or_else(|| self.stuck_partition())
            .or_else(|| self.hot_partition())
            .or_else(|| self.at_maximum())
    }

    pub(super) fn storm(&self) -> Option<Hold> {
        let unsettled_for = self.since_change().min(self.now - self.law.settled_at);
        let unexplained = self.fleet.joined > 0 && !self.fleet.planned_restart;
        (unexplained && unsettled_for > STORM).then_some(Hold::Rebalancing)
    }

    pub(super) fn shared_limit(&self) -> Option<Hold> {
        let trial = self.law.trial.as_ref()?;
        Some(Hold::SharedLimit {
            tried: trial.undone?,
            throughput: trial.throughput,
        })
    }

    fn stuck_partition(&self) -> Option<Hold> {
        let mut stuck = self.law.pods.stuck(self.history);
        let first = stuck.next()?;
        Some(Hold::StuckPartition {
            partition: first.id.clone(),
            offset: first.next_offset(),
            others: stuck.count(),
        })
    }

    pub(super) fn hot_partition(&self) -> Option<Hold> {
        let law = self.law;
        let capacity = law.capacity.measured().filter(|_| law.pods.behind() > 0)?;
        let tracks = self.history.tracks().iter().enumerate();
        let rates =
            tracks.map(|(index, track)| (track, law.demand.share(index) * law.demand.confirmed));
        let (track, rate) = rates.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let mean = law.demand.confirmed / self.history.tracks().len() as f64;
        (rate > capacity && mean < capacity).then(|| Hold::HotPartition {
            partition: track.id.clone(),
            rate,
            capacity,
        })
    }

    fn at_maximum(&self) -> Option<Hold> {
        let (law, replicas) = (self.law, self.fleet.replicas);
        let too_long = law.capacity.measured()? * self.target_delay();
        let late = law
            .pods
            .pods
            .iter()
            .any(|pod| pod.behind && pod.queue > too_long);
        (late && replicas >= self.most()).then_some(Hold::AtMaximum { replicas })
    }
}
