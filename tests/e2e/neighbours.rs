//! What shares a pod with the consumer: other containers, and a port that others call.

use serde_json::{Value, json};

use crate::harness::app::App;
use crate::harness::cluster::{POD, SERVICE, name_of};
use crate::harness::injector::Injector;
use crate::harness::journal::Journal;
use crate::harness::membership::Protocol;
use crate::setup::{group, strategy};

/// The image has no `sleep`.
const PAUSE: &str = "read -rt 0.05 <> <(:)";

fn container(like: &App, name: &str, script: &str) -> Value {
    let image = like.template()["spec"]["containers"][0]["image"].take();
    json!({"name": name, "image": image, "imagePullPolicy": "Never", "command": ["bash", "-c", script]})
}

fn idler(like: &App, name: &str) -> Value {
    container(
        like,
        name,
        "trap 'exit 0' TERM; while :; do read -rt 1 <> <(:); done",
    )
}

#[test]
fn sidecars_init_containers_and_injected_containers_survive_a_rollout() {
    let mut it = group(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .with(strategy("Surge"));
    let app = it.app("v1");
    let _injector = Injector::start(&it.id, idler(&app, "mesh"));
    let mut native = idler(&app, "native");
    native["restartPolicy"] = json!("Always");
    let first = json!({"initContainers": [container(&app, "migrate", "true"), native]});

    for release in ["v1", "v2"] {
        let mut template = it.app(release).pod(first.clone()).template();
        template["spec"]["containers"]
            .as_array_mut()
            .unwrap()
            .push(idler(&app, "logs"));
        it.change(json!({"template": template}));
        it.wait_settled(release, 2);
    }
    it.change(json!({"replicas": 1}));
    it.wait_settled("v2", 1);

    for (_, pod) in it
        .pods
        .history()
        .iter()
        .filter(|(_, pod)| pod["metadata"]["labels"]["release"] == "v2")
    {
        let lists =
            ["initContainers", "containers"].map(|list| pod["spec"][list].as_array().unwrap());
        let containers = || lists.iter().copied().flatten();
        let names: Vec<_> = containers()
            .map(|it| it["name"].as_str().unwrap())
            .collect();
        assert_eq!(
            names,
            ["migrate", "native", "mesh", "app", "logs"],
            "{}",
            name_of(pod)
        );
        assert_eq!(
            containers().filter(|it| it["env"].is_array()).count(),
            1,
            "only the consumer gets settings"
        );
    }
    assert_eq!(it.pods_created("v2").len(), 3, "two pods and their relief");
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

#[test]
fn a_lone_pod_stays_reachable_through_its_own_service_during_a_rollout() {
    // As under a Deployment, a server outlives its endpoint only if it waits for the proxies.
    let serving = |app: App| {
        let lingering = json!({"lifecycle": {"preStop": {"sleep": {"seconds": 3}}}});
        app.starting_in(2)
            .with_readiness_probe()
            .container(lingering)
    };
    let mut it = group(Protocol::Classic)
        .with(json!({"replicas": 1}))
        .started_as(serving);
    let service = json!({"spec": {"selector": {"app": "consumer"}, "ports": [{"port": 8080}]}});
    let address = it.objects(SERVICE).apply("web", service)["spec"]["clusterIP"].take();
    let calls = Journal::open();
    let caller = it
        .app("caller")
        .env("JOURNAL", &calls.address)
        .env("WEB", address.as_str().unwrap());
    let script = format!(
        "while :; do (: <>/dev/tcp/$WEB/8080) && echo answered || echo refused; {PAUSE}; done"
    );
    let pod = json!({"spec": caller.after(&script).template()["spec"]});
    it.objects(POD).apply("caller", pod);
    let answers = || -> Vec<String> {
        let runs = calls.runs();
        let lines = runs
            .iter()
            .flat_map(|run| &run.output)
            .map(|(_, line)| line.clone());
        lines.skip_while(|line| line != "answered").collect()
    };
    it.wait("the Service to answer", || !answers().is_empty());

    it.deploy(serving(it.app("v2")));
    it.kubectl("wait kcg app --for=condition=Ready --timeout=180s");
    it.wait_reading("v2", 1);

    let so_far = answers().len();
    it.wait("further calls", || answers().len() > so_far + 20);
    assert_eq!(answers().iter().find(|line| *line != "answered"), None);
}
