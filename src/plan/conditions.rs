//! Turns an assessment into conditions, following kstatus.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::Resource;

use super::health::Assessment;
use super::{Fault, Notice};
use crate::api::ConsumerGroupStatus;

/// The API server allows more, but nobody reads it, and an event holds no more.
const MAX_MESSAGE_BYTES: usize = 1000;

/// The status of a group that cannot be worked on at all.
pub fn stalled_status(
    mut status: ConsumerGroupStatus,
    fault: Fault,
    group: &impl Resource,
    now: Timestamp,
) -> (ConsumerGroupStatus, Vec<Notice>) {
    let notices = record(
        &mut status,
        Assessment {
            stalled: Some(fault),
            waiting: None,
            checks: vec![],
        },
        group,
        now,
    );
    (status, notices)
}

/// Replaces the conditions, and gives a warning for each fault that is new.
pub fn record(
    status: &mut ConsumerGroupStatus,
    assessment: Assessment,
    group: &impl Resource,
    now: Timestamp,
) -> Vec<Notice> {
    let Assessment {
        stalled,
        waiting,
        checks,
    } = assessment;
    let generation = group.meta().generation;
    let before = std::mem::take(&mut status.conditions);
    let mut notices = vec![];
    let mut set = |kind: &str,
                   holds: bool,
                   Fault {
                       reason,
                       mut message,
                   }: Fault,
                   warn: bool| {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let state = if holds { "True" } else { "False" };
        let same = before
            .iter()
            .find(|old| old.type_ == kind && old.status == state);
        if warn && same.is_none_or(|old| old.reason != reason) {
            notices.push(Notice::warning(reason, &message));
        }
        status.conditions.push(Condition {
            type_: kind.into(),
            status: state.into(),
            reason: reason.into(),
            message,
            observed_generation: generation,
            last_transition_time: same.map_or(Time(now), |old| old.last_transition_time.clone()),
        });
    };
    let fine = |reason| Fault::new(reason, "");

    let reconciling = waiting.clone().filter(|_| stalled.is_none());
    let unready = stalled.clone().or(waiting);
    let at_rest = if status.desired_replicas == Some(0) {
        "Stopped"
    } else {
        "Consuming"
    };
    set(
        "Ready",
        unready.is_none(),
        unready.unwrap_or(fine(at_rest)),
        false,
    );
    set(
        "Reconciling",
        reconciling.is_some(),
        reconciling.unwrap_or(fine("NothingUnderWay")),
        false,
    );
    set(
        "Stalled",
        stalled.is_some(),
        stalled.clone().unwrap_or(fine("NoFault")),
        stalled.is_some(),
    );
    for (kind, check) in checks {
        match check {
            Some(Ok(())) => set(kind, true, fine("NoFault"), false),
            Some(Err(fault)) => set(kind, false, fault, true),
            None => {}
        }
    }
    status.observed_generation = generation.unwrap_or_default();
    notices
}
