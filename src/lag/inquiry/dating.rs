//! Finds a record's timestamp without reading it.
//!
//! The broker tells which is the first record stamped at or after a time, and that needs only
//! Describe. Halving finds the last time for which this is not past our record. Where timestamps go
//! backwards, the result is the newest stamp up to the record, which is nearer to when it arrived.

use crate::lag::Stamp;

/// Most messages are younger, and the broker finds those in its cache.
const FIRST_AGE_MS: i64 = 60_000;
const FINEST_MS: i64 = 1000;
/// An age is found to one part in this many.
const PARTS: i64 = 1000;

/// Times are milliseconds since the epoch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    offset: i64,
    now: i64,
    /// The stamp is at least this.
    earliest: Option<i64>,
    /// And less than this.
    latest: i64,
}

impl Search {
    pub fn new(offset: i64, now: f64) -> Self {
        let now = (now * 1000.0) as i64;
        Self {
            offset,
            now,
            earliest: None,
            latest: now,
        }
    }

    /// The time to ask about next, if any.
    pub fn question(&self) -> Option<i64> {
        let (least, most) = (
            self.now - self.latest,
            self.now - self.earliest.unwrap_or(0),
        );
        if most - least <= FINEST_MS.max(most / PARTS) {
            return None;
        }
        // Ages range from seconds to years, so it is their ratio that is halved.
        let age = match self.earliest {
            None if least == 0 => FIRST_AGE_MS.min(most),
            _ => (least.max(FINEST_MS / 2) as f64 * most as f64).sqrt() as i64,
        };
        Some(self.now - age)
    }

    /// `found` is the offset and stamp of the first record at or after the time that was asked about.
    pub fn answer(&mut self, found: Option<(i64, i64)>) {
        let Some(asked) = self.question() else { return };
        match found {
            Some((offset, stamp)) if offset <= self.offset => {
                let stamp = stamp.max(asked).min(self.now);
                self.earliest = Some(stamp);
                if offset == self.offset {
                    self.latest = stamp;
                }
            }
            _ => self.latest = asked,
        }
    }

    /// `None` for a record that has no timestamp.
    pub fn stamp(&self) -> Option<Stamp> {
        Some(Stamp {
            offset: self.offset,
            time: self.earliest? as f64 / 1000.0,
            looked_up_at: self.now as f64 / 1000.0,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NOW: i64 = 1_800_000_000_000;

    /// The age that is found, and the number of questions.
    fn date(ages: &[i64], offset: usize) -> (Option<i64>, usize) {
        let (mut search, mut questions) = (Search::new(offset as i64, NOW as f64 / 1000.0), 0);
        while let Some(time) = search.question() {
            let mut log = (0..).zip(ages.iter().map(|age| NOW - age));
            search.answer(log.find(|(_, stamp)| *stamp >= time));
            questions += 1;
        }
        let age = |stamp: Stamp| NOW - (stamp.time * 1000.0).round() as i64;
        (search.stamp().map(age), questions)
    }

    #[test]
    fn a_stamp_in_the_future_is_now_and_a_missing_one_is_none() {
        assert_eq!(date(&[5000, -3_600_000], 1).0, Some(0));
        assert_eq!(date(&[NOW + 1], 0).0, None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_record_is_dated_closely_in_few_questions(
            powers in prop::collection::vec(0.0..11.5f64, 1..200),
            in_order: bool,
            which: prop::sample::Index,
        ) {
            let mut ages: Vec<i64> = powers.iter().map(|power| 10f64.powf(*power) as i64).collect();
            if in_order {
                ages.sort_by(|a, b| b.cmp(a));
            }
            let offset = which.index(ages.len());

            let (found, questions) = date(&ages, offset);

            let age = *ages[..=offset].iter().min().unwrap();
            prop_assert!((found.unwrap() - age).abs() <= 1000.max(age / 900), "{found:?} for {age}");
            prop_assert!(questions <= 17, "{questions}");
        }
    }
}
