//! One real consumer group, and whatever scales it.

use std::ops::Range;

use anyhow::anyhow;
use evenkeel::simulate::{self, Contender, KedaSetting};
use serde_json::json;

use crate::harness::app::App;
use crate::harness::broker::Broker;
use crate::harness::cluster::{DEPLOYMENT, Kind, Watch, main_and_spare_node};
use crate::harness::scenario::{NAME, Scenario};
use crate::harness::{Millis, command, seconds};
use crate::plan::POD_OVERHEAD;

const SCALED_OBJECT: Kind = ("keda.sh", "v1alpha1", "ScaledObject");

pub fn require_keda() -> anyhow::Result<()> {
    let mut metrics = command::kubectl("get --raw /apis/external.metrics.k8s.io/v1beta1");
    let answer = command::attempt(&mut metrics, "");
    answer
        .map(drop)
        .map_err(|error| anyhow!("KEDA is not running; see scripts/keda.sh: {error}"))
}

pub struct Entrant {
    pub it: Scenario,
    contender: Contender,
    topic: String,
    partitions: u32,
    deployments: Watch,
}

impl Entrant {
    /// Starts the group at a fixed count, on `topic` or else on its own, which stays silent.
    pub fn start(model: &simulate::Scenario, contender: Contender, topic: Option<&str>) -> Self {
        let mut it = Scenario::new(Broker::shared(), model.partitions as i32);
        it.load.set_rate(0.0);
        let topic = topic.unwrap_or(&it.id).to_owned();
        let replicas = model.first_replicas();
        if contender == Contender::Evenkeel {
            it.edit(json!({"topics": [topic], "replicas": replicas, "targetDelay": "30s"}));
            it.deploy(configure(it.app("v1"), &model.app, &topic));
        } else {
            let app = configure(it.unmanaged_app("v1"), &model.app, &topic)
                .env("KAFKA_PARTITION_ASSIGNMENT_STRATEGY", "cooperative-sticky")
                .env("KAFKA_HEARTBEAT_INTERVAL_MS", 1000);
            it.apply_workload(DEPLOYMENT, NAME, json!({"replicas": replicas}), app);
        }
        let deployments = it.objects(DEPLOYMENT).watch();
        Self {
            it,
            contender,
            topic,
            partitions: model.partitions,
            deployments,
        }
    }

    pub fn wait_joined(&self, replicas: u32) {
        self.it.wait("the first pods to join", || {
            let group = self.it.broker.describe(&self.it.id);
            group.is_ok_and(|group| {
                group.state == "Stable" && group.members.len() == replicas as usize
            })
        });
    }

    pub fn begin_scaling(&mut self) {
        let Contender::Keda(setting) = self.contender else {
            return self
                .it
                .change(json!({"replicas": 1, "autoscaling": {"maxReplicas": self.partitions}}));
        };
        let mut spec = json!({
            "scaleTargetRef": {"name": NAME},
            "minReplicaCount": 1,
            "maxReplicaCount": self.partitions,
            "triggers": [{"type": "kafka", "metadata": {
                "bootstrapServers": self.it.broker.address(),
                "consumerGroup": self.it.id,
                "topic": self.topic,
                "lagThreshold": setting.threshold.to_string(),
                "ensureEvenDistributionOfPartitions": setting.even.to_string(),
            }}],
        });
        if setting != KedaSetting::DEFAULT {
            let behavior = json!({"scaleDown": {"stabilizationWindowSeconds": setting.window}});
            spec["advanced"] = json!({"horizontalPodAutoscalerConfig": {"behavior": behavior}});
        }
        self.it
            .objects(SCALED_OBJECT)
            .apply(NAME, json!({"spec": spec}));
    }

    /// Each count that was asked for, and from which second of the span.
    pub fn counts(&self, span: &Range<Millis>) -> Vec<(f64, u64)> {
        let workloads = [self.it.stateful_sets.history(), self.deployments.history()].concat();
        let during = workloads.iter().filter(|(at, _)| *at < span.end);
        let mut counts: Vec<_> = during
            .map(|(at, it)| {
                (
                    seconds((at - span.start).max(0)),
                    it["spec"]["replicas"].as_u64().unwrap(),
                )
            })
            .collect();
        counts.dedup_by_key(|(_, count)| *count);
        counts
    }

    /// A KEDA that cannot read the lag holds its count, which would pass for a result.
    pub fn assert_scaler_worked(&self) {
        if self.contender != Contender::Evenkeel {
            let active = "get hpa -o jsonpath={..conditions[?(@.type==\"ScalingActive\")].status}";
            assert_eq!(
                self.it.kubectl(active),
                "True",
                "the HPA in {} is not active",
                self.it.id
            );
        }
    }
}

fn configure(app: App, model: &simulate::Application, topic: &str) -> App {
    let app = app
        // A node runs at most 250 pods, so both are used.
        .preferring_node(&main_and_spare_node()[1])
        .env("TOPICS", topic)
        .env("WORK_MS", (1000.0 / model.pod_rate).round())
        .starting_in((model.start_seconds - POD_OVERHEAD).into())
        // A fetch for each message would make the one machine the limit.
        .env("KAFKA_FETCH_MIN_BYTES", 100_000)
        .env("KAFKA_FETCH_WAIT_MAX_MS", 250);
    match model.commit_seconds {
        0 => app.env("COMMIT_BATCH", 10),
        seconds => app.env("KAFKA_AUTO_COMMIT_INTERVAL_MS", 1000 * seconds),
    }
}
