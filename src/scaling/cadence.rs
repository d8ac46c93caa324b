//! How the application commits when all is well.

use std::collections::VecDeque;

use super::POLL;

/// What most clients do unless told otherwise.
const USUAL_COMMIT_INTERVAL: f64 = 5.0;

#[derive(Debug, Default)]
pub(super) struct Cadence {
    intervals: Recent<16>,
    ages: Recent<64>,
    /// Seconds between commits. No shorter than the time between readings.
    pub interval: Option<f64>,
    /// How old an uncommitted message may be just after a commit, as with buffered writes.
    pub latency: Option<f64>,
}

impl Cadence {
    pub fn commit_interval(&self) -> f64 {
        self.interval.unwrap_or(USUAL_COMMIT_INTERVAL)
    }

    pub fn latency(&self) -> f64 {
        self.latency.unwrap_or(0.0)
    }

    /// Readings time a commit only to within a poll, so that a timer of 5 s shows as 4 or 6. The
    /// mean of like intervals is nearer the truth, unless commits may follow each batch.
    pub fn likely_interval(&self, seconds: f64) -> f64 {
        if seconds < 1.5 * POLL || self.commit_interval() < 2.25 * POLL {
            return seconds;
        }
        let recent = self.intervals.0.iter().map(|&it| f64::from(it));
        let alike = recent.filter(|it| (it - seconds).abs() < 1.25 * POLL);
        let (sum, count) = alike.fold((seconds, 1.0), |(sum, count), it| (sum + it, count + 1.0));
        sum / count
    }

    /// With sparse traffic a message waits for only part of an interval, hence the upper quartile.
    pub fn saw_commit_after(&mut self, seconds: f64) {
        let [_, upper] = self.intervals.quartiles_with(seconds);
        self.interval = Some(upper);
    }

    /// Call only while the group keeps up. Some pods may not, hence the lower quartile. The timing
    /// of the readings hides up to a poll of an age, which is allowed for unless ages are nil.
    pub fn saw_age_at_commit(&mut self, seconds: f64) {
        let [lower, upper] = self.ages.quartiles_with(seconds);
        self.latency = Some(lower + POLL.min(4.0 * upper));
    }
}

#[derive(Debug, Default)]
struct Recent<const N: usize>(VecDeque<f32>);

impl<const N: usize> Recent<N> {
    fn quartiles_with(&mut self, value: f64) -> [f64; 2] {
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back(value as f32);
        let mut values = Vec::from(self.0.clone());
        values.sort_unstable_by(f32::total_cmp);
        [1, 3].map(|quarters| values[quarters * values.len() / 4].into())
    }
}
