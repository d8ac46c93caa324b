//! The part of the status that says how a group is doing, and why.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Burrow's terms, from best to worst. A group is as its worst partition, but says ERR for the last three.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Health {
    #[default]
    Ok,
    Unknown,
    Warn,
    Err,
    Rewind,
    Stop,
    Stall,
}

impl Health {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "OK",
            Self::Unknown => "UNKNOWN",
            Self::Warn => "WARN",
            Self::Err => "ERR",
            Self::Rewind => "REWIND",
            Self::Stop => "STOP",
            Self::Stall => "STALL",
        }
    }

    /// The health of a pod or a group that has these partitions.
    pub fn of_all(partitions: impl Iterator<Item = Self>) -> Self {
        partitions.max().unwrap_or_default().min(Self::Err)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Finding {
    /// What is wrong, as one word.
    pub reason: String,
    /// What was seen.
    pub evidence: String,
    /// What to change.
    pub fix: String,
    /// When it was first seen.
    pub since: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PodStatus {
    /// The pod's name or, where that is not known, its member's id and address.
    pub name: String,
    /// What it is doing.
    pub state: PodState,
    /// Its members of the group.
    pub members: u32,
    /// The partitions that it owns.
    pub partitions: u32,
    /// The messages that wait on them.
    pub lag: u64,
    /// The longest wait on them.
    pub delay_seconds: u64,
    /// The worst of them.
    pub health: Health,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum PodState {
    #[default]
    Reading,
    Idle,
    Starting,
    Failing,
    Stopping,
    Foreign,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PartitionStatus {
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: i32,
    /// Who reads it, named as in `pods`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The offset of the next message. Absent, like the figures, while the partition cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<i64>,
    /// The messages not yet committed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<u64>,
    /// How long the oldest of them has waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay_seconds: Option<u64>,
    /// How it is doing.
    pub health: Health,
}
