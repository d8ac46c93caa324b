//! Whether a pod is behind, and by how much.
//!
//! Committed lag is a sawtooth even when nothing waits, so a pod is judged only as its commit
//! lands, and only by messages that were already there at the reading before.

use std::mem::replace;

use super::POLL;
use super::cadence::Cadence;
use super::capacity::Sample;
use super::pace::Pace;
use super::scale_out::OVERLOAD;
use crate::lag::{History, Track};

/// Seconds beyond the normal latency that a message must have waited for its pod to be behind.
const BEHIND: f64 = 0.5;
/// Rates within this factor of each other may be the same, given how coarsely commits are timed.
const IN_STEP: f64 = 1.25;
/// The most seconds by which commits are believed to trail the processing by design.
const MOST_LATENCY: f64 = 10.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Pod {
    pub behind: bool,
    /// Messages that it has yet to process: known at a commit, and estimated in between.
    pub queue: f64,
    /// Its part of all arrivals.
    pub share: f64,
    pub lag: f64,
    pub pace: Pace,
    committed_at: Option<f64>,
    /// Seconds between its last two commits. Batches, and so intervals, grow under load.
    last_interval: f64,
    reading: Reading,
}

/// One reading, summed over a pod's partitions.
#[derive(Clone, Copy, Debug, Default)]
struct Reading {
    arrived: f64,
    advanced: f64,
    /// This and the next two cover only the partitions that advanced.
    lag: f64,
    age: f64,
    waited: f64,
    /// Whether it holds a commit, and not the first since partitions moved.
    commits_again: bool,
}

impl Pod {
    pub fn start_reading(&mut self) {
        (self.share, self.lag, self.reading) = (0.0, 0.0, Reading::default());
    }

    /// Counts in one of its partitions, which had gone `waited` seconds without moving.
    pub fn add(&mut self, track: &Track, history: &History, share: f64, waited: f64) {
        let (reading, lag) = (&mut self.reading, track.lag() as f64);
        self.share += share;
        self.lag += lag;
        reading.arrived += track.arrived;
        if track.advanced > 0.0 {
            reading.advanced += track.advanced;
            reading.lag += lag;
            reading.age = reading
                .age
                .max(track.age_at(history.now() - history.elapsed()));
            reading.waited = reading.waited.max(waited);
        }
    }

    /// Returns what it got done since its previous commit, if it was never idle.
    pub fn conclude(
        &mut self,
        history: &History,
        cadence: &mut Cadence,
        capacity: f64,
        restarting: bool,
    ) -> Sample {
        self.follow_pace(history);
        if self.reading.advanced > 0.0 {
            return self.judge(history, cadence, capacity, restarting);
        }
        if self.lag == 0.0 || self.is_silent(history.now(), cadence) {
            (self.behind, self.queue) = (false, 0.0);
        }
        Sample::default()
    }

    fn follow_pace(&mut self, history: &History) {
        let now = history.now();
        self.pace.saw_committed(self.reading.advanced, now);
        if self.reading.advanced > 0.0 {
            // The commit came after the reading before, and says nothing of the other partitions.
            self.pace
                .mark(now - history.elapsed(), self.lag - self.reading.lag);
        }
        self.pace.mark(now, self.lag);
    }

    /// The age that a commit in this reading left uncommitted, unless that is a plain backlog.
    pub fn age_at_commit(&self) -> Option<f64> {
        Some(self.reading.age).filter(|&age| self.reading.commits_again && age <= MOST_LATENCY)
    }

    pub fn estimate_queue(&mut self, elapsed: f64, capacity: f64) {
        self.queue = (self.queue + self.reading.arrived - capacity * elapsed).clamp(0.0, self.lag);
    }

    fn is_silent(&self, now: f64, cadence: &Cadence) -> bool {
        let longest = 2.0 * (cadence.commit_interval().max(self.last_interval) + POLL);
        self.committed_at.is_some_and(|at| now - at > longest)
    }

    fn judge(
        &mut self,
        history: &History,
        cadence: &mut Cadence,
        capacity: f64,
        restarting: bool,
    ) -> Sample {
        let (now, reading) = (history.now(), self.reading);
        let since_commit = self.committed_at.replace(now).map(|at| now - at);
        let was_behind = self.behind;
        let latency = cadence.latency.unwrap_or_else(|| {
            // Until it is known, a pod that commits just what arrives may only be late.
            let in_step = since_commit.is_some_and(|seconds| self.is_in_step(history, seconds));
            if in_step { MOST_LATENCY } else { 0.0 }
        });
        self.behind = reading.age > latency + BEHIND;

        // A partition that did not advance may be stuck, so it counts only if the pod is busy.
        let uncommitted = if self.behind { self.lag } else { reading.lag };
        let done_since = capacity * (cadence.latency() + history.elapsed() / 2.0);
        let at_most = (uncommitted - done_since).max(0.0);
        self.queue = if self.behind {
            at_most
        } else {
            self.queue.min(at_most)
        };

        let Some(seconds) = since_commit else {
            return Sample::default();
        };
        self.reading.commits_again = true;
        if !restarting {
            cadence.saw_commit_after(if self.behind {
                seconds.min(reading.waited)
            } else {
                reading.waited
            });
        }
        // One long interval holds a pause, such as a restart, and would make the pod look slow.
        let (usual, last) = (
            cadence.commit_interval(),
            replace(&mut self.last_interval, seconds),
        );
        let longest = if restarting {
            usual
        } else {
            2.0 * usual.max(last)
        };
        let paused = seconds > longest + history.elapsed() / 2.0 || (restarting && !was_behind);
        // A message that was waiting at the last commit and still is shows that it never idled,
        // unless it stalled. A stall is the likelier cause if no more came than it can handle.
        let waited_throughout = reading.age + history.elapsed() >= seconds + cadence.latency();
        let load = self.share * history.arrival_rate(seconds + history.elapsed());
        let swamped = waited_throughout && load > OVERLOAD * capacity;
        if paused || !self.behind || !(was_behind || swamped) {
            return Sample::default();
        }
        Sample::of_one_pod(reading.advanced, cadence.likely_interval(seconds))
    }

    /// Whether it committed about what arrived for it.
    fn is_in_step(&self, history: &History, seconds: f64) -> bool {
        let (committed, arrived) = (
            self.reading.advanced,
            self.share * history.arrival_rate(seconds) * seconds,
        );
        let (fewer, more) = (committed.min(arrived), committed.max(arrived));
        more < IN_STEP * fewer + 2.0 * more.sqrt()
    }
}
