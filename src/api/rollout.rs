//! `spec.rollout`.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Interval;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Rollout {
    /// `InPlace` restarts pods under their instance ids, with no rebalance. `Surge` starts relief
    /// pods first, so no partition waits for a restart. `HandOff` warms a stand-in up under the same
    /// instance id, and so avoids both. `Auto` takes that where the client can wait, and otherwise
    /// chooses by the measured start time.
    pub strategy: RequestedStrategy,
    /// How many pods are replaced at once, after a first one alone: a number or a percentage.
    pub wave_size: IntOrString,
    /// How long a new pod may take to join and make progress.
    pub progress_deadline: Interval,
    /// Whether a release that fails is taken back.
    pub auto_rollback: bool,
}

impl Default for Rollout {
    fn default() -> Self {
        Self {
            strategy: RequestedStrategy::Auto,
            wave_size: IntOrString::String("25%".into()),
            progress_deadline: Interval::seconds(600),
            auto_rollback: true,
        }
    }
}

impl Rollout {
    pub fn pods_per_wave(&self, replicas: u32) -> usize {
        share_of(&self.wave_size, replicas)
            .unwrap_or(1)
            .clamp(1, replicas.max(1)) as usize
    }
}

/// A number, or a percentage of `total` rounded up. `None` if it is neither.
pub(super) fn share_of(share: &IntOrString, total: u32) -> Option<u32> {
    match share {
        IntOrString::Int(count) => u32::try_from(*count).ok(),
        IntOrString::String(text) => {
            let percent: u32 = text.strip_suffix('%')?.parse().ok()?;
            (percent <= 100).then(|| (total * percent).div_ceil(100))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum RequestedStrategy {
    Auto,
    InPlace,
    Surge,
    HandOff,
}
