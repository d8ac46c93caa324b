//! Deals each reading out to the pods, and notices partitions that do not move.

use super::cadence::Cadence;
use super::capacity::Sample;
use super::demand::Demand;
use super::pod::Pod;
use super::{Fleet, POLL};
use crate::lag::{History, Track};

/// Seconds without a commit, while its pod had time for it, after which a partition is stuck.
const STUCK_AFTER: f64 = 60.0;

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
            let sample = pod.conclude(history, cadence, capacity, fleet.planned_restart);
            total.add_simultaneous(sample);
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
            pod.start_reading();
        }
        self.overdue = false;
        for (index, (track, progress)) in
            history.tracks().iter().zip(&mut self.progress).enumerate()
        {
            let pod = fleet.owner(index).map(|owner| &mut self.pods[owner]);
            let waited = now - progress.moved_at;
            if track.advanced > 0.0 || !track.is_waiting() {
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

            if let Some(pod) = pod {
                pod.add(track, history, demand.share(index), waited);
            }
        }
    }

    pub fn match_owners(&self, fleet: &Fleet) -> bool {
        self.owners == fleet.owners
    }

    pub fn is_stuck(&self, partition: usize) -> bool {
        self.progress[partition].stuck
    }

    pub fn stuck<'a>(&'a self, history: &'a History) -> impl Iterator<Item = &'a Track> {
        let tracks = history.tracks().iter().zip(&self.progress);
        tracks.filter_map(|(track, progress)| progress.stuck.then_some(track))
    }

    pub fn best_pace(&self) -> f64 {
        self.pods
            .iter()
            .map(|pod| pod.pace.proven)
            .fold(0.0, f64::max)
    }

    /// The mean age that this reading's commits left uncommitted.
    pub fn age_at_commit(&self) -> Option<f64> {
        let ages = self.pods.iter().filter_map(Pod::age_at_commit);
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
