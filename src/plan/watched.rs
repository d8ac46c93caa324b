//! The plan for a group that is only watched: status, and nothing else.

use jiff::SignedDuration;

use super::health::{self, Assessment};
use super::{Fault, Input, Owners, Plan, conditions, count};

/// Members that come and go are a storm to be named, not changes of the count.
const COUNT_SETTLES: SignedDuration = SignedDuration::from_secs(10);

/// `status.replicas` is the count that is seen, and `status.desired_replicas` the one that the
/// operator would choose.
pub fn plan(input: &Input) -> Plan {
    let view = &input.view;
    let mut plan = Plan::keeping(view.status);
    let status = &mut plan.status;
    (status.rollout, status.sleep) = (None, None);
    (status.selector, status.foreign_assignor) = (None, None);
    status.autoscaling = Some(input.advice.memory.clone());
    if view.membership().is_some() {
        status.ready_replicas = Owners::of(view).pods();
        if view.since(view.witness.size.1) >= COUNT_SETTLES || status.replicas == 0 {
            status.replicas = status.ready_replicas;
        }
    }

    let invalid = input.group.validate().err().map(Fault::from);
    let is_settled = view.membership().is_some()
        && [status.replicas, status.ready_replicas] == [view.status.replicas; 2];
    if invalid.is_none() && is_settled {
        count::suggest(input, status);
    }

    let readable = health::kafka_readable(view);
    let unread = || Fault::new("Unreachable", "Kafka has not answered yet");
    let assessment = Assessment {
        stalled: invalid,
        waiting: readable.clone().unwrap_or_else(|| Err(unread())).err(),
        checks: vec![("KafkaReadable", readable)],
    };
    plan.notices = conditions::record(status, assessment, input.group, view.now);
    // Ready is about the watching. How the group itself is doing is its health.
    let mut conditions = plan.status.conditions.iter_mut();
    if let Some(ready) = conditions.find(|it| it.type_ == "Ready" && it.status == "True") {
        ready.reason = "Watching".into();
    }
    plan
}
