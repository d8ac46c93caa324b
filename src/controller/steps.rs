//! Takes a plan's steps, and remembers the refusals that the next plan has to know of.

use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use super::link::Link;
use super::writer::{Writer, bounded};
use super::{Error, hand_off};
use crate::clock;
use crate::kafka::Removed;
use crate::lag::KafkaError;
use crate::plan::{Departure, Feedback, Notice, Step};
use crate::view::{PodView, Roster};
use crate::workload::hand_off::Cues;
use crate::workload::keys;

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
const PARALLEL_WRITES: usize = 16;
const RETRY_REMOVAL: SignedDuration = SignedDuration::from_secs(2);
const RETRY_RELIEF: SignedDuration = SignedDuration::from_secs(15);
const RETRY_SUCCESSOR: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub struct Steps {
    removal: Option<(Timestamp, Result<(), KafkaError>)>,
    relief_refused: Option<(Timestamp, String)>,
    successor_replaced: Option<Timestamp>,
}

/// What the steps of one pass act on.
pub struct Scene<'a> {
    pub writer: &'a Writer,
    pub link: &'a Link,
    pub group_id: &'a str,
    pub pods: &'a [PodView],
    /// The pod that a step creates.
    pub new_pod: &'a (dyn Fn(&Step) -> Option<Value> + Sync),
}

impl Steps {
    pub fn feedback(&self, now: Timestamp) -> Feedback {
        let within = |at: Timestamp, span| now.duration_since(at) < span;
        Feedback {
            removal: self.removal.clone().map(|(_, outcome)| outcome),
            relief_refused: self
                .relief_refused
                .clone()
                .filter(|(at, _)| within(*at, RETRY_RELIEF))
                .map(|(_, why)| why),
            successor_replaced: self
                .successor_replaced
                .is_some_and(|at| within(at, RETRY_SUCCESSOR)),
            ..Feedback::default()
        }
    }

