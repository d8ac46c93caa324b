//! Reads a group's commits, and makes a sleeping group's last.
//!
//! An empty group's offsets expire after `offsets.retention.minutes`, and committing them again
//! does not extend a classic group's. But OffsetCommit up to version 4 carries a retention of its
//! own, which overrides the broker's under both protocols and holds while the operator is down.

use std::collections::HashMap;
use std::sync::Arc;

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;
use kafka_protocol::messages::offset_fetch_response::{
    OffsetFetchResponseGroup, OffsetFetchResponsePartition, OffsetFetchResponsePartitions,
    OffsetFetchResponseTopics,
};
use kafka_protocol::messages::{GroupId, OffsetCommitRequest, OffsetFetchRequest};
use kafka_protocol::protocol::StrBytes;

use super::layout::by_topic;
use super::wire::string;
use super::{Cluster, Error};
use crate::lag::PartitionId;

const LAST_VERSION_WITH_RETENTION: i16 = 4;
const LAST_VERSION_FOR_ONE_GROUP: i16 = 7;
const LAST_VERSION_WITH_NAMES: i16 = 9;
const RETENTION_MS: i64 = 10 * 365 * 24 * 3600 * 1000;

/// Each commit with its metadata, in which Kafka Streams keeps state.
pub type Commits = HashMap<PartitionId, (i64, Option<StrBytes>)>;

impl Cluster {
    pub(super) async fn commits(&self, group: &str) -> Result<Commits, Error> {
        let request = |ids: Vec<GroupId>| {
            let every_topic = OffsetFetchRequestGroup::default().with_topics(None);
            let groups = ids
                .into_iter()
                .map(|id| every_topic.clone().with_group_id(id));
            OffsetFetchRequest::default().with_groups(groups.collect())
        };
        let asked = self.coordinators.ask_together(
            &self.offset_fetch,
            group,
            request,
            LAST_VERSION_WITH_NAMES,
        );
        let ours = match asked.await {
            Err(Error::Unsupported(_)) => self.fetch_alone(group).await?,
            response => {
                let response = response?;
                let ours = response
                    .groups
                    .iter()
                    .find(|it| it.group_id.as_str() == group);
                ours.ok_or_else(|| Error::left_out("group", group))?.clone()
            }
        };
        self.coordinators
            .check(ours.error_code, "Describe", group)?;
        let mut commits = Commits::new();
        for topic in ours.topics {
            let name: Arc<str> = topic.name.as_str().into();
            for partition in topic.partitions {
                // A commit that could not be read must not pass for none, or it would be overwritten.
                self.coordinators
                    .check(partition.error_code, "Describe", group)?;
                if partition.committed_offset >= 0 {
                    let id = PartitionId {
                        topic: name.clone(),
                        index: partition.partition_index,
                    };
                    commits.insert(id, (partition.committed_offset, partition.metadata));
                }
            }
        }
        Ok(commits)
    }

    /// Brokers before Kafka 3.0 take one group a request, and answer in another shape.
    async fn fetch_alone(&self, group: &str) -> Result<OffsetFetchResponseGroup, Error> {
        let request = OffsetFetchRequest::default()
            .with_group_id(GroupId(string(group)))
            .with_topics(None);
        let response = self
            .coordinators
            .ask(group, &request, LAST_VERSION_FOR_ONE_GROUP)
            .await?;
        let partition = |old: OffsetFetchResponsePartition| {
            OffsetFetchResponsePartitions::default()
                .with_partition_index(old.partition_index)
                .with_error_code(old.error_code)
                .with_committed_offset(old.committed_offset)
                .with_metadata(old.metadata)
        };
        let topics = response.topics.into_iter().map(|old| {
            OffsetFetchResponseTopics::default()
                .with_name(old.name)
                .with_partitions(old.partitions.into_iter().map(partition).collect())
        });
        Ok(OffsetFetchResponseGroup::default()
            .with_error_code(response.error_code)
            .with_topics(topics.collect()))
    }

    /// Makes the commits of an empty group last. `starts` are for partitions that have none; no
    /// commit is ever moved.
    pub async fn secure_offsets(
        &self,
        group: &str,
        starts: &[(PartitionId, i64)],
    ) -> Result<(), Error> {
        let mut commits = self.commits(group).await?;
        let offsets = starts
            .iter()
            .map(|(id, start)| (id, commits.remove(id).unwrap_or((*start, None))));
        self.commit(group, commit_request(group, offsets), &[])
            .await
    }

    /// Finds out whether [`Self::secure_offsets`] will be allowed, while the group still has members.
    /// The broker checks the ACLs first, and then refuses the commit as coming from no member.
    pub async fn check_commit_rights(
        &self,
        group: &str,
        partitions: &[(PartitionId, i64)],
    ) -> Result<(), Error> {
        let offsets = partitions.iter().map(|(id, start)| (id, (*start, None)));
        let request = commit_request(group, offsets)
            .with_member_id(string("evenkeel-no-such-member"))
            .with_generation_id_or_member_epoch(i32::MAX);
        self.commit(
            group,
            request,
            &[
                ResponseError::UnknownMemberId,
                ResponseError::IllegalGeneration,
            ],
        )
        .await
    }

    async fn commit(
        &self,
        group: &str,
        request: OffsetCommitRequest,
        expected: &[ResponseError],
    ) -> Result<(), Error> {
        let response = self
            .coordinators
            .ask(group, &request, LAST_VERSION_WITH_RETENTION)
            .await?;
        for topic in response.topics {
            for partition in &topic.partitions {
                match partition.error_code.err() {
                    Some(ResponseError::TopicAuthorizationFailed) => {
                        return Err(Error::denied_on_topic("Read", &topic.name));
                    }
                    Some(error) if expected.contains(&error) => {}
                    _ => self
                        .coordinators
                        .check(partition.error_code, "Read", group)?,
                }
            }
        }
        Ok(())
    }
}

fn commit_request<'a>(
    group: &str,
    offsets: impl Iterator<Item = (&'a PartitionId, (i64, Option<StrBytes>))>,
) -> OffsetCommitRequest {
    let partition = |(index, (offset, metadata))| {
        OffsetCommitRequestPartition::default()
            .with_partition_index(index)
            .with_committed_offset(offset)
            .with_committed_metadata(metadata)
    };
    let topics = by_topic(offsets.map(|(id, commit)| (id.clone(), commit)))
        .into_iter()
        .map(|(name, partitions)| {
            OffsetCommitRequestTopic::default()
                .with_name(name)
                .with_partitions(partitions.into_iter().map(partition).collect())
        })
        .collect();
    OffsetCommitRequest::default()
        .with_group_id(GroupId(string(group)))
        .with_retention_time_ms(RETENTION_MS)
        .with_topics(topics)
}
