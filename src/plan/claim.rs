//! Which of a namespace's ConsumerGroups may run or scale a Kafka group: the first to claim it.
//!
//! A claim names the cluster by its id, so it holds however the address is spelled.

use jiff::Timestamp;
use kube::{Resource, ResourceExt};

use super::Fault;
use crate::api::ConsumerGroup;

const TAKEN: &str = "GroupTaken";

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Proceed,
    /// Write this claim, and judge again. Of two that claim at once, the later then sees both.
    Record(Option<String>),
    /// An older object is about to make its own claim.
    Wait,
    Refuse(Fault),
}

/// The elder sorts first.
pub type Seniority = (Option<Timestamp>, Option<String>, String);

pub fn seniority(group: &impl Resource) -> Seniority {
    let created = group.creation_timestamp().map(|time| time.0);
    (created, group.namespace(), group.name_any())
}

/// Whether `other` would run or scale a group of the same id, on whichever cluster.
pub fn is_rival(group: &ConsumerGroup, other: &ConsumerGroup) -> bool {
    other.spec.group_id == group.spec.group_id
        && other.metadata.name != group.metadata.name
        && acts(other)
}

pub fn acts(group: &ConsumerGroup) -> bool {
    group.spec.template.is_some() || group.spec.scale_target_ref.is_some()
}

pub fn claim_of(group: &ConsumerGroup) -> Option<&str> {
    group.status.as_ref()?.claimed_cluster.as_deref()
}

/// `cluster` is the id of the group's Kafka cluster, or why that is not known.
pub fn judge(
    group: &ConsumerGroup,
    cluster: Result<&str, String>,
    rivals: &[&ConsumerGroup],
) -> Verdict {
    let claim = claim_of(group);
    if !acts(group) {
        return claim.map_or(Verdict::Proceed, |_| Verdict::Record(None));
    }

    let undecided = rivals.iter().find(|rival| {
        claim_of(rival).is_none()
            && seniority(**rival) < seniority(group)
            && !has(rival, "Stalled", "True")
    });
    let refuse = |rival: &ConsumerGroup, why: &str| {
        let message = format!(
            "spec.groupId: ConsumerGroup {} already runs or scales group {:?}{why}",
            rival.name_any(),
            group.spec.group_id
        );
        Verdict::Refuse(Fault::new(TAKEN, message))
    };
    let cluster = match cluster {
        Ok(cluster) => cluster,
        // One that was refused after a move still has its claim on the cluster that it left.
        Err(_) if claim.is_some() && !was_refused(group) => return Verdict::Proceed,
        Err(cause) => {
            let holder = rivals.iter().find(|rival| claim_of(rival).is_some());
            return holder.or(undecided).map_or(Verdict::Proceed, |rival| {
                refuse(rival, &format!(", and this one's Kafka cluster must be read to show that it is another: {cause}"))
            });
        }
    };
    let holder = rivals.iter().find(|rival| claim_of(rival) == Some(cluster));
    match (holder, undecided) {
        (Some(_), _) if claim == Some(cluster) => Verdict::Record(None),
        (Some(holder), _) => refuse(
            holder,
            " on this Kafka cluster; delete one of the two, or let this one only watch",
        ),
        _ if claim == Some(cluster) => Verdict::Proceed,
        (None, Some(elder)) if has(elder, "KafkaReadable", "False") => refuse(
            elder,
            ", and its Kafka cluster must be read to show that it is another",
        ),
        (None, Some(_)) => Verdict::Wait,
        (None, None) => Verdict::Record(Some(cluster.to_owned())),
    }
}

fn has(group: &ConsumerGroup, kind: &str, state: &str) -> bool {
    let condition = group.status.as_ref().and_then(|it| it.condition(kind));
    condition.is_some_and(|it| it.status == state)
}

fn was_refused(group: &ConsumerGroup) -> bool {
    let mut conditions = group.status.iter().flat_map(|status| &status.conditions);
    conditions.any(|condition| condition.reason == TAKEN)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::group_with;
    use crate::plan::stalled_status;

    /// With equal ages, the earlier name is the elder.
    fn group(name: &str, claim: Option<&str>) -> ConsumerGroup {
        let mut group = group_with(json!({}));
        group.metadata.name = Some(name.into());
        group.status.get_or_insert_default().claimed_cluster = claim.map(String::from);
        group
    }

    fn is_refused(verdict: Verdict) -> bool {
        matches!(verdict, Verdict::Refuse(fault) if fault.reason == "GroupTaken")
    }

    #[test]
    fn the_holder_keeps_the_group_even_against_an_elder() {
        let (elder, holder) = (group("a", None), group("b", Some("east")));

        assert!(is_refused(judge(&elder, Ok("east"), &[&holder])));
        assert_eq!(judge(&holder, Ok("east"), &[&elder]), Verdict::Proceed);
    }

    #[test]
    fn the_same_group_id_on_another_cluster_is_another_group() {
        let verdict = judge(&group("b", None), Ok("west"), &[&group("a", Some("east"))]);

        assert_eq!(verdict, Verdict::Record(Some("west".into())));
    }

    #[test]
    fn a_move_to_a_cluster_where_the_group_is_taken_is_refused() {
        assert!(is_refused(judge(
            &group("a", Some("west")),
            Ok("east"),
            &[&group("b", Some("east"))]
        )));
    }

    #[test]
    fn a_refused_move_stays_refused_while_the_cluster_is_unreadable() {
        let (mut mover, holder) = (group("a", Some("west")), group("b", Some("east")));
        let Verdict::Refuse(fault) = judge(&mover, Ok("east"), &[&holder]) else {
            panic!("the move is let through");
        };
        let before = mover.status.clone().unwrap();
        let (status, _) = stalled_status(before, fault, &mover, jiff::Timestamp::UNIX_EPOCH);
        mover.status = Some(status);

        assert!(is_refused(judge(&mover, Err("down".into()), &[&holder])));
        assert_eq!(judge(&mover, Ok("west"), &[&holder]), Verdict::Proceed);
    }

    #[test]
    fn of_two_applied_together_the_elder_claims_first() {
        let (elder, younger) = (group("a", None), group("b", None));

        assert_eq!(judge(&younger, Ok("east"), &[&elder]), Verdict::Wait);
        assert_eq!(
            judge(&elder, Ok("east"), &[&younger]),
            Verdict::Record(Some("east".into()))
        );
    }

    #[test]
    fn one_that_finds_another_claim_beside_its_own_withdraws() {
        let verdict = judge(
            &group("a", Some("east")),
            Ok("east"),
            &[&group("b", Some("east"))],
        );

        assert_eq!(verdict, Verdict::Record(None));
    }

    #[test]
    fn an_unreadable_cluster_stops_only_a_newcomer_that_has_a_rival() {
        let (holder, newcomer, down) = (group("a", Some("east")), group("b", None), || {
            Err("down".into())
        });

        assert_eq!(judge(&holder, down(), &[&newcomer]), Verdict::Proceed);
        assert_eq!(judge(&newcomer, down(), &[]), Verdict::Proceed);
        assert!(is_refused(judge(&newcomer, down(), &[&holder])));
    }

    #[test]
    fn a_watcher_is_nobodys_rival_and_gives_up_its_claim() {
        let mut watcher = group("a", Some("east"));
        watcher.spec.template = None;

        assert!(!is_rival(&group("b", None), &watcher));
        assert_eq!(judge(&watcher, Ok("east"), &[]), Verdict::Record(None));
    }
}
