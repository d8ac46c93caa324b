//! The tools that apply a ConsumerGroup again and again, and that wait for it.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::app::App;
use crate::harness::cluster::{CONSUMER_GROUP, Kind};
use crate::harness::command::{attempt, kubectl, run};
use crate::harness::membership::Protocol;
use crate::harness::scenario::{NAME, Scenario};
use crate::setup::{PARTITIONS, assert_mentions, group};

const HPA: Kind = ("autoscaling", "v2", "HorizontalPodAutoscaler");

fn autoscaled() -> Scenario {
    group(Protocol::Classic).with(json!({"replicas": null, "autoscaling": {"maxReplicas": 3}}))
}

fn manifest(it: &Scenario, app: App) -> String {
    let mut spec = it.spec.clone();
    spec["template"] = app.template();
    it.objects(CONSUMER_GROUP)
        .manifest(NAME, json!({"spec": spec}))
        .to_string()
}

/// With no waiting: the tool has just said that this holds.
#[track_caller]
fn assert_consuming(it: &Scenario, release: &str, count: usize) {
    let group = it.membership();
    let owned: usize = group.members.iter().map(|member| member.partitions).sum();
    assert_eq!(
        (&*group.state, group.members.len(), owned),
        ("Stable", count, PARTITIONS as usize)
    );
    assert_eq!(
        it.journal
            .count(|run| run.is_live() && run.release == release && run.said("\"started\"")),
        count
    );
}

fn files(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    directory
}

fn helm_upgrade(it: &Scenario, app: App) -> Result<String, String> {
    let chart = files(&[
        ("Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"),
        ("templates/group.yaml", &manifest(it, app)),
    ]);
    let arguments = [
        "upgrade",
        "--install",
        "--wait",
        "--timeout=3m",
        "-n",
        &it.id,
        NAME,
    ];
    attempt(Command::new("helm").args(arguments).arg(chart.path()), "")
}

/// What Argo CD's own program makes of the object, with our health check.
fn argo_cd_health(group: &Value) -> String {
    let check = json!({"resource.customizations.health.evenkeel.dev_ConsumerGroup": include_str!("../../deploy/argocd/health.lua")});
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": check});
    let directory = files(&[
        ("settings", &settings.to_string()),
        ("group", &group.to_string()),
    ]);
    let arguments = "admin settings resource-overrides health group --argocd-cm-path settings";
    run(Command::new("argocd")
        .args(arguments.split(' '))
        .current_dir(&directory))
}

#[test]
fn helm_waits_for_consuming_and_leaves_the_floor_that_an_hpa_raised() {
    let it = autoscaled();
    let release = |name| it.app(name).starting_in(2);
    helm_upgrade(&it, release("v1")).unwrap();
    assert_consuming(&it, "v1", 1);

    let target =
        json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ConsumerGroup", "name": NAME});
    it.objects(HPA).apply(
        NAME,
        json!({"spec": {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 3}}),
    );
    it.wait_settled("v1", 2);
    helm_upgrade(&it, release("v1")).unwrap();
    helm_upgrade(&it, release("v2")).unwrap();
    assert_consuming(&it, "v2", 2);
    assert_eq!(it.counts(), [1, 2]);
    let consuming = it.objects(CONSUMER_GROUP).get(NAME).unwrap();

    let refusal = helm_upgrade(&it, release("bad").crashing()).unwrap_err();

    assert_mentions(&refusal, "Failed");
    assert!(
        !refusal.contains("deadline"),
        "Helm had to time out: {refusal}"
    );
    it.wait_condition("Stalled", "True", "BadRelease");
    let history = it.groups.history();
    let generation = &consuming["metadata"]["generation"];
    let of_v2 = || {
        history
            .iter()
            .map(|(_, group)| group)
            .filter(|group| group["metadata"]["generation"] == *generation)
    };
    let rolling = of_v2().find(|group| group["status"]["observedGeneration"] == *generation);
    assert_mentions(&argo_cd_health(&history[0].1), "STATUS: Progressing");
    assert_mentions(
        &argo_cd_health(of_v2().next().unwrap()),
        "STATUS: Progressing",
    );
    assert_mentions(&argo_cd_health(rolling.unwrap()), "STATUS: Progressing");
    assert_mentions(&argo_cd_health(&consuming), "STATUS: Healthy");
    assert_mentions(
        &argo_cd_health(&it.groups.get(NAME)),
        "STATUS: Degraded\nMESSAGE: BadRelease",
    );
}

#[test]
fn kubectl_waits_for_consuming_and_applying_again_leaves_the_autoscalers_count() {
    let it = autoscaled().with(json!({"targetDelay": "10s", "autoscaling": {"maxReplicas": 2, "cooldown": {"down": "1h"}}}));
    let apply = |release, how: &str| {
        let app = it.app(release).starting_in(2).env("WORK_MS", 40);
        attempt(
            &mut kubectl(&format!("-n {} apply {how} -f -", it.id)),
            &manifest(&it, app),
        )
        .unwrap();
        it.kubectl("wait kcg app --for=condition=Ready --timeout=180s");
    };
    apply("v1", "--server-side=false");
    assert_consuming(&it, "v1", 1);
    it.load.set_rate(6.0);
    it.wait_settled("v1", 2);
    it.load.set_rate(1.0);

    for how in ["--server-side=false", "--server-side", "--server-side"] {
        apply("v1", how);
    }
    assert_eq!(it.groups.get(NAME)["metadata"]["generation"], 1);
    apply("v2", "--server-side");

    assert_consuming(&it, "v2", 2);
    assert_eq!(it.counts(), [1, 2]);
}
