//! How many pods to run.

use super::{Input, Notice, Plan, policy, sleep};
use crate::api::{ConsumerGroupStatus, PIN_ANNOTATION, ScalingDecision};
use crate::scaling::Proposal;
use crate::view::View;

/// The count as it stands. With status lost, as after a restore, it is the StatefulSet's.
pub fn present(status: &ConsumerGroupStatus, view: &View) -> Option<u32> {
    let guest = view.guest.map(|guest| guest.replicas);
    let watched = view.spec.is_watched().then_some(view.status.replicas);
    guest
        .or(watched)
        .or(status.desired_replicas)
        .or(view.set.map(|set| set.replicas))
}

struct Wish<'a> {
    replicas: u32,
    reason: &'static str,
    why: String,
    proposal: Option<&'a Proposal>,
}

impl Wish<'_> {
    fn new(replicas: u32, reason: &'static str, why: impl Into<String>) -> Self {
        Self {
            replicas,
            reason,
            why: why.into(),
            proposal: None,
        }
    }

    fn decision(&self, from: u32, to: u32, view: &View) -> ScalingDecision {
        let message = self.proposal.map_or_else(
            || format!("{from} to {to}: {}", self.why),
            |proposal| proposal.message.clone(),
        );
        ScalingDecision {
            time: view.now,
            from,
            to,
            reason: self.reason.into(),
            message,
        }
    }
}

/// Decides the count and records it in the plan.
pub fn decide(input: &Input, plan: &mut Plan) -> u32 {
    let Input {
        view,
        group,
        feedback,
        ..
    } = input;
    let present = present(view.status, view);
    let pinned = group.pinned_replicas().ok().flatten();
    // Neither dropping `autoscaling` nor naming a workload may cut the count to the schema's default of 1.
    let keeps_present =
        !group.replicas_are_stated() && (view.status.autoscaling.is_some() || view.guest.is_some());
    plan.status.autoscaling =
        (view.spec.autoscaling.is_some() || keeps_present).then(|| input.advice.memory.clone());

    let wish = match (pinned, autoscaled(input, present)) {
        (Some(pinned), _) => Wish::new(pinned, "Pinned", format!("pinned by {PIN_ANNOTATION}")),
        (None, Some(wish)) => wish,
        (None, None) => Wish::new(
            present
                .filter(|_| keeps_present)
                .unwrap_or(view.spec.replicas),
            "Spec",
            "spec.replicas",
        ),
    };
    let from = present.unwrap_or(wish.replicas);
    let unsecured =
        from == 0 && feedback.commits_refused.is_none() && sleep::must_stay_asleep(view);
    let to = if pinned.is_none() && (wave_in_flight(view) || unsecured) {
        from
    } else {
        wish.replicas
    };

    plan.status.desired_replicas = Some(to);
    // A pinned group's offsets are left alone, so that a person can move them.
    let asleep = to == 0 && pinned.is_none() && (view.spec.autoscaling.is_some() || unsecured);
    plan.status.sleep = view
        .status
        .sleep
        .clone()
        .or_else(|| asleep.then(|| sleep::record(view)))
        .filter(|_| asleep);
    if to != from {
        let decision = wish.decision(from, to, view);
        plan.took_proposal = wish.proposal.is_some();
        plan.notices.push(Notice::normal(
            if to > from { "ScaledOut" } else { "ScaledIn" },
            &decision.message,
        ));
        plan.status.last_scaling = Some(decision);
    }
    to
}

/// Records the count that a watched group would be given.
pub fn suggest(input: &Input, status: &mut ConsumerGroupStatus) {
    let from = status.replicas;
    let Some(wish) = autoscaled(input, Some(from)) else {
        return;
    };
    let to = wish.replicas;
    if status.desired_replicas.replace(to) != Some(to) && to != from {
        status.last_scaling = Some(wish.decision(from, to, &input.view));
    }
}

fn autoscaled<'a>(input: &Input<'a>, present: Option<u32>) -> Option<Wish<'a>> {
    let (policy, floor) = policy(input.group, &input.view, input.feedback)?;
    let proposal = input.advice.proposal.as_ref();
    // A new group starts with a pod, which shows that it works and settles where it starts.
    let wanted = proposal
        .map(|proposal| proposal.replicas)
        .or(present)
        .unwrap_or(1);
    Some(match policy.max_replicas {
        _ if wanted < policy.min_replicas => {
            Wish::new(policy.min_replicas, floor.reason, floor.message)
        }
        Some(max) if wanted > max => Wish::new(max, "Maximum", "spec.autoscaling.maxReplicas"),
        _ => Wish {
            proposal,
            ..Wish::new(
                wanted,
                proposal.map_or("", |proposal| proposal.reason.as_str()),
                "",
            )
        },
    })
}

/// A rebalance waits for every absent static member, but never longer than the session timeout.
fn wave_in_flight(view: &View) -> bool {
    let rollout = view.status.rollout.as_ref();
    rollout.is_some_and(|rollout| {
        rollout.wave.is_some() && view.since(rollout.step_time) < view.spec.client.session_timeout.0
    })
}
