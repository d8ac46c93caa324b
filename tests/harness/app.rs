//! Pod templates for the example consumer, well behaved or not.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// The taint that keeps pods off the spare node.
const SPARE_TAINT: &str = "e2e.evenkeel.dev/spare";

#[derive(Clone)]
pub struct App {
    env: BTreeMap<String, String>,
    command: String,
    container: Value,
    pod: Value,
}

/// Like a JSON merge patch: objects merge, null removes, and anything else replaces.
pub fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (key, value) in patch {
                match value {
                    Value::Null => drop(target.remove(&key)),
                    value => merge(target.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (target, patch) => *target = patch,
    }
}

impl App {
    pub(super) fn new(release: &str, topic: &str, journal: &str) -> Self {
        let app = Self {
            env: BTreeMap::new(),
            command: "exec consumer".into(),
            container: json!({"name": "app", "image": "e2e-consumer:dev", "imagePullPolicy": "Never"}),
            pod: json!({"automountServiceAccountToken": false}),
        };
        app.env("RELEASE", release)
            .env("TOPICS", topic)
            .env("JOURNAL", journal)
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.env.insert(name.into(), value.to_string());
        self
    }

    pub fn container(mut self, fields: Value) -> Self {
        merge(&mut self.container, fields);
        self
    }

    pub fn pod(mut self, fields: Value) -> Self {
        merge(&mut self.pod, fields);
        self
    }

    pub(super) fn running(mut self, command: &str) -> Self {
        self.command = command.into();
        self
    }

    /// Runs a line of bash first.
    pub fn after(mut self, line: &str) -> Self {
        self.command = format!("{line}; {}", self.command);
        self
    }

    pub fn starting_in(self, seconds: u64) -> Self {
        self.env("START_MS", seconds * 1000)
    }

    /// Ready once it has started, as opposed to as soon as its container runs.
    pub fn with_readiness_probe(self) -> Self {
        let probe = json!({"tcpSocket": {"port": 8080}, "periodSeconds": 1});
        self.env("READY_PORT", 8080)
            .container(json!({"readinessProbe": probe}))
    }

    /// Kafka's Java client in place of librdkafka: see `java/Consumer.java`.
    pub fn in_java(mut self) -> Self {
        self.command = "exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx64m \
            -Dorg.slf4j.simpleLogger.defaultLogLevel=warn e2e.Consumer"
            .into();
        let directory = concat!(env!("CARGO_TARGET_TMPDIR"), "/java");
        let directory = std::fs::canonicalize(directory).expect("no Java consumer was built");
        self.env("CLASSPATH", format!("{0}:{0}/*", directory.display()))
            .container(json!({"image": "e2e-java:dev"}))
    }

    /// Goes to the spare node while it can, and gives up on a lost node after 5 s, not 5 minutes.
    pub fn preferring_node(self, node: &str) -> Self {
        let field = json!({"key": "metadata.name", "operator": "In", "values": [node]});
        let preference = json!({"weight": 100, "preference": {"matchFields": [field]}});
        self.pod(json!({
            "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [preference]}},
            "tolerations": [
                {"key": SPARE_TAINT, "operator": "Exists"},
                {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5},
            ],
        }))
    }

    pub fn template(&self) -> Value {
        let mut env: Vec<_> = self
            .env
            .iter()
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect();
        env.push(json!({"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}));
        let command = [
            "bash",
            "-c",
            include_str!("pod.sh"),
            "pod.sh",
            "bash",
            "-c",
            &self.command,
        ];
        let app = self
            .clone()
            .container(json!({"command": command, "env": env}));
        let containers = json!({"containers": [app.container]});
        json!({
            "metadata": {"labels": {"app": "consumer", "release": self.env["RELEASE"]}},
            "spec": app.pod(containers).pod,
        })
    }
}
