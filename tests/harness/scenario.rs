//! One test's own namespace, topic and group, with everything that happens to them on record.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::app::{App, merge};
use super::broker::Broker;
use super::cluster::{self, Kind, Objects, Watch, name_of};
use super::journal::Journal;
use super::load::Load;
use super::membership::Membership;
use super::{Millis, PATIENCE, command, now};

/// The name of the ConsumerGroup in every scenario's namespace.
pub const NAME: &str = "app";

pub struct Scenario {
    /// The name of the namespace, the topic and the Kafka group.
    pub id: String,
    pub began: Millis,
    /// How long any one wait may take.
    pub patience: Duration,
    pub journal: Journal,
    pub load: Load,
    pub broker: Broker,
    pub groups: Watch,
    pub stateful_sets: Watch,
    pub pods: Watch,
    pub events: Watch,
    /// What `apply` sends.
    pub spec: Value,
}

impl Scenario {
    /// Creates the namespace and the topic, and starts a trickle of messages. The ConsumerGroup
    /// comes with the first `deploy`.
    pub fn new(broker: Broker, partitions: i32) -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let began = now();
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let id = format!("e2e-{:x}-{serial:03}", began / 1000 % 0x100000);
        Objects::new(cluster::NAMESPACE, None).apply(
            &id,
            json!({"metadata": {"labels": {"e2e.evenkeel.dev/scenario": "true"}}}),
        );
        let watch = |kind| Objects::new(kind, Some(&id)).watch();
        let scenario = Self {
            began,
            patience: PATIENCE,
            journal: Journal::open(),
            load: Load::new(&broker.address()),
            groups: watch(cluster::CONSUMER_GROUP),
            stateful_sets: watch(cluster::STATEFUL_SET),
            pods: watch(cluster::POD),
            events: watch(cluster::EVENT),
            spec: json!({
                "kafka": {"bootstrapServers": broker.address()},
                "groupId": id,
                "topics": [id],
                "client": {"profile": "Librdkafka"},
            }),
            broker,
            id,
        };
        scenario.add_topic(&scenario.id, partitions);
        scenario.load.set_rate(2.0);
        scenario
    }

    pub fn add_topic(&self, topic: &str, partitions: i32) {
        self.broker.create_topic(topic, partitions);
        self.load.add_topic(topic, partitions);
    }

    pub fn objects(&self, kind: Kind) -> Objects {
        Objects::new(kind, Some(&self.id))
    }

    pub fn kubectl(&self, arguments: &str) -> String {
        command::run(&mut command::kubectl(&format!(
            "-n {} {arguments}",
            self.id
        )))
    }

    pub fn app(&self, release: &str) -> App {
        App::new(release, &self.id, &self.journal.address)
    }

    /// The same application, set up by hand for a workload that evenkeel does not run.
    pub fn unmanaged_app(&self, release: &str) -> App {
        let app = self.app(release).env("KAFKA_GROUP_ID", &self.id);
        app.env("KAFKA_BOOTSTRAP_SERVERS", self.broker.address())
    }

    /// Merges into the spec without applying it yet.
    pub fn with(mut self, fields: Value) -> Self {
        self.edit(fields);
        self
    }

    pub fn edit(&mut self, fields: Value) {
        merge(&mut self.spec, fields);
    }

    pub fn change(&mut self, fields: Value) {
        self.edit(fields);
        self.apply();
    }

    pub fn deploy(&mut self, app: App) {
        self.spec["template"] = app.template();
        self.apply();
    }

    fn apply(&self) {
        let applied = self
            .objects(cluster::CONSUMER_GROUP)
            .apply(NAME, json!({"spec": self.spec}));
        // From here on, the watch cannot show the status of an older spec as if it were current.
        let generation = |object: &Value| object["metadata"]["generation"].as_i64();
        self.wait("the watch", || {
            generation(&self.groups.get(NAME)) >= generation(&applied)
        });
    }

    /// Applies a Deployment or a StatefulSet of the user's own.
    pub fn apply_workload(&self, kind: Kind, name: &str, mut spec: Value, app: App) {
        spec["selector"] = json!({"matchLabels": {"app": "consumer"}});
        spec["template"] = app.template();
        self.objects(kind).apply(name, json!({"spec": spec}));
    }

    pub fn status(&self) -> Value {
        self.groups.get(NAME)["status"].clone()
    }

    pub fn membership(&self) -> Membership {
        self.broker.describe(&self.id).unwrap()
    }

    pub fn rebalances(&self) -> usize {
        self.broker.rebalances(&self.id)
    }

    /// Each count that the StatefulSet has asked for, and since when.
    pub fn replica_counts(&self) -> Vec<(Millis, u64)> {
        let sets = self.stateful_sets.history();
        let mut counts: Vec<_> = sets
            .iter()
            .map(|(at, set)| (*at, set["spec"]["replicas"].as_u64().unwrap()))
            .collect();
        counts.dedup_by_key(|(_, count)| *count);
        counts
    }

    /// The names of the pods ever created with this release, started or not; once for each pod.
    pub fn pods_created(&self, release: &str) -> Vec<String> {
        let mut by_uid = BTreeMap::new();
        for (_, pod) in self.pods.history() {
            if pod["metadata"]["labels"]["release"] == release {
                by_uid.insert(pod["metadata"]["uid"].to_string(), name_of(&pod).to_owned());
            }
        }
        let mut names: Vec<_> = by_uid.into_values().collect();
        names.sort();
        names
    }

    /// The notes of the events with this reason.
    pub fn event_notes(&self, reason: &str) -> Vec<String> {
        let events = self.events.current();
        let matching = events.iter().filter(|event| event["reason"] == reason);
        matching
            .map(|event| event["note"].as_str().unwrap_or_default().to_owned())
            .collect()
    }
}

impl Drop for Scenario {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.diagnosis());
        }
        // No operator may be running to release the finalizer, and there may be no object.
        let groups = self.objects(cluster::CONSUMER_GROUP);
        groups.delete_all();
        let _ = groups.merge(NAME, json!({"metadata": {"finalizers": null}}));
        // The empty namespace stays: deleting it costs the API server more than most tests do.
        for kind in [cluster::DEPLOYMENT, cluster::STATEFUL_SET, cluster::POD] {
            self.objects(kind).delete_all();
        }
    }
}
