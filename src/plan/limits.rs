//! The bounds within which the autoscaler may choose just now.

use super::{Fault, Feedback, sleep};
use crate::api::ConsumerGroup;
use crate::scaling::Policy;
use crate::view::View;

/// The policy, and the cause of its floor. `None` without autoscaling.
pub fn policy(group: &ConsumerGroup, view: &View, feedback: &Feedback) -> Option<(Policy, Fault)> {
    let autoscaling = view.spec.autoscaling.as_ref()?;
    let (floor, cause) = floor(group, view, feedback)?;
    let policy = Policy {
        target_delay: view.spec.target_delay.0,
        min_replicas: floor,
        max_replicas: autoscaling.max_replicas.map(|max| max.max(floor)),
        cooldown_up: autoscaling.cooldown.up.0,
        cooldown_down: autoscaling.cooldown.down.0,
        capacity_hint: autoscaling.capacity_hint,
        target_lag: autoscaling.target_lag,
    };
    Some((policy, cause))
}

/// The highest of all floors, and where it comes from.
fn floor(group: &ConsumerGroup, view: &View, feedback: &Feedback) -> Option<(u32, Fault)> {
    let autoscaling = view.spec.autoscaling.as_ref()?;
    let mut floors = vec![(
        autoscaling.min_replicas,
        Fault::new("Minimum", "spec.autoscaling.minReplicas"),
    )];
    if group.replicas_are_stated() {
        floors.push((view.spec.replicas, Fault::new("Spec", "spec.replicas")));
    }
    if let Some(fallback) = autoscaling
        .fallback_replicas
        .filter(|_| view.witness.cannot_read_offsets)
    {
        floors.push((
            fallback,
            Fault::new(
                "Fallback",
                "spec.autoscaling.fallbackReplicas, since Kafka cannot be read",
            ),
        ));
    }
    for schedule in autoscaling
        .schedules
        .iter()
        .filter(|schedule| schedule.is_active(view.now) == Ok(true))
    {
        floors.push((
            schedule.replicas,
            Fault::new(
                "Schedule",
                format!(
                    "the schedule from {:?} to {:?}",
                    schedule.start, schedule.end
                ),
            ),
        ));
    }
    floors.extend(sleep::obstacle(view, feedback).map(|obstacle| (1, obstacle)));
    floors
        .into_iter()
        .rev()
        .max_by_key(|(replicas, _)| *replicas)
}
