//! The starting points that the tests share.

use serde_json::{Value, json};

use crate::harness::app::App;
use crate::harness::broker::Broker;
use crate::harness::cluster::{NODE, Objects, main_and_spare_node};
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::harness::{Millis, measures, seconds};
use crate::pacing::wait_for_spare_cpu;

pub const PARTITIONS: i32 = 6;

/// Three pods on six partitions of the shared broker, not deployed yet.
pub fn group(protocol: Protocol) -> Scenario {
    group_on(Broker::shared(), PARTITIONS, protocol)
}

pub fn group_on(broker: Broker, partitions: i32, protocol: Protocol) -> Scenario {
    wait_for_spare_cpu();
    let scenario = Scenario::new(broker, partitions);
    scenario.with(json!({"replicas": 3, "targetDelay": "60s", "client": {"protocol": protocol}}))
}

pub fn strategy(name: &str) -> Value {
    json!({"rollout": {"strategy": name}})
}

/// Three pods whose client waits for its turn, so that `Auto` hands off.
pub fn handing_off(protocol: Protocol) -> Scenario {
    group(protocol).with(json!({"client": {"handOff": true}}))
}

impl Scenario {
    #[track_caller]
    pub fn assert_one_reader_for_each_id(&self) {
        let runs = self.journal.runs();
        let doubles = measures::double_readers(&runs);
        let fenced = runs.iter().filter(|run| run.said("\"fatal\"")).count();
        drop(runs);
        assert_eq!((doubles, fenced), (vec![], 0));
    }

    /// The longest that a partition has gone unread since then.
    pub fn longest_gap(&self, since: Millis) -> f64 {
        let gaps = measures::gaps(&self.journal.runs(), since..);
        seconds(
            gaps.iter()
                .map(|gap| gap.end - gap.start)
                .max()
                .unwrap_or(0),
        )
    }

    /// Deploys the release `v1` and waits for it.
    #[track_caller]
    pub fn started(self) -> Self {
        self.started_as(|app| app)
    }

    #[track_caller]
    pub fn started_as(mut self, adjust: impl FnOnce(App) -> App) -> Self {
        self.deploy(adjust(self.app("v1")));
        self.wait_settled("v1", self.replicas());
        self
    }

    /// Deploys a plain release and waits for it.
    #[track_caller]
    pub fn roll_to(&mut self, release: &str) {
        self.deploy(self.app(release));
        self.wait_settled(release, self.replicas());
    }

    /// Each count that the StatefulSet has asked for, in order.
    pub fn counts(&self) -> Vec<u64> {
        self.replica_counts()
            .iter()
            .map(|(_, count)| *count)
            .collect()
    }

    fn replicas(&self) -> usize {
        self.spec["replicas"].as_u64().unwrap() as usize
    }

    /// Lets the scheduler place this many of the pods that are `needing_room`.
    pub fn set_room(&self, pods: usize) {
        let room = json!({room_resource(&self.id): pods.to_string()});
        let [node, _] = main_and_spare_node();
        Objects::new(NODE, None).merge_status(node, json!({"capacity": room, "allocatable": room}));
    }
}

impl App {
    pub fn needing_room(self, scenario_id: &str) -> Self {
        self.container(json!({"resources": {"limits": {room_resource(scenario_id): "1"}}}))
    }

    pub fn crashing(self) -> Self {
        self.after("exit 1")
    }

    pub fn unschedulable(self) -> Self {
        self.pod(json!({"nodeSelector": {"e2e.evenkeel.dev/no-such-label": "true"}}))
    }
}

fn room_resource(scenario_id: &str) -> String {
    format!("e2e.evenkeel.dev/{scenario_id}")
}

#[track_caller]
pub fn assert_mentions(text: &str, phrase: &str) {
    assert!(
        text.to_lowercase().contains(&phrase.to_lowercase()),
        "no {phrase:?} in: {text}"
    );
}
