//! Whose transaction holds a partition up, as far as the operator's rights let it find out.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use kafka_protocol::messages::describe_producers_request::TopicRequest;
use kafka_protocol::messages::{DescribeProducersRequest, ListTransactionsRequest};

use super::broker::Broker;
use super::layout::{Layout, by_topic};
use crate::lag::{OpenTransaction, PartitionId};

/// A finding names one, and a partition can have very many producers.
const MOST_NAMED: usize = 4;

impl Layout {
    pub async fn name_transactions(&self, mut open: Vec<(&PartitionId, &mut OpenTransaction)>) {
        open.truncate(MOST_NAMED);
        let starts: Vec<_> = (open.iter().map(|(id, it)| ((*id).clone(), it.offset))).collect();
        let answers = self.ask_leaders(starts, producers).await;
        let producers: HashMap<PartitionId, i64> = answers.into_iter().flatten().collect();
        if producers.is_empty() {
            return;
        }

        // Only a transaction's coordinator knows it, and which that is follows from the name.
        let filter = producers.values().map(|id| (*id).into()).collect();
        let request = ListTransactionsRequest::default().with_producer_id_filters(filter);
        let asked: Vec<_> = (self.brokers.iter().map(|it| it.ask(&request, 0))).collect();
        let names: HashMap<i64, String> = (join_all(asked).await.into_iter().flatten())
            .flat_map(|answer| answer.transaction_states)
            .map(|state| (state.producer_id.0, state.transactional_id.to_string()))
            .collect();
        for (id, transaction) in open {
            transaction.producer_id = producers.get(id).copied();
            transaction.transactional_id = producers.get(id).and_then(|it| names.get(it)).cloned();
        }
    }
}

/// The producer whose transaction begins at each offset.
async fn producers(
    leader: Arc<Broker>,
    starts: Vec<(PartitionId, i64)>,
) -> Vec<(PartitionId, i64)> {
    let mut request = DescribeProducersRequest::default();
    for (name, partitions) in by_topic(starts.clone()) {
        let indexes = partitions.into_iter().map(|(index, _)| index).collect();
        let topic = TopicRequest::default().with_name(name);
        request.topics.push(topic.with_partition_indexes(indexes));
    }
    let topics = leader.ask(&request, 0).await.unwrap_or_default().topics;
    let producer = |(id, start): (PartitionId, i64)| {
        let topic = topics.iter().find(|it| it.name.as_str() == &*id.topic)?;
        let partition = (topic.partitions.iter()).find(|it| it.partition_index == id.index)?;
        let mut producers = partition.active_producers.iter();
        let producer = producers.find(|it| it.current_txn_start_offset == start)?;
        Some((id, producer.producer_id.0))
    };
    starts.into_iter().filter_map(producer).collect()
}
