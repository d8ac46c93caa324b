//! How the application commits when all is well.

use std::collections::VecDeque;

/// What most clients do unless told otherwise.
const USUAL_COMMIT_INTERVAL: f64 = 5.0;
const INTERVALS_KEPT: usize = 16;
const AGES_KEPT: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Cadence {
    intervals: Recent<INTERVALS_KEPT>,
    ages: Recent<AGES_KEPT>,
    /// Seconds between commits. No shorter than the time between readings.
    pub interval: Option<f64>,
    /// How old an uncommitted message normally is just after a commit, as with batched writes.
    pub latency: f64,
}

impl Cadence {
    pub fn commit_interval(&self) -> f64 {
        self.interval.unwrap_or(USUAL_COMMIT_INTERVAL)
    }

    /// With sparse traffic a message waits for only part of an interval, hence the upper quartile.
    pub fn saw_commit_after(&mut self, seconds: f64) {
        self.interval = Some(self.intervals.quantile_with(seconds, 0.75));
    }

    /// Call only while the group keeps up. Some pods may not, hence the lower quartile.
    pub fn saw_age_at_commit(&mut self, seconds: f64) {
        self.latency = self.ages.quantile_with(seconds, 0.25);
    }
}

#[derive(Debug, Default)]
struct Recent<const N: usize>(VecDeque<f32>);

impl<const N: usize> Recent<N> {
    fn quantile_with(&mut self, value: f64, quantile: f64) -> f64 {
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back(value as f32);
        let mut values = Vec::from(self.0.clone());
        let rank = (quantile * values.len() as f64) as usize;
        f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
    }
}
