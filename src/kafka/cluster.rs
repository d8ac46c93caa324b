//! One shared client for each Kafka cluster, and what it reads.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext, Offset};

use super::commits::Commits;
use super::coordinators::Coordinators;
use super::ffi::{Admin, PartitionOffsets};
use super::topics::TopicList;
use super::{Error, Subscription};
use crate::clock;
use crate::lag::{self, Offsets, PartitionId, Position};

/// The clients in use. One lasts as long as some group holds it.
#[derive(Default)]
pub struct Clusters(Mutex<HashMap<Vec<String>, Weak<Cluster>>>);

impl Clusters {
    pub fn connect(&self, mut brokers: Vec<String>) -> Result<Arc<Cluster>, Error> {
        brokers.sort();
        brokers.dedup();
        let mut clusters = self.0.lock();
        if let Some(cluster) = clusters.get(&brokers).and_then(Weak::upgrade) {
            return Ok(cluster);
        }
        let client = ClientConfig::new()
            .set("bootstrap.servers", brokers.join(","))
            .set("client.id", "evenkeel")
            .set("allow.auto.create.topics", "false")
            .set("reconnect.backoff.max.ms", "2000")
            .set("socket.connection.setup.timeout.ms", "5000")
            .set("socket.keepalive.enable", "true")
            .create_with_context(LastFailure::default())
            .map_err(|error| Error::Unreachable(error.to_string()))?;
        let cluster = Arc::new(Cluster {
            admin: Admin::new(client)?,
            coordinators: Coordinators::new(brokers.clone()),
            topic_list: TopicList::default(),
        });
        clusters.retain(|_, cluster| cluster.strong_count() > 0);
        clusters.insert(brokers, Arc::downgrade(&cluster));
        Ok(cluster)
    }
}

/// A request that fails only times out. Why the connection failed is reported apart.
#[derive(Default)]
struct LastFailure(Mutex<Option<String>>);

impl ConsumerContext for LastFailure {}

impl ClientContext for LastFailure {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            // The timing at the end differs each time, and would rewrite a condition each time.
            let cause = reason.split(" (after ").next().unwrap_or(reason);
            *self.0.lock() = Some(cause.to_owned());
        }
    }
}

pub struct Cluster {
    admin: Admin<LastFailure>,
    pub(super) coordinators: Coordinators,
    pub(super) topic_list: TopicList,
}

impl Cluster {
    /// The offsets of the topics that exist, and the names of the declared ones that do not.
    pub(super) async fn offsets(
        &self,
        subscription: &Subscription,
        topics: &[String],
    ) -> Result<(Offsets, Vec<String>), Error> {
        let explain = |code| self.explain(code);
        let (mut all, mut led, mut missing) = (vec![], vec![], vec![]);
        let described = if topics.is_empty() {
            vec![]
        } else {
            self.admin.describe_topics(topics).await.map_err(explain)?
        };
        for topic in described {
            match topic.partitions {
                Ok(partitions) => {
                    for (index, has_leader) in partitions {
                        let id = PartitionId {
                            topic: topic.name.clone(),
                            index,
                        };
                        led.extend(has_leader.then(|| id.clone()));
                        all.push(id);
                    }
                }
                Err(RDKafkaErrorCode::UnknownTopicOrPartition) => missing.extend(
                    subscription
                        .topics
                        .iter()
                        .find(|declared| ***declared == *topic.name)
                        .cloned(),
                ),
                Err(RDKafkaErrorCode::TopicAuthorizationFailed) => {
                    return Err(Error::denied_on_topic("Describe", &topic.name));
                }
                Err(code) => return Err(Error::Refused(format!("topic {:?}: {code}", topic.name))),
            }
        }
        all.sort();
        missing.sort();

        let (mut commits, mut starts, mut ends): (Commits, _, _) = Default::default();
        if !led.is_empty() {
            // Commits first: read after the ends, one could be past its end.
            commits = self.commits(&subscription.group).await?;
            let log_offsets = |which| {
                self.admin
                    .log_offsets(&led, which, subscription.read_committed)
            };
            (starts, ends) =
                tokio::try_join!(log_offsets(Offset::Beginning), log_offsets(Offset::End))
                    .map_err(explain)?;
        }
        self.admin.context().0.lock().take();
        let position = |id: &PartitionId| {
            let read =
                |offsets: &PartitionOffsets| offsets.get(id)?.ok().filter(|offset| *offset >= 0);
            Some(Position {
                start: read(&starts)?,
                end: read(&ends)?,
                committed: commits.get(id).map(|(offset, _)| *offset),
            })
        };
        let partitions = all.into_iter().map(|id| lag::PartitionOffsets {
            position: position(&id),
            id,
        });
        Ok((
            Offsets {
                at: clock::now(),
                partitions: partitions.collect(),
            },
            missing,
        ))
    }

    fn explain(&self, code: RDKafkaErrorCode) -> Error {
        // librdkafka's own codes are negative, and the broker's positive.
        if (code as i32) > 0 {
            return Error::Refused(format!("cannot read the topics' offsets: {code}"));
        }
        let cause = self.admin.context().0.lock().clone();
        Error::Unreachable(format!(
            "cannot read the topics' offsets: {}",
            cause.unwrap_or_else(|| code.to_string())
        ))
    }
}
