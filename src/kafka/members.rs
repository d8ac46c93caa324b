//! Describes a group under either protocol.

use std::cell::Cell;

use bytes::{Buf, Bytes};
use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::describe_groups_response::DescribedGroupMember;
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, DescribeGroupsRequest,
    consumer_group_describe_response as kip_848,
};

use super::{Cluster, Error};
use crate::clock;
use crate::lag::{GroupState, Member, Membership, PartitionId};

/// Of the topics and partitions that a group's members list, all told.
const MAX_LISTED: usize = 500_000;

impl Cluster {
    pub(super) async fn membership(&self, group: &str) -> Result<Membership, Error> {
        // Stamped before the request, since it is sure to show only what happened before that.
        let at = clock::now();
        let request = |ids| DescribeGroupsRequest::default().with_groups(ids);
        let response = self
            .coordinators
            .ask_together(&self.describe_classic, group, request, 5)
            .await?;
        let classic = response
            .groups
            .iter()
            .find(|it| it.group_id.as_str() == group);
        let classic = classic
            .ok_or_else(|| Error::left_out("group", group))?
            .clone();
        self.coordinators
            .check(classic.error_code, "Describe", group)?;

        // This request calls a KIP-848 group dead, as it does one that does not exist.
        let modern = match classic.group_state.as_str() {
            "Dead" => self.describe_consumer_group(group).await?,
            _ => None,
        };
        let consumer_protocol = modern.is_some();
        let (state, assignor, members) = match modern {
            Some(group) => (
                group.group_state,
                group.assignor_name,
                modern_members(group.members)?,
            ),
            None => (
                classic.group_state,
                classic.protocol_data,
                classic_members(classic.members)?,
            ),
        };
        let state = match state.as_str() {
            _ if members.is_empty() => GroupState::Empty,
            "Stable" => GroupState::Stable,
            _ => GroupState::Rebalancing,
        };
        Ok(Membership {
            at,
            state,
            consumer_protocol,
            assignor: assignor.to_string(),
            members,
        })
    }

    /// `None` if there is no such KIP-848 group, or the broker has none at all.
    pub(super) async fn describe_consumer_group(
        &self,
        group: &str,
    ) -> Result<Option<kip_848::DescribedGroup>, Error> {
        let request = |ids| ConsumerGroupDescribeRequest::default().with_group_ids(ids);
        let asked = self
            .coordinators
            .ask_together(&self.describe_modern, group, request, 1);
        let response = match asked.await {
            Err(Error::Unsupported(_)) => return Ok(None),
            response => response?,
        };
        let described = response
            .groups
            .iter()
            .find(|it| it.group_id.as_str() == group);
        let described = described.ok_or_else(|| Error::left_out("group", group))?;
        match described.error_code.err() {
            Some(ResponseError::GroupIdNotFound | ResponseError::UnsupportedVersion) => Ok(None),
            Some(ResponseError::TopicAuthorizationFailed) => Err(Error::NotAuthorized {
                operation: "Describe",
                resource: format!("a topic that group {group:?} reads"),
            }),
            _ => self
                .coordinators
                .check(described.error_code, "Describe", group)
                .map(|()| Some(described.clone())),
        }
    }
}

fn too_many() -> Error {
    Error::TooLarge(format!(
        "the group's members list over {MAX_LISTED} topics and partitions"
    ))
}

fn modern_members(members: Vec<kip_848::Member>) -> Result<Vec<Member>, Error> {
    let topics = members
        .iter()
        .flat_map(|member| &member.assignment.topic_partitions);
    if topics.map(|topic| topic.partitions.len()).sum::<usize>() > MAX_LISTED {
        return Err(too_many());
    }
    Ok(members.into_iter().map(modern_member).collect())
}

fn classic_members(members: Vec<DescribedGroupMember>) -> Result<Vec<Member>, Error> {
    let room = Room(Cell::new(MAX_LISTED + 1));
    let members = members
        .into_iter()
        .map(|member| classic_member(member, &room))
        .collect();
    match room.0.get() {
        0 => Err(too_many()),
        _ => Ok(members),
    }
}

