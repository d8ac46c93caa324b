//! Everything that talks to Kafka.

mod batches;
mod broker;
mod brokers;
mod cluster;
mod commits;
mod coordinators;
mod group;
mod inspector;
mod layout;
mod members;
mod observer;
mod offsets;
mod records;
mod retention;
mod topics;
mod transactions;
mod wire;

pub use cluster::{Cluster, Clusters};
pub use group::Removed;
pub use observer::{Observer, Subscription};

use crate::lag::KafkaError as Error;

const REQUEST_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);
