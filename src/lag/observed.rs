//! What the brokers said about a group, as plain data.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartitionId {
    pub topic: Arc<str>,
    pub index: i32,
}

impl fmt::Display for PartitionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.index)
    }
}

/// One reading of the group's offsets.
#[derive(Clone, Debug, PartialEq)]
pub struct Offsets {
    pub at: Timestamp,
    /// Every partition of the topics that exist, sorted by id.
    pub partitions: Vec<PartitionOffsets>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionOffsets {
    pub id: PartitionId,
    /// `None` when the partition could not be read, as when it has no leader.
    pub position: Option<Position>,
}

/// The commit is read before the end, so it is past the end only after a truncation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The oldest offset that retention has kept.
    pub start: i64,
    pub end: i64,
    /// `None` until the group first commits on this partition.
    pub committed: Option<i64>,
}

/// One description of the group by its coordinator.
#[derive(Clone, Debug, PartialEq)]
pub struct Membership {
    pub at: Timestamp,
    pub state: GroupState,
    /// Whether the group speaks KIP-848 rather than the classic protocol.
    pub consumer_protocol: bool,
    /// As the broker names it. Empty while a classic group rebalances.
    pub assignor: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupState {
    Stable,
    Rebalancing,
    /// No members, or a group that the broker has never heard of.
    Empty,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub id: String,
    pub instance_id: Option<String>,
    pub client_id: String,
    /// The address that the broker saw.
    pub host: String,
    pub partitions: Vec<PartitionId>,
    /// The topics it subscribes to. Not known for a pattern, or while a classic group rebalances.
    pub subscription: Option<Vec<String>>,
}

impl Member {
    /// What a person would know it by.
    pub fn name(&self) -> &str {
        self.instance_id.as_deref().unwrap_or(&self.client_id)
    }
}
