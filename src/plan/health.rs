//! What is right and wrong with a group, in words for its conditions.

use super::{Fault, Input, sleep};
use crate::api::{ConsumerGroupStatus, Phase, Protocol};
use crate::lag::{GroupState, KafkaError};
use crate::scaling::Hold;
use crate::view::{HandOff, Sight, View};
use crate::workload::{Balance, Slot};

/// `None` where a condition does not apply.
pub type Check = Option<Result<(), Fault>>;

pub struct Assessment {
    /// A fault that needs a person.
    pub stalled: Option<Fault>,
    /// What the group is still waiting for.
    pub waiting: Option<Fault>,
    pub checks: Vec<(&'static str, Check)>,
}

pub fn assess(
    input: &Input,
    status: &ConsumerGroupStatus,
    blocked: Option<&Fault>,
    halt: Option<Fault>,
    rolling: bool,
) -> Assessment {
    let Input { view, feedback, .. } = input;
    let taken_back = status
        .rollout
        .as_ref()
        .and_then(|rollout| rollout.failure.as_ref());
    let stalled = blocked
        .cloned()
        .or(feedback.child_rejected.clone())
        .or(taken_back.map(|failure| Fault::new("BadRelease", &failure.message)))
        .or(halt);
    let readable = kafka_readable(view);
    let waiting = readable
        .clone()
        .and_then(Result::err)
        .or_else(|| waiting(view, status, rolling));
    let of_kafka = |result: &Option<Result<(), KafkaError>>, consequence: &str| {
        result.clone().map(|result| {
            result.map_err(|error| Fault::new(error.reason(), format!("{error}. {consequence}")))
        })
    };
    let budget = feedback.other_budget.as_ref().map(|name| {
        Fault::new("Yielded", format!("PodDisruptionBudget {name} selects these pods, and two budgets would block every eviction"))
    });

    let checks = vec![
        ("KafkaReadable", readable),
        (
            "MemberRemoval",
            of_kafka(
                &feedback.removal,
                "Until then a stopped member holds its partitions for the session timeout",
            ),
        ),
        (
            "GroupConfig",
            of_kafka(&feedback.group_config, "The broker's own setting applies"),
        ),
        ("SettingsApplied", settings_applied(view, rolling)),
        (
            "DisruptionBudget",
            view.spec
                .disruption_budget
                .enabled
                .then(|| budget.map_or(Ok(()), Err)),
        ),
        ("ScalingHelps", scaling_helps(input)),
    ];
    Assessment {
        stalled,
        waiting,
        checks,
    }
}

pub fn scaling_helps(input: &Input) -> Check {
    let Input {
        view,
        advice,
        feedback,
        ..
    } = input;
    view.spec.autoscaling.as_ref()?;
    let hold = advice
        .hold
        .as_ref()
        .map(|hold| Fault::new(hold.reason(), describe(view, hold)));
    // A busy partition has no commit for a moment after its first message, which is not worth a warning.
    let sleepless = sleep::obstacle(view, feedback)
        .filter(|_| advice.is_idle || feedback.commits_refused.is_some());
    Some(hold.or(sleepless).map_or(Ok(()), Err))
}

/// The law knows partitions, not pods, and a person needs to know whose log to read.
fn describe(view: &View, hold: &Hold) -> String {
    let (Hold::StuckPartition { partition, .. } | Hold::HotPartition { partition, .. }) = hold
    else {
        return hold.to_string();
    };
    match view
        .pods
        .iter()
        .find(|pod| view.partitions_of(pod).any(|owned| owned == partition))
    {
        Some(pod) => format!("{hold}. Pod {} reads it", pod.name),
        None => hold.to_string(),
    }
}

pub fn kafka_readable(view: &View) -> Check {
    let reading = view.witness.reading.as_ref()?;
    Some(match &reading.offsets {
        Ok(offsets) if offsets.partitions.is_empty() && view.spec.topics.is_empty() => {
            Err(Fault::new(
                "TopicNotFound",
                match view.spec.topic_pattern {
                    Some(_) => "spec.topicPattern: no topic matches",
                    None => {
                        "spec.topics: none is given, and the group has neither members nor commits to tell by; check spec.groupId"
                    }
                },
            ))
        }
        Err(error) => Err(Fault::new(error.reason(), error.to_string())),
        Ok(_) if !reading.missing_topics.is_empty() => Err(Fault::new(
            "TopicNotFound",
            format!(
                "spec.topics: no such topic: {}",
                reading.missing_topics.join(", ")
            ),
        )),
        Ok(offsets) => match offsets
            .partitions
            .iter()
            .find(|partition| partition.position.is_none())
        {
            Some(partition) => Err(Fault::new(
                "PartitionUnavailable",
                match &reading.leader_fault {
                    Some(fault) => format!("{} has no leader that answers: {fault}", partition.id),
                    None => format!("{} has no leader that answers", partition.id),
                },
            )),
            None => Ok(()),
        },
    })
}

fn waiting(view: &View, status: &ConsumerGroupStatus, rolling: bool) -> Option<Fault> {
    let desired = status.desired_replicas.unwrap_or(0);
    let absentee = (0..desired).find_map(|ordinal| match view.pod(Slot::Main(ordinal)) {
        None => Some(format!("pod {ordinal} does not exist yet")),
        Some(pod) if view.is_serving(pod) => None,
        Some(pod) => Some(match &pod.stuck {
            Some(stuck) => format!("pod {} {stuck}", pod.name),
            None if view.is_stranded(pod) => {
                format!("pod {} is on a node that does not answer", pod.name)
            }
            None => format!("pod {} has not joined, or is not ready", pod.name),
        }),
    });
    let replacing = status.rollout.as_ref().filter(|rollout| {
        rolling
            && (rollout.wave.is_some()
                || absentee.is_none()
                || HandOff::all(view.pods).any(|it| it.is_on()))
    });

    let (reason, message) = if let Some(rollout) = replacing {
        let stage = if rollout.phase == Phase::Canary {
            "Proving the release on one pod"
        } else {
            "Replacing pods"
        };
        (
            "RollingOut",
            format!(
                "{stage}, {:?}: {}",
                rollout.strategy, rollout.strategy_reason
            ),
        )
    } else if let Some(absentee) = absentee {
        (
            "WaitingForPods",
            format!(
                "{} of {desired} pods are consuming; {absentee}",
                status.ready_replicas.min(desired)
            ),
        )
    } else if rolling {
        ("RollingOut", "Checking the pods".to_owned())
    } else if status.replicas > desired {
        ("ScalingIn", format!("Pods beyond {desired} are stopping"))
    } else {
        return unsettled(view, desired);
    };
    Some(Fault::new(reason, message))
}

/// Why partitions are not being read, though every pod is there.
pub fn unsettled(view: &View, desired: u32) -> Option<Fault> {
    if view.membership().is_none() {
        return Some(Fault::new("Unreachable", "Kafka has not answered lately"));
    }
    if view.is_rebalancing() {
        return Some(Fault::new("Rebalancing", "The group is rebalancing"));
    }
    let unowned = view.witness.unowned();
    let first = unowned.first().filter(|_| desired > 0)?;
    let message = format!(
        "No member reads {} partitions, such as {first}; check the application against spec.topics",
        unowned.len()
    );
    Some(Fault::new("PartitionsUnassigned", message))
}

/// Whether the broker shows the settings that the pods were given.
fn settings_applied(view: &View, rolling: bool) -> Check {
    if let Some(message) = impostor(view) {
        return Some(Err(Fault::new("Fenced", message)));
    }
    view.membership()?;
    Some(ignored_setting(view, rolling).map_or(Ok(()), |what| {
        let message = format!("{what}; check spec.client.profile against the application");
        Err(Fault::new("Ignored", message))
    }))
}

/// Says so if another process has taken one of our instance ids.
pub fn impostor(view: &View) -> Option<String> {
    let mut entries = view.witness.roster.entries();
    let entry = entries.find(|entry| entry.is_impostor())?;
    Some(format!(
        "Another process uses instance id {}, and the two fence each other",
        entry.member.name().escape_debug()
    ))
}

/// How the broker's description differs from the settings that the pods were given.
pub fn ignored_setting(view: &View, rolling: bool) -> Option<String> {
    let group = view.membership()?;
    if view.witness.sight == Sight::Blind {
        return Some("No member has our client id or a pod's address".into());
    }
    if rolling || group.state != GroupState::Stable || view.status.foreign_assignor.is_some() {
        return None;
    }
    let wanted = view.set?.last_good.as_ref().map(|good| &good.balance)?;
    let assignor_differs = Balance::is_built_in(&group.assignor)
        && wanted
            .assignors
            .first()
            .is_some_and(|ours| Balance::is_built_in(ours) && *ours != group.assignor);
    if let Some(entry) = view.witness.roster.entries().find(|entry| {
        entry.is_live() && wanted.static_membership && entry.member.instance_id.is_none()
    }) {
        Some(format!(
            "Member {:?} has no group.instance.id",
            entry.member.client_id
        ))
    } else if wanted.protocol == Protocol::Consumer && !group.consumer_protocol {
        Some("The group uses the classic protocol".into())
    } else {
        (assignor_differs && !group.consumer_protocol)
            .then(|| format!("The group uses the assignor {}", group.assignor))
    }
}
