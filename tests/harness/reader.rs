//! A consumer in a thread of the test, for a group that is only watched and so needs no pods.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{JoinHandle, sleep, spawn};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::{ClientConfig, Message};

use super::scenario::Scenario;

const POLL: Duration = Duration::from_millis(100);

/// How to read. Readers that have one client id count as one pod each.
#[derive(Clone)]
pub struct Habits {
    config: ClientConfig,
    topic: String,
    work: Duration,
    /// Held while working, as a store that all readers share would be.
    store: Option<Arc<Mutex<()>>>,
    poison: Option<(i32, i64)>,
    /// Takes this many messages at once, as a Java poll does, and commits after them.
    batch: Option<usize>,
}

/// Leaves the group when it is dropped.
pub struct Reader {
    stop: Arc<AtomicBool>,
    processed: Arc<AtomicUsize>,
    thread: Option<JoinHandle<()>>,
}

impl Scenario {
    pub fn habits(&self) -> Habits {
        let habits = Habits {
            config: ClientConfig::new(),
            topic: self.id.clone(),
            work: Duration::ZERO,
            store: None,
            poison: None,
            batch: None,
        };
        habits
            .set("bootstrap.servers", &self.broker.address())
            .set("group.id", &self.id)
            .set("client.id", "reader")
            .set("auto.offset.reset", "earliest")
            .set("enable.auto.offset.store", "false")
            .set("auto.commit.interval.ms", "1000")
            .set("heartbeat.interval.ms", "1000")
    }
}

impl Habits {
    pub fn set(mut self, property: &str, value: &str) -> Self {
        self.config.set(property, value);
        self
    }

    pub fn under_kip_848(mut self) -> Self {
        self.config.remove("heartbeat.interval.ms");
        self.set("group.protocol", "consumer")
    }

    pub fn of_topic(self, topic: &str) -> Self {
        let topic = topic.into();
        Self { topic, ..self }
    }

    pub fn per_second(self, messages: u32) -> Self {
        let work = Duration::from_secs(1) / messages;
        Self { work, ..self }
    }

    pub fn sharing_a_store(self) -> Self {
        let store = Some(Arc::default());
        Self { store, ..self }
    }

    /// Never gets past this message, and goes on with the other partitions.
    pub fn choking_on(self, partition: i32, offset: i64) -> Self {
        let poison = Some((partition, offset));
        Self { poison, ..self }
    }

    pub fn in_batches_of(self, messages: usize) -> Self {
        let batch = Some(messages);
        Self { batch, ..self }.set("enable.auto.commit", "false")
    }

    pub fn start(&self) -> Reader {
        let (stop, processed) = (Arc::<AtomicBool>::default(), Arc::<AtomicUsize>::default());
        let (habits, shared) = (self.clone(), (stop.clone(), processed.clone()));
        Reader {
            stop,
            processed,
            thread: Some(spawn(move || habits.read(&shared.0, &shared.1))),
        }
    }

    fn read(&self, stop: &AtomicBool, processed: &AtomicUsize) {
        let consumer: BaseConsumer = self.config.create().unwrap();
        consumer.subscribe(&[&self.topic]).unwrap();
        let goes_on = || !stop.load(Ordering::Relaxed) && consumer.client().fatal_error().is_none();
        while goes_on() {
            let polled = std::iter::from_fn(|| consumer.poll(POLL)?.ok());
            let batch: Vec<_> = polled.take(self.batch.unwrap_or(1)).collect();
            for message in batch.iter().take_while(|_| goes_on()) {
                let at = (message.partition(), message.offset());
                if self
                    .poison
                    .is_some_and(|poison| poison.0 == at.0 && poison.1 <= at.1)
                {
                    continue;
                }
                let turn = self.store.as_ref().map(|store| store.lock());
                sleep(self.work);
                turn.into_iter().for_each(MutexGuard::unlock_fair);
                processed.fetch_add(1, Ordering::Relaxed);
                // These fail for a member that has lost its place, which some tests intend.
                let _ = consumer.store_offset_from_message(message);
            }
            if self.batch.is_some() && !batch.is_empty() {
                let _ = consumer.commit_consumer_state(CommitMode::Sync);
            }
        }
    }
}

impl Reader {
    pub fn processed(&self) -> usize {
        self.processed.load(Ordering::Relaxed)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}
