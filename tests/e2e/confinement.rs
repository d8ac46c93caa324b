//! The chart at its narrowest: Roles in one namespace, and KafkaConnections only. It takes the
//! testbed's operator's place meanwhile.

use std::process::Command;

use serde_json::json;

use crate::harness::cluster::{
    DEPLOYMENT, KAFKA_CONNECTION, OPERATOR_NAMESPACE, Objects, POD, SECRET,
};
use crate::harness::command::{attempt, kubectl, run};
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::harness::secured::Secured;
use crate::secured::{PASSWORD, stage};

struct Confined {
    namespace: String,
    replicas_before: u64,
}

fn helm(arguments: &str) {
    run(Command::new("helm")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(arguments.split_whitespace()));
}

fn scale_testbed(replicas: u64) {
    run(&mut kubectl(&format!(
        "-n {OPERATOR_NAMESPACE} scale deployment/evenkeel --replicas={replicas}"
    )));
}

impl Confined {
    fn to(it: &Scenario) -> Self {
        let testbed = Objects::new(DEPLOYMENT, Some(OPERATOR_NAMESPACE))
            .get("evenkeel")
            .unwrap();
        let image = testbed["spec"]["template"]["spec"]["containers"][0]["image"]
            .as_str()
            .unwrap();
        let confined = Self {
            namespace: format!("{}-operator", it.id),
            replicas_before: testbed["spec"]["replicas"].as_u64().unwrap(),
        };
        scale_testbed(0);
        it.wait("the testbed's operator to go", || {
            Objects::new(POD, Some(OPERATOR_NAMESPACE))
                .list()
                .is_empty()
        });
        helm(&format!(
            "install evenkeel charts/evenkeel --namespace {} --create-namespace --wait --set-string image.tag={} \
             --set crd.install=false,rbac.readNodes=false,connectionsOnly=true,watchNamespaces={{{}}}",
            confined.namespace,
            image.split_once(':').unwrap().1,
            it.id
        ));
        confined
    }

    fn may(&self, what: &str) -> bool {
        let account = format!("system:serviceaccount:{}:evenkeel", self.namespace);
        attempt(
            &mut kubectl(&format!("auth can-i {what} --as {account}")),
            "",
        )
        .is_ok()
    }
}

impl Drop for Confined {
    fn drop(&mut self) {
        helm(&format!(
            "uninstall evenkeel --namespace {} --ignore-not-found --wait",
            self.namespace
        ));
        scale_testbed(self.replicas_before);
        run(&mut kubectl(&format!(
            "-n {OPERATOR_NAMESPACE} rollout status deployment/evenkeel"
        )));
    }
}

#[test]
fn with_roles_and_connections_only_it_runs_a_group_and_reads_no_tenants_secret() {
    let kafka = Secured::shared();
    let mut it = stage(&kafka, Protocol::Classic);
    let operator = Confined::to(&it);
    let at_home = |kind| Objects::new(kind, Some(&operator.namespace));
    at_home(SECRET).apply(
        "ca",
        json!({"stringData": {"ca.crt": kafka.authority.certificate}}),
    );
    at_home(SECRET).apply("user", json!({"stringData": {"password": PASSWORD}}));
    let mut spec = it.by_scram(&kafka);
    it.watch_as("direct", &spec);
    spec["allowedNamespaces"] = json!([it.id]);
    at_home(KAFKA_CONNECTION).apply("main", json!({"spec": spec}));
    it.spec["kafka"] = json!({"connection": "main"});
    it.let_run(&it.id);

    // A rollout looks whether the old template's Secrets exist, which it now may not.
    let with_secret = json!({"envFrom": [{"secretRef": {"name": "user"}}]});
    it.edit(json!({"replicas": 2}));
    it.deploy(it.plaintext_app("v1").container(with_secret));
    it.wait_settled("v1", 2);
    it.deploy(it.plaintext_app("v2"));

    it.wait_settled("v2", 2);
    it.scale_in_without_a_stall();
    it.wait_readable(
        "direct",
        "ConnectionNotAllowed",
        "only through KafkaConnections",
    );
    assert!(operator.may(&format!("create pods -n {}", it.id)));
    for forbidden in [
        &format!("get secrets -n {}", it.id),
        "list consumergroups -n default",
        "get nodes",
    ] {
        assert!(!operator.may(forbidden), "it may {forbidden}");
    }
}
