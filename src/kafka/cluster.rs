//! One shared client for each Kafka cluster.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use kafka_protocol::messages::{
    ConsumerGroupDescribeResponse, DescribeGroupsResponse, OffsetFetchResponse,
};
use parking_lot::Mutex;

use super::batches::Batches;
use super::brokers::Brokers;
use super::coordinators::{Coordinators, GroupBatches};
use super::layout::MetadataBatches;
use super::offsets::OffsetBatches;
use super::topics::TopicList;

/// The clients in use. One lasts as long as some group holds it.
#[derive(Default)]
pub struct Clusters(Mutex<HashMap<Vec<String>, Weak<Cluster>>>);

impl Clusters {
    pub fn connect(&self, mut brokers: Vec<String>) -> Arc<Cluster> {
        brokers.sort();
        brokers.dedup();
        let mut clusters = self.0.lock();
        if let Some(cluster) = clusters.get(&brokers).and_then(Weak::upgrade) {
            return cluster;
        }
        let cluster = Arc::new(Cluster::new(Brokers::new(&brokers)));
        clusters.retain(|_, cluster| cluster.strong_count() > 0);
        clusters.insert(brokers, Arc::downgrade(&cluster));
        cluster
    }
}

pub struct Cluster {
    pub(super) brokers: Arc<Brokers>,
    pub(super) coordinators: Coordinators,
    pub(super) topic_list: TopicList,
    pub(super) metadata: MetadataBatches,
    pub(super) list_offsets: OffsetBatches,
    pub(super) offset_fetch: GroupBatches<OffsetFetchResponse>,
    pub(super) describe_classic: GroupBatches<DescribeGroupsResponse>,
    pub(super) describe_modern: GroupBatches<ConsumerGroupDescribeResponse>,
}

impl Cluster {
    fn new(brokers: Brokers) -> Self {
        const GROUPS: usize = 50;
        const TOPICS: usize = 200;
        const PARTITIONS: usize = 5000;
        let brokers = Arc::new(brokers);
        Self {
            coordinators: Coordinators::new(brokers.clone()),
            brokers,
            topic_list: TopicList::default(),
            metadata: Batches::new(TOPICS),
            list_offsets: Batches::new(PARTITIONS),
            offset_fetch: Batches::new(GROUPS),
            describe_classic: Batches::new(GROUPS),
            describe_modern: Batches::new(GROUPS),
        }
    }
}
