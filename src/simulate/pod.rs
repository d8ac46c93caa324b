//! One simulated consumer.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Application;
use super::load::between;
use super::outcome::Delays;
use super::partition::Partition;

/// The most messages between commits, for an application that commits each batch.
const BATCH: f64 = 10.0;

pub(super) struct Pod {
    pub joins_at: u32,
    pub partitions: Vec<usize>,
    speed: f64,
    /// When in the commit interval its timer fires, in seconds.
    phase: f64,
    cursor: usize,
    /// What is left of the fetch that it is working through.
    fetched: u64,
    /// Work done on a message that is not finished.
    credit: f64,
    /// Commits on their way: when due, partition and offset.
    commits: VecDeque<(u32, usize, u64)>,
    positions_before: Vec<u64>,
}

impl Pod {
    pub fn new(joins_at: u32, app: &Application, rng: &mut Rng) -> Self {
        Self {
            joins_at,
            partitions: Vec::new(),
            speed: between(rng, 0.9, 1.1),
            phase: between(rng, 0.0, f64::from(app.commit_seconds)),
            cursor: 0,
            fetched: 0,
            credit: 0.0,
            commits: VecDeque::new(),
            positions_before: Vec::new(),
        }
    }

    pub fn revoke(&mut self, rng: &mut Rng) -> usize {
        self.fetched = 0;
        self.partitions
            .swap_remove(rng.usize(..self.partitions.len()))
    }

    /// Lives through one second, in which an average pod handles `rate` messages.
    pub fn tick(
        &mut self,
        now: u32,
        rate: f64,
        app: &Application,
        topic: &mut [Partition],
        delays: &mut Delays,
        rng: &mut Rng,
    ) {
        let commits = app.commit_seconds == 0 || now % app.commit_seconds == self.phase as u32;
        if commits {
            self.positions_before.clear();
            self.positions_before
                .extend(self.partitions.iter().map(|&index| topic[index].position));
        }
        self.credit += rate * self.speed * between(rng, 0.9, 1.1);
        let done = self.work(now, app, topic, delays);
        if commits {
            // The part of this second's work that came after the commit.
            let after = match app.commit_seconds {
                0 => (rng.f64() * BATCH / done.max(1) as f64).min(1.0),
                _ => self.phase.fract(),
            };
            for (&index, before) in self.partitions.iter().zip(&self.positions_before) {
                let position = topic[index].position;
                let offset = position - (after * (position - before) as f64 + 0.5) as u64;
                self.commits
                    .push_back((now + app.commit_latency, index, offset));
            }
        }
        while let Some((_, index, offset)) = self.commits.pop_front_if(|(due, ..)| *due <= now) {
            topic[index].committed = topic[index].committed.max(offset);
        }
    }

    /// Like a real client, it finishes what it fetched of one partition before it turns to the next.
    fn work(
        &mut self,
        now: u32,
        app: &Application,
        topic: &mut [Partition],
        delays: &mut Delays,
    ) -> u64 {
        let (budget, fetch) = (
            self.credit as u64,
            (app.fetch_seconds * app.pod_rate) as u64 + 1,
        );
        let (mut done, mut empty_in_a_row) = (0, 0);
        self.credit -= budget as f64;
        while done < budget && empty_in_a_row < self.partitions.len() {
            if self.fetched == 0 {
                self.cursor = if self.cursor + 1 < self.partitions.len() {
                    self.cursor + 1
                } else {
                    0
                };
                self.fetched = fetch;
            }
            let partition = &mut topic[self.partitions[self.cursor]];
            self.fetched = self.fetched.min(partition.readable(now));
            let count = self.fetched.min(budget - done);
            partition.process(now, count, delays);
            self.fetched -= count;
            done += count;
            empty_in_a_row = if count == 0 { empty_in_a_row + 1 } else { 0 };
        }
        done
    }
}
