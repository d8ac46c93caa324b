//! A load generator: produces to a topic at one rate after another, evenly over its partitions.
//!
//! `load --bootstrap-servers kafka:9092 --topic orders --create 12 20:30 400:60 20:600`

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};

const TICK: Duration = Duration::from_millis(50);
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Parser)]
struct Options {
    #[arg(long, env = "KAFKA_BOOTSTRAP_SERVERS")]
    bootstrap_servers: String,
    #[arg(long)]
    topic: String,
    /// Create the topic with this many partitions, unless it exists
    #[arg(long, value_name = "PARTITIONS")]
    create: Option<i32>,
    /// Messages a second, and for how many seconds
    #[arg(value_name = "RATE:SECONDS", value_parser = parse_phase)]
    phases: Vec<Phase>,
}

#[derive(Clone)]
struct Phase {
    rate: u32,
    seconds: u32,
}

fn parse_phase(text: &str) -> Result<Phase> {
    let (rate, seconds) = text
        .split_once(':')
        .context("expected RATE:SECONDS, such as 200:30")?;
    Ok(Phase {
        rate: rate.parse()?,
        seconds: seconds.parse()?,
    })
}

fn main() -> Result<()> {
    let options = Options::parse();
    let topic = options.topic.as_str();
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", &options.bootstrap_servers);
    if let Some(partitions) = options.create {
        create_topic(&config, topic, partitions)?;
    }
    let producer: ThreadedProducer<DefaultProducerContext> =
        config.set("enable.idempotence", "true").create()?;

    let mut partitions = (0..partition_count(&producer, topic)?).cycle();
    for Phase { rate, seconds } in options.phases {
        println!("{rate} messages a second for {seconds} s");
        let (start, length) = (Instant::now(), Duration::from_secs(seconds.into()));
        let (mut sent, mut elapsed) = (0, Duration::ZERO);
        while elapsed < length {
            sleep(TICK);
            // Counting from the clock keeps the rate true when a sleep overruns.
            elapsed = start.elapsed().min(length);
            let due = (elapsed.as_secs_f64() * f64::from(rate)) as usize;
            for partition in partitions.by_ref().take(due - sent) {
                let record = BaseRecord::<(), str>::to(topic)
                    .partition(partition)
                    .payload("order");
                producer.send(record).map_err(|(error, _)| error)?;
            }
            sent = due;
        }
    }
    producer
        .flush(TIMEOUT)
        .context("some messages were not delivered")
}

fn create_topic(config: &ClientConfig, topic: &str, partitions: i32) -> Result<()> {
    let admin: AdminClient<_> = config.create()?;
    let wanted = [NewTopic::new(
        topic,
        partitions,
        TopicReplication::Fixed(-1),
    )];
    let options = AdminOptions::new().operation_timeout(Some(TIMEOUT));
    for result in futures::executor::block_on(admin.create_topics(&wanted, &options))? {
        if let Err((_, code)) = result {
            ensure!(
                code == RDKafkaErrorCode::TopicAlreadyExists,
                "cannot create {topic}: {code}"
            );
        }
    }
    Ok(())
}

/// Waits a little, since brokers learn of a new topic some time after the controller does.
fn partition_count(producer: &impl Producer, topic: &str) -> Result<i32> {
    let deadline = Instant::now() + Duration::from_secs(5);
    loop {
        let metadata = producer.client().fetch_metadata(Some(topic), TIMEOUT)?;
        let count: usize = metadata
            .topics()
            .iter()
            .map(|it| it.partitions().len())
            .sum();
        if count > 0 {
            return Ok(count.try_into()?);
        }
        ensure!(
            Instant::now() < deadline,
            "there is no topic {topic}; --create makes it"
        );
        sleep(TICK);
    }
}
