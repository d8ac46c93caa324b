//! `pin` and `unpin`.

use anyhow::{Context, Result, ensure};
use kube::ResourceExt;
use serde_json::json;

use super::cluster::{CONSUMER_GROUP, Cluster};
use super::group::{self, Name, title};
use super::output;
use crate::api::{MAX_REPLICAS, PIN_ANNOTATION};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    group: Name,
    /// The number of pods; 0 stops the group [default: the present count]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_REPLICAS)))]
    replicas: Option<u32>,
}

pub fn pin(cluster: &Cluster, args: &Args) -> Result<()> {
    let name = &args.group.name;
    let group = group::fetch(cluster, name)?;
    ensure!(
        !group.spec.is_watched(),
        "{} is only watched, so it has no count to pin",
        title(name)
    );
    let replicas = (args.replicas)
        .or(group.pinned_replicas().ok().flatten())
        .or(group.status.and_then(|status| status.desired_replicas))
        .with_context(|| format!("{} has no count yet; give one", title(name)))?;
    annotate(cluster, name, Some(replicas))?;
    output::say(&format!("{} pinned at {replicas}", title(name)))
}

pub fn unpin(cluster: &Cluster, name: &str) -> Result<()> {
    if !group::fetch(cluster, name)?
        .annotations()
        .contains_key(PIN_ANNOTATION)
    {
        return output::say(&format!("{} was not pinned", title(name)));
    }
    annotate(cluster, name, None)?;
    output::say(&format!("{} unpinned", title(name)))
}

fn annotate(cluster: &Cluster, name: &str, replicas: Option<u32>) -> Result<()> {
    let annotations = json!({PIN_ANNOTATION: replicas.map(|count| count.to_string())});
    cluster.merge(
        CONSUMER_GROUP,
        name,
        json!({"metadata": {"annotations": annotations}}),
    )
}
