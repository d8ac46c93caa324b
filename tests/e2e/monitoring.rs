//! The chart's alerts and dashboard, and the runbook, against a real Prometheus.

use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use crate::harness::cluster::{CONSUMER_GROUP, OPERATOR_NAMESPACE, leader};
use crate::harness::command::{attempt, run, script};
use crate::harness::measures;
use crate::harness::membership::Protocol;
use crate::harness::prometheus::{Prometheus, from_chart, write_rules};
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{assert_mentions, group};
use crate::user::{User, documented};

const RUNBOOK: &str = include_str!("../../docs/runbook.md");
const RULE_TESTS: &str = include_str!("../monitoring/alerts.yaml");

fn alerts() -> Vec<Value> {
    serde_json::from_value(from_chart("PrometheusRule")["spec"]["groups"][0]["rules"].take())
        .unwrap()
}

#[test]
fn each_alert_passes_its_rule_tests_and_has_an_entry_in_the_runbook() {
    let directory = tempfile::tempdir().unwrap();
    write_rules(directory.path());
    std::fs::write(directory.path().join("tests.yaml"), RULE_TESTS).unwrap();

    run(Command::new("promtool")
        .current_dir(&directory)
        .args(["test", "rules", "tests.yaml"]));

    assert_eq!(alerts().len(), 5);
    for alert in alerts() {
        let name = alert["alert"].as_str().unwrap();
        assert_mentions(RULE_TESTS, &format!("alertname: {name}\n"));
        assert_mentions(RUNBOOK, &format!("\n## {name}\n"));
    }
}

fn assert_every_query_has_data(it: &Scenario, prometheus: &Prometheus) {
    let dashboard = from_chart("ConfigMap")["data"]["evenkeel.json"].take();
    let dashboard = (dashboard.as_str().unwrap())
        .replace("$namespace", &it.id)
        .replace("$name", NAME)
        .replace("$__rate_interval", "1m");
    let dashboard: Value = serde_json::from_str(&dashboard).unwrap();
    let all = |list: &Value| list.as_array().cloned().unwrap_or_default();

    let targets: Vec<_> = all(&dashboard["panels"])
        .iter()
        .flat_map(|panel| all(&panel["targets"]))
        .collect();
    assert!(targets.len() > 20);
    let legend_label = Regex::new(r"\{\{(\w+)\}\}").unwrap();
    for target in targets {
        let query = target["expr"].as_str().unwrap();
        let series = prometheus.lately(query);
        assert!(!series.is_empty(), "no data for {query}");
        for label in legend_label.captures_iter(target["legendFormat"].as_str().unwrap_or_default())
        {
            assert!(series[0]["metric"][&label[1]].is_string(), "{target}");
        }
    }

    for (variable, ours) in all(&dashboard["templating"]["list"])[1..]
        .iter()
        .zip([&it.id, NAME])
    {
        let query = variable["query"]
            .as_str()
            .unwrap()
            .strip_prefix("label_values(")
            .unwrap();
        let (selector, label) = query.trim_end_matches(')').rsplit_once(", ").unwrap();
        assert!(
            prometheus
                .now(selector)
                .iter()
                .any(|it| it["metric"][label] == ours),
            "{variable}"
        );
    }

    // The rule tests make up their series, so only this shows that the operator has them.
    let rules = json!(alerts()).to_string();
    for metric in Regex::new(r"evenkeel_\w+").unwrap().find_iter(&rules) {
        assert!(!prometheus.lately(metric.as_str()).is_empty(), "{metric:?}");
    }
}

#[test]
fn a_stuck_partition_shows_in_prometheus_and_the_runbook_frees_it() {
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 1, "targetDelay": "10s", "autoscaling": {"maxReplicas": 1}}))
        .started_as(|app| {
            app.env("KAFKA_AUTO_COMMIT_INTERVAL_MS", 500)
                .env("WORK_MS", 20)
                .env("POISON", "poison")
        });
    let user = User::with_role(&it, "edit");
    user.run("kubectl annotate kcg app evenkeel.dev/partition-metrics=true");
    let prometheus = Prometheus::start(&it);
    let ours = format!(r#"namespace="{}", name="{NAME}""#, it.id);
    let await_metric = |name: &str| {
        it.wait(name, || {
            !prometheus
                .now(&format!("evenkeel_group_{name}{{{ours}}}"))
                .is_empty()
        })
    };
    await_metric("catch_up_seconds");
    // A pod's capacity shows only while it has more to do than it can.
    it.load.set_rate(15.0);
    await_metric("pod_capacity_messages_per_second");
    it.load.set_rate(0.5);

    it.load.send_text(3, "poison");
    // That takes a minute, and asking Prometheus all the while would cost more than the rest.
    it.wait("a stall", || it.status()["health"] == "ERR");
    for series in [
        "ALERTS{alertname='EvenkeelGroupStalled'",
        "evenkeel_group_findings{reason='StuckPartition'",
    ] {
        it.wait(series, || {
            !prometheus.now(&format!("{series}, {ours}}}")).is_empty()
        });
    }
    assert_every_query_has_data(&it, &prometheus);
    let metrics = format!(
        "/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{}:8080/proxy/metrics",
        leader().unwrap()
    );
    let metrics = it.kubectl(&format!("get --raw {metrics}")) + "\n";
    attempt(
        Command::new("promtool").args(["check", "metrics"]),
        &metrics,
    )
    .unwrap();

    let screen = user.run("kubectl evenkeel status app");
    let stuck = Regex::new(r"(?m)^\S+-3 +STALL +(\d+)").unwrap();
    let offset = &stuck.captures(&screen).expect(&screen)[1];
    let tool = format!(
        "kafka-consumer-groups.sh() {{ {:?} java org.apache.kafka.tools.consumer.group.ConsumerGroupCommand \"$@\"; }}",
        script("kafka.sh").get_program()
    );
    let values = format!(
        "BROKERS={} GROUP={1} TOPIC={1} PARTITION=3 OFFSET={offset}",
        it.broker.address(),
        it.id
    );
    user.run(&[tool, values, documented(RUNBOOK, "Skipping a message")].join("\n"));

    let in_broker = it.load.finish();
    it.wait("every message but that one", || {
        measures::unprocessed(&it.journal.runs(), in_broker) == 1
    });
    it.wait("the alert to end", || {
        prometheus
            .now(&format!(
                "ALERTS{{alertname='EvenkeelGroupStalled', {ours}}}"
            ))
            .is_empty()
    });
    it.objects(CONSUMER_GROUP).delete(NAME);
    it.wait("its series to go", || {
        prometheus.now(&format!("{{{ours}}}")).is_empty()
    });
}
