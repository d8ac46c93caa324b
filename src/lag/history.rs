//! A group's offsets over time.

use std::collections::HashMap;
use std::sync::Arc;

use super::timeline::Timeline;
use super::{Details, Offsets, PartitionId, PartitionOffsets, Position, Track, seconds};

/// Long enough to span several commits, short enough to show a burst.
const SUMMARY_WINDOW: f64 = 20.0;

/// Takes about 1 KiB a partition, however long it runs.
#[derive(Clone, Debug, Default)]
pub struct History {
    tracks: Vec<Track>,
    arrived: Timeline,
    consumed: Timeline,
    latest: Option<f64>,
    elapsed: f64,
    generation: u64,
    topic_ids: HashMap<Arc<str>, u128>,
    reset_to_earliest: bool,
    /// The application's own setting is not in the spec, but its first commit can reveal it.
    seen_reading_from_start: bool,
}

/// The group at its latest reading. Unknown partitions add nothing to the figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub partitions: usize,
    pub unknown_partitions: usize,
    pub lag: u64,
    /// How long the oldest uncommitted message has waited.
    pub delay_seconds: f64,
    /// Messages per second.
    pub arrival_rate: f64,
    /// Messages per second.
    pub consume_rate: f64,
}

impl History {
    /// Whether a partition with no commit starts from the end that it had when first seen, as it
    /// does by default, or from its oldest message.
    pub fn set_reset_to_latest(&mut self, latest: bool) {
        self.reset_to_earliest = !latest;
    }

    pub fn record(&mut self, offsets: &Offsets) {
        self.record_with(offsets, &Details::default());
    }

    pub fn record_with(&mut self, offsets: &Offsets, details: &Details) {
        let at = seconds(offsets.at);
        match self.latest {
            Some(latest) if at == latest => return,
            Some(latest) if at < latest => self.forget(),
            _ => {}
        }
        self.follow_partitions(&offsets.partitions);
        let ids = details.topics.iter().map(|(name, topic)| (name, topic.id));
        let recreated =
            (ids.clone()).any(|(name, id)| self.topic_ids.get(name).is_some_and(|old| *old != id));
        if recreated || self.any(offsets, Track::is_contradicted_by) {
            self.forget();
            self.follow_partitions(&offsets.partitions);
        }
        self.topic_ids = ids.map(|(name, id)| (name.clone(), id)).collect();
        self.seen_reading_from_start |= self.any(offsets, Track::was_read_from_start);

        self.elapsed = self.latest.map_or(0.0, |latest| at - latest);
        self.latest = Some(at);
        let from_end = !self.reset_to_earliest && !self.seen_reading_from_start;
        let (mut arrived, mut consumed) = (self.arrived.latest(), self.consumed.latest());
        for (track, partition) in self.tracks.iter_mut().zip(&offsets.partitions) {
            track.record(at, self.elapsed, partition.position, from_end);
            track.refine(at, details.partitions.get(&partition.id));
            arrived += track.arrived;
            consumed += track.advanced;
        }
        self.arrived.push(at, arrived);
        self.consumed.push(at, consumed);
    }

    /// `None` before the first reading.
    pub fn summary(&self) -> Option<Summary> {
        let now = self.latest?;
        let ages = self.tracks.iter().map(|track| track.delay_at(now));
        Some(Summary {
            partitions: self.tracks.len(),
            unknown_partitions: self.tracks.iter().filter(|track| !track.known).count(),
            lag: self.lag(),
            delay_seconds: ages.fold(0.0, f64::max),
            arrival_rate: self.arrival_rate(SUMMARY_WINDOW),
            consume_rate: self.consume_rate(SUMMARY_WINDOW),
        })
    }

    fn any(&self, offsets: &Offsets, test: impl Fn(&Track, Position) -> bool) -> bool {
        let mut pairs = self.tracks.iter().zip(&offsets.partitions);
        pairs.any(|(track, partition)| partition.position.is_some_and(|now| test(track, now)))
    }

    fn forget(&mut self) {
        *self = Self {
            generation: self.generation + 1,
            reset_to_earliest: self.reset_to_earliest,
            ..Self::default()
        };
    }

    /// Lines the tracks up with a reading, keeping those of the partitions that remain.
    fn follow_partitions(&mut self, partitions: &[PartitionOffsets]) {
        let ids = partitions.iter().map(|partition| &partition.id);
        if ids.clone().eq(self.tracks.iter().map(|track| &track.id)) {
            return;
        }
        let tracks = self.tracks.drain(..);
        let mut old: HashMap<_, _> = tracks.map(|track| (track.id.clone(), track)).collect();
        self.tracks = ids
            .map(|id| old.remove(id).unwrap_or_else(|| Track::new(id.clone())))
            .collect();
        self.generation += 1;
    }

    /// In the order of the latest reading.
    pub(crate) fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    pub(crate) fn track(&self, id: &PartitionId) -> Option<&Track> {
        let index = self.tracks.binary_search_by(|track| track.id.cmp(id));
        Some(&self.tracks[index.ok()?])
    }

    /// Changes whenever an index into the tracks may mean another partition.
    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }

    /// The time of the latest reading.
    pub(crate) fn now(&self) -> f64 {
        self.latest.unwrap_or_default()
    }

    /// The time since the first reading.
    pub(crate) fn span(&self) -> f64 {
        self.arrived
            .began_after(0.0)
            .map_or(0.0, |first| self.now() - first)
    }

    /// The time between the last two readings.
    pub(crate) fn elapsed(&self) -> f64 {
        self.elapsed
    }

    pub(crate) fn lag(&self) -> u64 {
        self.tracks.iter().map(Track::lag).sum()
    }

    pub(crate) fn arrival_rate(&self, window: f64) -> f64 {
        self.earlier_arrival_rate(window, 0.0)
    }

    pub(crate) fn earlier_arrival_rate(&self, window: f64, ago: f64) -> f64 {
        let until = self.now() - ago;
        self.arrived.rate(until - window, until)
    }

    pub(crate) fn consume_rate(&self, window: f64) -> f64 {
        self.consumed.rate(self.now() - window, self.now())
    }
}

#[cfg(test)]
mod tests;