fn modern_member(member: kip_848::Member) -> Member {
    let by_name = member
        .subscribed_topic_regex
        .as_ref()
        .is_none_or(|regex| regex.is_empty());
    let topics = member.assignment.topic_partitions.iter();
    Member {
        id: member.member_id.to_string(),
        instance_id: member.instance_id.map(|id| id.to_string()),
        client_id: member.client_id.to_string(),
        host: address(&member.client_host),
        partitions: topics
            .flat_map(|topic| partition_ids(&topic.topic_name, topic.partitions.clone()))
            .collect(),
        subscription: by_name.then(|| {
            member
                .subscribed_topic_names
                .iter()
                .map(|topic| topic.to_string())
                .collect()
        }),
    }
}

/// Every version of a subscription and of an assignment starts with its version and its topics.
fn classic_member(member: DescribedGroupMember, room: &Room) -> Member {
    let assigned = |bytes: &mut Bytes| {
        Some(partition_ids(
            &text(bytes)?,
            room.list(bytes, |bytes| bytes.try_get_i32().ok())?,
        ))
    };
    Member {
        id: member.member_id.to_string(),
        instance_id: member.group_instance_id.map(|id| id.to_string()),
        client_id: member.client_id.to_string(),
        host: address(&member.client_host),
        partitions: room
            .versioned_list(member.member_assignment, assigned)
            .unwrap_or_default()
            .concat(),
        subscription: room.versioned_list(member.member_metadata, text),
    }
}

fn partition_ids(topic: &str, indexes: Vec<i32>) -> Vec<PartitionId> {
    let first = PartitionId {
        topic: topic.into(),
        index: 0,
    };
    indexes
        .into_iter()
        .map(|index| PartitionId {
            index,
            ..first.clone()
        })
        .collect()
}

/// Brokers give Java's spelling, with a slash first and IPv6 in full.
fn address(host: &str) -> String {
    let host = host.trim_start_matches('/');
    host.parse::<std::net::IpAddr>()
        .map_or_else(|_| host.to_owned(), |ip| ip.to_string())
}

/// How many more elements the lists of one group's members may have. Those bytes are whatever a
/// member sent, and the protocol library would allocate by the counts in them.
struct Room(Cell<usize>);

impl Room {
    fn versioned_list<T>(
        &self,
        mut bytes: Bytes,
        item: impl Fn(&mut Bytes) -> Option<T>,
    ) -> Option<Vec<T>> {
        bytes.try_get_i16().ok()?;
        self.list(&mut bytes, item)
    }

    fn list<T>(&self, bytes: &mut Bytes, item: impl Fn(&mut Bytes) -> Option<T>) -> Option<Vec<T>> {
        (0..bytes.try_get_i32().ok()?)
            .map(|_| {
                self.0.set(self.0.get().checked_sub(1)?);
                item(bytes)
            })
            .collect()
    }
}

fn text(bytes: &mut Bytes) -> Option<String> {
    let length = usize::from(bytes.try_get_u16().ok()?);
    (length <= bytes.len()).then(|| String::from_utf8_lossy(&bytes.split_to(length)).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kafka::wire::string;

    #[test]
    fn a_classic_members_bytes_are_read_and_false_counts_in_them_cost_nothing() {
        let described = |assignment: &'static [u8], metadata: &'static [u8]| {
            let member =
                DescribedGroupMember::default().with_client_host(string("/fd00:0:0:0:0:0:0:1"));
            let member = member
                .with_member_assignment(assignment.into())
                .with_member_metadata(metadata.into());
            classic_members(vec![member]).unwrap().remove(0)
        };

        let sound = described(
            b"\0\x03\0\0\0\x01\0\x01t\0\0\0\x02\0\0\0\x04\0\0\0\x07rest",
            b"\0\x03\0\0\0\x01\0\x01trest",
        );
        let garbled = described(b"\0\0\x7f\xff\xff\xff", b"\0\0\x7f\xff\xff\xff\xff\xff");

        assert_eq!(sound.partitions, partition_ids("t", vec![4, 7]));
        assert_eq!(
            (sound.subscription, sound.host.as_str()),
            (Some(vec!["t".into()]), "fd00::1")
        );
        assert_eq!((garbled.partitions, garbled.subscription), (vec![], None));
    }

    #[test]
    fn members_that_list_without_end_are_refused() {
        let empty_names = [&b"\0\0\x7f\xff\xff\xff"[..], &vec![0; MAX_LISTED]].concat();
        let member = DescribedGroupMember::default().with_member_metadata(empty_names.into());

        assert!(classic_members(vec![member.clone()]).is_ok());
        assert_eq!(classic_members(vec![member; 3]), Err(too_many()));
    }
}
