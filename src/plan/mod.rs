//! Chooses among the proposals of scaling, rollout and removal. No I/O and no clock.

pub mod claim;
mod conditions;
mod count;
pub mod deletion;
mod fleet;
mod health;
mod limits;
pub mod scaled;
pub mod sleep;
mod step;
pub mod watched;

use std::collections::HashSet;

use jiff::SignedDuration;

pub use conditions::stalled_status;
pub use fleet::{Owners, numbered_members};
pub use health::{ignored_setting, impostor};
pub use limits::policy;
pub use step::{Departure, Fault, Notice, Step};

use crate::api::{ConsumerGroup, ConsumerGroupStatus};
use crate::lag::KafkaError;
use crate::rollout::{self, Shelter, Situation, Target, drain, hand_off, removal};
use crate::scaling::{Hold, Memory, Proposal};
use crate::view::{Sight, View};
use crate::workload::hand_off::Cues;
use crate::workload::{Identity, Release};

/// What the worker's own requests have run into.
#[derive(Debug, Default)]
pub struct Feedback {
    pub removal: Option<Result<(), KafkaError>>,
    /// Why the broker would not keep a sleeping group's offsets.
    pub commits_refused: Option<KafkaError>,
    pub group_config: Option<Result<(), KafkaError>>,
    pub relief_refused: Option<String>,
    pub missing_reference: Option<String>,
    /// Another PodDisruptionBudget that selects our pods.
    pub other_budget: Option<String>,
    /// The API server's objection to a child.
    pub child_rejected: Option<Fault>,
    /// A successor was replaced lately. Doing so often would defeat the kubelet's back-off.
    pub successor_replaced: bool,
}

/// What the autoscaler has to say.
#[derive(Debug, Default)]
pub struct Advice {
    pub proposal: Option<Proposal>,
    pub hold: Option<Hold>,
    pub memory: Memory,
    /// Whether nothing waits and nothing arrives.
    pub is_idle: bool,
    pub commit_interval: SignedDuration,
}

pub struct Input<'a> {
    pub group: &'a ConsumerGroup,
    pub view: View<'a>,

    pub advice: &'a Advice,
    pub feedback: &'a Feedback,
}

/// `status` is written first. Then the cues and the StatefulSet are applied, and then the steps are taken.
#[derive(Debug)]
pub struct Plan {
    pub status: ConsumerGroupStatus,
    /// `None` leaves every child as it is.
    pub workload: Option<Workload>,
    pub cues: Cues,
    pub shelter: Shelter,
    pub steps: Vec<Step>,
    pub notices: Vec<Notice>,
    pub took_proposal: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub release: Release,
    pub last_good: Option<Release>,
    pub replicas: u32,
}

impl Plan {
    fn keeping(status: &ConsumerGroupStatus) -> Self {
        Self {
            status: status.clone(),
            workload: None,
            cues: Cues::new(),
            shelter: Shelter::default(),
            steps: vec![],
            notices: vec![],
            took_proposal: false,
        }
    }
}

/// The plan for a group whose pods the operator runs.
pub fn plan(input: &Input, target: &Result<Target, Fault>) -> Plan {
    let view = &input.view;
    let mut plan = Plan::keeping(view.status);
    plan.status.foreign_assignor = rollout::foreign_assignor(view);

    let (mut halt, mut rolling) = (None, false);
    match target {
        Ok(target) => {
            let replicas = count::decide(input, &mut plan);
            let situation = Situation {
                view: *view,
                target,
                replicas,
                commit_interval: input.advice.commit_interval,
                removal_refused: matches!(
                    input.feedback.removal,
                    Some(Err(KafkaError::NotAuthorized { .. }))
                ),
                relief_refused: input.feedback.relief_refused.as_deref(),
                missing_reference: input.feedback.missing_reference.as_deref(),
            };
            let outcome = rollout::advance(&situation);
            let over = outcome.rollout.as_ref().is_some_and(|rollout| {
                rollout.phase.is_over() && rollout.release == target.release.digest
            });
            rolling = !over || outcome.outdated > 0 || (target.is_interim && replicas > 0);
            halt = outcome.halt;
            plan.workload = Some(Workload {
                release: outcome.template.clone(),
                last_good: outcome.last_good.cloned(),
                replicas,
            });
            plan.status.rollout = outcome.rollout;
            plan.steps = outcome.steps;
            plan.shelter = drain::relieve(&situation, &mut plan.steps);
            plan.notices.extend(outcome.notices);
        }
        // A spec that cannot be run changes no pod, but a group on its last good release still scales.
        Err(_) => {
            let running = view.set.and_then(|set| {
                set.last_good
                    .as_ref()
                    .filter(|good| good.digest == set.release)
            });
            if let Some(good) = running.filter(|_| input.group.pinned_replicas().is_ok()) {
                let replicas = count::decide(input, &mut plan);
                plan.workload = Some(Workload {
                    release: good.clone(),
                    last_good: Some(good.clone()),
                    replicas,
                });
            }
        }
    }

    let replicas = count::present(&plan.status, view).unwrap_or(0);
    let release = target.as_ref().ok().map(|target| &target.release);
    hand_off::tend(view, release, replicas, &mut plan);

    // Removal comes first and waits for nothing, since every other step can be waiting for it.
    let wave = plan
        .status
        .rollout
        .as_ref()
        .and_then(|rollout| rollout.wave.as_ref());
    plan.steps
        .splice(0..0, removal::propose(view, replicas, wave));
    if let Some(pod) =
        removal::refused_successor(view).filter(|_| !rolling && !input.feedback.successor_replaced)
    {
        plan.steps.push(Step::ReplaceSuccessor {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        });
    }
    plan.steps.extend(pod_chores(view));

    let main_pods = || view.pods.iter().filter(|pod| !pod.is_relief());
    let status = &mut plan.status;
    status.replicas = main_pods().count() as u32;
    status.ready_replicas = {
        let serving = view.pods.iter().filter(|pod| view.is_serving(pod));
        let ordinals: HashSet<_> = serving.filter_map(|pod| pod.slot.home_ordinal()).collect();
        ordinals.len() as u32
    };
    status.selector = Some(Identity::of(input.group).selector());
    status.start_seconds = view.witness.roster.start_seconds.or(status.start_seconds);
    let assessment = health::assess(input, status, target.as_ref().err(), halt, rolling);
    plan.notices.extend(conditions::record(
        status,
        assessment,
        input.group,
        view.now,
    ));
    plan
}

fn pod_chores<'a>(view: &'a View) -> impl Iterator<Item = Step> + 'a {
    view.live_pods().flat_map(|pod| {
        // The gate only ever opens: a pod that serves HTTP must not vanish because of Kafka.
        let open = pod.gate_closed && (view.is_warm(pod) || view.witness.sight == Sight::Blind);
        let gate = open.then(|| Step::OpenGate {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        });
        let rack = pod.awaits_rack_of.clone().map(|node| Step::SetRack {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
            node,
        });
        // Only this pod is changed, since a new template would restart the others.
        let helper = (pod.missing_helper.clone()).map(|(container, image)| Step::RenewHelper {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
            container,
            image,
        });
        gate.into_iter().chain(rack).chain(helper)
    })
}

#[cfg(test)]
mod tests;
