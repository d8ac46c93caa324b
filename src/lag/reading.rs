//! One attempt to read a group, and how it can fail.

use super::{Details, Membership, Offsets};

/// The offsets are read after the members, so they hold every commit of an owner already replaced.
#[derive(Clone, Debug)]
pub struct Reading {
    pub membership: Result<Membership, KafkaError>,
    pub offsets: Result<Offsets, KafkaError>,
    pub missing_topics: Vec<String>,
    pub details: Details,
    /// Why some partitions' leader did not answer, while others did.
    pub leader_fault: Option<KafkaError>,
    /// The same however the cluster is reached. Not known when its metadata could not be read.
    pub cluster_id: Option<String>,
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
    /// The broker is too old for the request.
    #[error("{0}")]
    Unsupported(String),
    /// The answer would take more memory than one group may.
    #[error("{0}")]
    TooLarge(String),
    /// No connection can be made until a person corrects a setting, a Secret or a certificate.
    #[error("{message}")]
    Misconfigured {
        reason: &'static str,
        message: String,
    },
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

    pub fn misconfigured(reason: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self::Misconfigured { reason, message }
    }

    pub fn no_answer() -> Self {
        Self::Unreachable("no answer".into())
    }

    pub fn left_out(kind: &str, name: &str) -> Self {
        Self::Refused(format!("the broker's answer leaves out {kind} {name:?}"))
    }

    /// Says where it happened: at which broker, or in which field.
    pub fn at(mut self, place: &str) -> Self {
        match &mut self {
            Self::Unreachable(message)
            | Self::Refused(message)
            | Self::Unsupported(message)
            | Self::TooLarge(message)
            | Self::Misconfigured { message, .. } => *message = format!("{place}: {message}"),
            Self::NotAuthorized { .. } => {}
        }
        self
    }

    /// The reason for a condition.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Unreachable(_) => "Unreachable",
            Self::NotAuthorized { .. } => "NotAuthorized",
            Self::Refused(_) | Self::Unsupported(_) | Self::TooLarge(_) => "Refused",
            Self::Misconfigured { reason, .. } => reason,
        }
    }
}
