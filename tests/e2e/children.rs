//! The StatefulSet, the Service and the PodDisruptionBudget.

use serde_json::{Value, json};

use crate::harness::cluster::{BUDGET, Kind, SERVICE, STATEFUL_SET};
use crate::harness::membership::Protocol;
use crate::harness::scenario::NAME;
use crate::setup::group;

const CHILDREN: [(Kind, &str); 3] = [
    (STATEFUL_SET, "app"),
    (SERVICE, "app-headless"),
    (BUDGET, "app"),
];

#[test]
fn a_settled_group_causes_no_writes_to_its_children() {
    let it = group(Protocol::Classic).started();
    // The server drops a write that changes nothing, so versions alone would not show one.
    let writes = || {
        let log = it.operator_log();
        let wrote = log
            .iter()
            .filter(|entry| entry["fields"]["message"] == "wrote");
        wrote
            .filter(|entry| entry["fields"]["step"] != "status")
            .count()
    };
    let versions = || {
        let children = CHILDREN.map(|(kind, name)| it.objects(kind).get(name).unwrap());
        children.map(|child| child["metadata"]["resourceVersion"].clone())
    };
    it.wait("Kubernetes to finish its own writes", || {
        it.stateful_sets.get(NAME)["status"]["availableReplicas"] == 3
            && it.objects(BUDGET).get(NAME).unwrap()["status"]["currentHealthy"] == 3
    });
    let before = (writes(), versions());
    assert!(
        before.0 >= CHILDREN.len(),
        "the log does not show the children being created"
    );

    it.assert_holds(25, "the group reads on", || it.is_whole("v1", 3));

    assert_eq!((writes(), versions()), before);
}

#[test]
fn changes_to_our_fields_are_repaired_and_additions_stay() {
    let it = group(Protocol::Classic).started();
    let changes = [
        ("updateStrategy", json!({"type": "RollingUpdate"})),
        ("selector", json!({"evenkeel.dev/consumer-group": "other"})),
        ("maxUnavailable", json!(3)),
    ];

    for ((kind, name), (field, value)) in CHILDREN.into_iter().zip(changes) {
        let child = || it.objects(kind).get(name).unwrap();
        let original = child()["spec"][field].clone();
        let patch = json!({"metadata": {"labels": {"team": "shop"}}, "spec": {field: value}});
        it.objects(kind).merge(name, patch).unwrap();

        it.wait(&format!("{field} to be repaired"), || {
            child()["spec"][field] == original
        });
        assert_eq!(child()["metadata"]["labels"]["team"], "shop");
    }
    assert_eq!(it.pods_created("v1").len(), 3);
}

#[test]
fn deleted_children_come_back() {
    let it = group(Protocol::Classic).started();
    let owner = it.groups.get(NAME)["metadata"]["uid"].clone();

    for (kind, name) in CHILDREN {
        let metadata = || {
            it.objects(kind)
                .get(name)
                .map_or(Value::Null, |it| it["metadata"].clone())
        };
        let deleted = metadata()["uid"].clone();
        it.objects(kind).delete(name);

        it.wait(&format!("a new {}", kind.2), || {
            let metadata = metadata();
            metadata["uid"] != deleted && metadata["ownerReferences"][0]["uid"] == owner
        });
    }

    it.wait("new pods", || it.pods_created("v1").len() >= 6);
    it.wait_settled("v1", 3);
    it.assert_nothing_lost();
}
