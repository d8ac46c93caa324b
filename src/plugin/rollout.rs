//! `rollout status`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::ArgAction;
use serde_json::Value;

use super::cluster::{self, CONSUMER_GROUP, Cluster, Refusal, STATEFUL_SET};
use super::group::{self, Name, current_status, title};
use super::output;
use super::watch::Watch;
use crate::api::{ConsumerGroup, ConsumerGroupStatus};

const TICK: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    group: Name,
    /// Whether to wait until it is over
    #[arg(long, short, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_value = "true", default_missing_value = "true")]
    watch: bool,
    /// How long to wait before failing, such as 10m; 0 is for ever
    #[arg(long, value_name = "DURATION", value_parser = cluster::duration, default_value = "0")]
    timeout: Duration,
}

#[derive(Debug, PartialEq)]
enum Progress {
    Waiting(String),
    Done(String),
    Failed(String),
}

pub fn run(cluster: &Cluster, args: &Args) -> Result<()> {
    let (name, began) = (&args.group.name, Instant::now());
    let kinds = [CONSUMER_GROUP, STATEFUL_SET];
    let mut watch = Watch::new(cluster, &kinds, Some(&cluster.namespace), Some(name));
    let mut shown = String::new();
    loop {
        watch.advance(TICK)?;
        if watch.is_listed() {
            let object = watch.objects(CONSUMER_GROUP).next();
            let group =
                group::parse(object.ok_or_else(|| Refusal::not_found(CONSUMER_GROUP, name))?)?;
            match progress(&group, watch.objects(STATEFUL_SET).next()) {
                Progress::Done(line) => return output::say(&format!("{} {line}", title(name))),
                Progress::Failed(cause) => bail!("{} {cause}", title(name)),
                Progress::Waiting(line) if line != shown => {
                    output::say(&line)?;
                    shown = line;
                }
                Progress::Waiting(_) => {}
            }
            if !args.watch {
                return Ok(());
            }
        }
        ensure!(
            args.timeout.is_zero() || began.elapsed() < args.timeout,
            "timed out waiting for {}",
            title(name)
        );
    }
}

fn progress(group: &ConsumerGroup, set: Option<&Value>) -> Progress {
    let unseen = || Progress::Waiting("Waiting for the operator to see the latest change".into());
    let Some(status) = current_status(group) else {
        return unseen();
    };
    let set = set.filter(|_| group.spec.template.is_some());
    let overtaken = set.is_some_and(|set| is_overtaken(status, set));
    if let Some(stalled) = status.condition("Stalled").filter(|it| it.status == "True") {
        // A restart tries a failed release again, so that failure may be the last attempt's.
        let retried = ["BadRelease", "ProgressDeadlineExceeded"].contains(&&*stalled.reason);
        if !(retried && overtaken) {
            return Progress::Failed(format!(
                "is stalled, {}: {}",
                stalled.reason, stalled.message
            ));
        }
    }
    let Some(ready) = status.condition("Ready").filter(|_| !overtaken) else {
        return unseen();
    };
    if group.spec.is_watched() && ready.status == "True" {
        return Progress::Done("is only watched, and is ready".into());
    }
    let desired = status.desired_replicas.unwrap_or(0);
    let pinned = group.pinned_replicas().ok().flatten();
    if ready.status != "True" {
        let updated = set.and_then(|set| updated_pods(status, set));
        return Progress::Waiting(match updated {
            Some(updated) => format!(
                "{} of {desired} pods updated. {}",
                updated.min(desired.into()),
                ready.message
            ),
            None => format!("{}: {}", ready.reason, ready.message),
        });
    }
    // A pin is an annotation, which no generation counts.
    if let Some(pinned) = pinned.filter(|pinned| *pinned != desired || *pinned != status.replicas) {
        return Progress::Waiting(format!("Waiting for the pinned count of {pinned}"));
    }
    // Offsets can be moved only once the broker has no member left.
    if desired == 0 && status.pods.iter().any(|pod| pod.members > 0) {
        return Progress::Waiting("Waiting for the last members to leave the group".into());
    }
    Progress::Done(match desired {
        0 => "has stopped: it has no pods".into(),
        _ => format!(
            "successfully rolled out: {} of {desired} pods consuming",
            status.ready_replicas
        ),
    })
}

