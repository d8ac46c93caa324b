//! Reads and scales the workload that `scaleTargetRef` names.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::Error;
use super::cache::namespace_key;
use super::writer::{Writer, bounded};
use crate::api::{ConsumerGroup, ScaleTarget, TargetKind};
use crate::lag::Membership;
use crate::plan::Fault;
use crate::view::{Guest, GuestPod};
use crate::workload::digest;

/// Watching others' workloads would mean caching every pod in the cluster, so they are polled: at
/// this pace, and whenever the group's members change.
const LOOK_LASTS: SignedDuration = SignedDuration::from_secs(10);

struct Look {
    target: ScaleTarget,
    at: Timestamp,
    members: String,
    member_count: usize,
    guest: Result<Guest, Fault>,
}

#[derive(Default)]
pub struct Guests(Option<Look>);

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
        let members = digest(&ids);
        let last = self.0.as_ref().filter(|look| look.target == *target);
        if let Some(look) =
            last.filter(|look| look.members == members && now.duration_since(look.at) < LOOK_LASTS)
        {
            return Ok(look.guest.clone());
        }
        let mut guest = look(writer, target).await?;
        if let (
            Ok(guest),
            Some(Look {
                guest: Ok(before),
                member_count,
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
                *member_count > 0 || before.replicas != guest.replicas || before.pods.is_empty();
            let measured = age
                .filter(|_| joined && ids.len() > *member_count)
                .and_then(|age| age.as_secs().max(1).try_into().ok());
            guest.start_seconds = measured.or(before.start_seconds);
        }
        self.0 = Some(Look {
            target: target.clone(),
            at: now,
            members,
            member_count: ids.len(),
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
        }) = &mut self.0
        {
            guest.replicas = replicas;
        }
        Ok(())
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

/// Whoever else sets the target's count. Two would undo each other's work for ever.
pub fn rival(writer: &Writer, group: &ConsumerGroup, target: &ScaleTarget) -> Option<Fault> {
    let Writer {
        cache, identity, ..
    } = writer;
    let holding_off = |reason, rival: String| {
        Fault::new(
            reason,
            format!(
                "spec.scaleTargetRef: {rival} also scales {target}; holding off until it is gone"
            ),
        )
    };
    let autoscalers = cache.autoscalers.all(&namespace_key(&identity.namespace));
    if let Some(hpa) = autoscalers
        .iter()
        .find(|hpa| hpa.kind == format!("{:?}", target.kind) && hpa.target == target.name)
    {
        return Some(holding_off(
            "HpaExists",
            format!("HorizontalPodAutoscaler {}", hpa.name),
        ));
    }
    let seniority = |group: &ConsumerGroup| (group.creation_timestamp(), group.name_any());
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
    let other = cache
        .groups
        .in_namespace(&identity.namespace, |other| {
            other.0.as_ref().is_ok_and(has_target)
        })
        .pop()?;
    Some(holding_off(
        "TargetTaken",
        format!("ConsumerGroup {}", other.name_any()),
    ))
}
