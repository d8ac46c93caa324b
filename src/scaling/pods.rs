//! Which pods are behind, and by how much.
//!
//! Committed lag is a sawtooth even when nothing waits, so a pod is judged only as its commit
//! lands, and only by messages that were already there at the reading before.

use super::cadence::Cadence;
use super::capacity::Sample;
use super::demand::Demand;
use super::{Fleet, POLL};
use crate::lag::{History, Track};

/// Seconds beyond the normal latency that a message must have waited for its pod to be behind.
const BEHIND: f64 = 0.5;
/// Rates within this factor of each other may be the same, given how coarsely commits are timed.
const IN_STEP: f64 = 1.25;
/// The most seconds by which commits are believed to trail the processing by design.
const MOST_LATENCY: f64 = 10.0;
/// Seconds without a commit, while its pod had time for it, after which a partition is stuck.
const STUCK_AFTER: f64 = 60.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Pod {
    pub behind: bool,
    /// Messages that it has yet to process: known at a commit, and estimated in between.
    pub queue: f64,
    /// Its part of all arrivals.
    pub share: f64,
    pub lag: f64,
    committed_at: Option<f64>,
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
    /// The least that its last commit shows it can do, in messages per second.
    achieved: f64,
}

#[derive(Clone, Copy, Debug)]
struct Progress {
    /// When the partition last advanced or had nothing waiting.
    moved_at: f64,
    /// When it last moved, or had a reason not to.
    excused_at: f64,
    stuck: bool,
}

#[derive(Debug, Default)]
pub(super) struct Pods {
    pub pods: Vec<Pod>,
    /// Whether a partition has gone without a commit for longer than is normal.
    pub overdue: bool,
    /// Whether partitions moved, or may have, since the reading before.
    pub disturbed: bool,
    pub disturbed_at: f64,

    owners: Vec<Option<u32>>,
    progress: Vec<Progress>,
}

impl Pods {
    /// Returns what the pods that were behind got done.
    pub fn observe(
        &mut self,
        history: &History,
        fleet: &Fleet,
        demand: &Demand,
        cadence: &mut Cadence,
        capacity: f64,
    ) -> Sample {
        self.follow_assignment(history, fleet);
        self.sum_partitions(history, fleet, demand, cadence);
        let mut total = Sample::default();

        for pod in &mut self.pods {
            pod.estimate_queue(history.elapsed(), capacity);
            if self.disturbed || history.now() - self.disturbed_at <= cadence.latency() {
                continue;
            }
            if pod.reading.advanced > 0.0 {
                let sample = pod.judge(history, cadence, capacity, fleet.planned_restart);
                total.messages += sample.messages;
                total.seconds += sample.seconds;
            } else if pod.lag == 0.0 || pod.is_silent(history.now(), cadence) {
                (pod.behind, pod.queue) = (false, 0.0);
            }
        }
        total
    }

    fn follow_assignment(&mut self, history: &History, fleet: &Fleet) {
        let gap = history.elapsed() > super::STALE_AFTER;
        self.disturbed =
            !fleet.stable || gap || self.owners != fleet.owners || self.progress.is_empty();
        if self.disturbed {
            self.disturbed_at = history.now();
            fleet.owners.clone_into(&mut self.owners);
            let count = self.owners.iter().flatten().max().map_or(0, |max| max + 1);
            self.pods = vec![Pod::default(); count as usize];
        }
        let fresh = Progress {
            moved_at: history.now(),
            excused_at: history.now(),
            stuck: false,
        };
        self.progress.resize(history.tracks().len(), fresh);
    }

