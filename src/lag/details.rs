//! What offsets alone do not tell. It is asked for only where a group seems to be behind.

use std::collections::HashMap;
use std::sync::Arc;

use super::PartitionId;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    pub topics: HashMap<Arc<str>, TopicDetails>,
    pub partitions: HashMap<PartitionId, PartitionDetails>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TopicDetails {
    /// Another id under the same name is a recreated topic. Zero before Kafka 2.8.
    pub id: u128,
    pub retention: Option<Retention>,
    /// Whether the operator was refused the topic's records.
    pub read_denied: bool,
    /// Whether it was refused the topic's configs.
    pub configs_denied: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Retention {
    /// `None` if age deletes nothing.
    pub seconds: Option<f64>,
    /// `None` if size deletes nothing.
    pub bytes: Option<u64>,
    pub compacted: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PartitionDetails {
    pub census: Option<Census>,
    pub stamp: Option<Stamp>,
    pub transaction: Option<OpenTransaction>,
}

/// What the offsets `from..to` hold for the group. Transaction markers, aborted records and the
/// gaps of compaction take up offsets and are no messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Census {
    pub from: i64,
    /// The first offset that is sure to be a message, or `to`.
    pub first: i64,
    pub to: i64,
    pub messages: u64,
}

impl Census {
    pub fn empty(at: i64) -> Self {
        Self {
            from: at,
            first: at,
            to: at,
            messages: 0,
        }
    }

    /// One offset that could not be read. It counts as lag, but may be a marker, so it has no age.
    pub fn doubtful(at: i64) -> Self {
        Self {
            messages: 1,
            from: at,
            ..Self::empty(at + 1)
        }
    }
}

/// The timestamp of a record. Times are seconds since the epoch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub offset: i64,
    pub time: f64,
    pub looked_up_at: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenTransaction {
    /// Its first offset, at which a `read_committed` consumer stops.
    pub offset: i64,
    /// The offsets from there to the end of the log.
    pub held_back: u64,
    /// When it was first seen, in seconds since the epoch.
    pub since: f64,
    /// When it was last seen open.
    pub seen: f64,
    pub producer_id: Option<i64>,
    pub transactional_id: Option<String>,
}
