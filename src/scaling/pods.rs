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
    /// The rest cover only the partitions that advanced.
    lag: f64,
    age: f64,
    waited: f64,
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
    /// The least age that a commit in this reading left uncommitted.
    pub least_age: Option<f64>,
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
        self.least_age = None;
        for pod in &mut self.pods {
            pod.estimate_queue(history.elapsed(), capacity);
            if self.disturbed {
                continue;
            }
            if pod.reading.advanced > 0.0 {
                let sample = pod.judge(history, cadence, capacity);
                total.messages += sample.messages;
                total.seconds += sample.seconds;
                let age = pod.reading.age;
                self.least_age = Some(self.least_age.map_or(age, |least| least.min(age)));
            } else if pod.lag == 0.0 || pod.is_silent(history.now(), cadence) {
                (pod.behind, pod.queue) = (false, 0.0);
            }
        }
        total
    }

    fn follow_assignment(&mut self, history: &History, fleet: &Fleet) {
        let gap = history.elapsed() > super::STALE_AFTER;
        self.disturbed = !fleet.stable || gap || self.owners != fleet.owners;
        if self.disturbed {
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
            self.overdue |= now - progress.moved_at > 1.5 * interval + cadence.latency + 2.0 * POLL;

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

    fn judge(&mut self, history: &History, cadence: &mut Cadence, capacity: f64) -> Sample {
        let (now, reading) = (history.now(), self.reading);
        let since_commit = self.committed_at.replace(now).map(|at| now - at);
        let was_behind = self.behind;
        self.behind = reading.age > cadence.latency + BEHIND;

        // A partition that did not advance may be stuck, so it counts only if the pod is busy.
        let uncommitted = if self.behind { self.lag } else { reading.lag };
        let done_since = capacity * (cadence.latency + history.elapsed() / 2.0);
        let at_most = (uncommitted - done_since).max(0.0);
        self.queue = if self.behind {
            at_most
        } else {
            self.queue.min(at_most)
        };

        let Some(seconds) = since_commit else {
            return Sample::default();
        };
        cadence.saw_commit_after(if self.behind {
            seconds.min(reading.waited)
        } else {
            reading.waited
        });
        // A message that was waiting at the last commit and still is shows that it never idled.
        let never_idle = was_behind || reading.age + history.elapsed() >= seconds + cadence.latency;
        if !(self.behind && never_idle) {
            return Sample::default();
        }
        let messages = reading.advanced;
        Sample { messages, seconds }
    }
}
