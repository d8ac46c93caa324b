//! The benchmark's namespace. Its pods are never scheduled: the benchmark reports them as running.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::cluster::{DEPLOYMENT, Kind, NAMESPACE, Objects, POD, SECRET};
use crate::harness::{command, host};

const PATIENCE: Duration = Duration::from_mins(10);
const WRITERS: usize = 4;

/// The name of a group's topic and of all its objects. Such names sort as their numbers do.
pub fn name(group: usize) -> String {
    format!("g{group:05}")
}

/// Looks less often as the wait goes on, since a look at a large fleet is costly.
#[track_caller]
pub fn wait(what: &str, mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < PATIENCE, "timed out waiting for {what}");
        sleep(
            began
                .elapsed()
                .clamp(Duration::from_millis(200), Duration::from_secs(3)),
        );
    }
}

pub fn for_each_group(groups: usize, write: impl Fn(usize) + Sync) {
    scope(|scope| {
        for first in 0..WRITERS {
            let write = &write;
            scope.spawn(move || (first..groups).step_by(WRITERS).for_each(write));
        }
    });
}

pub fn pod_template(name: &str) -> Value {
    let probe = json!({"httpGet": {"path": "/health", "port": 8080}});
    let password = json!({"secretKeyRef": {"name": "database", "key": "password"}});
    json!({
        "metadata": {"labels": {"app": name}},
        "spec": {
            "schedulerName": "none",
            "containers": [{
                "name": "app",
                "image": "shop/orders:1.4",
                "env": [
                    {"name": "LOG_LEVEL", "value": "info"},
                    {"name": "DATABASE_PASSWORD", "valueFrom": password},
                ],
                "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}},
                "readinessProbe": probe,
            }],
        },
    })
}

pub struct Pod {
    name: String,
    pub instance_id: String,
}

pub struct Stage {
    pub namespace: String,
}

impl Stage {
    pub fn new(namespace: &str) -> Self {
        Objects::new(NAMESPACE, None).apply(namespace, json!({}));
        // KEDA reads the Secrets that a workload's variables name.
        let secret = json!({"stringData": {"password": "unused"}});
        Objects::new(SECRET, Some(namespace)).apply("database", secret);
        let namespace = namespace.to_owned();
        Self { namespace }
    }

    pub fn objects(&self, kind: Kind) -> Objects {
        Objects::new(kind, Some(&self.namespace))
    }

    /// The lines of `kubectl get`.
    pub fn rows(&self, what: &str) -> Vec<String> {
        let get = format!(
            "-n {} get --no-headers --chunk-size=0 {what}",
            self.namespace
        );
        let table = command::run(&mut command::kubectl(&get));
        table.lines().map(String::from).collect()
    }

    pub fn deploy(&self, groups: usize) {
        for_each_group(groups, |group| {
            let name = name(group);
            let selector = json!({"matchLabels": {"app": name}});
            let spec =
                json!({"replicas": 1, "selector": selector, "template": pod_template(&name)});
            self.objects(DEPLOYMENT).apply(&name, json!({"spec": spec}));
        });
    }

    /// Waits for each group's one pod, and does what a kubelet would on starting it.
    pub fn start_pods(&self, groups: usize) -> Vec<Pod> {
        wait("the pods", || self.rows("pods").len() == groups);
        let instance_id = r#".spec.containers[0].env[?(@.name=="KAFKA_GROUP_INSTANCE_ID")].value"#;
        let columns = format!("pods -o custom-columns=NAME:.metadata.name,ID:{instance_id}");
        let pod = |row: &String| {
            let (name, id) = row.split_once(' ').unwrap();
            let instance_id = match id.trim() {
                "<none>" => name.to_owned(),
                id => id.replace("$(EVENKEEL_ORDINAL)", "0"),
            };
            let name = name.to_owned();
            Pod { name, instance_id }
        };
        let pods: Vec<_> = self.rows(&columns).iter().map(pod).collect();

        let now = jiff::Timestamp::now().to_string();
        let conditions = ["Initialized", "ContainersReady", "Ready"]
            .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": now}));
        let status = json!({
            "phase": "Running",
            "conditions": conditions,
            "containerStatuses": [{
                "name": "app", "image": "shop/orders:1.4", "imageID": "", "restartCount": 0,
                "ready": true, "started": true, "state": {"running": {"startedAt": now}},
            }],
        });
        for_each_group(groups, |group| {
            let (pod, mut status) = (&pods[group], status.clone());
            // A Deployment's member is traced by the address that the broker sees. Ours need none, and
            // with an address but no node, Kubernetes would try for ever to write their Service's Endpoints.
            if pod.instance_id == pod.name {
                status["podIP"] = host().into();
            }
            self.objects(POD).merge_status(&pod.name, status);
        });
        pods
    }

    /// Deletes every object of these kinds, and waits until `remains` are gone too.
    pub fn clear(&self, kinds: &[Kind], remains: &str) {
        for kind in kinds {
            self.objects(*kind).delete_all();
        }
        wait(&format!("{remains} to go"), || {
            self.rows(remains).is_empty()
        });
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        Objects::new(NAMESPACE, None).delete(&self.namespace);
    }
}
