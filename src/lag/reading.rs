//! One attempt to read a group, and how it can fail.

use super::{Membership, Offsets};

/// The offsets are read after the members, so they hold every commit of an owner already replaced.
#[derive(Clone, Debug)]
pub struct Reading {
    pub membership: Result<Membership, KafkaError>,
    pub offsets: Result<Offsets, KafkaError>,
    pub missing_topics: Vec<String>,
}

/// Sorted by what a person can do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KafkaError {
    #[error("{0}")]
    Unreachable(String),
    #[error("the broker denies the operator {operation} on {resource}; grant that ACL")]
    NotAuthorized {
        operation: &'static str,
        resource: String,
    },
    /// The broker answered, with an error.
    #[error("{0}")]
    Refused(String),
}

impl KafkaError {
    pub fn denied_on_group(operation: &'static str, group: &str) -> Self {
        Self::NotAuthorized {
            operation,
            resource: format!("group {group:?}"),
        }
    }

    pub fn denied_on_topic(operation: &'static str, topic: &str) -> Self {
        Self::NotAuthorized {
            operation,
            resource: format!("topic {topic:?}"),
        }
    }

    /// The reason for a condition.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Unreachable(_) => "Unreachable",
            Self::NotAuthorized { .. } => "NotAuthorized",
            Self::Refused(_) => "Refused",
        }
    }
}

impl From<std::io::Error> for KafkaError {
    fn from(error: std::io::Error) -> Self {
        Self::Unreachable(error.to_string())
    }
}
