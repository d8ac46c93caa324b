//! One shared client for each Kafka cluster and set of credentials.

use std::sync::Arc;

use kafka_protocol::messages::{
    ConsumerGroupDescribeResponse, DescribeGroupsResponse, OffsetFetchResponse,
};

use super::batches::Batches;
use super::brokers::Brokers;
use super::coordinators::{Coordinators, GroupBatches};
use super::layout::MetadataBatches;
use super::offsets::OffsetBatches;
use super::topics::TopicList;
use super::{Access, Error};
use crate::sharing::Shared;

/// The clients in use. One lasts as long as some group holds it.
#[derive(Default)]
pub struct Clusters(Shared<Access, Cluster>);

impl Clusters {
    /// Without access, a client whose every request fails with the cause, as if Kafka were down.
    pub fn connect(&self, access: &Result<Access, Error>) -> Arc<Cluster> {
        match access {
            Ok(access) => self
                .0
                .get_or_make(access, || Cluster::new(Brokers::new(access))),
            Err(cause) => Arc::new(Cluster::new(Brokers::unreachable(cause.clone()))),
        }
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
