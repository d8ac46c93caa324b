//! The Kubernetes API, blocking and in plain JSON, so that no test depends on the operator's types.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Config, ResourceExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::{Millis, command, now};

/// A group, a version and a kind.
pub type Kind = (&'static str, &'static str, &'static str);

pub const BUDGET: Kind = ("policy", "v1", "PodDisruptionBudget");
pub const CONFIG_MAP: Kind = ("", "v1", "ConfigMap");
pub const CONSUMER_GROUP: Kind = ("evenkeel.dev", "v1alpha1", "ConsumerGroup");
pub const DEPLOYMENT: Kind = ("apps", "v1", "Deployment");
pub const EVENT: Kind = ("events.k8s.io", "v1", "Event");
pub const LEASE: Kind = ("coordination.k8s.io", "v1", "Lease");
pub const KAFKA_CONNECTION: Kind = ("evenkeel.dev", "v1alpha1", "KafkaConnection");
pub const NAMESPACE: Kind = ("", "v1", "Namespace");
pub const NODE: Kind = ("", "v1", "Node");
pub const POD: Kind = ("", "v1", "Pod");
pub const SECRET: Kind = ("", "v1", "Secret");
pub const SERVICE: Kind = ("", "v1", "Service");
pub const STATEFUL_SET: Kind = ("apps", "v1", "StatefulSet");

/// Where `scripts/testbed.sh` installs the chart.
pub const OPERATOR_NAMESPACE: &str = "evenkeel-system";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    let _context = RUNTIME.enter();
    let config = RUNTIME.block_on(Config::infer());
    let mut config = config.expect("no cluster: see scripts/e2e.sh");
    // A refused eviction is a 429, which would be tried again for minutes.
    config.default_retry = false;
    Client::try_from(config).unwrap()
});

/// The node that runs the operator and most pods, and a tainted one that a test may drain or stop.
pub fn main_and_spare_node() -> &'static [String; 2] {
    static NODES: LazyLock<[String; 2]> = LazyLock::new(|| {
        let nodes = command::run(command::script("cluster.sh").arg("nodes"));
        let nodes: Vec<_> = nodes.lines().map(String::from).collect();
        nodes.try_into().expect("the cluster must have two nodes")
    });
    &NODES
}

/// The pod of the chart's operator that holds the lease just now.
pub fn leader() -> Option<String> {
    let lease = Objects::new(LEASE, Some(OPERATOR_NAMESPACE)).get("evenkeel")?;
    let (pod, _) = lease["spec"]["holderIdentity"].as_str()?.split_once('_')?;
    Some(pod.to_owned())
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// The condition of this type, or null.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    conditions
        .find(|it| it["type"] == kind)
        .unwrap_or(&Value::Null)
}

/// The objects of one kind, in a namespace or outside any.
pub struct Objects {
    api: Api<DynamicObject>,
    resource: ApiResource,
}

impl Objects {
    pub fn new((group, version, kind): Kind, namespace: Option<&str>) -> Self {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        let api = match namespace {
            Some(namespace) => Api::namespaced_with(CLIENT.clone(), namespace, &resource),
            None => Api::all_with(CLIENT.clone(), &resource),
        };
        Self { api, resource }
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        RUNTIME
            .block_on(self.api.get_opt(name))
            .unwrap()
            .map(|it| json!(it))
    }

    pub fn list(&self) -> Vec<Value> {
        let list = RUNTIME
            .block_on(self.api.list(&Default::default()))
            .unwrap();
        list.iter().map(|it| json!(it)).collect()
    }

    pub fn manifest(&self, name: &str, mut body: Value) -> Value {
        body["apiVersion"] = json!(self.resource.api_version);
        body["kind"] = json!(self.resource.kind);
        body["metadata"]["name"] = json!(name);
        body
    }

    pub fn apply(&self, name: &str, body: Value) -> Value {
        let (options, body) = (PatchParams::apply("e2e").force(), self.manifest(name, body));
        json!(
            RUNTIME
                .block_on(self.api.patch(name, &options, &Patch::Apply(body)))
                .unwrap()
        )
    }

    pub fn merge(&self, name: &str, patch: Value) -> kube::Result<()> {
        RUNTIME
            .block_on(
                self.api
                    .patch(name, &Default::default(), &Patch::Merge(patch)),
            )
            .map(drop)
    }

    pub fn merge_status(&self, name: &str, status: Value) {
        let patch = Patch::Merge(json!({"status": status}));
        RUNTIME
            .block_on(self.api.patch_status(name, &Default::default(), &patch))
            .unwrap();
    }

    /// Starts the deletion, if there is such an object.
    pub fn delete(&self, name: &str) {
        RUNTIME
            .block_on(self.api.delete_opt(name, &Default::default()))
            .unwrap();
    }

    pub fn delete_all(&self) {
        let (how, which) = Default::default();
        RUNTIME
            .block_on(self.api.delete_collection(&how, &which))
            .unwrap();
    }

    pub fn evict(&self, pod: &str) -> kube::Result<Value> {
        let body =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
        RUNTIME.block_on(
            self.api
                .create_subresource("eviction", pod, &Default::default(), &body),
        )
    }

    pub fn watch(&self) -> Watch {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let (api, sink) = (self.api.clone(), seen.clone());
        let task = RUNTIME.spawn(async move {
            let mut events = watcher(api, Default::default()).default_backoff().boxed();
            while let Some(event) = events.next().await {
                event
                    .into_iter()
                    .for_each(|event| sink.lock().record(event));
            }
        });
        Watch { seen, task }
    }
}

/// Keeps every version of the watched objects, so that a test can say that something never
/// happened, and can wait without polling the API server.
pub struct Watch {
    seen: Arc<Mutex<Seen>>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct Seen {
    current: BTreeMap<String, Arc<Value>>,
    history: Vec<(Millis, Arc<Value>)>,
}

impl Seen {
    fn record(&mut self, event: watcher::Event<DynamicObject>) {
        match event {
            watcher::Event::Apply(object) | watcher::Event::InitApply(object) => {
                let value = Arc::new(json!(object));
                self.current.insert(object.name_any(), value.clone());
                self.history.push((now(), value));
            }
            watcher::Event::Delete(object) => drop(self.current.remove(&object.name_any())),
            watcher::Event::Init => self.current.clear(),
            watcher::Event::InitDone => {}
        }
    }
}

impl Watch {
    pub fn current(&self) -> Vec<Arc<Value>> {
        self.seen.lock().current.values().cloned().collect()
    }

    /// The object, or null.
    pub fn get(&self, name: &str) -> Arc<Value> {
        self.seen
            .lock()
            .current
            .get(name)
            .cloned()
            .unwrap_or_default()
    }

    pub fn history(&self) -> Vec<(Millis, Arc<Value>)> {
        self.seen.lock().history.clone()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}
