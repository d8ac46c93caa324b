//! Requests to a group's coordinator that go over [`Connection`].

use std::collections::HashMap;

use bytes::{Buf, Bytes};

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::incremental_alter_configs_request::{
    AlterConfigsResource, AlterableConfig,
};
use kafka_protocol::messages::leave_group_request::MemberIdentity;
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, DescribeGroupsRequest, GroupId, IncrementalAlterConfigsRequest,
    LeaveGroupRequest, consumer_group_describe_response,
};

use super::wire::{Connection, check, string};
use super::{Cluster, Error};
use crate::plan::Departure;

/// The epoch of a KIP-848 static member that has closed and left its id to a successor.
const RELEASED_EPOCH: i32 = -2;
const GROUP_RESOURCE: i8 = 32;

/// Member ids by what became of them. The others were gone already.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Removed {
    pub removed: Vec<String>,
    pub released: Vec<String>,
}

impl Cluster {
    /// One request for all of them, and so one rebalance.
    pub async fn remove_members(
        &self,
        group: &str,
        departures: &[Departure],
    ) -> Result<Removed, Error> {
        self.at_coordinator(group, async |mut coordinator| {
            let mut outcome = Removed::default();
            if departures.iter().any(|departure| departure.unless_released) {
                let members = describe_consumer_group(&mut coordinator, group).await?;
                let released = members
                    .iter()
                    .filter(|member| member.member_epoch == RELEASED_EPOCH);
                outcome.released = released
                    .map(|member| member.member_id.to_string())
                    .collect();
            }
            let leaving: Vec<MemberIdentity> = departures
                .iter()
                .filter(|departure| {
                    !(departure.unless_released && outcome.released.contains(&departure.member_id))
                })
                .map(|departure| {
                    MemberIdentity::default()
                        .with_member_id(string(&departure.member_id))
                        .with_group_instance_id(departure.instance_id.as_deref().map(string))
                        .with_reason(Some(string("its process has ended")))
                })
                .collect();
            if leaving.is_empty() {
                return Ok(outcome);
            }
            let request = LeaveGroupRequest::default()
                .with_group_id(GroupId(string(group)))
                .with_members(leaving);
            let response = coordinator.send(&request).await?;
            if response.error_code.err() != Some(ResponseError::UnknownMemberId) {
                check(response.error_code, "Read", group)?;
            }
            for member in response.members {
                match member.error_code.err() {
                    None => outcome.removed.push(member.member_id.to_string()),
                    Some(ResponseError::UnknownMemberId | ResponseError::FencedInstanceId) => {}
                    Some(_) => check(member.error_code, "Read", group)?,
                }
            }
            Ok(outcome)
        })
        .await
    }

    pub async fn set_group_config(
        &self,
        group: &str,
        name: &str,
        value: &str,
    ) -> Result<(), Error> {
        self.at_coordinator(group, async |mut coordinator| {
            let resource = AlterConfigsResource::default()
                .with_resource_type(GROUP_RESOURCE)
                .with_resource_name(string(group))
                .with_configs(vec![
                    AlterableConfig::default()
                        .with_name(string(name))
                        .with_value(Some(string(value))),
                ]);
            let request = IncrementalAlterConfigsRequest::default().with_resources(vec![resource]);
            for response in coordinator.send(&request).await?.responses {
                check(response.error_code, "AlterConfigs", group).map_err(|error| {
                    match (error, response.error_message) {
                        (Error::Refused(_), Some(message)) => Error::Refused(message.to_string()),
                        (error, _) => error,
                    }
                })?;
            }
            Ok(())
        })
        .await
    }

    /// The topics of each member that subscribes by name, by member id.
    pub(super) async fn subscriptions(
        &self,
        group: &str,
        consumer_protocol: bool,
    ) -> Result<HashMap<String, Vec<String>>, Error> {
        self.at_coordinator(group, async |mut coordinator| {
            if consumer_protocol {
                let members = describe_consumer_group(&mut coordinator, group)
                    .await?
                    .into_iter();
                return Ok(members
                    .filter(|member| {
                        member
                            .subscribed_topic_regex
                            .as_ref()
                            .is_none_or(|regex| regex.is_empty())
                    })
                    .map(|member| {
                        let topics = member
                            .subscribed_topic_names
                            .iter()
                            .map(|topic| topic.to_string());
                        (member.member_id.to_string(), topics.collect())
                    })
                    .collect());
            }
            let request =
                DescribeGroupsRequest::default().with_groups(vec![GroupId(string(group))]);
            let members = coordinator
                .send(&request)
                .await?
                .groups
                .into_iter()
                .flat_map(|group| group.members);
            Ok(members
                .filter_map(|member| {
                    Some((
                        member.member_id.to_string(),
                        subscribed_topics(member.member_metadata)?,
                    ))
                })
                .collect())
        })
        .await
    }
}

async fn describe_consumer_group(
    coordinator: &mut Connection,
    group: &str,
) -> Result<Vec<consumer_group_describe_response::Member>, Error> {
    let request =
        ConsumerGroupDescribeRequest::default().with_group_ids(vec![GroupId(string(group))]);
    let described = coordinator
        .send(&request)
        .await?
        .groups
        .pop()
        .unwrap_or_default();
    check(described.error_code, "Describe", group)?;
    Ok(described.members)
}

/// Every version of a classic subscription starts with its version and its topics. The bytes are
/// whatever a member sent, so the count in them is not trusted with an allocation.
fn subscribed_topics(mut metadata: Bytes) -> Option<Vec<String>> {
    metadata.try_get_i16().ok()?;
    (0..metadata.try_get_i32().ok()?)
        .map(|_| {
            let length = usize::from(metadata.try_get_u16().ok()?);
            (length <= metadata.len())
                .then(|| String::from_utf8_lossy(&metadata.split_to(length)).into_owned())
        })
        .collect()
}
