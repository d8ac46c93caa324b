//! The only request that brings records, of which only the batches' headers are used.

use std::sync::Arc;

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::FetchRequest;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::fetch_response::PartitionData;

use super::Error;
use super::broker::Broker;
use super::layout::{Layout, by_topic};
use crate::lag::{Batches, Fetched, MOST_FETCH_BYTES, PartitionId};

const LAST_VERSION_WITH_TOPIC_NAMES: i16 = 12;
/// Room in an answer for what is said about a partition, its topic's name included.
const FRAMING_BYTES: u32 = 320;

/// An offset, and the bytes to ask for from there.
type Span = (i64, u32);

impl Layout {
    /// A partition whose leader fails is left out.
    pub async fn fetch(
        &self,
        spans: Vec<(PartitionId, Span)>,
        read_committed: bool,
    ) -> Vec<(PartitionId, Fetched)> {
        let ask = |leader, share| fetch(leader, share, read_committed);
        let answers = self.ask_leaders(spans, ask).await;
        answers.into_iter().flatten().collect()
    }
}

async fn fetch(
    leader: Arc<Broker>,
    mut spans: Vec<(PartitionId, Span)>,
    read_committed: bool,
) -> Vec<(PartitionId, Fetched)> {
    spans.sort();
    let wanted: u32 = spans.iter().map(|(_, (_, bytes))| bytes).sum();
    let mut request = FetchRequest::default()
        .with_max_bytes(wanted as i32)
        .with_isolation_level(read_committed.into());
    for (topic, partitions) in by_topic(spans.clone()) {
        let partition = |(index, (offset, bytes)): (i32, Span)| {
            FetchPartition::default()
                .with_partition(index)
                .with_fetch_offset(offset)
                .with_partition_max_bytes(bytes as i32)
        };
        let partitions = partitions.into_iter().map(partition).collect();
        let topic = FetchTopic::default().with_topic(topic);
        request.topics.push(topic.with_partitions(partitions));
    }

    // Whatever the limits, the broker sends the first partition's first batch whole.
    let most = wanted + MOST_FETCH_BYTES + FRAMING_BYTES * spans.len() as u32;
    let answer = leader.ask_for_at_most(most, &request, LAST_VERSION_WITH_TOPIC_NAMES);
    let topics = match answer.await {
        Ok(answer) => answer.responses,
        Err(Error::TooLarge(_)) => return vec![(spans.swap_remove(0).0, Fetched::TooLarge)],
        Err(_) => vec![],
    };
    let mut fetched = vec![];
    for answer in topics {
        let topic: Arc<str> = answer.topic.as_str().into();
        for partition in answer.partitions {
            let (topic, index) = (topic.clone(), partition.partition_index);
            fetched.extend(outcome(partition).map(|it| (PartitionId { topic, index }, it)));
        }
    }
    fetched
}

fn outcome(partition: PartitionData) -> Option<Fetched> {
    let aborted = partition.aborted_transactions.iter().flatten();
    match partition.error_code.err() {
        None => Some(Fetched::Batches(Batches {
            aborted: aborted
                .map(|it| (it.first_offset, it.producer_id.0))
                .collect(),
            bytes: partition.records.unwrap_or_default(),
        })),
        Some(ResponseError::TopicAuthorizationFailed) => Some(Fetched::Denied),
        Some(_) => None,
    }
}
