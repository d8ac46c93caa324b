//! Everything that talks to Kafka.

mod cluster;
mod ffi;
mod group;
mod observer;
mod wire;

pub use cluster::{Cluster, Clusters};
pub use group::Removed;
pub use observer::{Observer, Subscription};

use crate::lag::KafkaError as Error;
