//! The operator's own life. This ends with the chart uninstalled.

use serde_json::json;

use crate::harness::cluster::{OPERATOR_NAMESPACE, Objects, POD, condition, name_of};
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
    let pod = operators.list().remove(0);
    let operator = name_of(&pod).to_owned();
    let container = &pod["status"]["containerStatuses"][0];
    assert_eq!(
        container["restartCount"], 0,
        "the operator crashed in an earlier test: {container}"
    );

    let proxy =
        format!("get --raw /api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{operator}:8080/proxy");
    it.kubectl(&format!("{proxy}/healthz"));
    it.kubectl(&format!("{proxy}/readyz"));
    let metrics = it.kubectl(&format!("{proxy}/metrics"));
    let is_our_lag =
        |line: &str| line.starts_with("evenkeel_") && line.contains("lag") && line.contains(&it.id);
    assert!(metrics.lines().any(is_our_lag), "{metrics}");

    operators.delete(&operator);
    it.wait("a new operator", || {
        let pods = operators.list();
        let ready = |pod| condition(pod, "Ready")["status"] == "True";
        pods.len() == 1 && name_of(&pods[0]) != operator && ready(&pods[0])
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

    assert_eq!(it.rebalances(), rebalances);
    it.assert_each_message_processed_once();
}
