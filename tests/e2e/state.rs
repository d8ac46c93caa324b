//! What ties a pod to a place: its volumes and its zone.

use serde_json::{Value, json};

use crate::bad_specs::assert_refused;
use crate::harness::app::App;
use crate::harness::cluster::{NODE, Objects, main_and_spare_node};
use crate::harness::membership::Protocol;
use crate::harness::scenario::NAME;
use crate::setup::group;

fn claims(size: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    json!({"volumeClaimTemplates": [{"metadata": {"name": "state"}, "spec": spec}]})
}

/// Adds its pod and release to a file on the volume, and prints the file.
fn keeping_a_diary(app: App) -> App {
    // Not every provisioner makes volumes that others than root can write to.
    app.pod(json!({"securityContext": {"runAsUser": 0}}))
        .container(json!({"volumeMounts": [{"name": "state", "mountPath": "/state"}]}))
        .after(
            "echo -n \"$POD/$RELEASE \" >>/state/diary; read -r diary </state/diary; echo $diary",
        )
}

#[test]
fn volumes_keep_state_across_a_rollout_and_their_change_is_refused_by_name() {
    let mut it = group(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .with(claims("1Mi"))
        .started_as(keeping_a_diary);

    it.deploy(keeping_a_diary(it.app("v2")));
    it.wait_settled("v2", 2);
    assert_refused(&it, NAME, claims("2Mi"), "volumeClaimTemplates");

    for pod in ["app-0", "app-1"] {
        let diary = format!("{pod}/v1 {pod}/v2");
        assert_eq!(it.journal.count(|run| run.is_live() && run.said(&diary)), 1);
    }
    assert_eq!(it.pods_created("v2"), ["app-0", "app-1"]);
    it.kubectl("delete kcg app");
    assert_eq!(it.kubectl("get pvc -o name").lines().count(), 2);
}

#[test]
fn rack_awareness_tells_the_broker_the_nodes_zone() {
    let zone = json!({"metadata": {"labels": {"topology.kubernetes.io/zone": "zone-a"}}});
    Objects::new(NODE, None)
        .merge(&main_and_spare_node()[0], zone)
        .unwrap();

    let spec = json!({"replicas": 1, "client": {"rackAware": true}});
    let it = group(Protocol::Consumer).with(spec).started();

    assert_eq!(it.membership().members[0].rack.as_deref(), Some("zone-a"));
}
