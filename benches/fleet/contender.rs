//! What is being measured, and how each is told about a group.

use anyhow::Context;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Size;
use crate::harness::cluster::{
    CONSUMER_GROUP, DEPLOYMENT, Kind, OPERATOR_NAMESPACE, Objects, POD, STATEFUL_SET,
};

use crate::harness::{command, now};
use crate::stage::{Stage, pod_template, wait};

const SCALED_OBJECT: Kind = ("keda.sh", "v1alpha1", "ScaledObject");
const KEDA_NAMESPACE: &str = "keda";
/// Only the first change is timed, and more pods would only load the control plane.
const MOST_REPLICAS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
pub enum Contender {
    /// evenkeel, scaling a Deployment for each group
    Scales,
    /// KEDA, scaling the same Deployments
    Keda,
    /// evenkeel, running each group from a template
    Runs,
}

impl Contender {
    pub fn namespace(self) -> &'static str {
        match self {
            Self::Keda => KEDA_NAMESPACE,
            _ => OPERATOR_NAMESPACE,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Keda => SCALED_OBJECT,
            _ => CONSUMER_GROUP,
        }
    }

    pub fn workload(self) -> Kind {
        match self {
            Self::Runs => STATEFUL_SET,
            _ => DEPLOYMENT,
        }
    }

    /// Starts the id of each Kafka group. Pods of another workload are members of other groups.
    pub fn prefix(self) -> &'static str {
        self.workload().2
    }

    pub fn spec(self, name: &str, broker: &str, size: Size) -> Value {
        let group = format!("{}-{name}", self.prefix());
        if self == Self::Keda {
            return json!({
                "scaleTargetRef": {"name": name},
                "minReplicaCount": 1,
                "maxReplicaCount": MOST_REPLICAS,
                "triggers": [{"type": "kafka", "metadata": {
                    "bootstrapServers": broker,
                    "consumerGroup": group,
                    "topic": name,
                    // Above the sawtooth of commits, and passed by a burst's first messages.
                    "lagThreshold": size.pod_capacity().to_string(),
                }}],
            });
        }
        let mut spec = json!({
            "kafka": {"bootstrapServers": broker},
            "groupId": group,
            "topics": [name],
            "autoscaling": {"maxReplicas": MOST_REPLICAS, "capacityHint": size.pod_capacity()},
        });
        if self == Self::Runs {
            spec["client"] = json!({"profile": "Librdkafka"});
            spec["template"] = pod_template(name);
        } else {
            spec["scaleTargetRef"] = json!({"name": name});
        }
        spec
    }

    /// How many groups it has read from Kafka and found nothing to do for.
    pub fn settled(self, stage: &Stage) -> usize {
        match self {
            Self::Keda => (stage.rows("hpa").iter())
                .filter(|row| !row.contains("<unknown>"))
                .count(),
            _ => (stage.rows("kcg").iter())
                .filter(|row| row.contains("Consuming"))
                .count(),
        }
    }

    pub fn withdraw(self, stage: &Stage) {
        let remains = match self {
            Self::Scales => "kcg",
            Self::Keda => "scaledobjects,hpa",
            Self::Runs => "kcg,pods",
        };
        stage.clear(&[self.kind()], remains);
    }
}

/// Replaces evenkeel's pods by `replicas` new ones, which remember no earlier trial.
pub fn restart_evenkeel(replicas: u32) {
    let kubectl = |arguments: &str| {
        command::run(&mut command::kubectl(&format!(
            "-n {OPERATOR_NAMESPACE} {arguments}"
        )))
    };
    kubectl("scale deployment/evenkeel --replicas=0");
    let pods = Objects::new(POD, Some(OPERATOR_NAMESPACE));
    wait("the operator to stop", || pods.list().is_empty());
    kubectl(&format!("scale deployment/evenkeel --replicas={replicas}"));
    kubectl("rollout status deployment/evenkeel");
}

/// Likewise, and gives it room: as shipped it is killed for memory near 400 groups, and takes on
/// about one a second.
pub fn restart_keda() -> anyhow::Result<()> {
    let deployments = Objects::new(DEPLOYMENT, Some(KEDA_NAMESPACE));
    for name in ["keda-operator", "keda-metrics-apiserver"] {
        let deployment = deployments.get(name);
        let mut deployment = deployment.context("KEDA is not installed; see scripts/keda.sh")?;
        let mut template = deployment["spec"]["template"].take();
        template["metadata"]["annotations"]["evenkeel.dev/restarted"] = now().to_string().into();
        let container = &mut template["spec"]["containers"][0];
        container["resources"]["limits"]["memory"] = "8Gi".into();
        let arguments = container["args"].as_array_mut().unwrap();
        arguments.retain(|it| !it.as_str().unwrap().starts_with("--kube-api-"));
        arguments.extend(["--kube-api-qps=200", "--kube-api-burst=400"].map(Value::from));
        deployments.merge(name, json!({"spec": {"template": template}}))?;
    }
    Ok(())
}
