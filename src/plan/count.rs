//! How many pods to run.

use super::{Input, Notice, Plan, policy};
use crate::api::{ConsumerGroupStatus, PIN_ANNOTATION, ScalingDecision};
use crate::view::View;

/// The count as last decided. With status lost, as after a restore, it is the StatefulSet's.
pub fn present(status: &ConsumerGroupStatus, view: &View) -> Option<u32> {
    status.desired_replicas.or(view.set.map(|set| set.replicas))
}

/// Decides the count and records it in the plan.
pub fn decide(input: &Input, plan: &mut Plan) -> u32 {
    let view = &input.view;
    let present = present(view.status, view);
    let pinned = input.group.pinned_replicas().ok().flatten();
    // Dropping `autoscaling` from a manifest that never had `replicas` must not drop to one pod.
    let keeps_scaled_count =
        view.status.autoscaling.is_some() && !input.group.replicas_are_stated();
    let policy = policy(view.spec);
    plan.status.autoscaling =
        (policy.is_some() || keeps_scaled_count).then(|| input.advice.memory.clone());

    let mut proposal = None;
    let (replicas, reason, why) = match (pinned, policy, present) {
        (Some(pinned), ..) => (pinned, "Pinned", format!("pinned by {PIN_ANNOTATION}")),
        (None, Some(policy), _) => {
            proposal = input.advice.proposal.as_ref();
            let wanted = proposal
                .map(|proposal| proposal.replicas)
                .or(present)
                .unwrap_or(1);
            let allowed = wanted
                .min(policy.max_replicas.unwrap_or(wanted))
                .max(policy.min_replicas);
            proposal.take_if(|proposal| proposal.replicas != allowed);
            (
                allowed,
                "Limits",
                "the limit that spec.autoscaling and spec.replicas set".into(),
            )
        }
        (None, None, Some(present)) if keeps_scaled_count => (present, "Kept", String::new()),
        (None, None, _) => (view.spec.replicas, "Spec", "spec.replicas".into()),
    };

    let from = present.unwrap_or(replicas);
    if from == replicas || (pinned.is_none() && wave_in_flight(view)) {
        plan.status.desired_replicas = Some(from);
        return from;
    }
    let (reason, message) = match proposal {
        Some(proposal) => (proposal.reason.as_str(), proposal.message.clone()),
        None => (reason, format!("{from} to {replicas}: {why}")),
    };
    plan.took_proposal = proposal.is_some();
    plan.notices.push(Notice::normal(
        if replicas > from {
            "ScaledOut"
        } else {
            "ScaledIn"
        },
        &message,
    ));
    plan.status.last_scaling = Some(ScalingDecision {
        time: view.now,
        from,
        to: replicas,
        reason: reason.into(),
        message,
    });
    plan.status.desired_replicas = Some(replicas);
    replicas
}

/// A rebalance waits for every absent static member, but never longer than the session timeout.
fn wave_in_flight(view: &View) -> bool {
    let rollout = view.status.rollout.as_ref();
    rollout.is_some_and(|rollout| {
        rollout.wave.is_some() && view.since(rollout.step_time) < view.spec.client.session_timeout.0
    })
}
