//! One partition over time.

use super::timeline::Timeline;
use super::{PartitionId, Position};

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
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    at: f64,
    end: i64,
    /// The next offset that the group will read.
    next: i64,
    has_commit: bool,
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
        }
    }

    /// Whether this is another log than the one followed so far: recreated, or truncated.
    pub(super) fn is_contradicted_by(&self, position: Position) -> bool {
        self.last.is_some_and(|last| position.end < last.end)
    }

    /// Whether a first commit lies before where a group that starts from the end would be.
    pub(super) fn was_read_from_start(&self, position: Position) -> bool {
        let assumed = self.last.filter(|last| !last.has_commit);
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
            self.arrived = part * (end - last.end) as f64;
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
        self.last = Some(Reading {
            at,
            end,
            next,
            has_commit: position.committed.is_some(),
        });
    }

    /// The next offset that the group will read.
    pub fn next_offset(&self) -> i64 {
        self.last.map_or(0, |last| last.next)
    }

    /// Zero while the partition is unknown.
    pub fn lag(&self) -> u64 {
        let last = self.last.filter(|_| self.known);
        last.map_or(0, |last| last.end.abs_diff(last.next))
    }

    /// How long the oldest uncommitted message had waited at a time.
    pub fn age_at(&self, at: f64) -> f64 {
        if self.lag() == 0 {
            return 0.0;
        }
        (at - self.ends.time_of(self.next_offset() as f64 + 1.0)).max(0.0)
    }
}
