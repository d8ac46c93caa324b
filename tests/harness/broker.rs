//! A real Kafka broker: starting and stopping it, asking it, and reading its own log.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytes::{Bytes, BytesMut};
use kafka_protocol::messages::create_topics_request::CreatableTopic;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::{
    ApiKey, DescribeConfigsRequest, DescribeConfigsResponse, FindCoordinatorRequest,
    FindCoordinatorResponse, RequestHeader, ResponseHeader, TopicName,
};
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};

use super::{PATIENCE, command, host};

const SHARED_PORT: u16 = 9092;
/// Halves the CPU that a short-lived broker takes.
const FRUGAL_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
static NEXT_PORT: AtomicU16 = AtomicU16::new(9200);

/// One broker, or a few that make a cluster.
pub struct Broker {
    /// The first one's. Each other's is ten higher.
    pub port: u16,
    version: Option<String>,
    logs: Vec<String>,
    /// Whether it ends with this value.
    is_owned: bool,
}

pub fn text(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}

impl Broker {
    /// The testbed's broker, which allows short KIP-848 timeouts.
    pub fn shared() -> Self {
        Self::at(SHARED_PORT).with_logs(1)
    }

    /// A broker with Kafka's defaults, for one test to break.
    pub fn private() -> Self {
        Self::private_with(|_| Vec::new())
    }

    /// `settings` is given the broker's port. The next is its controller's; eight more are free.
    pub fn private_with(settings: impl FnOnce(u16) -> Vec<String>) -> Self {
        Self::start(1, None, settings)
    }

    pub fn start(
        brokers: u16,
        version: Option<&str>,
        settings: impl FnOnce(u16) -> Vec<String>,
    ) -> Self {
        let port = NEXT_PORT.fetch_add(10 * brokers, Ordering::Relaxed);
        let mut cluster = Self::at(port);
        (cluster.version, cluster.is_owned) = (version.map(String::from), true);
        let up = ["up".into(), "--brokers".into(), brokers.to_string()];
        cluster.control(&[up.into(), settings(port)].concat());
        cluster.with_logs(brokers)
    }

    fn at(port: u16) -> Self {
        Self {
            port,
            version: None,
            logs: vec![],
            is_owned: false,
        }
    }

    fn with_logs(mut self, brokers: u16) -> Self {
        self.logs = (1..=brokers)
            .map(|node| self.control(&["log", &node.to_string()]))
            .collect();
        self
    }

    /// For one more scenario on the same brokers.
    pub fn borrowed(&self) -> Self {
        let mut borrowed = Self::at(self.port);
        borrowed.logs.clone_from(&self.logs);
        borrowed
    }

    fn control(&self, arguments: &[impl AsRef<OsStr>]) -> String {
        command::run(
            command::script("kafka.sh")
                .env("JAVA_TOOL_OPTIONS", FRUGAL_JVM)
                .env("KAFKA_BASE_PORT", self.port.to_string())
                .envs(
                    self.version
                        .iter()
                        .map(|version| ("KAFKA_VERSION", version)),
                )
                .args(arguments),
        )
    }

    fn disturb(&self, command: &str, node: u16) {
        assert!(self.is_owned, "other tests use this broker");
        self.control(&[command, &node.to_string()]);
    }

    /// Of all its brokers.
    pub fn address(&self) -> String {
        let addresses = (1..=self.logs.len() as u16).map(|node| self.address_of(node));
        addresses.collect::<Vec<_>>().join(",")
    }

    pub fn address_of(&self, node: u16) -> String {
        format!("{}:{}", host(), self.port + 10 * (node - 1))
    }

    pub fn kill(&self) {
        self.kill_one(1);
    }

    pub fn kill_one(&self, node: u16) {
        self.disturb("broker-kill", node);
    }

    pub fn restart(&self) {
        self.disturb("broker-start", 1);
    }

    /// A frozen broker's connections stay open, and nothing is answered.
    pub fn freeze(&self, frozen: bool) {
        self.disturb(
            if frozen {
                "broker-freeze"
            } else {
                "broker-thaw"
            },
            1,
        );
    }

    /// Asks the first broker that is up.
    pub fn ask<R: Decodable>(
        &self,
        key: ApiKey,
        version: i16,
        request: impl Encodable,
    ) -> Result<R> {
        let mut nodes = 1..=self.logs.len() as u16;
        let stream = nodes.find_map(|node| TcpStream::connect(self.address_of(node)).ok());
        exchange(&stream.context("no broker is up")?, key, version, request)
    }

    pub fn ask_coordinator<R: Decodable>(
        &self,
        group: &str,
        key: ApiKey,
        version: i16,
        request: impl Encodable,
    ) -> Result<R> {
        let node = if self.logs.len() == 1 {
            1
        } else {
            self.find_coordinator(group)?
        };
        exchange(
            &TcpStream::connect(self.address_of(node))?,
            key,
            version,
            request,
        )
    }

    fn find_coordinator(&self, group: &str) -> Result<u16> {
        let request = FindCoordinatorRequest::default().with_key(text(group));
        let reply: FindCoordinatorResponse = self.ask(ApiKey::FindCoordinator, 3, request)?;
        Ok(reply.node_id.0.try_into()?)
    }

    /// Waits until the group has one that answers for it, which a new cluster has not.
    pub fn coordinator(&self, group: &str) -> u16 {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self
                .find_coordinator(group)
                .and_then(|node| self.describe(group).map(|_| node))
            {
                Ok(node) => return node,
                Err(error) => assert!(Instant::now() < deadline, "no coordinator: {error}"),
            }
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    pub fn create_topic(&self, name: &str, partitions: i32) {
        let topic = CreatableTopic::default().with_name(TopicName(text(name)));
        let topic = topic
            .with_num_partitions(partitions)
            .with_replication_factor(self.logs.len() as i16);
        self.create(topic);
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

    pub fn log(&self) -> String {
        let read = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
        self.logs.iter().map(read).collect()
    }

    /// The broker's log lines about a group.
    pub fn log_of(&self, group: &str) -> Vec<String> {
        let about = |line: &&str| line.contains(group) && line.contains("coordinator.group");
        self.log().lines().filter(about).map(String::from).collect()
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

pub fn exchange<R: Decodable>(
    mut stream: &TcpStream,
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

impl Drop for Broker {
    fn drop(&mut self) {
        if self.is_owned {
            self.control(&["down"]);
        }
    }
}
