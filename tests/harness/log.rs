//! Setting up a topic's log and a group's commits exactly as a test wants them.

use kafka_protocol::messages::create_topics_request::{
    CreatableReplicaAssignment, CreatableTopic, CreatableTopicConfig,
};
use kafka_protocol::messages::delete_records_request::{
    DeleteRecordsPartition, DeleteRecordsTopic,
};
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::{
    ApiKey, CreateTopicsRequest, CreateTopicsResponse, DeleteRecordsRequest, DeleteRecordsResponse,
    DeleteTopicsRequest, DeleteTopicsResponse, FindCoordinatorRequest, FindCoordinatorResponse,
    GroupId, OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse,
    TopicName,
};
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};

use super::broker::{Broker, text};
use super::scenario::Scenario;
use super::{Millis, PATIENCE, now};

/// Writes single records to one topic. What it has sent is on the broker when a call returns.
pub struct Pen {
    producer: ThreadedProducer<DefaultProducerContext>,
    topic: String,
}

impl Pen {
    pub fn new(broker: &Broker, topic: &str, settings: &[(&str, &str)]) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", broker.address());
        config.set("enable.idempotence", "true");
        for (name, value) in settings {
            config.set(*name, *value);
        }
        Self {
            producer: config.create().unwrap(),
            topic: topic.into(),
        }
    }

    pub fn transactional(broker: &Broker, topic: &str, id: &str) -> Self {
        let settings = [
            ("transactional.id", id),
            ("transaction.timeout.ms", "300000"),
        ];
        let pen = Self::new(broker, topic, &settings);
        pen.producer.init_transactions(PATIENCE).unwrap();
        pen
    }

    pub fn write(&self, partition: i32, count: usize) {
        self.write_stamped(partition, std::iter::repeat_n(now(), count));
    }

    pub fn write_stamped(&self, partition: i32, stamps: impl IntoIterator<Item = Millis>) {
        for stamp in stamps {
            self.send(partition, stamp, b"order");
        }
        self.producer.flush(PATIENCE).unwrap();
    }

    pub fn write_large(&self, partition: i32, bytes: usize) {
        self.send(partition, now(), &vec![0; bytes]);
        self.producer.flush(PATIENCE).unwrap();
    }

    fn send(&self, partition: i32, stamp: Millis, payload: &[u8]) {
        let record = BaseRecord::to(&self.topic).key("key").payload(payload);
        let record = record.partition(partition).timestamp(stamp);
        self.producer.send(record).map_err(|it| it.0).unwrap();
    }

    pub fn begin(&self) {
        self.producer.begin_transaction().unwrap();
    }

    pub fn commit(&self) {
        self.producer.commit_transaction(PATIENCE).unwrap();
    }

    pub fn abort(&self) {
        self.producer.abort_transaction(PATIENCE).unwrap();
    }

    /// The start and the last stable offset.
    pub fn bounds(&self, partition: i32) -> (i64, i64) {
        let client = self.producer.client();
        client
            .fetch_watermarks(&self.topic, partition, PATIENCE)
            .unwrap()
    }
}

impl Broker {
    /// One partition on each of `leaders`.
    pub fn create_topic_with(&self, name: &str, leaders: &[i32], configs: &[(&str, &str)]) {
        let assignment = |(index, leader): (i32, &i32)| {
            CreatableReplicaAssignment::default()
                .with_partition_index(index)
                .with_broker_ids(vec![(*leader).into()])
        };
        let config = |(name, value): &(&str, &str)| {
            CreatableTopicConfig::default()
                .with_name(text(name))
                .with_value(Some(text(value)))
        };
        let topic = CreatableTopic::default()
            .with_name(TopicName(text(name)))
            .with_num_partitions(-1)
            .with_replication_factor(-1)
            .with_assignments((0..).zip(leaders).map(assignment).collect())
            .with_configs(configs.iter().map(config).collect());
        self.create(topic);
    }

    pub(super) fn create(&self, topic: CreatableTopic) {
        let request = CreateTopicsRequest::default()
            .with_topics(vec![topic])
            .with_timeout_ms(60_000);
        let reply: CreateTopicsResponse = self.ask(ApiKey::CreateTopics, 5, request).unwrap();
        assert_eq!(reply.topics[0].error_code, 0, "{reply:?}");
    }

    pub fn delete_topic(&self, name: &str) {
        let request = DeleteTopicsRequest::default()
            .with_topic_names(vec![TopicName(text(name))])
            .with_timeout_ms(60_000);
        let reply: DeleteTopicsResponse = self.ask(ApiKey::DeleteTopics, 5, request).unwrap();
        assert_eq!(reply.responses[0].error_code, 0, "{reply:?}");
    }

    /// Moves the start of partition 0, as retention does.
    pub fn delete_records(&self, topic: &str, before: i64) {
        let topic = DeleteRecordsTopic::default()
            .with_name(TopicName(text(topic)))
            .with_partitions(vec![DeleteRecordsPartition::default().with_offset(before)]);
        let request = DeleteRecordsRequest::default()
            .with_topics(vec![topic])
            .with_timeout_ms(60_000);
        let reply: DeleteRecordsResponse = self.ask(ApiKey::DeleteRecords, 2, request).unwrap();
        assert_eq!(reply.topics[0].partitions[0].error_code, 0, "{reply:?}");
    }

    /// A group's commits, in the order of their topics and partitions.
    pub fn commits(&self, group: &str) -> Vec<i64> {
        let request = OffsetFetchRequest::default()
            .with_group_id(GroupId(text(group)))
            .with_topics(None);
        let reply: OffsetFetchResponse = self.ask(ApiKey::OffsetFetch, 7, request).unwrap();
        let mut commits = vec![];
        for topic in &reply.topics {
            let partitions = topic.partitions.iter();
            commits.extend(
                partitions.map(|it| (&topic.name, it.partition_index, it.committed_offset)),
            );
        }
        commits.sort();
        commits.into_iter().map(|(.., offset)| offset).collect()
    }
}

impl Scenario {
    pub fn pen(&self) -> Pen {
        Pen::new(&self.broker, &self.id, &[])
    }

    /// Commits an offset for each of a topic's first partitions, while the group has no member.
    pub fn commit(&self, topic: &str, offsets: &[i64]) {
        self.commit_as(&self.id, topic, offsets);
    }

    pub fn commit_as(&self, group: &str, topic: &str, offsets: &[i64]) {
        let partition = |(index, offset): (i32, &i64)| {
            OffsetCommitRequestPartition::default()
                .with_partition_index(index)
                .with_committed_offset(*offset)
        };
        let topic = OffsetCommitRequestTopic::default()
            .with_name(TopicName(text(topic)))
            .with_partitions((0..).zip(offsets).map(partition).collect());
        let request = OffsetCommitRequest::default()
            .with_group_id(GroupId(text(group)))
            .with_topics(vec![topic]);
        // A new broker makes its offsets topic when it is first asked for a coordinator.
        let find = FindCoordinatorRequest::default().with_key(text(group));
        self.wait("the coordinator to take the commit", || {
            let _: FindCoordinatorResponse = self
                .broker
                .ask(ApiKey::FindCoordinator, 3, find.clone())
                .unwrap();
            let reply: OffsetCommitResponse = self
                .broker
                .ask(ApiKey::OffsetCommit, 8, request.clone())
                .unwrap();
            reply.topics[0]
                .partitions
                .iter()
                .all(|it| it.error_code == 0)
        });
    }
}
