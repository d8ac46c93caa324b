//! Reads and scales the workload that `scaleTargetRef` names.

use std::sync::Arc;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::Error;
use super::cache::Guarded;
use super::lookout::Post;
use super::rota::Turn;
use super::writer::{Writer, bounded};
use crate::api::{ConsumerGroup, ScaleTarget, TargetKind};
use crate::lag::Membership;
use crate::plan::Fault;
use crate::plan::claim::seniority;
use crate::view::{Guest, GuestPod};

/// Watching others' workloads would mean caching every pod in the cluster, so they are polled:
/// whenever the group's members change, and otherwise at this pace, as far as the rota allows.
const LOOK_LASTS: SignedDuration = SignedDuration::from_secs(10);

struct Look {
    target: ScaleTarget,
    at: Timestamp,
    /// Their ids, sorted.
    members: Vec<String>,
    guest: Result<Guest, Fault>,
}

/// A generation of the group, and an edition of the cache.
type AsOf = (Option<i64>, u64);

#[derive(Default)]
pub struct Guests {
    last: Option<Look>,
    turn: Turn,
    autoscalers: Option<Arc<Post<HorizontalPodAutoscaler>>>,
    /// Another ConsumerGroup with the same target.
    rival_group: Option<(AsOf, Option<String>)>,
}

impl Guests {
    pub async fn read(
        &mut self,
        writer: &Writer,
        target: &ScaleTarget,
        group: Option<&Membership>,
        now: Timestamp,
    ) -> Result<Result<Guest, Fault>, Error> {
        let mut ids: Vec<_> = group
            .iter()
            .flat_map(|group| &group.members)
            .map(|member| &member.id)
            .collect();
        ids.sort();
        let last = self.last.as_ref().filter(|look| look.target == *target);
        let rota = &writer.context.rotas.looks;
        let will_do = |look: &&Look| {
            look.members.iter().eq(ids.iter().copied())
                && (now.duration_since(look.at) < LOOK_LASTS
                    || !self.turn.has_come(rota, Instant::now()))
        };
        if let Some(look) = last.filter(will_do) {
            return Ok(look.guest.clone());
        }
        let mut guest = look(writer, target).await?;
        if let (
            Ok(guest),
            Some(Look {
                guest: Ok(before),
                members,
                ..
            }),
        ) = (&mut guest, last)
        {
            // A member that joins while the newest pod is young is taken to be that pod's.
            let age = guest
                .pods
                .last()
                .map(|pod| now.duration_since(pod.created))
                .filter(|age| *age < SignedDuration::from_mins(5));
            let joined =
                !members.is_empty() || before.replicas != guest.replicas || before.pods.is_empty();
            let measured = age
                .filter(|_| joined && ids.len() > members.len())
                .and_then(|age| age.as_secs().max(1).try_into().ok());
            guest.start_seconds = measured.or(before.start_seconds);
        }
        self.last = Some(Look {
            target: target.clone(),
            at: now,
            members: ids.into_iter().cloned().collect(),
            guest: guest.clone(),
        });
        Ok(guest)
    }

    pub async fn scale(
        &mut self,
        writer: &Writer,
        target: &ScaleTarget,
        replicas: u32,
    ) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
        let params = PatchParams {
            field_manager: Some("evenkeel".into()),
            ..PatchParams::default()
        };
        bounded(api(writer, target).patch_scale(&target.name, &params, &patch)).await?;
        writer.note("scale");
        if let Some(Look {
            guest: Ok(guest), ..
        }) = &mut self.last
        {
            guest.replicas = replicas;
        }
        Ok(())
    }

    /// Whoever else sets the target's count. Two would undo each other's work for ever.
    pub async fn rival(
        &mut self,
        writer: &Writer,
        group: &ConsumerGroup,
        target: &ScaleTarget,
    ) -> Result<Option<Fault>, Error> {
        let holding_off = |reason, kind: &str, name: &str| {
            let message = format!(
                "spec.scaleTargetRef: {kind} {name} also scales {target}; holding off until it is gone"
            );
            Fault::new(reason, message)
        };
        let (cache, key) = (&writer.cache, writer.key());
        let autoscaler = (cache.autoscalers).find(&mut self.autoscalers, &key, target.clone());
        if let Some(name) = autoscaler.await? {
            return Ok(Some(holding_off(
                "HpaExists",
                "HorizontalPodAutoscaler",
                &name,
            )));
        }
        let as_of = (group.metadata.generation, cache.groups.edition());
        self.rival_group.take_if(|(then, _)| *then != as_of);
        let search = || (as_of, rival_group(writer, group, target));
        let (_, name) = self.rival_group.get_or_insert_with(search);
        Ok(name
            .as_ref()
            .map(|name| holding_off("TargetTaken", "ConsumerGroup", name)))
    }
}

fn api(writer: &Writer, target: &ScaleTarget) -> Api<DynamicObject> {
    let (group, version) = target.kind.group_and_version();
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
        group,
        version,
        &format!("{:?}", target.kind),
    ));
    Api::namespaced_with(
        writer.context.client.clone(),
        &writer.identity.namespace,
        &resource,
    )
}

async fn look(writer: &Writer, target: &ScaleTarget) -> Result<Result<Guest, Fault>, Error> {
    let scale = match bounded(api(writer, target).get_scale(&target.name)).await {
        Err(error) if matches!(error.code(), Some(403 | 404)) => {
            return Ok(Err(Fault::new(
                "TargetNotFound",
                format!("spec.scaleTargetRef: cannot read {target}: {error}"),
            )));
        }
        scale => scale?,
    };
    let replicas = scale
        .spec
        .and_then(|spec| spec.replicas)
        .unwrap_or(0)
        .unsigned_abs();
    let selector = scale
        .status
        .and_then(|status| status.selector)
        .unwrap_or_default();
    let mut pods = vec![];
    // An empty selector would list the whole namespace.
    if !selector.is_empty() {
        let listed = bounded(
            writer
                .api::<Pod>()
                .list(&ListParams::default().labels(&selector).match_any()),
        )
        .await?;
        pods.extend(listed.items.iter().filter_map(GuestPod::of));
        pods.sort_by(|a, b| (a.created, &a.ip).cmp(&(b.created, &b.ip)));
    }
    Ok(Ok(Guest {
        replicas,
        selector,
        pods,
        start_seconds: None,
    }))
}

fn rival_group(writer: &Writer, group: &ConsumerGroup, target: &ScaleTarget) -> Option<String> {
    let has_target = |other: &ConsumerGroup| match &other.spec.scale_target_ref {
        Some(theirs) => {
            (theirs.kind, &theirs.name) == (target.kind, &target.name)
                && seniority(other) < seniority(group)
        }
        None => {
            other.spec.template.is_some()
                && target.kind == TargetKind::StatefulSet
                && other.metadata.name.as_ref() == Some(&target.name)
        }
    };
    let is_rival = |other: &Guarded| other.0.as_ref().is_ok_and(has_target);
    let groups = &writer.cache.groups;
    let other = groups
        .in_namespace(&writer.identity.namespace, is_rival)
        .pop()?;
    Some(other.name_any())
}
