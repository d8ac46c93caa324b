//! `spec.scaleTargetRef`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScaleTarget {
    /// May be left out, since the kind implies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// `Deployment`, `StatefulSet`, or Argo's `Rollout`.
    #[serde(default)]
    pub kind: TargetKind,
    /// Its name in this namespace.
    #[schemars(pattern("^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$"))]
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum TargetKind {
    #[default]
    Deployment,
    StatefulSet,
    Rollout,
}

impl TargetKind {
    pub fn group_and_version(self) -> (&'static str, &'static str) {
        match self {
            Self::Deployment | Self::StatefulSet => ("apps", "v1"),
            Self::Rollout => ("argoproj.io", "v1alpha1"),
        }
    }
}

impl std::fmt::Display for ScaleTarget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} {}", self.kind, self.name)
    }
}
