//! docs/reference.md is what the types say of their fields. `make generate` rewrites it.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

const PAGE: &str = "docs/reference.md";

/// Described by Kubernetes, not by us.
const BORROWED: [&str; 3] = [
    "spec.template",
    "spec.volumeClaimTemplates",
    "status.conditions",
];

fn type_of(schema: &Value) -> String {
    if let Some(values) = schema["enum"].as_array() {
        let values: Vec<_> = values
            .iter()
            .map(|value| format!("`{}`", value.as_str().unwrap()))
            .collect();
        return values.join(", ");
    }
    match schema["type"].as_str() {
        Some("array") => format!("list of {}", type_of(&schema["items"])),
        Some("object") if schema["additionalProperties"].is_object() => "map".into(),
        Some("string") if schema["format"] == "date-time" => "time".into(),
        Some(name) => name.into(),
        None if schema["x-kubernetes-int-or-string"] == true => "integer or string".into(),
        None => "any".into(),
    }
}

fn write_rows(page: &mut String, part: &str, path: &str, schema: &Value) {
    let (schema, path) = match schema.get("items") {
        Some(items) => (items, format!("{path}[]")),
        None => (schema, path.to_owned()),
    };
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}").trim_start_matches('.').to_owned();
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|names| names.contains(&Value::from(&**name)));
        let default = match &field["default"] {
            _ if is_required && part == "spec" => "required".into(),
            Value::Null | Value::Object(_) => String::new(),
            Value::String(text) => format!("`{text}`"),
            other => format!("`{other}`"),
        };
        let meaning = field["description"]
            .as_str()
            .unwrap_or_default()
            .replace('|', "\\|");
        writeln!(
            page,
            "| `{path}` | {} | {default} | {meaning} |",
            type_of(field)
        )
        .unwrap();
        if !BORROWED.contains(&&*format!("{part}.{path}")) {
            write_rows(page, part, &path, field);
        }
    }
}

fn page() -> String {
    let mut page = String::from(
        "# Field reference\n\nGenerated from the types by `make generate`. `kubectl explain` says the same.\n",
    );
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_evenkeel"));
    let crds = command.arg("crd").output().unwrap().stdout;
    for document in yaml_serde::Deserializer::from_slice(&crds) {
        let crd = Value::deserialize(document).unwrap();
        let parts = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
        for part in ["spec", "status"]
            .into_iter()
            .filter(|part| parts[part].is_object())
        {
            let kind = crd["spec"]["names"]["kind"].as_str().unwrap();
            writeln!(page, "\n## {kind} `{part}`\n\n| Field | Type | Default | Meaning |\n| --- | --- | --- | --- |").unwrap();
            write_rows(&mut page, part, "", &parts[part]);
        }
    }
    page
}

#[test]
fn the_field_reference_has_not_drifted() {
    if std::env::var_os("REWRITE_REFERENCE").is_some() {
        std::fs::write(PAGE, page()).unwrap();
    }

    assert!(
        std::fs::read_to_string(PAGE).unwrap() == page(),
        "{PAGE} is out of date; run `make generate`"
    );
}
