//! How load falls on pods, given that partitions are dealt out whole and by count.

/// Where one partition is too much for a pod, its neighbours may add this part of the excess before
/// it is worth more pods to move them away.
const NEIGHBOURS: f64 = 0.4;

pub(super) struct Packing {
    partitions: u32,
    members_per_pod: u32,
    total: f64,
    hottest: f64,
}

impl Packing {
    /// `loads` are in messages per second, one for each partition.
    pub fn new(loads: impl Iterator<Item = f64>, members_per_pod: u32) -> Self {
        let (partitions, total, hottest) = loads.fold((0, 0.0, 0.0), |(count, sum, max), load| {
            (count + 1, sum + load, load.max(max))
        });
        Self {
            partitions,
            members_per_pod: members_per_pod.max(1),
            total,
            hottest,
        }
    }

    /// The same partitions with all loads multiplied.
    pub fn times(&self, factor: f64) -> Self {
        Self {
            total: self.total * factor,
            hottest: self.hottest * factor,
            ..*self
        }
    }

    /// Beyond this count a pod would own nothing.
    pub fn most_pods(&self) -> u32 {
        self.partitions.div_ceil(self.members_per_pod).max(1)
    }

    /// The most partitions that a member owns.
    fn depth(&self, pods: u32) -> u32 {
        self.partitions
            .div_ceil(pods.saturating_mul(self.members_per_pod))
    }

    fn mean_of_others(&self) -> f64 {
        (self.total - self.hottest) / f64::from(self.partitions.max(2) - 1)
    }

    /// The load to expect on the busiest pod: one with the most partitions, or with the hottest.
    pub fn busiest(&self, pods: u32) -> f64 {
        let partitions = f64::from(self.partitions.max(1));
        let fullest = f64::from(self.depth(pods) * self.members_per_pod).min(partitions);
        let neighbours = (partitions / f64::from(pods) - 1.0).max(0.0);
        let with_hottest = self.hottest + neighbours * self.mean_of_others();
        with_hottest.max(fullest * self.total / partitions)
    }

    /// The most that a pod should carry, allowing for a partition that no pod can keep up with.
    pub fn limit(capacity: f64, hottest: f64) -> f64 {
        capacity.max(hottest + NEIGHBOURS * (hottest - capacity))
    }

    pub fn fewest_pods(&self, capacity: f64) -> u32 {
        let fits = |&pods: &u32| {
            let ordinary = f64::from(self.depth(pods).saturating_sub(1)) * self.mean_of_others();
            self.busiest(pods) <= Self::limit(capacity, self.hottest) && ordinary <= capacity
        };
        let most = self.most_pods();
        (1..most).find(fits).unwrap_or(most)
    }

    /// The next count that takes a partition off the fullest pod.
    pub fn next_above(&self, pods: u32) -> u32 {
        let relieves = |&more: &u32| self.depth(more) < self.depth(pods);
        (pods..=self.most_pods()).find(relieves).unwrap_or(pods)
    }

    /// The fewest pods whose fullest owns no more than with this many.
    pub fn trimmed(&self, pods: u32) -> u32 {
        let same = |&fewer: &u32| self.depth(fewer) == self.depth(pods);
        (1..pods).find(same).unwrap_or(pods)
    }
}

#[cfg(test)]
mod tests {
    use std::iter::{once, repeat_n};

    use super::*;

    #[test]
    fn even_load_uses_only_counts_that_relieve_the_fullest_pod() {
        let fewest = |load| Packing::new(repeat_n(f64::from(load), 12), 1).fewest_pods(100.0);
        let mut counts: Vec<_> = (1..200).map(fewest).collect();
        counts.dedup();

        assert_eq!(counts, [1, 2, 3, 4, 6, 12]);
    }

    #[test]
    fn several_members_a_pod_lower_the_ceiling() {
        assert_eq!(Packing::new(repeat_n(1e6, 24), 4).fewest_pods(100.0), 6);
    }

    #[test]
    fn a_hot_partition_is_not_chased() {
        let loads = once(300.0).chain(repeat_n(10.0, 11));

        assert_eq!(Packing::new(loads, 1).fewest_pods(100.0), 2);
    }
}
