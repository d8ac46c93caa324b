//! The ways to run and replace a group's pods: ours, and three without an operator.

use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use crate::harness::cluster::{DEPLOYMENT, STATEFUL_SET};
use crate::harness::scenario::{NAME, Scenario};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Way {
    HandOff,
    Auto,
    InPlace,
    Surge,
    PlainDeployment,
    PlainStatefulSet,
    TunedDeployment,
}

pub struct Release {
    pub name: &'static str,
    pub pods: usize,
    pub start_seconds: u64,
}

impl Way {
    pub fn is_ours(self) -> bool {
        matches!(
            self,
            Self::HandOff | Self::Auto | Self::InPlace | Self::Surge
        )
    }

    pub fn deploy(self, it: &mut Scenario, release: &Release) {
        let app = if self.is_ours() {
            it.app(release.name)
        } else {
            it.unmanaged_app(release.name)
        };
        let app = app.starting_in(release.start_seconds);
        let mut spec = json!({"replicas": release.pods});
        match self {
            Self::HandOff | Self::Auto | Self::InPlace | Self::Surge => {
                spec["client"] = json!({"handOff": self == Self::HandOff});
                spec["rollout"] = json!({"strategy": self});
                it.edit(spec);
                it.deploy(app.with_readiness_probe());
            }
            Self::PlainDeployment => it.apply_workload(DEPLOYMENT, NAME, spec, app),
            Self::PlainStatefulSet => {
                // This speeds up the first start. The rolling update still takes one pod at a time.
                spec["podManagementPolicy"] = json!("Parallel");
                let app = app
                    .after("export KAFKA_GROUP_INSTANCE_ID=$POD")
                    .with_readiness_probe();
                it.apply_workload(STATEFUL_SET, NAME, spec, app);
            }
            Self::TunedDeployment => {
                spec["strategy"] =
                    json!({"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}});
                let app = app
                    .env("KAFKA_PARTITION_ASSIGNMENT_STRATEGY", "cooperative-sticky")
                    .env("KAFKA_HEARTBEAT_INTERVAL_MS", 1000);
                it.apply_workload(DEPLOYMENT, NAME, spec, app.with_readiness_probe());
            }
        }
    }
}