/// Whether the StatefulSet has changed, as by a restart, since the status was written.
fn is_overtaken(status: &ConsumerGroupStatus, set: &Value) -> bool {
    let recorded = status
        .rollout
        .as_ref()
        .and_then(|it| it.revision.as_deref());
    set["status"]["observedGeneration"] != set["metadata"]["generation"]
        || recorded.is_some_and(|revision| set["status"]["updateRevision"] != revision)
}

/// `None` unless a rollout is under way. Until the StatefulSet has the release, no pod of it has.
fn updated_pods(status: &ConsumerGroupStatus, set: &Value) -> Option<u64> {
    let rollout = status.rollout.as_ref().filter(|it| !it.phase.is_over())?;
    let updated = set["status"]["updatedReplicas"].as_u64();
    Some(updated.filter(|_| rollout.revision.is_some()).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use k8s_openapi::DeepMerge;
    use serde_json::json;

    use super::*;
    use crate::api::PIN_ANNOTATION;
    use crate::fixtures::group_with;

    const NOON: &str = "2027-01-04T12:00:00Z";

    fn conditions(kind: &str, status: &str, reason: &str) -> Value {
        json!([{"type": kind, "status": status, "reason": reason, "message": "Why", "lastTransitionTime": NOON}])
    }

    fn settled_with(patch: Value) -> ConsumerGroup {
        let mut status = json!({
            "observedGeneration": 1, "replicas": 3, "readyReplicas": 3, "desiredReplicas": 3,
            "conditions": conditions("Ready", "True", "Consuming"),
            "rollout": {"phase": "Complete", "strategy": "InPlace", "strategyReason": "", "release": "r", "revision": "a", "stepTime": NOON},
        });
        status.merge_from(patch);
        ConsumerGroup {
            status: serde_json::from_value(status).unwrap(),
            ..group_with(json!({}))
        }
    }

    fn set(revision: &str) -> Value {
        json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 2, "updateRevision": revision, "updatedReplicas": 2}})
    }

    #[test]
    fn a_ready_status_from_before_an_edit_a_restart_or_a_pin_is_not_the_end() {
        let settled = settled_with(json!({}));
        let edited = settled_with(json!({"observedGeneration": 0}));
        let mut pinned = settled.clone();
        pinned.metadata.annotations = Some([(PIN_ANNOTATION.into(), "0".into())].into());
        let mut just_stamped = set("a");
        just_stamped["metadata"]["generation"] = 3.into();

        assert!(matches!(
            progress(&settled, Some(&set("a"))),
            Progress::Done(_)
        ));
        for (group, set) in [
            (&edited, set("a")),
            (&pinned, set("a")),
            (&settled, set("b")),
            (&settled, just_stamped),
        ] {
            assert!(
                matches!(progress(group, Some(&set)), Progress::Waiting(_)),
                "{set}"
            );
        }
    }

    #[test]
    fn a_bad_release_fails_until_it_is_restarted_and_a_bad_spec_fails_regardless() {
        let stalled =
            |reason| settled_with(json!({"conditions": conditions("Stalled", "True", reason)}));
        let failed = |reason| Progress::Failed(format!("is stalled, {reason}: Why"));

        assert_eq!(
            progress(&stalled("BadRelease"), Some(&set("a"))),
            failed("BadRelease")
        );
        assert!(matches!(
            progress(&stalled("BadRelease"), Some(&set("b"))),
            Progress::Waiting(_)
        ));
        assert_eq!(
            progress(&stalled("InvalidSpec"), Some(&set("b"))),
            failed("InvalidSpec")
        );
    }

    #[test]
    fn pods_count_as_updated_only_once_the_stateful_set_has_the_release() {
        for (revision, updated) in [(json!("a"), 2), (Value::Null, 0)] {
            let group = settled_with(json!({
                "conditions": conditions("Ready", "False", "RollingOut"),
                "rollout": {"phase": "Canary", "revision": revision},
            }));

            let line = format!("{updated} of 3 pods updated. Why");
            assert_eq!(progress(&group, Some(&set("a"))), Progress::Waiting(line));
        }
    }
}
