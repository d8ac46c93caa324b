//! A consumer group with a cooperative, sticky assignor, in steps of one second.

use std::cmp::Reverse;

use fastrand::Rng;

use super::outcome::Delays;
use super::partition::Partition;
use super::pod::Pod;

/// How the consumers behave.
#[derive(Clone, Debug, PartialEq)]
pub struct Application {
    /// Messages per second that an average pod handles.
    pub pod_rate: f64,
    pub start_seconds: u32,
    /// Zero for a commit after each batch.
    pub commit_seconds: u32,
    /// Seconds by which a commit trails the processing, as with buffered writes.
    pub commit_latency: u32,
    /// The most that it fetches of one partition at once, in seconds of work.
    pub fetch_seconds: f64,
    /// Messages per second that all pods together can do, as through one database.
    pub shared_limit: f64,
}

impl Default for Application {
    fn default() -> Self {
        Self {
            pod_rate: 100.0,
            start_seconds: 10,
            commit_seconds: 5,
            commit_latency: 0,
            fetch_seconds: 5.0,
            shared_limit: f64::INFINITY,
        }
    }
}

pub struct Group {
    pub app: Application,
    pub now: u32,
    pub topic: Vec<Partition>,
    pub owners: Vec<Option<u32>>,
    pub joined: usize,
    pub rebalances: u32,
    pub delays: Delays,
    pods: Vec<Pod>,
    stable_from: u32,
    rng: Rng,
}

impl Group {
    pub fn new(app: Application, partitions: u32, replicas: u32, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut group = Self {
            pods: (0..replicas).map(|_| Pod::new(0, &app, &mut rng)).collect(),
            app,
            now: 0,
            topic: vec![Partition::default(); partitions as usize],
            owners: vec![None; partitions as usize],
            joined: replicas as usize,
            rebalances: 0,
            delays: Delays::default(),
            stable_from: 0,
            rng,
        };
        group.assign();
        group
    }

    pub fn replicas(&self) -> u32 {
        self.pods.len() as u32
    }

    pub fn is_stable(&self) -> bool {
        self.now >= self.stable_from
    }

    /// `leave_seconds` pass between a pod's stop and the group's hearing of it.
    pub fn scale(&mut self, replicas: u32, leave_seconds: u32) {
        let joins_at = self.now + self.app.start_seconds;
        let start = || Pod::new(joins_at, &self.app, &mut self.rng);
        self.pods.resize_with(replicas as usize, start);
        if self.pods.len() < self.joined {
            self.rebalance(self.pods.len(), leave_seconds);
        }
    }

    pub fn tick(&mut self, arrivals: &[u64]) {
        let starting = self.pods[self.joined..].iter();
        let started = starting.take_while(|pod| pod.joins_at <= self.now).count();
        if started > 0 {
            self.rebalance(self.joined + started, 0);
        }
        for (partition, &count) in self.topic.iter_mut().zip(arrivals) {
            partition.append(self.now, count);
        }
        let rate = self
            .app
            .pod_rate
            .min(self.app.shared_limit / self.joined as f64);
        for pod in &mut self.pods[..self.joined] {
            pod.tick(
                self.now,
                rate,
                &self.app,
                &mut self.topic,
                &mut self.delays,
                &mut self.rng,
            );
        }
        self.now += 1;
    }

    /// With a heartbeat of one second, the two rounds of a rebalance take two or three.
    fn rebalance(&mut self, joined: usize, delay: u32) {
        self.joined = joined;
        self.rebalances += 1;
        self.stable_from = self.stable_from.max(self.now + delay + self.rng.u32(2..=3));
        self.assign();
    }

    /// Evens out the counts and moves as little as it can. Which partitions move is arbitrary.
    fn assign(&mut self) {
        let (partitions, members) = (self.topic.len(), self.joined);
        let orphaned = |&index: &usize| self.owners[index].is_none_or(|it| it as usize >= members);
        let mut free: Vec<_> = (0..partitions).filter(orphaned).collect();
        let mut fullest_first: Vec<_> = (0..).zip(&mut self.pods[..members]).collect();
        fullest_first.sort_by_key(|(_, pod)| Reverse(pod.partitions.len()));
        let quota = |rank| partitions / members + usize::from(rank < partitions % members);

        for (rank, (_, pod)) in fullest_first.iter_mut().enumerate() {
            while pod.partitions.len() > quota(rank) {
                free.push(pod.revoke(&mut self.rng));
            }
        }
        self.rng.shuffle(&mut free);
        for &index in &free {
            let partition = &mut self.topic[index];
            partition.committed = partition.position;
            partition.paused_until = partition.paused_until.max(self.stable_from);
            self.owners[index] = None;
        }
        for (rank, (ordinal, pod)) in fullest_first.iter_mut().enumerate() {
            for index in free.drain(..quota(rank) - pod.partitions.len()) {
                pod.partitions.push(index);
                self.owners[index] = Some(*ordinal);
            }
        }
    }

    /// How long the oldest unprocessed message has waited.
    pub fn delay(&self) -> u32 {
        let ages = self
            .topic
            .iter()
            .map(|partition| partition.oldest_age(self.now));
        ages.max().unwrap_or(0)
    }

    /// The delays of all messages, counting those that still wait at their present age.
    pub fn into_delays(mut self) -> Delays {
        for partition in &mut self.topic {
            partition.process(
                self.now,
                partition.end - partition.position,
                &mut self.delays,
            );
        }
        self.delays
    }
}
