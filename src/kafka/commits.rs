//! Reads a group's commits, and makes a sleeping group's last.
//!
//! An empty group's offsets expire after `offsets.retention.minutes`, and committing them again
//! does not extend a classic group's. But OffsetCommit up to version 4 carries a retention of its
//! own, which overrides the broker's under both protocols and holds while the operator is down.

use std::collections::HashMap;

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::{GroupId, OffsetCommitRequest, OffsetFetchRequest, TopicName};
use kafka_protocol::protocol::StrBytes;

use super::wire::string;
use super::{Cluster, Error};
use crate::lag::PartitionId;

const LAST_VERSION_WITH_RETENTION: i16 = 4;
const LAST_VERSION_FOR_ONE_GROUP: i16 = 7;
const RETENTION_MS: i64 = 10 * 365 * 24 * 3600 * 1000;

/// Each commit with its metadata, in which Kafka Streams keeps state.
pub type Commits = HashMap<PartitionId, (i64, Option<StrBytes>)>;

impl Cluster {
    pub(super) async fn commits(&self, group: &str) -> Result<Commits, Error> {
        let request = OffsetFetchRequest::default()
            .with_group_id(GroupId(string(group)))
            .with_topics(None);
        let response = self
            .coordinators
            .ask(group, &request, LAST_VERSION_FOR_ONE_GROUP)
            .await?;
        self.coordinators
            .check(response.error_code, "Describe", group)?;
        let mut commits = Commits::new();
        for topic in response.topics {
            for partition in topic.partitions {
                // A commit that could not be read must not pass for none, or it would be overwritten.
                self.coordinators
                    .check(partition.error_code, "Describe", group)?;
                let id = PartitionId {
                    topic: topic.name.as_str().into(),
                    index: partition.partition_index,
                };
                commits.extend(
                    (partition.committed_offset >= 0)
                        .then_some((id, (partition.committed_offset, partition.metadata))),
                );
            }
        }
        Ok(commits)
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

/// `offsets` come sorted by partition.
fn commit_request<'a>(
    group: &str,
    offsets: impl Iterator<Item = (&'a PartitionId, (i64, Option<StrBytes>))>,
) -> OffsetCommitRequest {
    let mut topics: Vec<OffsetCommitRequestTopic> = vec![];
    for (id, (offset, metadata)) in offsets {
        let partition = OffsetCommitRequestPartition::default()
            .with_partition_index(id.index)
            .with_committed_offset(offset)
            .with_committed_metadata(metadata);
        match topics
            .last_mut()
            .filter(|topic| topic.name.as_str() == &*id.topic)
        {
            Some(topic) => topic.partitions.push(partition),
            None => topics.push(
                OffsetCommitRequestTopic::default()
                    .with_name(TopicName(string(&id.topic)))
                    .with_partitions(vec![partition]),
            ),
        }
    }
    OffsetCommitRequest::default()
        .with_group_id(GroupId(string(group)))
        .with_retention_time_ms(RETENTION_MS)
        .with_topics(topics)
}
