//! What the operator reports, and what it needs to resume after a restart.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Health, PartitionStatus, PodStatus};
use crate::scaling;

/// What the operator sees and intends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ConsumerGroupStatus {
    /// The generation of the spec that this status describes.
    pub observed_generation: i64,
    /// Ready, Reconciling and Stalled as in kstatus, and others that name a fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The pods that exist, relief pods aside.
    pub replicas: u32,
    /// The pods that are ready and have joined the group.
    pub ready_replicas: u32,
    /// The count that the operator has chosen or, for a group that it only watches, would choose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desired_replicas: Option<u32>,
    /// The label selector of the pods, for `/scale`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// The partitions of all topics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partitions: Option<u32>,
    /// The messages not yet committed. Absent while Kafka cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<u64>,
    /// How long the oldest message not yet committed has waited. Absent while Kafka cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay_seconds: Option<u64>,
    /// The age of that message by its own timestamp. Present while the group is behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_age_seconds: Option<u64>,
    /// The time to catch up at the present rates. Absent while the group is behind and not gaining.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catch_up_seconds: Option<u64>,
    /// The least time until retention may delete a message that waits. Present while the group is behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_seconds: Option<u64>,
    /// The messages that were deleted before the group had committed them, until an hour after it has moved on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_messages: Option<u64>,
    /// The messages that arrive in a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arriving_per_second: Option<f64>,
    /// The messages that are committed in a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub committed_per_second: Option<f64>,
    /// When Kafka was last read. Present only while it cannot be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_sample_time: Option<Timestamp>,
    /// OK, WARN, ERR or UNKNOWN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<Health>,
    /// What is wrong, with its evidence and its fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Where the figures are less exact than they could be.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// Up to 24 pods. Those in trouble are kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<PodStatus>,
    /// Up to 10 partitions that have lag or are not OK, the worst first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub worst_partitions: Vec<PartitionStatus>,
    /// How long the newest pod took from its creation to joining the group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_seconds: Option<u32>,
    /// The last change of the count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scaling: Option<ScalingDecision>,
    /// The last five changes of the count, the newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent_scaling: Vec<ScalingDecision>,
    /// What the autoscaler has learned. Present while the count is the autoscaler's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaling: Option<scaling::Memory>,
    /// Present while the autoscaler has the group at zero pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleep: Option<Sleep>,
    /// The topics that the members were last seen to read, when the spec names none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<String>,
    /// The present or last rollout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<RolloutStatus>,
    /// The pods that were told to hand their instance ids on, until the broker lists other members.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retirees: Vec<Retiree>,
    /// The assignor of members that are not ours. Our pods speak it until those have left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foreign_assignor: Option<String>,
    /// The id of the Kafka cluster on which this object, and no other in its namespace, runs or scales the group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed_cluster: Option<String>,
}

impl ConsumerGroupStatus {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|it| it.type_ == kind)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ScalingDecision {
    /// When it was made.
    pub time: Timestamp,
    /// The count before.
    pub from: u32,
    /// The count after.
    pub to: u32,
    /// The cause, as one word.
    pub reason: String,
    /// The cause, with its numbers.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolloutStatus {
    /// How far it has come.
    pub phase: Phase,
    /// How pods are replaced.
    pub strategy: Strategy,
    /// Why that strategy.
    pub strategy_reason: String,
    /// The digest of the pod template being rolled out.
    pub release: String,
    /// The StatefulSet revision that holds that template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// When the rollout or its latest wave began.
    pub step_time: Timestamp,
    /// Whether a pod has shown that the release works.
    #[serde(default)]
    pub proven: bool,
    /// Whether the group was already rebalancing when the rollout began.
    #[serde(default)]
    pub began_unsettled: bool,
    /// Whether relief pods were given up for lack of room.
    #[serde(default)]
    pub no_room: bool,
    /// Whether hand-offs were given up, because stand-ins could not take over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_hand_off: bool,
    /// The latest stand-ins of this release that ended by themselves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crashes: Vec<Crash>,
    /// The rebalances triggered because a partition had no owner at the end.
    #[serde(default)]
    pub forced_rebalances: u32,
    /// The ordinals that were broken beforehand, whose failure says nothing about the release.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excused: Vec<u32>,
    /// The pods being replaced now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave: Option<Wave>,
    /// The release that this rollout takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Phase {
    Canary,
    Rolling,
    Halted,
    Complete,
    RolledBack,
}

impl Phase {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Complete | Self::RolledBack)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Strategy {
    InPlace,
    Surge,
    HandOff,
    Restart,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wave {
    /// The pods to stop.
    pub pods: Vec<WavePod>,
    /// Whether their members are removed at once, rather than kept for the pods that follow.
    pub remove_members: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct WavePod {
    /// Its ordinal.
    pub ordinal: u32,
    /// Its UID, since its replacement has the same name.
    pub uid: String,
    /// Its member ids, since its replacement has joined only once there is a new one.
    pub members: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Retiree {
    /// The pod's UID.
    pub uid: String,
    /// Its member ids, which tell its members from those of the pod that follows it.
    pub members: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Crash {
    /// The pod's UID.
    pub uid: String,
    /// When it was seen.
    pub time: Timestamp,
    /// How it ended.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Failure {
    /// The digest of what was tried. A spec or restart that changes it is tried afresh.
    pub attempt: String,
    /// What went wrong.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sleep {
    /// When the pods were told to stop.
    pub since: Timestamp,
    /// Where to start on the partitions that had messages and no commit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub start_offsets: Vec<StartOffset>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct StartOffset {
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: i32,
    /// The first offset to read.
    pub offset: i64,
}
