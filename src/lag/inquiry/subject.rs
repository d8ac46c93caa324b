//! What is worth asking about one partition.

use super::counting::Batches;
use super::dating::Search;
use crate::lag::{Census, OpenTransaction, PartitionDetails, Position};

/// Seconds in which a consumer with the usual commit interval would have committed.
const QUIET: f64 = 6.0;
/// The same for Kafka Streams, the slowest in common use.
const LONG: f64 = 40.0;
/// The most offsets that are counted through. In more, a few markers do not matter.
const SMALL_LAG: i64 = 10_000;
/// Holds a marker. A single offset that takes more is a message.
const MARKER_BYTES: u32 = 256;
const GLANCE_BYTES: u32 = 1 << 10;
pub const MOST_FETCH_BYTES: u32 = 64 << 10;
/// The most bytes that are read in search of a first message.
const MOST_SKIPPED_BYTES: usize = 1 << 20;

/// Times are seconds since the epoch.
#[derive(Debug)]
pub(super) struct Subject {
    pub details: PartitionDetails,
    pub search: Option<Search>,
    pub known: bool,
    /// The commit, or without one the start.
    from: i64,
    end: i64,
    /// When `from` last moved with no member in the group, as under Flink or Spark.
    moved_alone_at: f64,
    /// Since when it has stood short of the end.
    waiting_since: f64,
    grew_at: f64,
    /// The end at each of the last ticks, the oldest first.
    past_ends: [i64; 4],
    /// The offset that the last search was for.
    dated: Option<i64>,
    fetched_bytes: usize,
    counting_is_over: bool,
}

fn next_of(position: Position) -> i64 {
    let Position { start, end, .. } = position;
    position.committed.unwrap_or(start).max(start).min(end)
}

impl Subject {
    pub fn new(position: Position, now: f64) -> Self {
        Self {
            details: PartitionDetails::default(),
            search: None,
            known: true,
            from: next_of(position),
            end: position.end,
            moved_alone_at: f64::NEG_INFINITY,
            waiting_since: now,
            grew_at: now,
            past_ends: [position.end; 4],
            dated: None,
            fetched_bytes: 0,
            counting_is_over: false,
        }
    }

    pub fn follow(&mut self, position: Position, now: f64, is_tick: bool, is_alone: bool) {
        if position.end < self.end {
            *self = Self::new(position, now);
        }
        let from = next_of(position);
        if from != self.from || self.from == self.end {
            self.waiting_since = now;
        }
        if from != self.from {
            (self.from, self.details.census) = (from, None);
            if is_alone {
                self.moved_alone_at = now;
            }
            (self.fetched_bytes, self.counting_is_over) = (0, false);
        }
        if position.end != self.end {
            (self.end, self.grew_at) = (position.end, now);
        }
        if is_tick {
            self.past_ends.rotate_left(1);
            self.past_ends[3] = self.end;
        }
        if !self.is_behind() {
            (self.details.stamp, self.search, self.dated) = (None, None, None);
        }
        let (head, end) = (self.head(), self.end);
        (self.details.transaction).take_if(|open| open.offset != head && open.offset != end);
    }

    pub fn lag(&self) -> i64 {
        self.end - self.from
    }

    /// The first offset that may be a message.
    fn head(&self) -> i64 {
        self.details.census.map_or(self.from, |census| census.first)
    }

    /// Whether that was there over half a minute ago, or before the first reading.
    pub fn is_behind(&self) -> bool {
        self.head() < self.past_ends[0]
    }

    /// The offset to fetch from, and the bytes to ask for.
    pub fn wanted_fetch(&self, now: f64, group_is_empty: bool) -> Option<(i64, u32)> {
        let census = self.details.census.unwrap_or(Census::empty(self.from));
        if self.counting_is_over || census.to >= self.end {
            return None;
        }
        let is_quiet = now - self.waiting_since.max(self.grew_at) >= QUIET;
        let is_due = if census.messages > 0 {
            is_quiet && self.lag() <= SMALL_LAG
        } else {
            // Not a moment is lost where a marker would wake a group, or pass for an old message.
            let at_once = (group_is_empty && now - self.moved_alone_at >= LONG)
                || (self.lag() == 1 && self.is_behind());
            at_once || is_quiet || now - self.waiting_since >= LONG
        };
        let bytes = match self.end - census.to {
            1 => MARKER_BYTES,
            ..=SMALL_LAG => MOST_FETCH_BYTES,
            _ => GLANCE_BYTES,
        };
        is_due.then_some((census.to, bytes))
    }

    /// A batch that is too large comes as none at all, and what was not counted counts as messages.
    pub fn count(&mut self, batches: &Batches) {
        let head = self.head();
        let census = (self.details.census).get_or_insert(Census::empty(self.from));
        let before = census.to;
        census.count(batches, self.end);
        self.fetched_bytes += batches.bytes.len();
        let most = match census.messages {
            0 => MOST_SKIPPED_BYTES,
            _ => MOST_FETCH_BYTES as usize,
        };
        self.counting_is_over = census.to == before || self.fetched_bytes >= most;
        if self.head() != head {
            (self.details.stamp, self.search, self.dated) = (None, None, None);
        }
    }

    pub fn cannot_count(&mut self) {
        if self.lag() == 1 {
            self.details.census = Some(Census::doubtful(self.from));
        }
        self.counting_is_over = true;
    }

    /// A head that keeps moving is dated again only at ticks.
    pub fn begin_dating(&mut self, now: f64, is_tick: bool) {
        let head = self.head();
        let is_due = self.dated.is_none_or(|dated| is_tick && dated != head);
        if is_due && self.is_behind() && self.search.is_none() {
            (self.search, self.dated) = (Some(Search::new(head, now)), Some(head));
        }
    }

    /// Whether an open transaction could be why it stands still.
    pub fn may_be_held_up(&self, now: f64, read_committed: bool) -> bool {
        match read_committed {
            true => now - self.grew_at >= QUIET,
            false => self.lag() > 0 && now - self.waiting_since >= QUIET,
        }
    }

    /// `other_end` is the end under the isolation level that the group is not taken to have.
    pub fn compare_ends(&mut self, other_end: i64, now: f64, read_committed: bool) {
        let (stable, end) = match read_committed {
            true => (self.end, other_end),
            false => (other_end, self.end),
        };
        let is_held_up = stable < end && (read_committed || stable == self.head());
        let known = (self.details.transaction.take()).filter(|open| open.offset == stable);
        self.details.transaction = is_held_up.then(|| OpenTransaction {
            held_back: end.abs_diff(stable),
            seen: now,
            ..known.unwrap_or(OpenTransaction {
                offset: stable,
                held_back: 0,
                since: now,
                seen: now,
                producer_id: None,
                transactional_id: None,
            })
        });
    }
}
