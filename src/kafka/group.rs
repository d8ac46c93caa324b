//! Changes to a group: removing members, and setting its configs.

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::incremental_alter_configs_request::{
    AlterConfigsResource, AlterableConfig,
};
use kafka_protocol::messages::leave_group_request::MemberIdentity;
use kafka_protocol::messages::{GroupId, IncrementalAlterConfigsRequest, LeaveGroupRequest};

use super::wire::string;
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
        let mut outcome = Removed::default();
        // Asked afresh, since the last reading can be from before the member closed.
        if departures.iter().any(|departure| departure.unless_released) {
            let members = self
                .describe_consumer_group(group)
                .await?
                .into_iter()
                .flat_map(|group| group.members);
            let released = members.filter(|member| member.member_epoch == RELEASED_EPOCH);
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
        let response = self.coordinators.ask(group, &request, 5).await?;
        let check = |code: i16| match code.err() {
            Some(ResponseError::UnknownMemberId | ResponseError::FencedInstanceId) => Ok(()),
            _ => self.coordinators.check(code, "Read", group),
        };
        check(response.error_code)?;
        for member in response.members {
            check(member.error_code)?;
            outcome
                .removed
                .extend((member.error_code == 0).then(|| member.member_id.to_string()));
        }
        Ok(outcome)
    }

    pub async fn set_group_config(
        &self,
        group: &str,
        name: &str,
        value: &str,
    ) -> Result<(), Error> {
        let resource = AlterConfigsResource::default()
            .with_resource_type(GROUP_RESOURCE)
            .with_resource_name(string(group))
            .with_configs(vec![
                AlterableConfig::default()
                    .with_name(string(name))
                    .with_value(Some(string(value))),
            ]);
        let request = IncrementalAlterConfigsRequest::default().with_resources(vec![resource]);
        for response in self.coordinators.ask(group, &request, 1).await?.responses {
            match (
                self.coordinators
                    .check(response.error_code, "AlterConfigs", group),
                response.error_message,
            ) {
                (Err(Error::Refused(_)), Some(message)) => {
                    return Err(Error::Refused(message.to_string()));
                }
                (outcome, _) => outcome?,
            }
        }
        Ok(())
    }
}
