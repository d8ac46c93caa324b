//! From KEDA and back, by the commands of docs/migrating.md. KEDA itself does not run: these tests
//! make what it leaves in a cluster, which is its objects and a HorizontalPodAutoscaler.

use serde_json::{Value, json};

use crate::harness::cluster::{DEPLOYMENT, Kind, Objects};
use crate::harness::command::{attempt, kubectl};
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group};
use crate::user::{User, documented};

const PAGE: &str = include_str!("../../docs/migrating.md");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/import");
const CRD: Kind = ("apiextensions.k8s.io", "v1", "CustomResourceDefinition");
const HPA: Kind = ("autoscaling", "v2", "HorizontalPodAutoscaler");
const SCALED_OBJECT: Kind = ("keda.sh", "v1alpha1", "ScaledObject");

/// Creates a CRD that takes any fields, unless the cluster has one of that name.
fn define(it: &Scenario, kind: &str) {
    let (plural, crds) = (kind.to_lowercase() + "s", Objects::new(CRD, None));
    let name = format!("{plural}.keda.sh");
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": "v1alpha1", "served": true, "storage": true, "schema": schema});
    let spec = json!({"group": "keda.sh", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]});
    let manifest = crds.manifest(&name, json!({"spec": spec})).to_string();
    if let Err(error) = attempt(&mut kubectl("create -f -"), &manifest) {
        assert_mentions(&error, "already exists");
    }
    let list = format!("-n {} get {name}", it.id);
    it.wait(&name, || attempt(&mut kubectl(&list), "").is_ok());
}

fn keda_user(it: &Scenario) -> User {
    define(it, "ScaledObject");
    define(it, "TriggerAuthentication");
    it.kubectl(
        "create role keda --verb=* --resource=scaledobjects.keda.sh,triggerauthentications.keda.sh",
    );
    it.kubectl(&format!(
        "create rolebinding keda --role=keda --serviceaccount={}:edit",
        it.id
    ));
    User::with_role(it, "edit")
}

/// What KEDA does when it sees a ScaledObject.
fn add_hpa(it: &Scenario) {
    let owner = it.objects(SCALED_OBJECT).get(NAME).unwrap();
    let owner = json!({"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "name": NAME, "uid": owner["metadata"]["uid"], "controller": true});
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": NAME});
    let hpa = json!({"metadata": {"ownerReferences": [owner]}, "spec": {"scaleTargetRef": target, "maxReplicas": 3}});
    it.objects(HPA).apply("keda-hpa-app", hpa);
}

/// Two pods of a Deployment under KEDA, and the manifests that step 1 makes of them.
fn watched() -> (Scenario, User) {
    let it = group(Protocol::Classic);
    let user = keda_user(&it);
    let app = it
        .unmanaged_app("v1")
        .env("KAFKA_HEARTBEAT_INTERVAL_MS", 1000);
    it.apply_workload(DEPLOYMENT, NAME, json!({"replicas": 2}), app);
    let metadata = json!({"bootstrapServers": it.broker.address(), "consumerGroupFromEnv": "KAFKA_GROUP_ID", "topic": it.id, "lagThreshold": "1000"});
    let triggers = json!([{"type": "kafka", "metadata": metadata}]);
    let spec = json!({"scaleTargetRef": {"name": NAME}, "minReplicaCount": 2, "maxReplicaCount": 3, "triggers": triggers});
    it.objects(SCALED_OBJECT).apply(NAME, json!({"spec": spec}));
    add_hpa(&it);
    it.wait_whole("v1", 2);

    user.run(&documented(PAGE, "1. Watch"));
    it.wait_condition("Ready", "True", "Watching");
    (it, user)
}

fn go_back(it: &Scenario, user: &User) {
    user.run(&documented(PAGE, "The way back"));
    add_hpa(it);

    it.wait_whole("v1", 2);
    assert!(it.groups.current().is_empty());
    it.wait("our StatefulSet to go", || {
        it.stateful_sets.current().is_empty()
    });
    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn a_deployment_is_scaled_in_kedas_place_and_given_back() {
    let (it, user) = watched();

    user.run(&documented(PAGE, "2. Scale"));
    user.run("kubectl evenkeel pin app 3");
    it.wait_whole("v1", 3);

    go_back(&it, &user);
}

#[test]
fn a_deployment_is_replaced_and_brought_back() {
    let (it, user) = watched();

    user.run(&documented(PAGE, "2. Scale"));
    user.run(&documented(PAGE, "3. Run"));
    it.wait("only our pods to read, with their own assignor", || {
        let group = it.membership();
        group.assignor == "cooperative-sticky"
            && group
                .members
                .iter()
                .all(|member| member.instance_id.is_some())
            && it.is_whole("v1", 2)
    });

    go_back(&it, &user);
}

#[test]
fn the_api_server_takes_what_is_imported_and_live_objects_give_what_their_files_do() {
    let it = group(Protocol::Classic);
    let user = keda_user(&it);
    // No pod of the samples is to start.
    it.kubectl("create quota none --hard=pods=0,persistentvolumeclaims=0");
    user.run(&format!("kubectl apply -f {SAMPLES}"));

    for mode in ["watch", "scale", "run --profile Librdkafka"] {
        let import = |source: &str| {
            let accepted = user.run(&format!(
                "kubectl evenkeel import --mode {mode} {source} | kubectl create --dry-run=server --validate=strict -f - -o json | jq -s 'map(.spec)'"
            ));
            assert!(!accepted.contains("hunter"), "{accepted}");
            let mut specs: Vec<Value> = serde_json::from_str(&accepted).unwrap();
            // The API server has filled in its defaults there.
            for spec in &mut specs {
                spec["template"].take();
                spec["volumeClaimTemplates"].take();
            }
            specs
        };

        let live = import("");
        assert_eq!(live.len(), 2);
        assert_eq!(import(&format!("-f {SAMPLES}")), live);
        let all = "deploy,sts,cm,secret,scaledobjects,triggerauthentications";
        assert_eq!(
            import(&format!("-f - < <(kubectl get {all} -o yaml)")),
            live
        );
    }
}