    /// A refusal, as by a quota, stops hand-offs and nothing else.
    pub async fn set_cues(
        &mut self,
        writer: &Writer,
        present: &Cues,
        wanted: &Cues,
    ) -> Result<(), Error> {
        match hand_off::set_cues(writer, present, wanted).await {
            Err(error) if error.is_refusal() => {
                self.relief_refused = Some((clock::now(), error.to_string()));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Whether the broker refuses now. An old refusal may have been put right since.
    pub fn is_removal_refused(&self, now: Timestamp) -> bool {
        matches!(self.removal, Some((at, Err(_))) if now.duration_since(at) < RETRY_REMOVAL * 2)
    }

    /// Partitions wait for this step, and it needs no recorded intent, so it goes before any write.
    pub async fn remove_members(&mut self, scene: &Scene<'_>, steps: &[Step], roster: &mut Roster) {
        let Some(Step::RemoveMembers(departures)) = steps.first() else {
            return;
        };
        if self.removal.as_ref().is_some_and(|(at, outcome)| {
            outcome.is_err() && clock::now().duration_since(*at) < RETRY_REMOVAL
        }) {
            return;
        }
        let outcome = scene
            .link
            .cluster
            .remove_members(scene.group_id, departures)
            .await;
        match &outcome {
            Ok(removed) => {
                roster.note_removal(departures, &removed.released, scene.pods, clock::now());
                announce_removal(scene.writer, departures, removed).await;
                if removed.removed.is_empty() {
                    return;
                }
            }
            // A coordinator on the move passes by itself, and an outage has its own condition.
            Err(error @ KafkaError::Unreachable(_)) => {
                return tracing::warn!(%error, "cannot remove members");
            }
            Err(_) => {}
        }
        self.removal = Some((clock::now(), outcome.map(drop)));
    }

    /// Takes the steps on pods together, since a wave should stop at once.
    pub async fn change_pods(&mut self, scene: &Scene<'_>, steps: &[Step]) -> Result<(), Error> {
        let requests: Vec<_> = steps
            .iter()
            .map(|step| async move { (step, change_pod(scene, step).await) })
            .collect();
        let outcomes: Vec<_> = futures::stream::iter(requests)
            .buffer_unordered(PARALLEL_WRITES)
            .collect()
            .await;
        let mut failure = Ok(());
        for outcome in outcomes {
            match outcome {
                (Step::ReplaceSuccessor { name, .. }, Ok(())) => {
                    self.successor_replaced = Some(clock::now());
                    let message = format!(
                        "Pod {name} started while its killed predecessor still held the instance id, so it is replaced"
                    );
                    scene
                        .writer
                        .announce(Notice::warning("SuccessorRefused", message))
                        .await;
                }
                (Step::CreateRelief { .. } | Step::CreateStandIn { .. }, Err(error))
                    if error.is_refusal() =>
                {
                    self.relief_refused = Some((clock::now(), error.to_string()));
                }
                (_, Err(error)) if !error.is_outdated() => failure = Err(error),
                _ => {}
            }
        }
        failure
    }
}

async fn change_pod(scene: &Scene<'_>, step: &Step) -> Result<(), Error> {
    let writer = scene.writer;
    let pods = &writer.cache.pods;
    match step {
        Step::RemoveMembers(_) => Ok(()),
        Step::DeletePod { name, uid } | Step::ReplaceSuccessor { name, uid } => {
            writer.delete::<Pod, _>("delete pod", pods, name, uid).await
        }
        Step::CreateRelief { .. } => create_pod(scene, step).await,
        Step::CreateStandIn {
            ordinal,
            predecessor,
            errand,
            ..
        } => {
            if hand_off::may_begin(writer, *ordinal, predecessor, &errand.predecessor).await? {
                create_pod(scene, step).await?;
            }
            Ok(())
        }
        Step::Cue {
            name,
            uid,
            cue: text,
        } => cue(writer, name, uid, text).await,
        Step::OpenGate { name, uid } => {
            writer
                .set_pod_condition("open gate", name, uid, keys::JOINED)
                .await
        }
        Step::RenewHelper {
            name,
            uid,
            container,
            image,
        } => {
            let Some(present) = (writer.context.helper_image.as_ref()).filter(|it| *it != image)
            else {
                return Ok(());
            };
            let spec = json!({"initContainers": [{"name": container, "image": present}]});
            writer
                .patch_pod(
                    "renew helper",
                    name,
                    json!({"metadata": {"uid": uid}, "spec": spec}),
                )
                .await
        }
        Step::SetRack { name, uid, node } => {
            let zone = zone_of(writer, node).await?;
            writer
                .annotate_pod("set rack", name, uid, json!({keys::RACK: zone}))
                .await
        }
    }
}

/// Empty if the node has none, or may not be read.
async fn zone_of(writer: &Writer, node: &str) -> Result<String, Error> {
    match bounded(Api::<Node>::all(writer.context.client.clone()).get_metadata(node)).await {
        Ok(node) => Ok(node.labels().get(ZONE_LABEL).cloned().unwrap_or_default()),
        Err(error) if error.code() == Some(403) => {
            let message = format!(
                "spec.client.rackAware: the operator may not read node {node}, so its pod gets no client.rack; set rbac.readNodes in the chart"
            );
            writer
                .announce(Notice::warning("ZoneUnknown", message))
                .await;
            Ok(String::new())
        }
        Err(error) => Err(error),
    }
}

async fn create_pod(scene: &Scene<'_>, step: &Step) -> Result<(), Error> {
    let writer = scene.writer;
    if let Some(pod) = (scene.new_pod)(step) {
        writer
            .apply::<Pod, _>("create pod", &writer.cache.pods, &pod)
            .await?;
    }
    Ok(())
}

async fn cue(writer: &Writer, name: &str, uid: &str, cue: &str) -> Result<(), Error> {
    let annotations = json!({keys::CUE: Some(cue).filter(|cue| !cue.is_empty())});
    match writer.annotate_pod("cue", name, uid, annotations).await {
        // A patch with another pod's UID is refused as a change of that field.
        Err(error) if error.code() == Some(422) => Ok(()),
        outcome => outcome,
    }
}

async fn announce_removal(writer: &Writer, departures: &[Departure], outcome: &Removed) {
    let removed = departures
        .iter()
        .filter(|departure| outcome.removed.contains(&departure.member_id));
    let lines: Vec<_> = removed
        .map(|gone| {
            format!(
                "{}: {}",
                gone.instance_id.as_ref().unwrap_or(&gone.member_id),
                gone.why
            )
        })
        .collect();
    if !lines.is_empty() {
        writer.note("remove members");
        writer
            .announce(Notice::normal(
                "MembersRemoved",
                format!("Removed {}", lines.join("; ")),
            ))
            .await;
    }
}
