//! Everything that talks to Kafka.

mod cluster;
mod commits;
mod coordinators;
mod ffi;
mod group;
mod members;
mod observer;
mod topics;
mod wire;

pub use cluster::{Cluster, Clusters};
pub use group::Removed;
pub use observer::{Observer, Subscription};

use crate::lag::KafkaError as Error;

const REQUEST_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);
