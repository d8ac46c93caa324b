//! Everything that talks to Kafka.

mod allowance;
mod batches;
mod broker;
mod brokers;
mod budget;
mod cluster;
mod commits;
mod coordinators;
mod dial;
mod group;
mod inspector;
mod layout;
mod members;
#[cfg(test)]
mod mock;
mod observer;
mod offsets;
mod records;
mod retention;
#[cfg(test)]
mod tests;
mod topics;
mod transactions;
mod wire;

pub use allowance::{Allowance, Share};
pub use cluster::{Cluster, Clusters};
pub use dial::{Access, AwsKeys, Login, OAuthClient, Password, TlsFiles, is_relative, qualify};
pub use group::Removed;
pub use observer::{Observer, Subscription};

use crate::lag::KafkaError as Error;

const REQUEST_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);
