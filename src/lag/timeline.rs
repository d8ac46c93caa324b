//! A growing count over time, in bounded memory.

const MOST_POINTS: usize = 64;
const POINTS_AFTER_THINNING: usize = 44;
/// While a reader keeps up, these do: some of what it has read, before and after thinning, and all.
const READ_POINTS: usize = 24;
const READ_POINTS_AFTER_THINNING: usize = 18;
const FEW_POINTS: usize = 32;

#[derive(Clone, Copy, Debug)]
struct Point {
    at: f64,
    count: f64,
}

/// Recent readings are exact. Older ones are thinned out, so an error in a time stays a small
/// part of its age.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    points: Vec<Point>,
}

impl Timeline {
    /// Time must advance and the count must not fall.
    pub fn push(&mut self, at: f64, count: f64) {
        match self.points.as_mut_slice() {
            [.., before, last] if before.count == count => last.at = at,
            _ => self.points.push(Point { at, count }),
        }
        if self.points.len() == MOST_POINTS {
            self.thin(at, POINTS_AFTER_THINNING);
        }
    }

    /// Halves the memory for a reader that keeps up, at the cost of only what it has read.
    pub fn thin_up_to(&mut self, count: f64, now: f64) {
        if self.points.len() == FEW_POINTS && self.points[READ_POINTS - 1].count <= count {
            let recent = self.points.split_off(READ_POINTS);
            self.thin(now, READ_POINTS_AFTER_THINNING);
            self.points.extend(recent);
        }
    }

    fn thin(&mut self, now: f64, most: usize) {
        let mut widest_gap_by_age = 0.25;
        while self.points.len() > most {
            let mut kept = 1;
            for index in 1..self.points.len() {
                let needed = self.points.get(index + 1).is_none_or(|next| {
                    next.at - self.points[kept - 1].at > widest_gap_by_age * (now - next.at)
                });
                if needed {
                    self.points[kept] = self.points[index];
                    kept += 1;
                }
            }
            self.points.truncate(kept);
            widest_gap_by_age *= 1.5;
        }
    }

    pub fn latest(&self) -> f64 {
        self.points.last().map_or(0.0, |point| point.count)
    }

    /// The time of the first reading, if the count had reached a value by then.
    pub fn began_after(&self, count: f64) -> Option<f64> {
        let first = self.points.first()?;
        (first.count >= count).then_some(first.at)
    }

    /// The count at a time, or at the nearest reading when that is outside the history.
    pub fn count_at(&self, at: f64) -> f64 {
        match self.points.iter().rposition(|point| point.at <= at) {
            None => self.points.first().map_or(0.0, |point| point.count),
            Some(index) => match self.points[index..] {
                [a, b, ..] => a.count + (b.count - a.count) * (at - a.at) / (b.at - a.at),
                _ => self.latest(),
            },
        }
    }

    /// The mean growth per second over the part of `from..to` that the history covers.
    pub fn rate(&self, from: f64, to: f64) -> f64 {
        let from = self.points.first().map_or(to, |first| first.at.max(from));
        if from >= to {
            return 0.0;
        }
        (self.count_at(to) - self.count_at(from)) / (to - from)
    }

    /// When the count reached a value no higher than the latest.
    pub fn time_of(&self, count: f64) -> f64 {
        match self.points.iter().rposition(|point| point.count < count) {
            None => self.time_before_history(count),
            Some(index) => match self.points[index..] {
                [a, b, ..] => a.at + (b.at - a.at) * (count - a.count) / (b.count - a.count),
                _ => self.points[index].at,
            },
        }
    }

    /// Assumes that the count grew before the history as it has since. A trickle after a dump
    /// would make that absurd, so the guess reaches back only ten times as far as the evidence.
    fn time_before_history(&self, count: f64) -> f64 {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else {
            return 0.0;
        };
        if last.count == first.count {
            return first.at;
        }
        let histories = (first.count - count) / (last.count - first.count);
        first.at - histories.min(10.0) * (last.at - first.at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_of_readings_stays_small_and_keeps_ages_close() {
        let count = |at: f64| 100.0 * at + 20_000.0 * (at / 600.0).sin();
        let now = 30.0 * 86_400.0;
        let mut timeline = Timeline::default();
        for at in (0..=now as u32).step_by(2).map(f64::from) {
            timeline.push(at, count(at));
        }

        assert!(timeline.points.capacity() <= MOST_POINTS);
        for age in [2.0, 10.0, 60.0, 600.0, 86_400.0] {
            let found = now - timeline.time_of(count(now - age));
            assert!((found / age - 1.0).abs() < 0.1, "{found} for {age}");
        }
    }

    #[test]
    fn for_a_reader_that_keeps_up_it_is_half_the_size_and_exact_on_what_is_unread() {
        let mut timeline = Timeline::default();
        for at in (10..100_000).step_by(2).map(f64::from) {
            timeline.push(at, at * at);
            timeline.thin_up_to((at - 10.0).powi(2), at);

            let unread = (at - 8.0).max(10.0);
            assert_eq!(timeline.time_of(unread * unread), unread);
        }

        assert!(timeline.points.capacity() <= FEW_POINTS);
    }
}
