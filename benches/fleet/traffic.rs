//! The benchmark's broker, and the messages and commits that keep its groups active.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{JoinHandle, sleep, spawn};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Size;
use crate::harness::broker::Broker;
use crate::harness::{Millis, now};
use crate::requests::{Connection, Member};
use crate::stage::{Pod, name, wait};

pub const BURST_PARTITIONS: i32 = 12;
const TICK: Duration = Duration::from_millis(250);
/// Each partition gets a message, and each group commits, once in this many ticks.
const CYCLE: usize = 20;
/// How many pods a burst would keep busy.
const BURST_PODS: u32 = 10;
/// The controller refuses a request for many more.
const PARTITIONS_AT_ONCE: usize = 2400;

#[derive(Default)]
struct Group {
    topic: String,
    member: Option<Member>,
    /// The messages that every partition has had.
    trickled: i64,
    /// What bursts have added to each of their partitions, and how much of that is committed.
    added: i64,
    added_and_read: i64,
    is_bursting: bool,
    burst_began: Option<Millis>,
}

struct Shared {
    groups: Vec<Mutex<Group>>,
    size: Size,
    /// Held for each round of commits, so that members are not taken away in the middle of one.
    committing: Mutex<()>,
    is_over: AtomicBool,
}

pub struct Traffic {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    pub broker: Broker,
}

impl Traffic {
    pub fn start(size: Size) -> Self {
        let settings = [
            "group.initial.rebalance.delay.ms=0",
            // One connection makes every commit, and could not wait for each.
            "group.coordinator.append.linger.ms=0",
        ];
        let broker = Broker::private_with(|_| settings.map(String::from).into());
        broker.coordinator("any");
        let (connection, partitions) = (Connection::open(&broker), size.partitions);
        let topics: Vec<_> = (0..size.groups).map(name).collect();
        for topics in topics.chunks(PARTITIONS_AT_ONCE.div_ceil(partitions as usize)) {
            connection.create_topics(topics, partitions);
            wait("leaders", || connection.have_leaders(topics, partitions));
        }

        let group = |topic| Group {
            topic,
            ..Group::default()
        };
        let shared = Arc::new(Shared {
            groups: topics.into_iter().map(group).map(Mutex::new).collect(),
            size,
            committing: Mutex::default(),
            is_over: AtomicBool::new(false),
        });
        let every_tick = |step: fn(&Shared, &Connection, usize)| {
            let (shared, connection) = (shared.clone(), Connection::open(&broker));
            spawn(move || {
                let began = Instant::now();
                for tick in (0..).take_while(|_| !shared.is_over.load(Ordering::Relaxed)) {
                    sleep((TICK * tick).saturating_sub(began.elapsed()));
                    step(&shared, &connection, tick as usize);
                }
            })
        };
        Self {
            threads: vec![every_tick(Shared::produce), every_tick(Shared::commit)],
            shared,
            broker,
        }
    }

    /// Makes each pod the member of the group `PREFIX-NAME`, where it commits from now on.
    pub fn join(&self, prefix: &str, pods: &[Pod]) {
        let connection = Connection::open(&self.broker);
        for (index, (pod, group)) in pods.iter().zip(&self.shared.groups).enumerate() {
            let (topic, partitions) = (name(index), self.shared.size.partitions);
            let id = format!("{prefix}-{topic}");
            let member = connection.join(&id, &pod.instance_id, &topic, partitions);
            group.lock().member = Some(member);
        }
    }

    pub fn stop_committing(&self) {
        let _between_rounds = self.shared.committing.lock();
        for group in &self.shared.groups {
            group.lock().member = None;
        }
    }

    pub fn set_bursting(&self, group: usize, is_bursting: bool) {
        self.shared.groups[group].lock().is_bursting = is_bursting;
    }

    /// When the first message of the group's last burst was sent.
    pub fn take_burst_start(&self, group: usize) -> Millis {
        self.shared.groups[group].lock().burst_began.take().unwrap()
    }

    /// All that has been sent outside bursts.
    pub fn messages(&self) -> i64 {
        let each = self.shared.groups.iter().map(|group| group.lock().trickled);
        each.sum::<i64>() * i64::from(self.shared.size.partitions)
    }

    pub fn assert_flowing(&self) {
        let has_failed = self.threads.iter().any(JoinHandle::is_finished);
        assert!(!has_failed, "the traffic has stopped");
    }
}

impl Shared {
    fn due(&self, tick: usize) -> impl Iterator<Item = &Mutex<Group>> {
        self.groups.iter().skip(tick % CYCLE).step_by(CYCLE)
    }

    /// What one pod gets through on each partition of a burst.
    fn pod_work(&self, span: Duration) -> i64 {
        self.size.pod_capacity() * span.as_millis() as i64 / 1000 / i64::from(BURST_PARTITIONS)
    }

    fn produce(&self, connection: &Connection, tick: usize) {
        let send = |groups: &[&Mutex<Group>], partitions, count| {
            let topics: Vec<_> = groups.iter().map(|it| it.lock().topic.clone()).collect();
            if !topics.is_empty() {
                connection.produce(&topics, partitions, count);
            }
        };
        let bursting: Vec<_> = (self.groups.iter().filter(|it| it.lock().is_bursting)).collect();
        for group in &bursting {
            group.lock().burst_began.get_or_insert_with(now);
        }
        let count = self.pod_work(TICK * BURST_PODS);
        send(&bursting, BURST_PARTITIONS, count);
        for group in bursting {
            group.lock().added += count;
        }

        let due: Vec<_> = self.due(tick).collect();
        send(&due, self.size.partitions, 1);
        due.iter().for_each(|group| group.lock().trickled += 1);
    }

    /// During a burst, a member gets through only what one pod could.
    fn commit(&self, connection: &Connection, tick: usize) {
        let _round = self.committing.lock();
        for group in self.due(tick + CYCLE / 2) {
            let mut group = group.lock();
            let within_reach = group.added_and_read + self.pod_work(TICK * CYCLE as u32);
            group.added_and_read = match group.is_bursting {
                true => group.added.min(within_reach),
                false => group.added,
            };
            let added = |partition| i64::from(partition < BURST_PARTITIONS) * group.added_and_read;
            let offsets =
                (0..self.size.partitions).map(|partition| group.trickled + added(partition));
            if let Some(member) = &group.member {
                connection.commit(member, &group.topic, offsets);
            }
        }
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Ordering::Relaxed);
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
