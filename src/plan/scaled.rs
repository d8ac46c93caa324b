//! The plan for a group whose pods are somebody else's: only the count is ours.

use super::health::{self, Assessment};
use super::{Fault, Input, Owners, Plan, conditions, count};

/// `obstacle` says why the workload cannot be scaled now. `status.desired_replicas` is the count to set.
pub fn plan(input: &Input, obstacle: Option<Fault>) -> Plan {
    let view = &input.view;
    let mut plan = Plan::keeping(view.status);
    let invalid = input.group.validate().err().map(Fault::from);
    if obstacle.is_none() && invalid.is_none() {
        count::decide(input, &mut plan);
    } else {
        plan.status.desired_replicas = view.guest.map(|guest| guest.replicas);
    }

    let status = &mut plan.status;
    let desired = status.desired_replicas.unwrap_or(0);
    status.replicas = view.guest.map_or(0, |guest| guest.pods.len() as u32);
    status.ready_replicas = Owners::of(view).pods().min(status.replicas);
    status.selector = view.guest.map(|guest| guest.selector.clone());
    status.start_seconds = view
        .guest
        .and_then(|guest| guest.start_seconds)
        .or(status.start_seconds);
    (status.rollout, status.foreign_assignor) = (None, None);

    let readable = health::kafka_readable(view);
    let short = status.ready_replicas < desired;
    let waiting = (obstacle.clone())
        .or(readable.clone().and_then(Result::err))
        .or(short.then(|| {
            Fault::new(
                "WaitingForPods",
                format!("{} of {desired} pods have a member", status.ready_replicas),
            )
        }))
        .or_else(|| health::unsettled(view, desired));
    let checks = vec![
        ("KafkaReadable", readable),
        ("ScalingActive", Some(obstacle.map_or(Ok(()), Err))),
        ("ScalingHelps", health::scaling_helps(input)),
    ];
    plan.notices.extend(conditions::record(
        status,
        Assessment {
            stalled: invalid,
            waiting,
            checks,
        },
        input.group,
        view.now,
    ));
    plan
}
