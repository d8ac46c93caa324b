//! The shipped CRDs are the ones that the types generate.

use std::process::Command;

fn generated() -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_evenkeel"))
        .arg("crd")
        .output()
        .unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn no_copy_has_drifted() {
    let generated = generated();
    let read = |path| std::fs::read_to_string(path).unwrap();
    let each = [
        "crds/consumergroups.evenkeel.dev.yaml",
        "crds/kafkaconnections.evenkeel.dev.yaml",
    ];
    for (path, copy) in [
        ("crds/", each.map(read).join("---\n")),
        ("the chart", read("charts/evenkeel/files/crd.yaml")),
        ("deploy/", read("deploy/crd.yaml")),
    ] {
        assert!(
            copy == generated,
            "{path} is out of date; run `make generate`"
        );
    }
}

#[test]
fn every_field_of_the_spec_is_described() {
    fn check(schema: &serde_json::Value, path: &str) {
        let schema = schema.get("items").unwrap_or(schema);
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            assert!(
                field["description"].is_string(),
                "{path}.{name} has no description"
            );
            check(field, &format!("{path}.{name}"));
        }
    }
    for document in generated().split("\n---\n") {
        let crd: serde_json::Value = yaml_serde::from_str(document).unwrap();

        check(
            &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"],
            "spec",
        );
    }
}
