//! The init container of a pod with the `Jvm` profile.

use std::path::Path;

use anyhow::Context;

use crate::workload::AGENT_JAR;

pub fn run(directory: &Path) -> anyhow::Result<()> {
    let jar = std::env::current_exe()?.with_file_name(AGENT_JAR);
    let bytes = std::fs::read(&jar)
        .with_context(|| format!("this image has no Java agent at {}", jar.display()))?;
    let copy = directory.join(AGENT_JAR);
    std::fs::write(&copy, bytes).with_context(|| format!("cannot write {}", copy.display()))
}
