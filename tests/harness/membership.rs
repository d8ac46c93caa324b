//! A group as the broker describes it, under either protocol.

use anyhow::Result;
use bytes::Buf;
use kafka_protocol::messages::{
    ApiKey, ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse,
    ConsumerProtocolAssignment, DescribeGroupsRequest, DescribeGroupsResponse, GroupId,
    consumer_group_describe_response as consumer, describe_groups_response as classic,
};
use kafka_protocol::protocol::{Decodable, StrBytes};
use serde::Serialize;

use super::broker::{Broker, text};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Protocol {
    Classic,
    Consumer,
}

#[derive(Debug)]
pub struct Membership {
    pub protocol: Protocol,
    pub state: String,
    pub assignor: String,
    pub members: Vec<Member>,
}

#[derive(Debug, PartialEq)]
pub struct Member {
    pub id: String,
    pub instance_id: Option<String>,
    /// Only KIP-848 reports it.
    pub rack: Option<String>,
    pub partitions: usize,
}

impl Broker {
    pub fn describe(&self, group: &str) -> Result<Membership> {
        let ids = vec![GroupId(text(group))];
        let request = ConsumerGroupDescribeRequest::default().with_group_ids(ids.clone());
        let mut reply: ConsumerGroupDescribeResponse =
            self.ask_coordinator(group, ApiKey::ConsumerGroupDescribe, 0, request)?;
        let described = reply.groups.remove(0);
        if described.error_code == 0 {
            return Ok(Membership {
                protocol: Protocol::Consumer,
                state: described.group_state.to_string(),
                assignor: described.assignor_name.to_string(),
                members: described.members.into_iter().map(consumer_member).collect(),
            });
        }
        let request = DescribeGroupsRequest::default().with_groups(ids);
        let mut reply: DescribeGroupsResponse =
            self.ask_coordinator(group, ApiKey::DescribeGroups, 5, request)?;
        let described = reply.groups.remove(0);
        anyhow::ensure!(described.error_code == 0, "error {}", described.error_code);
        Ok(Membership {
            protocol: Protocol::Classic,
            state: described.group_state.to_string(),
            assignor: described.protocol_data.to_string(),
            members: described
                .members
                .into_iter()
                .map(classic_member)
                .collect::<Result<_>>()?,
        })
    }
}

fn consumer_member(member: consumer::Member) -> Member {
    Member {
        id: member.member_id.to_string(),
        instance_id: member.instance_id.as_ref().map(StrBytes::to_string),
        rack: member.rack_id.as_ref().map(StrBytes::to_string),
        partitions: member
            .assignment
            .topic_partitions
            .iter()
            .map(|it| it.partitions.len())
            .sum(),
    }
}

fn classic_member(member: classic::DescribedGroupMember) -> Result<Member> {
    let mut encoded = member.member_assignment;
    let topics = match encoded.try_get_i16() {
        Ok(version) => ConsumerProtocolAssignment::decode(&mut encoded, version)?,
        Err(_) => Default::default(),
    };
    Ok(Member {
        id: member.member_id.to_string(),
        instance_id: member.group_instance_id.as_ref().map(StrBytes::to_string),
        rack: None,
        partitions: topics
            .assigned_partitions
            .iter()
            .map(|it| it.partitions.len())
            .sum(),
    })
}
