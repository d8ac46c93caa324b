//! The ways to run and replace a group's pods: three of ours, and three without an operator.

use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use crate::harness::app::App;
use crate::harness::cluster::{DEPLOYMENT, STATEFUL_SET};
use crate::harness::scenario::{NAME, Scenario};
use crate::trial::Trial;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Way {
    HandOff,
    Surge,
    InPlace,
    TunedDeployment,
    PlainDeployment,
    PlainStatefulSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Application {
    Rust,
    Spring,
}

impl Application {
    /// The variable that sets a consumer property with no operator.
    fn variable(self, property: &str) -> String {
        match self {
            Self::Rust => format!("KAFKA_{property}"),
            Self::Spring => format!("SPRING_KAFKA_CONSUMER_PROPERTIES_{property}"),
        }
    }

    fn cooperative_assignor(self) -> &'static str {
        match self {
            Self::Rust => "cooperative-sticky",
            Self::Spring => "org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
        }
    }
}

impl Way {
    pub fn is_ours(self) -> bool {
        matches!(self, Self::HandOff | Self::InPlace | Self::Surge)
    }
}

impl Trial {
    fn pods_of(self, it: &Scenario, release: &str) -> App {
        let app = match self.app {
            Application::Rust if self.way.is_ours() => it.app(release),
            Application::Rust => it.unmanaged_app(release),
            Application::Spring => it.spring_app(release),
        };
        app.starting_in(self.start_seconds)
    }

    pub fn deploy(self, it: &mut Scenario, release: &str) {
        let app = self.pods_of(it, release);
        let mut spec = json!({"replicas": self.pods});
        match self.way {
            Way::HandOff | Way::InPlace | Way::Surge => {
                spec["rollout"] = json!({"strategy": self.way});
                spec["client"] = json!({"handOff": self.way == Way::HandOff});
                if self.app == Application::Spring {
                    spec["client"]["profile"] = json!("Jvm");
                }
                it.edit(spec);
                it.deploy(app.with_readiness_probe());
            }
            Way::PlainDeployment => it.apply_workload(DEPLOYMENT, NAME, spec, app),
            Way::PlainStatefulSet => {
                // This speeds up the first start. The rolling update still takes one pod at a time.
                spec["podManagementPolicy"] = json!("Parallel");
                let instance_id = self.app.variable("GROUP_INSTANCE_ID");
                let app = app.after(&format!("export {instance_id}=$POD"));
                it.apply_workload(STATEFUL_SET, NAME, spec, app.with_readiness_probe());
            }
            Way::TunedDeployment => {
                spec["strategy"] =
                    json!({"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}});
                let assignor = self.app.variable("PARTITION_ASSIGNMENT_STRATEGY");
                let app = app
                    .env(&assignor, self.app.cooperative_assignor())
                    .env(&self.app.variable("HEARTBEAT_INTERVAL_MS"), 1000);
                it.apply_workload(DEPLOYMENT, NAME, spec, app.with_readiness_probe());
            }
        }
    }
}
