//! The little that decisions need of a pod.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition, PodSpec, PodStatus};
use kube::ResourceExt;

use super::hand_off::Turn;
use crate::workload::{Balance, Slot, is_helper, keys};

#[derive(Clone, Debug, PartialEq)]
pub struct PodView {
    pub name: String,
    pub uid: String,
    pub slot: Slot,
    pub created: Timestamp,
    /// The end of its grace period, once it has been told to stop.
    pub deleted: Option<Timestamp>,
    pub ip: Option<String>,
    pub node: Option<String>,
    pub release: String,
    pub revision: Option<String>,
    pub restarted_at: Option<String>,
    pub balance: Option<Balance>,
    /// One for each consuming container.
    pub processes: Vec<Process>,
    /// Whether its containers are ready. Readiness gates do not count.
    pub ready: bool,
    pub stuck: Option<Stuck>,
    /// Whether it has ended for good, as when its node ran short of memory.
    pub finished: bool,
    pub node_lost: bool,
    pub gate_closed: bool,
    /// Its node, while it waits to be told that node's zone.
    pub awaits_rack_of: Option<String>,
    /// One of our init containers, and its image, while that cannot be pulled.
    pub missing_helper: Option<(String, String)>,
    pub turn: Turn,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Process {
    pub running: bool,
    pub restarts: i32,
}

/// Why a pod will not be running soon.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stuck {
    #[error("keeps crashing ({0})")]
    Crashing(String),
    #[error("cannot start ({0})")]
    CannotStart(String),
    #[error("cannot be scheduled ({0})")]
    Unschedulable(String),
}

impl PodView {
    /// `None` for a pod that has our group label but is not one of ours.
    pub fn of(pod: &Pod) -> Option<Self> {
        let label = |key| pod.labels().get(key);
        let annotation = |key| pod.annotations().get(key);
        let slot = match label(keys::ROLE)?.as_str() {
            keys::RELIEF => match label(keys::STANDS_IN_FOR) {
                Some(ordinal) => Slot::StandIn(ordinal.parse().ok()?),
                None => Slot::Relief(label(keys::RELIEF_INDEX)?.parse().ok()?),
            },
            _ => Slot::Main(label(keys::POD_INDEX)?.parse().ok()?),
        };
        let (spec, no_status) = (pod.spec.as_ref()?, PodStatus::default());
        let status = pod.status.as_ref().unwrap_or(&no_status);
        let holds =
            |kind| condition(status, kind).is_some_and(|condition| condition.status == "True");
        let process = |name: &str| {
            let container = status
                .container_statuses
                .iter()
                .flatten()
                .find(|container| container.name == name);
            container.map_or_else(Process::default, |container| Process {
                running: container
                    .state
                    .as_ref()
                    .is_some_and(|state| state.running.is_some()),
                restarts: container.restart_count,
            })
        };
        let gates = || {
            spec.readiness_gates
                .iter()
                .flatten()
                .map(|gate| gate.condition_type.as_str())
        };
        let wants_rack = spec
            .init_containers
            .iter()
            .flatten()
            .any(|container| container.name == keys::RACK_CONTAINER);
        // The kubelet gives a reason whenever it sets Ready to False. The node controller gives none.
        let marked_unready = condition(status, "Ready")
            .is_some_and(|ready| ready.status != "True" && ready.reason.is_none());

        Some(Self {
            name: pod.name_any(),
            uid: pod.uid()?,
            slot,
            created: pod.creation_timestamp()?.0,
            deleted: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            ip: status.pod_ip.clone(),
            node: spec.node_name.clone(),
            turn: Turn::of(pod, status),
            release: annotation(keys::RELEASE)?.clone(),
            revision: label(keys::REVISION).cloned(),
            restarted_at: annotation(keys::RESTARTED_AT).cloned(),
            balance: annotation(keys::BALANCE).and_then(|json| serde_json::from_str(json).ok()),
            processes: annotation(keys::CONSUMERS)?
                .split(',')
                .map(process)
                .collect(),
            ready: holds("ContainersReady"),
            stuck: stuck(status),
            finished: has_finished(status),
            node_lost: marked_unready && holds("ContainersReady"),
            gate_closed: gates().any(|gate| gate == keys::JOINED) && !holds(keys::JOINED),
            awaits_rack_of: spec
                .node_name
                .clone()
                .filter(|_| wants_rack && annotation(keys::RACK).is_none()),
            missing_helper: missing_helper(spec, status),
        })
    }

