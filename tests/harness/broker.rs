//! A real Kafka broker: starting and stopping it, asking it, and reading its own log.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use anyhow::Result;
use bytes::{Bytes, BytesMut};
use kafka_protocol::messages::create_acls_request::AclCreation;
use kafka_protocol::messages::create_topics_request::CreatableTopic;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::{
    ApiKey, CreateAclsRequest, CreateAclsResponse, DescribeConfigsRequest, DescribeConfigsResponse,
    RequestHeader, ResponseHeader, TopicName,
};
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};

use super::{command, host};

const SHARED_PORT: u16 = 9092;
/// Halves the CPU that a short-lived broker takes.
const FRUGAL_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
static NEXT_PORT: AtomicU16 = AtomicU16::new(9200);

pub struct Broker {
    pub port: u16,
    log: String,
}

pub fn text(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}

fn control(port: u16, arguments: &[&str]) -> String {
    command::run(
        command::script("kafka.sh")
            .env("JAVA_TOOL_OPTIONS", FRUGAL_JVM)
            .env("KAFKA_BASE_PORT", port.to_string())
            .args(arguments),
    )
}

impl Broker {
    /// The testbed's broker, which allows short KIP-848 timeouts.
    pub fn shared() -> Self {
        Self::at(SHARED_PORT)
    }

    /// A broker with Kafka's defaults, for one test to break.
    pub fn private() -> Self {
        Self::private_with(|_| Vec::new())
    }

    /// `settings` is given the broker's port. The next is its controller's; eight more are free.
    pub fn private_with(settings: impl FnOnce(u16) -> Vec<String>) -> Self {
        let shift = option_env!("E2E_PORT_SHIFT").map_or(0, |shift| shift.parse().unwrap());
        let port = NEXT_PORT.fetch_add(20, Ordering::Relaxed) + shift;
        let settings = settings(port);
        let arguments = std::iter::once("up").chain(settings.iter().map(String::as_str));
        control(port, &arguments.collect::<Vec<_>>());
        Self::at(port)
    }

    /// Two brokers, of which the first is also the controller.
    pub fn private_pair() -> Self {
        Self::private_with(|_| vec!["--brokers".into(), "2".into()])
    }

    pub fn kill_second(&self) {
        control(self.port, &["broker-kill", "2"]);
    }

    fn at(port: u16) -> Self {
        Self {
            port,
            log: control(port, &["log"]),
        }
    }

    pub fn address(&self) -> String {
        format!("{}:{}", host(), self.port)
    }

    pub fn kill(&self) {
        assert_ne!(self.port, SHARED_PORT, "other tests use this broker");
        control(self.port, &["broker-kill", "1"]);
    }

    pub fn restart(&self) {
        control(self.port, &["broker-start", "1"]);
    }

    pub fn ask<R: Decodable>(
        &self,
        key: ApiKey,
        version: i16,
        request: impl Encodable,
    ) -> Result<R> {
        let mut frame = BytesMut::new();
        let header = RequestHeader::default().with_request_api_key(key as i16);
        header
            .with_request_api_version(version)
            .encode(&mut frame, key.request_header_version(version))?;
        request.encode(&mut frame, version)?;

        let mut stream = TcpStream::connect(self.address())?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.write_all(&[&(frame.len() as u32).to_be_bytes(), &frame[..]].concat())?;
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let mut reply = vec![0; u32::from_be_bytes(length) as usize];
        stream.read_exact(&mut reply)?;

        let mut reply = Bytes::from(reply);
        ResponseHeader::decode(&mut reply, key.response_header_version(version))?;
        R::decode(&mut reply, version)
    }

    pub fn create_topic(&self, name: &str, partitions: i32) {
        let topic = CreatableTopic::default().with_name(TopicName(text(name)));
        let topic = topic
            .with_num_partitions(partitions)
            .with_replication_factor(1);
        self.create(topic);
    }

    /// Once a group has an ACL, whatever else is asked of it is refused.
    pub fn let_anonymous_only_describe(&self, group: &str) {
        self.allow_only_describe(3, group);
    }

    pub fn let_anonymous_only_describe_topic(&self, topic: &str) {
        self.allow_only_describe(2, topic);
    }

    fn allow_only_describe(&self, resource_type: i8, name: &str) {
        let (literal, describe, allow) = (3, 8, 3);
        let acl = AclCreation::default()
            .with_resource_type(resource_type)
            .with_resource_name(text(name))
            .with_resource_pattern_type(literal)
            .with_principal(text("User:ANONYMOUS"))
            .with_host(text("*"))
            .with_operation(describe)
            .with_permission_type(allow);
        let request = CreateAclsRequest::default().with_creations(vec![acl]);
        let reply: CreateAclsResponse = self.ask(ApiKey::CreateAcls, 2, request).unwrap();
        assert_eq!(reply.results[0].error_code, 0, "{reply:?}");
    }

    pub fn group_config(&self, group: &str, key: &str) -> String {
        let group_type = 32;
        let resource = DescribeConfigsResource::default()
            .with_resource_type(group_type)
            .with_resource_name(text(group))
            .with_configuration_keys(Some(vec![text(key)]));
        let request = DescribeConfigsRequest::default().with_resources(vec![resource]);
        let reply: DescribeConfigsResponse = self.ask(ApiKey::DescribeConfigs, 4, request).unwrap();
        reply.results[0].configs[0]
            .value
            .as_ref()
            .unwrap()
            .to_string()
    }

    /// The broker's log lines about a group.
    pub fn log_of(&self, group: &str) -> Vec<String> {
        let log = std::fs::read(&self.log).unwrap();
        let about = |line: &&str| line.contains(group) && line.contains("coordinator.group");
        String::from_utf8_lossy(&log)
            .lines()
            .filter(about)
            .map(String::from)
            .collect()
    }

    pub fn log_mentions(&self, phrase: &str) -> bool {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).contains(phrase)
    }

    fn count_in_log(&self, group: &str, phrases: &[&str]) -> usize {
        let matches = |line: &&String| phrases.iter().any(|phrase| line.contains(phrase));
        self.log_of(group).iter().filter(matches).count()
    }

    /// Generations of a classic group, and epochs of a KIP-848 one.
    pub fn rebalances(&self, group: &str) -> usize {
        self.count_in_log(group, &["Stabilized group", "Bumped group epoch"])
    }

    /// How many members the broker had to wait a whole session timeout for.
    pub fn expired_members(&self, group: &str) -> usize {
        self.count_in_log(group, &["has failed, removing it", "session expired"])
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        if self.port != SHARED_PORT {
            control(self.port, &["down"]);
        }
    }
}
