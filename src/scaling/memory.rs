//! What the law keeps across restarts of the operator.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::proposal::significant;

/// What the autoscaler has learned. It stays unchanged while the group is settled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    /// Messages per second that one pod handles. Without freshUntil, the least that it handles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capacity: Option<f64>,
    /// Roughly until when the measured capacity is trusted. After that, fewer pods are tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fresh_until: Option<Timestamp>,
    /// The release that the capacity belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// Roughly how many seconds pass between a pod's commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_seconds: Option<f64>,
    /// When the count last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_at: Option<Timestamp>,
    /// When the count was lowered, if that was the last change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scaled_in_at: Option<Timestamp>,
    /// The wait before scaling in as of changedAt, in seconds, if flapping has lengthened it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patience_seconds: Option<f64>,
    /// A scale-out that has yet to let the group catch up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
}

/// A scale-out that is judged by the throughput it buys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    /// The count before it.
    #[serde(default)]
    pub from: u32,
    /// Messages per second that the group handled before it.
    #[serde(default)]
    pub throughput: f64,
    /// The count that bought nothing, if it has been undone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undone: Option<u32>,
    /// Whether undoing it cost throughput, so that it stays.
    #[serde(default)]
    pub vindicated: bool,
}

/// Keeps the stored figure until the real one is off by a factor, so that noise writes nothing.
pub(super) fn follow(stored: &mut Option<f64>, real: Option<f64>, factor: f64) {
    let close = |(stored, real): (f64, f64)| stored <= real * factor && real <= stored * factor;
    if !stored.zip(real).is_some_and(close) {
        *stored = real.map(|real| significant(real, 3));
    }
}

/// Status holds whole seconds. Rounding up never cuts a cooldown short.
pub(super) fn timestamp(seconds: f64) -> Option<Timestamp> {
    Timestamp::from_second(seconds.ceil() as i64).ok()
}
