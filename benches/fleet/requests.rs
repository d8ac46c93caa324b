//! What producers and consumers would say to the broker, for many groups over one connection.

use std::net::TcpStream;

use bytes::{Bytes, BytesMut};
use kafka_protocol::messages::consumer_protocol_assignment::TopicPartition;
use kafka_protocol::messages::create_topics_request::CreatableTopic;
use kafka_protocol::messages::join_group_request::JoinGroupRequestProtocol;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use kafka_protocol::messages::sync_group_request::SyncGroupRequestAssignment;
use kafka_protocol::messages::{
    ApiKey, ConsumerProtocolAssignment, ConsumerProtocolSubscription, CreateTopicsRequest, GroupId,
    JoinGroupRequest, ListOffsetsRequest, OffsetCommitRequest, ProduceRequest, SyncGroupRequest,
    TopicName,
};
use kafka_protocol::protocol::{Encodable, Request, StrBytes};
use kafka_protocol::records::{
    Compression, Record, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use crate::harness::broker::{Broker, exchange, text};
use crate::harness::now;

/// Commits count as heartbeats, so a member needs none. This is the most that a broker allows.
const SESSION_MS: i32 = 1_800_000;

pub struct Connection(TcpStream);

/// The one member of a group, which owns all partitions of its topic.
#[derive(Clone)]
pub struct Member {
    group: GroupId,
    id: StrBytes,
    generation: i32,
}

impl Connection {
    pub fn open(broker: &Broker) -> Self {
        Self(TcpStream::connect(broker.address()).unwrap())
    }

    fn ask<R: Request>(&self, version: i16, request: R) -> R::Response {
        let key = ApiKey::try_from(R::KEY).unwrap();
        exchange(&self.0, key, version, request).unwrap()
    }

    pub fn create_topics(&self, names: &[String], partitions: i32) {
        let topic = |name: &String| {
            CreatableTopic::default()
                .with_name(TopicName(text(name)))
                .with_num_partitions(partitions)
                .with_replication_factor(1)
        };
        let request = CreateTopicsRequest::default()
            .with_topics(names.iter().map(topic).collect())
            .with_timeout_ms(60_000);
        for topic in self.ask(5, request).topics {
            assert_eq!(topic.error_code, 0, "{topic:?}");
        }
    }

    pub fn have_leaders(&self, names: &[String], partitions: i32) -> bool {
        let latest = ListOffsetsPartition::default().with_timestamp(-1);
        let topic = |name: &String| {
            let all = (0..partitions).map(|index| latest.clone().with_partition_index(index));
            let topic = ListOffsetsTopic::default().with_name(TopicName(text(name)));
            topic.with_partitions(all.collect())
        };
        let request = ListOffsetsRequest::default()
            .with_replica_id((-1).into())
            .with_topics(names.iter().map(topic).collect());
        let topics = self.ask(7, request).topics;
        (topics.iter().flat_map(|topic| &topic.partitions)).all(|it| it.error_code == 0)
    }

    /// `count` messages to each of the first `partitions` of each topic.
    pub fn produce(&self, topics: &[String], partitions: i32, count: i64) {
        let batch = PartitionProduceData::default().with_records(Some(batch_of(count)));
        let topic = |name: &String| {
            let all = (0..partitions).map(|index| batch.clone().with_index(index));
            let topic = TopicProduceData::default().with_name(TopicName(text(name)));
            topic.with_partition_data(all.collect())
        };
        let request = ProduceRequest::default()
            .with_acks(1)
            .with_timeout_ms(60_000)
            .with_topic_data(topics.iter().map(topic).collect());
        let topics = self.ask(9, request).responses;
        for partition in topics.iter().flat_map(|topic| &topic.partition_responses) {
            assert_eq!(partition.error_code, 0, "{partition:?}");
        }
    }

    pub fn join(&self, group: &str, instance: &str, topic: &str, partitions: i32) -> Member {
        let subscription = ConsumerProtocolSubscription::default().with_topics(vec![text(topic)]);
        let protocol = JoinGroupRequestProtocol::default()
            .with_name(text("cooperative-sticky"))
            .with_metadata(versioned(subscription));
        let request = JoinGroupRequest::default()
            .with_group_id(GroupId(text(group)))
            .with_group_instance_id(Some(text(instance)))
            .with_session_timeout_ms(SESSION_MS)
            .with_rebalance_timeout_ms(60_000)
            .with_protocol_type(text("consumer"))
            .with_protocols(vec![protocol]);
        let joined = self.ask(5, request);
        assert_eq!(joined.error_code, 0, "{joined:?}");
        let member = Member {
            group: GroupId(text(group)),
            id: joined.member_id,
            generation: joined.generation_id,
        };

        let all = TopicPartition::default()
            .with_topic(TopicName(text(topic)))
            .with_partitions((0..partitions).collect());
        let assignment = ConsumerProtocolAssignment::default().with_assigned_partitions(vec![all]);
        let assignment = SyncGroupRequestAssignment::default()
            .with_member_id(member.id.clone())
            .with_assignment(versioned(assignment));
        let request = SyncGroupRequest::default()
            .with_group_id(member.group.clone())
            .with_member_id(member.id.clone())
            .with_generation_id(member.generation)
            .with_assignments(vec![assignment]);
        assert_eq!(self.ask(3, request).error_code, 0);
        member
    }

    /// `offsets` are for the partitions in their order.
    pub fn commit(&self, member: &Member, topic: &str, offsets: impl Iterator<Item = i64>) {
        let partition = |(index, offset)| {
            let partition = OffsetCommitRequestPartition::default().with_partition_index(index);
            partition.with_committed_offset(offset)
        };
        let topic = OffsetCommitRequestTopic::default()
            .with_name(TopicName(text(topic)))
            .with_partitions((0..).zip(offsets).map(partition).collect());
        let request = OffsetCommitRequest::default()
            .with_group_id(member.group.clone())
            .with_member_id(member.id.clone())
            .with_generation_id_or_member_epoch(member.generation)
            .with_topics(vec![topic]);
        for partition in &self.ask(8, request).topics[0].partitions {
            assert_eq!(partition.error_code, 0, "{:?}", member.group);
        }
    }
}

fn versioned(message: impl Encodable) -> Bytes {
    let mut bytes = BytesMut::from(&0i16.to_be_bytes()[..]);
    message.encode(&mut bytes, 0).unwrap();
    bytes.freeze()
}

fn batch_of(count: i64) -> Bytes {
    let record = |offset| Record {
        transactional: false,
        control: false,
        delete_horizon: false,
        partition_leader_epoch: -1,
        producer_id: -1,
        producer_epoch: -1,
        timestamp_type: TimestampType::Creation,
        offset,
        // The encoder starts a new batch unless this keeps in step, and -1 stands for none.
        sequence: offset as i32 - 1,
        timestamp: now(),
        key: None,
        value: Some(Bytes::from_static(b"order")),
        headers: Default::default(),
    };
    let records: Vec<_> = (0..count).map(record).collect();
    let options = RecordEncodeOptions {
        version: 2,
        compression: Compression::None,
    };
    let mut bytes = BytesMut::new();
    RecordBatchEncoder::encode(&mut bytes, &records, &options).unwrap();
    bytes.freeze()
}
