//! Every YAML example in the docs is one that its tool accepts.

use std::path::{Path, PathBuf};
use std::process::Command;

use evenkeel::api::{ConsumerGroup, KafkaConnection};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::app::merge;
use crate::harness::command::{attempt, kubectl};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn examples_in(page: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text
        .split("```")
        .filter_map(|block| block.strip_prefix("yaml\n"));
    let documents = blocks.flat_map(yaml_serde::Deserializer::from_str);
    documents
        .map(|document| Value::deserialize(document).unwrap())
        .collect()
}

fn check_manifest(manifest: &Value) -> Result<(), String> {
    let mut manifest = manifest.clone();
    manifest["metadata"]["namespace"] = json!("default");
    attempt(
        &mut kubectl("create --dry-run=server --validate=strict -f -"),
        &manifest.to_string(),
    )?;
    let verdict = match manifest["kind"].as_str() {
        Some("ConsumerGroup") => ConsumerGroup::deserialize(&manifest).unwrap().validate(),
        Some("KafkaConnection") => KafkaConnection::deserialize(&manifest)
            .unwrap()
            .spec
            .validate(),
        _ => Ok(()),
    };
    verdict.map_err(|error| error.to_string())
}

/// The overlay is beside a clone named `evenkeel`.
fn check_overlay(overlay: &Value) -> Result<(), String> {
    let parent = tempfile::TempDir::new().unwrap();
    let directory = parent.path().join("overlay");
    std::os::unix::fs::symlink(ROOT, parent.path().join("evenkeel")).unwrap();
    std::fs::create_dir(&directory).unwrap();
    std::fs::write(directory.join("kustomization.yaml"), overlay.to_string()).unwrap();
    attempt(kubectl("kustomize").arg(directory), "").map(drop)
}

/// What is not a whole object is a part of a ConsumerGroup's spec, or values for the chart.
fn check(example: &Value, least: &Value) -> Result<(), String> {
    if example["kind"] == "Kustomization" {
        return check_overlay(example);
    }
    if example["kind"].is_string() {
        return check_manifest(example);
    }
    let mut group = least.clone();
    let spec = example.get("spec").unwrap_or(example);
    if spec["kafka"]["connection"].is_string() {
        group["spec"]["kafka"].take();
    }
    merge(&mut group["spec"], spec.clone());
    check_manifest(&group).or_else(|as_spec| {
        let mut helm = Command::new("helm");
        helm.args(["template", "charts/evenkeel", "--values=-"])
            .current_dir(ROOT);
        let outcome = attempt(&mut helm, &example.to_string());
        outcome
            .map(drop)
            .map_err(|as_values| format!("as a spec: {as_spec}\nas values: {as_values}"))
    })
}

#[test]
fn every_yaml_example_is_accepted() {
    let root = Path::new(ROOT);
    let least = examples_in(&root.join("README.md")).remove(0);
    let mut pages = files_under(&root.join("docs"));
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.push(root.join("README.md"));
    let mut examples: Vec<_> = pages.iter().flat_map(|page| examples_in(page)).collect();
    let is_manifest =
        |path: &PathBuf| path.ends_with("orders.yaml") || path.ends_with("consumergroup.yaml");
    for path in files_under(&root.join("examples"))
        .into_iter()
        .filter(is_manifest)
    {
        examples.push(yaml_serde::from_slice(&std::fs::read(path).unwrap()).unwrap());
    }

    let refusal = |example| Some(format!("{example}\n{}", check(example, &least).err()?));
    let refusals: Vec<_> = examples.iter().filter_map(refusal).collect();

    assert!(refusals.is_empty(), "{}", refusals.join("\n\n"));
    assert!(examples.len() > 8, "the examples were not found");
    assert!(check(&json!({"autoscaling": {"maxReplica": 3}}), &least).is_err());
}
