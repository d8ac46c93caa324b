//! Which partitions a group's topics have and who leads each, and requests to those leaders.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures::future::join_all;
use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::metadata_response::MetadataResponseTopic;
use kafka_protocol::messages::{MetadataRequest, TopicName};

use super::allowance::too_many_partitions;
use super::batches::Batches;
use super::broker::Broker;
use super::brokers::{Brokers, MAX_NAME_BYTES};
use super::wire::string;
use super::{Cluster, Error};
use crate::lag::PartitionId;

/// For one group, whose reading and pass must each take far less than the time between readings.
const MAX_PARTITIONS: usize = 20_000;

pub(super) type MetadataBatches = Batches<(), String, Metadata>;

pub(super) struct Metadata {
    cluster_id: Option<String>,
    brokers: HashMap<i32, Arc<Broker>>,
    pub topics: HashMap<String, MetadataResponseTopic>,
}

impl Metadata {
    /// Of every topic if none is named.
    pub async fn read(brokers: &Brokers, topics: Option<BTreeSet<String>>) -> Result<Self, Error> {
        let named = |name: &String| {
            MetadataRequestTopic::default().with_name(Some(TopicName(string(name))))
        };
        let request = MetadataRequest::default()
            .with_topics(topics.map(|topics| topics.iter().map(named).collect()))
            .with_allow_auto_topic_creation(false);
        let response = brokers.ask_any(&request, 12).await?;
        let by_name =
            |topic: MetadataResponseTopic| Some((topic.name.as_ref()?.to_string(), topic));
        Ok(Self {
            brokers: brokers.learn(&response)?,
            cluster_id: response
                .cluster_id
                .filter(|id| id.len() <= MAX_NAME_BYTES)
                .map(|id| id.to_string()),
            topics: response.topics.into_iter().filter_map(by_name).collect(),
        })
    }
}

#[derive(Default)]
pub(super) struct Layout {
    pub cluster_id: Option<String>,
    pub topic_ids: BTreeMap<Arc<str>, u128>,
    /// Every partition, with its leader if it has one.
    pub partitions: BTreeMap<PartitionId, Option<Arc<Broker>>>,
    /// The topics that do not exist.
    pub missing: Vec<String>,
    pub brokers: Vec<Arc<Broker>>,
}

impl Cluster {
    /// Asked afresh each time: an old topic id would pass a recreated topic off as the same.
    pub(super) async fn layout(&self, topics: &[String]) -> Result<Layout, Error> {
        let brokers = self.brokers.clone();
        let read = move |topics| async move { Metadata::read(&brokers, Some(topics)).await };
        let metadata = self.metadata.ask((), topics, read).await?;
        let mut layout = Layout {
            cluster_id: metadata.cluster_id.clone(),
            brokers: metadata.brokers.values().cloned().collect(),
            ..Layout::default()
        };
        for name in topics {
            let topic = metadata.topics.get(name);
            let topic = topic.ok_or_else(|| Error::left_out("topic", name))?;
            match topic.error_code.err() {
                None => layout.add(name.as_str().into(), topic, &metadata.brokers)?,
                Some(ResponseError::UnknownTopicOrPartition) => layout.missing.push(name.clone()),
                Some(ResponseError::TopicAuthorizationFailed) => {
                    return Err(Error::denied_on_topic("Describe", name));
                }
                Some(error) => return Err(Error::Refused(format!("topic {name:?}: {error}"))),
            }
        }
        Ok(layout)
    }
}

impl Layout {
    fn add(
        &mut self,
        name: Arc<str>,
        topic: &MetadataResponseTopic,
        brokers: &HashMap<i32, Arc<Broker>>,
    ) -> Result<(), Error> {
        if self.partitions.len() + topic.partitions.len() > MAX_PARTITIONS {
            return Err(too_many_partitions(format!(
                "the group's topics have over {MAX_PARTITIONS} partitions, the most that the operator follows"
            )));
        }
        for partition in &topic.partitions {
            let id = PartitionId {
                topic: name.clone(),
                index: partition.partition_index,
            };
            let leader = brokers.get(&partition.leader_id.0).cloned();
            self.partitions.insert(id, leader);
        }
        if !topic.topic_id.is_nil() {
            self.topic_ids.insert(name, topic.topic_id.as_u128());
        }
        Ok(())
    }

    /// Calls `ask` for all leaders at once, each with its share of `items` in their order.
    /// Partitions that have no leader are left out.
    pub async fn ask_leaders<T, Asked: Future>(
        &self,
        items: impl IntoIterator<Item = (PartitionId, T)>,
        ask: impl Fn(Arc<Broker>, Vec<(PartitionId, T)>) -> Asked,
    ) -> Vec<Asked::Output> {
        let mut shares = BTreeMap::new();
        for item in items {
            if let Some(Some(leader)) = self.partitions.get(&item.0) {
                let share = shares.entry(&leader.address);
                share
                    .or_insert_with(|| (leader.clone(), vec![]))
                    .1
                    .push(item);
            }
        }
        let mut asked = vec![];
        for (leader, share) in shares.into_values() {
            asked.push(ask(leader, share));
        }
        join_all(asked).await
    }
}

/// Groups `items` as requests want them.
pub(super) fn by_topic<T>(
    items: impl IntoIterator<Item = (PartitionId, T)>,
) -> Vec<(TopicName, Vec<(i32, T)>)> {
    let mut topics: BTreeMap<Arc<str>, Vec<(i32, T)>> = BTreeMap::new();
    for (id, item) in items {
        topics.entry(id.topic).or_default().push((id.index, item));
    }
    let topics = topics.into_iter();
    topics
        .map(|(name, items)| (TopicName(string(&name)), items))
        .collect()
}
