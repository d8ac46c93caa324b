//! One partition over time.

use super::loss::Loss;
use super::timeline::Timeline;
use super::{Census, PartitionDetails, PartitionId, Position, Retention, Stamp};

/// Seconds of arrivals by which a log that is limited in size is taken to turn over.
const TURNOVER_WINDOW: f64 = 300.0;

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub id: PartitionId,
    /// Whether the latest reading covered this partition.
    pub known: bool,
    /// Messages produced between the last two readings.
    pub arrived: f64,
    /// Messages committed between the last two readings.
    pub advanced: f64,
    ends: Timeline,
    last: Option<Reading>,
    /// Always from the next offset, and empty where nothing has been counted.
    census: Census,
    stamp: Option<Stamp>,
    loss: Loss,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    at: f64,
    position: Position,
    /// The next offset that the group will read.
    next: i64,
}

impl Track {
    pub(super) fn new(id: PartitionId) -> Self {
        Self {
            id,
            known: false,
            arrived: 0.0,
            advanced: 0.0,
            ends: Timeline::default(),
            last: None,
            census: Census::empty(0),
            stamp: None,
            loss: Loss::default(),
        }
    }

    /// Whether this is another log than the one followed so far: recreated, or truncated.
    pub(super) fn is_contradicted_by(&self, position: Position) -> bool {
        self.last
            .is_some_and(|last| position.end < last.position.end)
    }

    /// Whether a first commit lies before where a group that starts from the end would be.
    pub(super) fn was_read_from_start(&self, position: Position) -> bool {
        let assumed = self.last.filter(|last| last.position.committed.is_none());
        assumed
            .zip(position.committed)
            .is_some_and(|(assumed, committed)| committed < assumed.next)
    }

    /// `elapsed` is the time since the group's previous reading.
    pub(super) fn record(
        &mut self,
        at: f64,
        elapsed: f64,
        position: Option<Position>,
        from_end: bool,
    ) {
        (self.known, self.arrived, self.advanced) = (position.is_some(), 0.0, 0.0);
        let Some(position) = position else { return };
        let Position { start, end, .. } = position;

        // A consumer takes the end once, when it starts, so what came later is waiting for it.
        let without_commit = match self.last {
            Some(last) if from_end => last.next,
            None if from_end => end,
            _ => start,
        };
        let next = position.committed.unwrap_or(without_commit);
        let next = next.max(start).min(end);

        if let Some(last) = self.last {
            // What built up while the partition was unreadable must not look like a burst.
            let part = elapsed / (at - last.at);
            self.arrived = part * (end - last.position.end) as f64;
            if position.committed.is_some() {
                let from_start = self.was_read_from_start(position);
                let from = if from_start {
                    start
                } else {
                    last.next.max(start)
                };
                self.advanced = part * (next - from).max(0) as f64;
            }
        }
        self.ends.push(at, end as f64);
        self.ends.thin_up_to(next as f64, at);
        self.last = Some(Reading { at, position, next });
    }

    /// Takes in what a closer look has shown of the reading just recorded.
    pub(super) fn refine(&mut self, at: f64, details: Option<&PartitionDetails>) {
        let Some(Reading { position, next, .. }) = self.last.filter(|_| self.known) else {
            return;
        };
        let gap = position
            .committed
            .map_or(0, |commit| position.start - commit);
        self.loss.record(at, gap);
        self.census = (details.and_then(|details| details.census))
            .filter(|census| census.from == next && census.to <= position.end)
            .unwrap_or(Census::empty(next));
        self.stamp = (details.and_then(|details| details.stamp))
            .filter(|stamp| stamp.offset <= self.census.first)
            // Without a commit it is the oldest message that is dated, which the group may skip.
            .filter(|_| position.committed.is_some() || next == position.start);
    }

    /// `None` while the partition is unknown.
    pub fn position(&self) -> Option<Position> {
        self.last.filter(|_| self.known).map(|last| last.position)
    }

    /// The offset of the next message that the group will read.
    pub fn next_offset(&self) -> i64 {
        let Census {
            from,
            first,
            to,
            messages,
        } = self.census;
        if first == to && messages > 0 {
            from
        } else {
            first
        }
    }

    /// Zero while the partition is unknown.
    pub fn lag(&self) -> u64 {
        let uncounted = |position: Position| position.end.abs_diff(self.census.to);
        self.position()
            .map_or(0, |position| self.census.messages + uncounted(position))
    }

    /// Whether the lag is more than what may be a transaction's marker.
    pub fn is_waiting(&self) -> bool {
        self.position()
            .is_some_and(|position| self.census.first < position.end)
    }

    pub fn lost(&self) -> u64 {
        self.loss.messages()
    }

    /// How long the oldest uncommitted message had waited at a time, by the readings alone. Since
    /// producers choose timestamps, this is what decisions go by.
    pub fn age_at(&self, at: f64) -> f64 {
        if !self.is_waiting() {
            return 0.0;
        }
        (at - self.ends.time_of(self.census.first as f64 + 1.0)).max(0.0)
    }

    /// The same, but by its timestamp if it was already there at the first reading.
    pub fn delay_at(&self, at: f64) -> f64 {
        let first_read = self.ends.began_after(self.census.first as f64 + 1.0);
        match first_read.zip(self.stamped_age_at(at)) {
            Some((first_read, age)) => age.max(at - first_read),
            None => self.age_at(at),
        }
    }

    /// The age of the oldest uncommitted message by its timestamp. If the group has moved on since
    /// that was looked up, it is taken to be as far behind as it was then.
    pub fn stamped_age_at(&self, at: f64) -> Option<f64> {
        let stamp = self.stamp.filter(|_| self.is_waiting())?;
        let moved_on = stamp.offset < self.census.first;
        Some((if moved_on { stamp.looked_up_at } else { at } - stamp.time).max(0.0))
    }

    /// The least time until the oldest uncommitted message may be deleted. Whole segments go at
    /// once, so it can last longer. `None` unless the group is far enough behind for it to be dated.
    pub fn retention_left(&self, retention: Retention, at: f64) -> Option<f64> {
        let (age, start) = (self.stamped_age_at(at)?, self.position()?.start);
        let by_time = retention.seconds.map(|seconds| (seconds - age).max(0.0));
        // A log that has begun to drop its oldest messages drops about one for each that arrives.
        let rate = self.ends.rate(at - TURNOVER_WINDOW, at);
        let is_full = retention.bytes.is_some() && start > 0 && rate > 0.0;
        let by_size = is_full.then(|| (self.census.first - start) as f64 / rate);
        by_time.into_iter().chain(by_size).reduce(f64::min)
    }
}
