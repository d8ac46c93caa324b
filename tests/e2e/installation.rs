//! The operator's own life. This ends with the chart uninstalled.

use serde_json::json;

use crate::harness::cluster::{OPERATOR_NAMESPACE, Objects, POD, condition, leader, name_of};
use crate::harness::command::run;
use crate::harness::membership::Protocol;
use crate::setup::group;

#[test]
fn the_operator_serves_its_endpoints_and_can_be_restarted_and_uninstalled_unnoticed() {
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .started();
    let rebalances = it.rebalances();
    let operators = Objects::new(POD, Some(OPERATOR_NAMESPACE));
    let pods = operators.list();
    assert_eq!(pods.len(), 2);
    for container in pods
        .iter()
        .map(|pod| &pod["status"]["containerStatuses"][0])
    {
        assert_eq!(
            container["restartCount"], 0,
            "an operator crashed in an earlier test: {container}"
        );
    }
    let operator = leader().unwrap();

    let proxy =
        format!("get --raw /api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{operator}:8080/proxy");
    it.kubectl(&format!("{proxy}/healthz"));
    it.kubectl(&format!("{proxy}/readyz"));
    let metrics = it.kubectl(&format!("{proxy}/metrics"));
    let is_our_lag =
        |line: &str| line.starts_with("evenkeel_") && line.contains("lag") && line.contains(&it.id);
    assert!(metrics.lines().any(is_our_lag), "{metrics}");

    operators.delete(&operator);
    it.wait("another leader, and a new standby", || {
        let pods = operators.list();
        let is_fine = |pod| name_of(pod) != operator && condition(pod, "Ready")["status"] == "True";
        pods.len() == 2 && pods.iter().all(is_fine) && leader().is_some_and(|pod| pod != operator)
    });
    it.assert_holds(5, "the pods read on", || it.is_whole("v1", 2));

    let uninstall = [
        "uninstall",
        "evenkeel",
        "--wait",
        "--namespace",
        OPERATOR_NAMESPACE,
    ];
    run(std::process::Command::new("helm").args(uninstall));
    it.wait("the operator to go", || operators.list().is_empty());
    it.kubectl("get kcg app");
    it.objects(POD).delete("app-0");
    it.wait("a successor, with no operator", || {
        it.journal.runs().len() == 3
    });
    it.wait_whole("v1", 2);
    it.kubectl("wait pods --all --for=condition=Ready");

    assert_eq!(it.rebalances(), rebalances);
    it.assert_each_message_processed_once();
}
