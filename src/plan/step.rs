//! What a plan can ask for, and what it can say.

use crate::api::SpecError;
use crate::view::PodView;
use crate::workload::Slot;
use crate::workload::hand_off::Errand;

/// A pod's replacement has its name, so each step on a pod also gives the UID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    RemoveMembers(Vec<Departure>),
    DeletePod {
        name: String,
        uid: String,
    },
    ReplaceSuccessor {
        name: String,
        uid: String,
    },
    CreateRelief {
        index: u32,
    },
    /// `predecessor` is the name of the pod to relieve, and `cue` the stand-in's.
    CreateStandIn {
        ordinal: u32,
        predecessor: String,
        errand: Errand,
        cue: String,
    },
    Cue {
        name: String,
        uid: String,
        cue: String,
    },
    OpenGate {
        name: String,
        uid: String,
    },
    /// Gives one of our init containers the operator's present image, in place of one that is gone.
    RenewHelper {
        name: String,
        uid: String,
        container: String,
        image: String,
    },
    SetRack {
        name: String,
        uid: String,
        node: String,
    },
}

impl Step {
    pub fn cue(pod: &PodView, cue: &str) -> Self {
        Self::Cue {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
            cue: cue.into(),
        }
    }

    pub fn delete(pod: &PodView) -> Self {
        Self::DeletePod {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        }
    }
}

/// A member to remove. Given both ids, the broker spares a successor under the same instance id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    pub member_id: String,
    pub instance_id: Option<String>,
    pub slot: Slot,
    /// Leave it be if it has released its instance id (KIP-848).
    pub unless_released: bool,
    pub why: &'static str,
}

/// Becomes a Kubernetes event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
}

impl Notice {
    pub fn normal(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            is_warning: false,
            reason: reason.into(),
            message: message.into(),
        }
    }

    pub fn warning(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            is_warning: true,
            reason: reason.into(),
            message: message.into(),
        }
    }
}

/// Why something is not as it should be. Becomes a condition's reason and message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub reason: &'static str,
    pub message: String,
}

impl Fault {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }
}

impl From<SpecError> for Fault {
    fn from(error: SpecError) -> Self {
        Self::new("InvalidSpec", error.to_string())
    }
}