    /// `pods` are sorted by slot.
    pub fn find(pods: &[Self], slot: Slot) -> Option<&Self> {
        let index = pods.binary_search_by_key(&slot, |pod| pod.slot).ok()?;
        Some(&pods[index])
    }

    pub fn restarts(&self) -> i32 {
        self.processes.iter().map(|process| process.restarts).sum()
    }

    pub fn ordinal(&self) -> Option<u32> {
        match self.slot {
            Slot::Main(ordinal) => Some(ordinal),
            Slot::Relief(_) | Slot::StandIn(_) => None,
        }
    }

    pub fn is_relief(&self) -> bool {
        self.ordinal().is_none()
    }

    pub fn is_running(&self) -> bool {
        self.processes.iter().any(|process| process.running)
    }
}

pub(super) fn has_finished(status: &PodStatus) -> bool {
    matches!(status.phase.as_deref(), Some("Failed" | "Succeeded"))
}

fn condition<'a>(status: &'a PodStatus, kind: &str) -> Option<&'a PodCondition> {
    status
        .conditions
        .iter()
        .flatten()
        .find(|condition| condition.type_ == kind)
}

fn missing_helper(spec: &PodSpec, status: &PodStatus) -> Option<(String, String)> {
    let mut statuses = status.init_container_statuses.iter().flatten();
    let name = &statuses
        .find(|container| {
            let waiting = container
                .state
                .as_ref()
                .and_then(|state| state.waiting.as_ref());
            let reason = waiting.and_then(|waiting| waiting.reason.as_deref());
            is_helper(&container.name)
                && matches!(
                    reason,
                    Some("ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull")
                )
        })?
        .name;
    let mut containers = spec.init_containers.iter().flatten();
    let image = containers
        .find(|container| container.name == *name)?
        .image
        .clone()?;
    Some((name.clone(), image))
}

fn stuck(status: &PodStatus) -> Option<Stuck> {
    let unscheduled = condition(status, "PodScheduled")
        .filter(|scheduled| scheduled.reason.as_deref() == Some("Unschedulable"));
    if let Some(scheduled) = unscheduled {
        return Some(Stuck::Unschedulable(
            scheduled.message.clone().unwrap_or_default(),
        ));
    }
    status
        .init_container_statuses
        .iter()
        .chain(&status.container_statuses)
        .flatten()
        .find_map(stuck_container)
}

fn stuck_container(container: &ContainerStatus) -> Option<Stuck> {
    let state = container
        .state
        .as_ref()
        .filter(|state| state.running.is_none() && !container.ready)?;
    let exit = state.terminated.as_ref().or(container
        .last_state
        .as_ref()
        .and_then(|last| last.terminated.as_ref()));
    // The first restart is immediate, and one exit can be chance. From the second, restarts back off.
    if let Some(exit) = exit.filter(|_| container.restart_count > 0) {
        let reason = exit.reason.as_deref().unwrap_or("Error");
        return Some(Stuck::Crashing(format!(
            "container {}: {reason}, exit code {}",
            container.name, exit.exit_code
        )));
    }
    let waiting = state.waiting.as_ref()?;
    let reason = waiting.reason.as_deref()?;
    let detail = match reason {
        "ContainerCreating" | "PodInitializing" | "CrashLoopBackOff" => return None,
        // These two alternate, each with a message of its own.
        "ErrImagePull" | "ImagePullBackOff" => format!("cannot pull image {}", container.image),
        _ => format!(
            "{reason}: {}",
            waiting.message.as_deref().unwrap_or_default()
        ),
    };
    Some(Stuck::CannotStart(format!(
        "container {}: {detail}",
        container.name
    )))
}
