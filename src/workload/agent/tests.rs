use serde_json::{Value, json};

use crate::api::SpecError;
use crate::fixtures::{group_with, identity};
use crate::workload::{Balance, Release};

const OPTION: &str = "-javaagent:/var/run/evenkeel-agent/evenkeel-agent.jar";

fn pod(mut patch: Value) -> Result<Value, SpecError> {
    patch["client"]["profile"] = "Jvm".into();
    patch["client"]["handOff"] = false.into();
    let spec = group_with(patch).spec;
    let image = |_: &str| Some("evenkeel:1".into());
    let release = Release::build(&identity(), &spec, Balance::of(&spec.client), image)?;
    Ok(json!(release.template.spec))
}

fn told(patch: Value) -> Vec<String> {
    let pod = pod(patch).unwrap();
    let text = pod["containers"][0]["env"][1]["value"].as_str().unwrap();
    text.lines().map(String::from).collect()
}

fn with_container(mut fields: Value) -> Result<Value, SpecError> {
    fields["name"] = "app".into();
    pod(json!({"template": {"spec": {"containers": [fields]}}}))
}

/// The variables that follow the ordinal and the agent's own.
fn options(container: Value) -> Value {
    let pod = with_container(container).unwrap();
    json!(pod["containers"][0]["env"].as_array().unwrap()[2..])
}

fn from_config_map(name: &str, optional: bool) -> Value {
    let source = json!({"name": "jvm", "key": "options", "optional": optional});
    json!({"name": name, "valueFrom": {"configMapKeyRef": source}})
}

#[test]
fn options_from_the_image_and_from_references_are_not_hidden() {
    let theirs = from_config_map("JAVA_TOOL_OPTIONS", true);

    assert_eq!(
        options(json!({"env": [theirs], "envFrom": [{"configMapRef": {"name": "app"}}]})),
        json!([
            theirs,
            {"name": "EVENKEEL_DISPLACED_OPTIONS", "value": "$(_JAVA_OPTIONS)"},
            {"name": "_JAVA_OPTIONS", "value": OPTION},
        ])
    );
}

#[test]
fn the_agent_joins_a_variable_that_is_written_out_and_so_hides_none() {
    for name in super::OPTIONS {
        assert_eq!(
            options(json!({"env": [{"name": name, "value": "-Xmx$(HEAP)"}]})),
            json!([{"name": name, "value": format!("-Xmx$(HEAP) {OPTION}")}])
        );
    }
}

#[test]
fn a_reference_in_the_agents_own_variable_is_kept_or_refused() {
    let env = |optional| json!({"env": [from_config_map("_JAVA_OPTIONS", optional)]});

    assert_eq!(
        options(env(false)),
        json!([
            from_config_map("EVENKEEL_THEIR_OPTIONS", false),
            {"name": "_JAVA_OPTIONS", "value": format!("$(EVENKEEL_THEIR_OPTIONS) {OPTION}")},
        ])
    );
    assert_eq!(
        with_container(env(true)).unwrap_err().field,
        "spec.template.spec.containers[app].env[_JAVA_OPTIONS]"
    );
}

#[test]
fn users_text_stays_one_value() {
    let lines = told(json!({"groupId": "é\\\nunset=$(A)"}));

    assert_eq!(lines[0], r"group=\u00e9\u005c\u000aunset=$$(A)");
}

#[test]
fn the_application_keeps_its_address_and_client_id_unless_the_spec_names_them() {
    let sets = |client: Value, key: &str| {
        let lines = told(json!({"client": client}));
        let prefix = format!("set.{key}=");
        lines.iter().any(|line| line.starts_with(&prefix))
    };

    for key in ["bootstrap.servers", "client.id"] {
        assert!(!sets(json!({}), key));
        assert!(sets(json!({"properties": {key: "given"}}), key));
    }
    assert!(sets(json!({"staticMembership": false}), "client.id"));
}

#[test]
fn the_init_container_asks_for_no_more_than_the_application() {
    let limits = json!({"memory": "1Gi", "nvidia.com/gpu": 1});
    let pod = with_container(json!({"resources": {"requests": {"cpu": 1}, "limits": limits}}));

    assert_eq!(
        pod.unwrap()["initContainers"][0]["resources"],
        json!({"requests": {"cpu": 1}, "limits": {"memory": "1Gi"}})
    );
}

#[test]
fn the_init_container_can_start_in_a_pod_that_runs_as_root() {
    let pod = pod(json!({"template": {"spec": {"securityContext": {"runAsUser": 0}}}})).unwrap();

    assert_eq!(
        pod["initContainers"][0]["securityContext"]["runAsUser"],
        65532
    );
}
