//! A consumer to copy. It commits only what it has processed, and neither a rebalance nor a
//! graceful stop makes it process a message twice.
//!
//! | variable | meaning |
//! | --- | --- |
//! | `KAFKA_<PROPERTY>` | any librdkafka property; evenkeel sets the group's |
//! | `TOPICS` | the topics to read, separated by commas |
//! | `WORK_MS` | how long a message takes to process |
//! | `START_MS` | how long the application takes to start |
//! | `COMMIT_BATCH` | also commit after this many messages, and whenever none is waiting |
//! | `POISON` | a payload whose processing never succeeds, to see a stuck partition |
//! | `READY_PORT` | a port to open once started, for a `tcpSocket` probe |
//!
//! It can wait for its turn, so its ConsumerGroup may set `client.handOff`.
//! It prints what it does as one JSON object a line, with times in Unix milliseconds.

mod hand_off;

use std::env;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::BorrowedMessage;
use rdkafka::{ClientConfig, ClientContext, Message, TopicPartitionList};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use hand_off::Turn;

const POLL: Duration = Duration::from_millis(200);
const LAST_COMMIT_DEADLINE: Duration = Duration::from_secs(20);

fn main() -> Result<()> {
    let topics = env::var("TOPICS").context("TOPICS must name the topics to read")?;
    let work = Duration::from_millis(number("WORK_MS")?.unwrap_or(0));
    let batch = number("COMMIT_BATCH")?;
    let poison = env::var("POISON").ok().map(String::into_bytes);

    // There is nothing to save until start-up is over, so a signal before then ends the process.
    let starting = Arc::new(AtomicBool::new(true));
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        flag::register_conditional_shutdown(signal, 0, starting.clone())?;
        flag::register(signal, stop.clone())?;
    }
    sleep(Duration::from_millis(number("START_MS")?.unwrap_or(0)));

    let consumer: BaseConsumer<CommitOnRevoke> = config().create_with_context(CommitOnRevoke)?;

    if let Some(port) = number("READY_PORT")? {
        let listener = TcpListener::bind(format!("0.0.0.0:{port}")).context("READY_PORT")?;
        spawn(move || listener.incoming().for_each(drop));
    }
    log("started", json!({}));
    let turn = Turn::wait().context("cannot wait for the hand-off")?;
    starting.store(false, Ordering::Relaxed);
    consumer.subscribe(&topics.split(',').collect::<Vec<_>>())?;

    let mut in_batch = 0;
    while !stop.load(Ordering::Relaxed) {
        let message = consumer.poll(POLL);
        let idle = message.is_none();
        match message {
            Some(Ok(message)) if poison.is_some() && message.payload() == poison.as_deref() => {
                while !stop.load(Ordering::Relaxed) {
                    sleep(POLL);
                }
            }
            Some(Ok(message)) => {
                process(&message, work);
                consumer
                    .store_offset_from_message(&message)
                    .unwrap_or_else(warn);
                in_batch += 1;
            }
            // librdkafka recovers by itself from every error that it does not call fatal.
            Some(Err(error)) => warn(error),
            None => {}
        }
        if let Some((code, reason)) = consumer.client().fatal_error() {
            log("fatal", json!({"error": format!("{code:?}: {reason}")}));
            bail!("the client cannot go on: {reason}");
        }
        if batch.is_some_and(|size| in_batch >= size || (idle && in_batch > 0)) {
            commit(&consumer);
            in_batch = 0;
        }
    }

    // The broker refuses a commit that crosses a rebalance, so see that through and try again.
    // Messages polled here are neither processed nor committed: the next owner gets them.
    log("stopping", json!({}));
    let deadline = Instant::now() + LAST_COMMIT_DEADLINE;
    while !commit(&consumer) && Instant::now() < deadline {
        consumer.poll(POLL);
    }
    // A dynamic member leaves the group, a static one does not. Dropping would do it too, 100 ms later.
    consumer.close_queue()?;
    while !consumer.closed() {
        consumer.poll(Duration::from_millis(1));
    }
    turn.map_or(Ok(()), Turn::pass_on)
}

/// Your work goes here.
fn process(message: &BorrowedMessage, work: Duration) {
    sleep(work);
    let record = json!({
        "topic": message.topic(),
        "partition": message.partition(),
        "offset": message.offset(),
        "producedAt": message.timestamp().to_millis(),
    });
    log("processed", record);
}

fn config() -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("auto.offset.reset", "earliest");
    for (name, value) in env::vars() {
        if let Some(property) = name.strip_prefix("KAFKA_") {
            config.set(property.to_lowercase().replace('_', "."), value);
        }
    }
    // The periodic commit stays on, but sees an offset only once its message is processed.
    config.set("enable.auto.offset.store", "false");
    config
}

/// Returns whether all that was processed is now committed.
fn commit(consumer: &BaseConsumer<CommitOnRevoke>) -> bool {
    match consumer.commit_consumer_state(CommitMode::Sync) {
        Ok(()) | Err(KafkaError::ConsumerCommit(RDKafkaErrorCode::NoOffset)) => true,
        Err(error) => {
            warn(error);
            false
        }
    }
}

struct CommitOnRevoke;

impl ClientContext for CommitOnRevoke {}

impl ConsumerContext for CommitOnRevoke {
    fn pre_rebalance(&self, consumer: &BaseConsumer<Self>, rebalance: &Rebalance) {
        match rebalance {
            Rebalance::Assign(partitions) => log_partitions("assigned", partitions),
            Rebalance::Revoke(partitions) => {
                log_partitions("revoked", partitions);
                commit(consumer);
            }
            Rebalance::Error(error) => warn(error.clone()),
        }
    }
}

fn number(variable: &str) -> Result<Option<u64>> {
    let parsed = env::var(variable).ok().map(|text| text.parse()).transpose();
    parsed.with_context(|| format!("{variable} must be a whole number"))
}

fn warn(error: KafkaError) {
    log("warning", json!({"error": error.to_string()}));
}

fn log_partitions(event: &str, partitions: &TopicPartitionList) {
    let elements = partitions.elements();
    let pairs: Vec<_> = elements
        .iter()
        .map(|it| (it.topic(), it.partition()))
        .collect();
    log(event, json!({"partitions": pairs}));
}

fn log(event: &str, mut fields: Value) {
    fields["event"] = event.into();
    fields["at"] = jiff::Timestamp::now().as_millisecond().into();
    println!("{fields}");
}
