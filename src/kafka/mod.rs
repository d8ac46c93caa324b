//! Everything that talks to Kafka.

mod cluster;
mod commits;
mod ffi;
mod group;
mod observer;
mod topics;
mod wire;

pub use cluster::{Cluster, Clusters};
pub use group::Removed;
pub use observer::{Observer, Subscription};

use crate::lag::KafkaError as Error;
