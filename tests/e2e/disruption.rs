//! Evictions, drains and lost nodes.

use parking_lot::{Mutex, MutexGuard};
use serde_json::json;

use crate::harness::cluster::{BUDGET, NODE, Objects, POD, main_and_spare_node};
use crate::harness::command::{run, script};
use crate::harness::membership::Protocol;
use crate::harness::now;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group, handing_off};

under_both_protocols!(a_node_drain_causes_no_rebalance);

/// The spare node, for one test at a time. It is put back in order afterwards.
struct SpareNode {
    name: &'static str,
    _turn: MutexGuard<'static, ()>,
}

impl SpareNode {
    fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self {
            name: &main_and_spare_node()[1],
            _turn: TURN.lock(),
        }
    }

    fn power(&self, command: &str) {
        run(script("cluster.sh").args([command, self.name]));
    }

    fn start_on(&self, it: Scenario) -> Scenario {
        let it = it.started_as(|app| app.preferring_node(self.name));
        assert!(
            it.pods
                .current()
                .iter()
                .all(|pod| pod["spec"]["nodeName"] == self.name)
        );
        it
    }
}

impl Drop for SpareNode {
    fn drop(&mut self) {
        self.power("node-start");
        Objects::new(NODE, None)
            .merge(self.name, json!({"spec": {"unschedulable": null}}))
            .unwrap();
    }
}

fn a_node_drain_causes_no_rebalance(protocol: Protocol) {
    let node = SpareNode::take();
    let it = node.start_on(group(protocol));
    let rebalances = it.rebalances();

    it.kubectl(&format!(
        "drain {} --ignore-daemonsets --force --timeout=180s",
        node.name
    ));

    it.wait_settled("v1", 3);
    assert!(
        it.pods
            .current()
            .iter()
            .all(|pod| pod["spec"]["nodeName"] != node.name)
    );
    assert_eq!(it.rebalances(), rebalances);
    it.assert_each_message_processed_once();
}

/// The first group's budget lets no eviction through. The second's is closed only once the operator
/// has seen the cordon, so its node is cordoned first.
#[test]
fn a_drain_by_hand_off_causes_neither_a_rebalance_nor_a_wait() {
    const START: u64 = 8;
    let node = SpareNode::take();
    let mut groups = [(Protocol::Classic, 0), (Protocol::Consumer, 1)].map(|(protocol, budget)| {
        let budget = json!({"maxUnavailable": budget});
        handing_off(protocol).with(json!({"replicas": 2, "disruptionBudget": budget}))
    });
    for it in &mut groups {
        it.deploy(it.app("v1").starting_in(START).preferring_node(node.name));
    }
    groups.iter().for_each(|it| it.wait_settled("v1", 2));
    let (began, rebalances) = (now(), groups.each_ref().map(Scenario::rebalances));
    let it = &groups[1];

    it.kubectl(&format!("cordon {}", node.name));
    it.wait("the budget to close", || {
        it.objects(BUDGET).get(NAME).unwrap()["spec"]["maxUnavailable"] == 0
    });
    it.kubectl(&format!(
        "drain {} --ignore-daemonsets --force --timeout=180s",
        node.name
    ));

    for (it, rebalances) in groups.iter().zip(rebalances) {
        it.wait_settled("v1", 2);
        let pods = it.pods.current();
        assert!(pods.iter().all(|pod| pod["spec"]["nodeName"] != node.name));
        assert_eq!(it.rebalances(), rebalances);
        assert!(it.longest_gap(began) < START as f64);
        it.assert_one_reader_for_each_id();
        it.assert_each_message_processed_once();
    }
    assert_eq!(
        it.objects(BUDGET).get(NAME).unwrap()["spec"]["maxUnavailable"],
        1
    );
}

#[test]
fn a_lone_pod_on_a_stopped_node_is_covered_and_never_forced() {
    let node = SpareNode::take();
    let it = node.start_on(group(Protocol::Classic).with(json!({"replicas": 1})));
    let uid = || it.pods.get("app-0")["metadata"]["uid"].clone();
    let stuck = uid();

    node.power("node-stop");

    it.wait("another pod to read everything", || {
        it.journal
            .count(|run| run.pod != "app-0" && run.reading.len() == it.load.partitions())
            == 1
    });
    assert_eq!(uid(), stuck, "the pod was force-deleted");
    node.power("node-start");
    it.wait_settled("v1", 1);
    it.assert_nothing_lost();
}

#[test]
fn an_eviction_beyond_the_budget_is_refused() {
    let it = group(Protocol::Classic).started_as(|app| app.with_readiness_probe());
    let allowed = || it.objects(BUDGET).get(NAME).unwrap()["status"]["disruptionsAllowed"] == 1;
    it.wait("the budget to allow one", allowed);
    it.journal.set_crashing("app-0", true);

    it.objects(POD).evict("app-0").unwrap();
    let refusal = it.objects(POD).evict("app-1").unwrap_err();

    assert_mentions(&refusal.to_string(), "disruption budget");
}

#[test]
fn our_budget_yields_to_one_that_exists() {
    let it = group(Protocol::Classic).started();

    let theirs = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"app": "consumer"}}});
    it.objects(BUDGET).apply("theirs", json!({"spec": theirs}));

    assert_mentions(
        &it.wait_condition("DisruptionBudget", "False", "Yielded"),
        "theirs",
    );
    it.wait("an eviction to pass", || {
        it.objects(POD).evict("app-0").is_ok()
    });

    it.objects(BUDGET).delete("theirs");
    it.wait("our budget to come back", || {
        it.objects(BUDGET).get(NAME).is_some()
    });
}
