//! Manifests, read as kubectl reads them: YAML 1.1 or JSON, several to a file, or in a `List`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

const MAX_BYTES: usize = 32 << 20;

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Value>> {
    let mut objects = vec![];
    for path in paths {
        let named = |path: &Path| path.display().to_string();
        if path == Path::new("-") {
            objects.extend(read(io::stdin()).context("standard input")?);
            continue;
        }
        for file in files_at(path).with_context(|| named(path))? {
            let reader = File::open(&file).with_context(|| named(&file))?;
            objects.extend(read(reader).with_context(|| named(&file))?);
        }
    }
    Ok(objects)
}

fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
    });
    files.sort();
    Ok(files)
}

pub fn read(reader: impl Read) -> Result<Vec<Value>> {
    let mut bytes = vec![];
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "is over {} MiB", MAX_BYTES >> 20);
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        duplicate_keys: DuplicateKeyPolicy::Error,
        emit_comments: false,
        // The lines around a mistake may hold a password.
        with_snippet: false,
        // The size bounds these. What aliases may expand to keeps its own limits.
        budget: serde_saphyr::budget! { max_documents: MAX_BYTES, max_nodes: MAX_BYTES, max_events: MAX_BYTES },
    };
    let mut objects = vec![];
    let mut reader = bytes.as_slice();
    for (index, document) in
        serde_saphyr::read_with_options::<_, Value>(&mut reader, options).enumerate()
    {
        let document = document.map_err(|error| {
            anyhow!(
                "{}",
                error
                    .without_snippet()
                    .render_with_formatter(&serde_saphyr::UserMessageFormatter)
            )
        })?;
        unpack(document, &mut objects).with_context(|| format!("document {}", index + 1))?;
    }
    Ok(objects)
}

fn unpack(mut document: Value, objects: &mut Vec<Value>) -> Result<()> {
    ensure!(document.is_object(), "is not a Kubernetes object");
    let kind = document["kind"].as_str().unwrap_or_default().to_owned();
    match (
        kind.strip_suffix("List"),
        document.get_mut("items").map(Value::take),
    ) {
        (Some(item_kind), Some(Value::Array(items))) => {
            for mut item in items {
                // The API server's own lists state the kind only once.
                if let Some(fields) = item.as_object_mut() {
                    fields.entry("kind").or_insert(item_kind.into());
                }
                unpack(item, objects)?;
            }
        }
        _ => objects.push(document),
    }
    Ok(())
}
