//! `restart`. As `kubectl rollout restart` does, it stamps the StatefulSet's template, which leaves
//! the ConsumerGroup as a GitOps tool applied it.

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::cluster::{Cluster, STATEFUL_SET};
use super::group::{self, title};
use super::output;
use crate::clock;
use crate::workload::keys::RESTARTED_AT;

pub fn run(cluster: &Cluster, name: &str) -> Result<()> {
    let (group, title) = (group::fetch(cluster, name)?, title(name));
    let Some(template) = &group.spec.template else {
        match &group.spec.scale_target_ref {
            Some(target) => bail!("{title} only scales {target}; restart that itself"),
            None => bail!("{title} is only watched; restart the workload that consumes"),
        }
    };
    ensure!(
        !template.metadata.annotations.contains_key(RESTARTED_AT),
        "the template of {title} sets {RESTARTED_AT}, so the operator would undo a restart; change or remove it there"
    );
    let set = cluster.get(STATEFUL_SET, name)?;
    let mut owners = set["metadata"]["ownerReferences"]
        .as_array()
        .into_iter()
        .flatten();
    ensure!(
        owners.any(|owner| owner["uid"].as_str() == group.metadata.uid.as_deref()),
        "the StatefulSet {name} does not belong to {title}"
    );
    let stamp =
        json!({"metadata": {"annotations": {RESTARTED_AT: format!("{:.3}", clock::now())}}});
    cluster.merge(STATEFUL_SET, name, json!({"spec": {"template": stamp}}))?;
    output::say(&format!("{title} restarted"))
}
