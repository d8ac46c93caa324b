//! `spec.autoscaling`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Interval, Schedule};
use crate::scaling;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",
    "fieldPath": ".minReplicas",
    "message": "must not be above maxReplicas",
}, {
    "rule": "!has(self.maxReplicas) || !has(self.fallbackReplicas) || self.fallbackReplicas <= self.maxReplicas",
    "fieldPath": ".fallbackReplicas",
    "message": "must not be above maxReplicas",
}, {
    "rule": "!has(self.maxReplicas) || !has(self.schedules) || self.schedules.all(it, it.replicas <= self.maxReplicas)",
    "fieldPath": ".schedules",
    "message": "replicas must not be above maxReplicas",
}]))]
pub struct Autoscaling {
    /// The fewest pods. With 0 an idle group sleeps, and the first message wakes it.
    #[schemars(range(max = 1000))]
    pub min_replicas: u32,
    /// The most pods. By default, as many as can own a partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub max_replicas: Option<u32>,
    /// The least time between one change of the count and the next.
    pub cooldown: Cooldown,
    /// Also scale out when this many messages wait in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub target_lag: Option<u64>,
    /// The messages a second that one pod handles, used until that has been measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.001))]
    pub capacity_hint: Option<f64>,
    /// A floor for as long as Kafka cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub fallback_replicas: Option<u32>,
    /// Floors by the clock.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub schedules: Vec<Schedule>,
}

impl Default for Autoscaling {
    fn default() -> Self {
        Self {
            min_replicas: 1,
            max_replicas: None,
            cooldown: Cooldown::default(),
            target_lag: None,
            capacity_hint: None,
            fallback_replicas: None,
            schedules: vec![],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Cooldown {
    /// The wait before scaling out.
    pub up: Interval,
    /// The wait before scaling in. It grows by itself while the count flaps.
    pub down: Interval,
}

impl Default for Cooldown {
    fn default() -> Self {
        Self {
            up: Interval(scaling::DEFAULT_COOLDOWN_UP),
            down: Interval(scaling::DEFAULT_COOLDOWN_DOWN),
        }
    }
}
