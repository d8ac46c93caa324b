//! Where each partition's log starts and ends, and how far the group has got.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use kafka_protocol::error::ResponseError;
use kafka_protocol::messages::ListOffsetsRequest;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};

use super::batches::Batches;
use super::broker::Broker;
use super::commits::Commits;
use super::layout::{Layout, by_topic};
use super::{Cluster, Error, Subscription};
use crate::clock;
use crate::lag::{Offsets, PartitionId, PartitionOffsets, Position};

/// Each partition's offset and timestamp, or Kafka's error code.
type Listed = HashMap<PartitionId, Result<(i64, i64), i16>>;

/// A request cannot name a partition twice, so each bound has a lane of its own at each leader.
pub(super) type OffsetBatches = Batches<(String, Bound), PartitionId, Listed>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Bound {
    Start,
    End { read_committed: bool },
}

#[derive(Default)]
pub(super) struct LogOffsets {
    pub known: HashMap<PartitionId, i64>,
    /// Why the first leader that did not answer did not.
    pub fault: Option<Error>,
}

impl Cluster {
    /// With them comes the cause, if some leader did not answer. If none did, that is the error.
    pub(super) async fn offsets(
        &self,
        subscription: &Subscription,
        layout: &Layout,
    ) -> Result<(Offsets, Option<Error>), Error> {
        // In this order a commit is before its start only if messages were lost, and past its end
        // only if the log was truncated.
        let starts = self.log_offsets(layout, Bound::Start).await?;
        let commits = match layout.partitions.is_empty() {
            true => Commits::new(),
            false => self.commits(&subscription.group).await?,
        };
        // Stamped now, or a leader that never answers would make the others' ends look newer.
        let at = clock::now();
        let read_committed = subscription.read_committed;
        let ends = self
            .log_offsets(layout, Bound::End { read_committed })
            .await?;
        let position = |id: &PartitionId| {
            Some(Position {
                start: *starts.known.get(id)?,
                end: *ends.known.get(id)?,
                committed: commits.get(id).map(|(offset, _)| *offset),
            })
        };
        let partitions = layout.partitions.keys().map(|id| PartitionOffsets {
            id: id.clone(),
            position: position(id),
        });
        let partitions: Vec<_> = partitions.collect();
        match ends.fault.or(starts.fault) {
            Some(fault) if partitions.iter().all(|it| it.position.is_none()) => Err(fault),
            fault => Ok((Offsets { at, partitions }, fault)),
        }
    }

    pub(super) async fn log_offsets(
        &self,
        layout: &Layout,
        bound: Bound,
    ) -> Result<LogOffsets, Error> {
        let ask = |leader: Arc<Broker>, share: Vec<(PartitionId, ())>| async move {
            let ids: Vec<PartitionId> = share.into_iter().map(|(id, ())| id).collect();
            let lane = (leader.address.clone(), bound);
            let (timestamp, read_committed) = match bound {
                Bound::Start => (-2, false),
                Bound::End { read_committed } => (-1, read_committed),
            };
            let send = move |ids: BTreeSet<PartitionId>| {
                let times = ids.into_iter().map(|id| (id, timestamp)).collect();
                list(leader, times, read_committed)
            };
            let listed = self.list_offsets.ask(lane, &ids, send).await?;
            Ok::<_, Error>((ids, listed))
        };
        let partitions: Vec<_> = layout
            .partitions
            .keys()
            .map(|id| (id.clone(), ()))
            .collect();
        let mut offsets = LogOffsets::default();
        for answer in layout.ask_leaders(partitions, ask).await {
            let (ids, listed) = match answer {
                Ok(answer) => answer,
                Err(error) => {
                    offsets.fault.get_or_insert(error);
                    continue;
                }
            };
            for id in ids {
                match listed.get(&id) {
                    Some(&Ok((offset, _))) if offset >= 0 => {
                        offsets.known.insert(id, offset);
                    }
                    Some(&Err(code)) if code == ResponseError::TopicAuthorizationFailed.code() => {
                        return Err(Error::denied_on_topic("Describe", &id.topic));
                    }
                    _ => {}
                }
            }
        }
        Ok(offsets)
    }
}

impl Layout {
    /// The offset and timestamp of the first record at or after each time, if there is one. A
    /// partition whose leader fails is left out.
    pub async fn look_up(
        &self,
        times: Vec<(PartitionId, i64)>,
    ) -> Vec<(PartitionId, Option<(i64, i64)>)> {
        let ask = |leader, share: Vec<(PartitionId, i64)>| {
            list(leader, share.into_iter().collect(), false)
        };
        let answers = self.ask_leaders(times, ask).await.into_iter().flatten();
        answers
            .flatten()
            .filter_map(|(id, found)| Some((id, Some(found.ok()?).filter(|it| it.0 >= 0))))
            .collect()
    }
}

async fn list(
    leader: Arc<Broker>,
    times: BTreeMap<PartitionId, i64>,
    read_committed: bool,
) -> Result<Listed, Error> {
    let partition = |(index, timestamp)| {
        ListOffsetsPartition::default()
            .with_partition_index(index)
            .with_timestamp(timestamp)
    };
    let mut request = ListOffsetsRequest::default()
        .with_replica_id((-1).into())
        .with_isolation_level(read_committed.into());
    for (name, partitions) in by_topic(times.clone()) {
        let partitions = partitions.into_iter().map(partition).collect();
        let topic = ListOffsetsTopic::default().with_name(name);
        request.topics.push(topic.with_partitions(partitions));
    }
    let mut listed = Listed::new();
    for answer in leader.ask(&request, 7).await?.topics {
        let topic: Arc<str> = answer.name.as_str().into();
        for partition in answer.partitions {
            let id = PartitionId {
                topic: topic.clone(),
                index: partition.partition_index,
            };
            let offset = match partition.error_code {
                0 => Ok((partition.offset, partition.timestamp)),
                code => Err(code),
            };
            listed.extend(times.get_key_value(&id).map(|(id, _)| (id.clone(), offset)));
        }
    }
    Ok(listed)
}
