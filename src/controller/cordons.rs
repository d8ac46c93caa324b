//! Watches which nodes are cordoned.

use std::collections::HashMap;
use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, ResourceExt};

use crate::clock;

const TAINT: &str = "node.kubernetes.io/unschedulable";
/// An installation may withhold the right for good, or grant it later.
const ASK_AGAIN: Duration = Duration::from_mins(10);

/// Runs for ever, and calls `changed` with each cordoned node and since when it has been.
pub async fn follow(client: &Client, changed: impl Fn(&HashMap<String, Timestamp>)) {
    let config = watcher::Config::default().fields("spec.unschedulable=true");
    let nodes = Api::<Node>::all(client.clone());
    let mut events = watcher(nodes, config).default_backoff().boxed();
    let (mut cordoned, mut relisted) = (HashMap::new(), HashMap::new());
    while let Some(event) = events.next().await {
        let before = cordoned.clone();
        let entry = |node: &Node| {
            let known = before.get(&node.name_any()).copied();
            let since = known.or(tainted_at(node)).unwrap_or_else(clock::now);
            [(node.name_any(), since)]
        };
        match event {
            Ok(Event::Apply(node)) => cordoned.extend(entry(&node)),
            Ok(Event::Delete(node)) => drop(cordoned.remove(&node.name_any())),
            Ok(Event::Init) => relisted.clear(),
            Ok(Event::InitApply(node)) => relisted.extend(entry(&node)),
            Ok(Event::InitDone) => cordoned = std::mem::take(&mut relisted),
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status)))
                if status.code == 403 =>
            {
                tracing::info!("nodes cannot be read, so drains evict pods with no hand-off");
                tokio::time::sleep(ASK_AGAIN).await;
            }
            Err(error) => tracing::warn!(kind = "Node", %error, "cannot watch"),
        }
        if cordoned != before {
            changed(&cordoned);
        }
    }
}

fn tainted_at(node: &Node) -> Option<Timestamp> {
    let mut taints = node.spec.as_ref()?.taints.iter().flatten();
    Some(
        taints
            .find(|taint| taint.key == TAINT)?
            .time_added
            .as_ref()?
            .0,
    )
}
