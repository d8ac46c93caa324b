//! One group's tie to its Kafka cluster.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use tokio::sync::Notify;

use super::lookups::{Held, Reader};
use super::{Context, access};
use crate::api::{ConsumerGroup, ConsumerGroupSpec, Interval, Protocol};
use crate::kafka::{Access, Cluster, Observer, Share, Subscription};
use crate::lag::KafkaError;
use crate::plan::Fault;

/// An ACL or a broker limit may have been changed since.
const ASK_AGAIN: SignedDuration = SignedDuration::from_mins(5);

#[derive(PartialEq)]
struct Address {
    /// Without access the pods are still run, as they are while Kafka is down.
    access: Result<Access, KafkaError>,
    subscription: Subscription,
}

fn subscription(spec: &ConsumerGroupSpec) -> Subscription {
    let mut topics = spec.topics.clone();
    topics.sort();
    topics.dedup();
    Subscription {
        group: spec.group_id.clone(),
        topics,
        pattern: spec.topic_pattern.clone(),
        read_committed: spec.client.reads_committed(),
    }
}

pub struct Link {
    pub cluster: Arc<Cluster>,
    pub observer: Observer,
    pub connection_brokers: Option<String>,
    address: Address,
    held: Held,
    configured: Option<Configured>,
}

struct Configured {
    timeouts: [Interval; 2],
    at: Timestamp,
    outcome: Result<(), KafkaError>,
}

impl Link {
    /// Keeps `link` true to the spec and to what that refers to. Returns whether it is a new one.
    pub async fn follow(
        link: &mut Option<Self>,
        context: &Context,
        group: &ConsumerGroup,
        share: &Arc<Share>,
        wake: &Arc<Notify>,
    ) -> Result<bool, Fault> {
        let (spec, namespace) = (&group.spec, group.namespace().unwrap_or_default());
        let mut reader = Reader {
            context,
            is_failing: link.as_ref().is_some_and(Self::is_misconfigured),
            held: Held::default(),
            connection_brokers: None,
        };
        let address = Address {
            access: access::resolve(&mut reader, &namespace, spec, &spec.kafka.brokers()?).await,
            subscription: subscription(spec),
        };
        // A chart's Secrets are deleted with its ConsumerGroup, whose members have yet to be removed.
        let outlived_its_secret = group.metadata.deletion_timestamp.is_some()
            && matches!(&address.access, Err(error) if error.reason() == access::SECRET_NOT_FOUND);
        if let Some(link) = link
            .as_mut()
            .filter(|link| link.observer.is_running())
            .filter(|link| link.address == address || outlived_its_secret)
        {
            (link.held, link.connection_brokers) = (reader.held, reader.connection_brokers);
            return Ok(false);
        }
        let cluster = context.clusters.connect(&address.access);
        let learned = group.status.iter().flat_map(|status| status.topics.clone());
        let subscription = address.subscription.clone();
        *link = Some(Self {
            observer: Observer::start(
                cluster.clone(),
                subscription,
                learned.collect(),
                share.clone(),
                wake.clone(),
            ),
            cluster,
            address,
            held: reader.held,
            connection_brokers: reader.connection_brokers,
            configured: None,
        });
        Ok(true)
    }

    fn is_misconfigured(&self) -> bool {
        let reading = self.observer.latest();
        self.address.access.is_err()
            || reading.is_some_and(|it| matches!(it.offsets, Err(KafkaError::Misconfigured { .. })))
    }

    /// Under KIP-848 the timeouts are the group's on the broker, not the clients'.
    pub async fn configure_group(
        &mut self,
        spec: &ConsumerGroupSpec,
        now: Timestamp,
    ) -> Option<Result<(), KafkaError>> {
        if spec.client.protocol != Protocol::Consumer {
            return None;
        }
        let timeouts = [spec.client.session_timeout, spec.client.heartbeat_interval];
        let holds = |done: &Configured| match done.outcome {
            _ if done.timeouts != timeouts => false,
            Ok(()) => true,
            Err(KafkaError::Unreachable(_)) => {
                now.duration_since(done.at) < SignedDuration::from_secs(5)
            }
            Err(_) => now.duration_since(done.at) < ASK_AGAIN,
        };
        let reachable = self
            .observer
            .latest()
            .is_some_and(|reading| reading.membership.is_ok());
        if reachable && !self.configured.as_ref().is_some_and(holds) {
            // One at a time, so that a refusal of one leaves the other set.
            let mut outcome = Ok(());
            for (name, value) in [
                "consumer.session.timeout.ms",
                "consumer.heartbeat.interval.ms",
            ]
            .into_iter()
            .zip(timeouts)
            {
                let millis = value.0.as_millis().to_string();
                outcome = outcome.and(
                    self.cluster
                        .set_group_config(&spec.group_id, name, &millis)
                        .await,
                );
            }
            self.configured = Some(Configured {
                timeouts,
                at: now,
                outcome,
            });
        }
        self.configured.as_ref().map(|done| done.outcome.clone())
    }
}
