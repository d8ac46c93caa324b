//! The clients under `examples/`, as `scripts/clients.sh` has put them into images.

use serde_json::{Value, json};

use super::app::App;
use super::now;
use super::scenario::Scenario;

impl Scenario {
    pub fn example_app(&self, example: &str, release: &str) -> App {
        (self.app(release).running("exec client"))
            .container(json!({"image": format!("e2e-{example}:dev")}))
    }

    /// The Spring example with one consumer, of the scenario's topic. It needs no operator.
    pub fn spring_app(&self, release: &str) -> App {
        self.example_app("spring", release)
            .env("SPRING_PROFILES_ACTIVE", "orders-only")
            .env("SPRING_KAFKA_LISTENER_CONCURRENCY", 1)
            .env("BROKERS", self.broker.address())
            .env("GROUP", &self.id)
    }
}

/// A line of an example's output as `examples/consumer.rs` would have put it.
pub(super) fn translate(line: &str) -> Option<Value> {
    let words: Vec<_> = line.split_whitespace().collect();
    match words[..] {
        ["processed", topic, partition, offset, time] => processed(topic, partition, offset, time),
        // Kafka's console consumer, which does not name its one topic.
        [time, partition, offset, _] => processed(
            "",
            partition.strip_prefix("Partition:")?,
            offset.strip_prefix("Offset:")?,
            time.strip_prefix("CreateTime:")?,
        ),
        _ => spring_rebalance(line),
    }
}

fn processed(topic: &str, partition: &str, offset: &str, time: &str) -> Option<Value> {
    let number = |word: &str| word.parse::<i64>().ok();
    Some(json!({
        "event": "processed", "at": now(), "topic": topic,
        "partition": number(partition)?, "offset": number(offset)?, "producedAt": number(time)?,
    }))
}

/// Such as `orders: partitions assigned: [orders-0, orders-1]`.
fn spring_rebalance(line: &str) -> Option<Value> {
    let (event, list) = line.split_once(": partitions ")?.1.split_once(": [")?;
    let partitions: Vec<(&str, i32)> = (list.strip_suffix(']')?.split(", "))
        .filter_map(|name| name.rsplit_once('-'))
        .filter_map(|(topic, number)| Some((topic, number.parse().ok()?)))
        .collect();
    Some(json!({"event": event, "at": now(), "partitions": partitions}))
}
