//! One group's tie to its Kafka cluster.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::Notify;

use crate::api::{ConsumerGroupSpec, Interval, Protocol};
use crate::kafka::{Cluster, Clusters, Observer, Subscription};
use crate::lag::KafkaError;
use crate::plan::Fault;

/// An ACL or a broker limit may have been changed since.
const ASK_AGAIN: SignedDuration = SignedDuration::from_mins(5);

#[derive(PartialEq)]
pub struct Address {
    brokers: Vec<String>,
    subscription: Subscription,
}

impl Address {
    pub fn of(spec: &ConsumerGroupSpec, namespace: &str) -> Result<Self, Fault> {
        if spec.kafka.tls.is_some() || spec.kafka.sasl.is_some() || spec.kafka.connection.is_some()
        {
            return Err(Fault::new(
                "InvalidSpec",
                "spec.kafka: this build connects only in plaintext",
            ));
        }
        let in_cluster = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let brokers = spec
            .kafka
            .brokers()?
            .into_iter()
            .map(|broker| qualify(broker, in_cluster.then_some(namespace)))
            .collect();
        let mut topics = spec.topics.clone();
        topics.sort();
        topics.dedup();
        Ok(Self {
            brokers,
            subscription: Subscription {
                group: spec.group_id.clone(),
                topics,
                pattern: spec.topic_pattern.clone(),
                read_committed: spec.client.reads_committed(),
            },
        })
    }
}

/// To the group's pods `kafka` is the Service in their namespace, which the operator is not in.
fn qualify(broker: &str, namespace: Option<&str>) -> String {
    match (broker.rsplit_once(':'), namespace) {
        (Some((host, port)), Some(namespace))
            if !host.contains(['.', ':']) && host != "localhost" =>
        {
            format!("{host}.{namespace}.svc:{port}")
        }
        _ => broker.to_owned(),
    }
}

pub struct Link {
    pub address: Address,
    pub cluster: Arc<Cluster>,
    pub observer: Observer,
    configured: Option<Configured>,
}

struct Configured {
    timeouts: [Interval; 2],
    at: Timestamp,
    outcome: Result<(), KafkaError>,
}

impl Link {
    pub fn open(
        clusters: &Clusters,
        address: Address,
        learned: Vec<String>,
        wake: Arc<Notify>,
    ) -> Result<Self, Fault> {
        let cluster = clusters.connect(address.brokers.clone());
        let observer =
            Observer::start(cluster.clone(), address.subscription.clone(), learned, wake);
        Ok(Self {
            address,
            cluster,
            observer,
            configured: None,
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_name_is_looked_up_in_the_groups_namespace() {
        assert_eq!(qualify("kafka:9092", Some("shop")), "kafka.shop.svc:9092");
        assert_eq!(qualify("kafka:9092", None), "kafka:9092");
        for broker in [
            "kafka.data:9092",
            "10.0.0.1:9092",
            "[::1]:9092",
            "localhost:9092",
        ] {
            assert_eq!(qualify(broker, Some("shop")), broker);
        }
    }
}
