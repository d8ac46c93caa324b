//! The init container of a rack-aware pod.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;

use crate::workload::keys;

/// A pod has to start while the operator is down. It then reads from partition leaders.
const PATIENCE: Duration = Duration::from_secs(15);

/// `annotations` is the pod's own, as the downward API writes them.
pub fn run(annotations: &Path) -> anyhow::Result<()> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        let text = std::fs::read_to_string(annotations)
            .with_context(|| format!("cannot read {}", annotations.display()))?;
        if text.lines().any(|line| {
            line.split_once('=')
                .is_some_and(|(key, _)| key == keys::RACK)
        }) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    eprintln!(
        "the operator has not set {}; starting with no client.rack",
        keys::RACK
    );
    Ok(())
}