    fn sum_partitions(
        &mut self,
        history: &History,
        fleet: &Fleet,
        demand: &Demand,
        cadence: &Cadence,
    ) {
        let (now, interval) = (history.now(), cadence.commit_interval());
        for pod in &mut self.pods {
            (pod.share, pod.lag, pod.reading) = (0.0, 0.0, Reading::default());
        }
        self.overdue = false;
        for (index, (track, progress)) in
            history.tracks().iter().zip(&mut self.progress).enumerate()
        {
            let pod = fleet.owner(index).map(|owner| &mut self.pods[owner]);
            let (lag, waited) = (track.lag() as f64, now - progress.moved_at);
            if track.advanced > 0.0 || lag == 0.0 {
                (progress.moved_at, progress.stuck) = (now, false);
            }
            // A client that works through one partition's fetch at a time starves the others.
            if progress.moved_at == now || pod.as_ref().is_none_or(|pod| pod.behind) {
                progress.excused_at = now;
            }
            progress.stuck |= now - progress.excused_at > STUCK_AFTER.max(3.0 * interval);
            if progress.stuck {
                continue;
            }
            self.overdue |=
                now - progress.moved_at > 1.5 * interval + cadence.latency() + 2.0 * POLL;

            let Some(pod) = pod else { continue };
            pod.share += demand.share(index);
            pod.lag += lag;
            pod.reading.arrived += track.arrived;
            if track.advanced > 0.0 {
                let reading = &mut pod.reading;
                reading.advanced += track.advanced;
                reading.lag += lag;
                reading.age = reading.age.max(track.age_at(now - history.elapsed()));
                reading.waited = reading.waited.max(waited);
            }
        }
    }

    pub fn match_owners(&self, fleet: &Fleet) -> bool {
        self.owners == fleet.owners
    }

    pub fn is_stuck(&self, partition: usize) -> bool {
        self.progress[partition].stuck
    }

    /// Leaves out a lag of one, which a transaction's closing marker can cause for ever.
    pub fn stuck<'a>(&'a self, history: &'a History) -> impl Iterator<Item = &'a Track> {
        let tracks = history.tracks().iter().zip(&self.progress);
        tracks.filter_map(|(track, progress)| (progress.stuck && track.lag() > 1).then_some(track))
    }

    pub fn best_pace(&self) -> f64 {
        self.pods
            .iter()
            .map(|pod| pod.reading.achieved)
            .fold(0.0, f64::max)
    }

    /// The mean age that this reading's commits left uncommitted, leaving out plain backlogs.
    pub fn age_at_commit(&self) -> Option<f64> {
        let judged = self
            .pods
            .iter()
            .map(|pod| pod.reading)
            .filter(|it| it.achieved > 0.0);
        let ages = judged.map(|it| it.age).filter(|&age| age <= MOST_LATENCY);
        let (sum, count) = ages.fold((0.0, 0.0), |(sum, count), age| (sum + age, count + 1.0));
        (count > 0.0).then(|| sum / count)
    }

    pub fn behind(&self) -> usize {
        self.pods.iter().filter(|pod| pod.behind).count()
    }

    pub fn busiest_share(&self) -> f64 {
        self.pods.iter().map(|pod| pod.share).fold(0.0, f64::max)
    }
}

impl Pod {
    fn estimate_queue(&mut self, elapsed: f64, capacity: f64) {
        self.queue = (self.queue + self.reading.arrived - capacity * elapsed).clamp(0.0, self.lag);
    }

    fn is_silent(&self, now: f64, cadence: &Cadence) -> bool {
        let longest = 2.0 * (cadence.commit_interval() + POLL);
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
        self.reading.achieved = reading.advanced / (seconds + history.elapsed());
        if !restarting {
            cadence.saw_commit_after(if self.behind {
                seconds.min(reading.waited)
            } else {
                reading.waited
            });
        }
        // A long interval holds a pause, such as a restart, and would make the pod look slow.
        let longest = cadence.commit_interval() * if restarting { 1.0 } else { 2.0 };
        let paused = seconds > longest + history.elapsed() / 2.0 || (restarting && !was_behind);
        // A message that was waiting at the last commit and still is shows that it never idled.
        let waited_throughout = reading.age + history.elapsed() >= seconds + cadence.latency();
        if paused || !self.behind || !(was_behind || waited_throughout) {
            return Sample::default();
        }
        let messages = reading.advanced;
        Sample { messages, seconds }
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
