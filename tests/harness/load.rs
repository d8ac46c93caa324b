//! A steady stream of messages, the same to every partition, whose rate can change at any time.

use std::sync::Arc;
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use super::{PATIENCE, Partition};

const TICK: Duration = Duration::from_millis(50);

pub struct Load(Arc<Mutex<Stream>>);

struct Stream {
    producer: BaseProducer,
    partitions: Vec<Partition>,
    rate: f64,
    owed: f64,
}

impl Load {
    pub fn new(bootstrap_servers: &str) -> Self {
        let producer = ClientConfig::new()
            .set("bootstrap.servers", bootstrap_servers)
            .set("enable.idempotence", "true")
            .set("reconnect.backoff.max.ms", "1000")
            .create()
            .unwrap();
        let stream = Stream {
            producer,
            partitions: Vec::new(),
            rate: 0.0,
            owed: 0.0,
        };
        let stream = Arc::new(Mutex::new(stream));
        let weak = Arc::downgrade(&stream);
        spawn(move || {
            let mut last = Instant::now();
            while let Some(stream) = weak.upgrade() {
                let previous = std::mem::replace(&mut last, Instant::now());
                stream.lock().advance(last - previous);
                sleep(TICK);
            }
        });
        Self(stream)
    }

    pub fn add_topic(&self, topic: &str, partitions: i32) {
        self.0
            .lock()
            .partitions
            .extend((0..partitions).map(|number| (topic.to_owned(), number)));
    }

    pub fn partitions(&self) -> usize {
        self.0.lock().partitions.len()
    }

    /// Messages a second to each partition.
    pub fn set_rate(&self, rate: f64) {
        self.0.lock().rate = rate;
    }

    /// One message to this partition of the first topic, which the broker has when this returns.
    pub fn send_one(&self, partition: i32) {
        self.send_text(partition, "order");
    }

    pub fn send_text(&self, partition: i32, payload: &str) {
        let stream = self.0.lock();
        stream.send(&stream.partitions[0].0, partition, payload);
        stream.producer.flush(PATIENCE).unwrap();
    }

    /// Stops producing, and asks the broker how many messages it holds.
    pub fn finish(&self) -> usize {
        let mut stream = self.0.lock();
        stream.rate = 0.0;
        stream.producer.flush(PATIENCE).unwrap();
        let client = stream.producer.client();
        let end = |(topic, number): &Partition| client.fetch_watermarks(topic, *number, PATIENCE);
        stream
            .partitions
            .iter()
            .map(|partition| end(partition).unwrap().1 as usize)
            .sum()
    }
}

impl Stream {
    fn send(&self, topic: &str, partition: i32, payload: &str) {
        let record = BaseRecord::<(), str>::to(topic)
            .partition(partition)
            .payload(payload);
        self.producer
            .send(record)
            .map_err(|(error, _)| error)
            .unwrap();
    }

    fn advance(&mut self, elapsed: Duration) {
        self.owed += self.rate * elapsed.as_secs_f64();
        while self.owed >= 1.0 {
            self.owed -= 1.0;
            for (topic, number) in &self.partitions {
                self.send(topic, *number, "order");
            }
        }
        // A poll serves one delivery report, and each partition's batch makes one.
        for _ in 0..=self.partitions.len() {
            self.producer.poll(Duration::ZERO);
        }
    }
}
