//! `spec.client`.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Interval;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "duration(self.heartbeatInterval).getMilliseconds() * 3 <= duration(self.sessionTimeout).getMilliseconds()",
    "fieldPath": ".heartbeatInterval",
    "message": "must be at most a third of sessionTimeout",
}]))]
pub struct Client {
    /// How settings reach the application. `Jvm` adds a Java agent, and needs no change to it.
    /// `Librdkafka` and `Java` set `KAFKA_<PROPERTY>` variables, and `Spring` sets Spring Boot's.
    /// Required with a template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// The group protocol: `Classic`, or `Consumer` (KIP-848).
    #[serde(default)]
    pub protocol: Protocol,
    /// `CooperativeSticky`, `Sticky`, `Range`, `RoundRobin` or a custom class. Under the `Consumer`
    /// protocol it names an assignor on the broker, and the default leaves the choice to the broker.
    #[serde(default = "default_assignor")]
    #[schemars(pattern("^[A-Za-z0-9_.$-]{1,255}$"))]
    pub assignor: String,
    /// Whether pods get a `group.instance.id`. By default under `Jvm` and `Librdkafka`. Under the
    /// others, two consumers in one pod would share the id and fence each other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub static_membership: Option<bool>,
    /// Whether the application can wait for its turn, as a `HandOff` rollout needs. By default under
    /// `Jvm`, whose agent does. Otherwise set it only once the application has the few lines that do
    /// so: one that does not would fence its predecessor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hand_off: Option<bool>,
    /// How long the broker keeps a silent member.
    #[serde(default = "default_session_timeout")]
    pub session_timeout: Interval,
    /// How often members call the broker, which sets how long a rebalance takes.
    #[serde(default = "default_heartbeat_interval")]
    pub heartbeat_interval: Interval,
    /// `max.poll.interval.ms`. By default the application's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_poll_interval: Option<Interval>,
    /// `max.poll.records`, which only Java clients have. By default the application's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 2147483647))]
    pub max_poll_records: Option<u32>,
    /// Where a partition with no commit starts. By default the application's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_offset_reset: Option<OffsetReset>,
    /// Whether open and aborted transactions are read. By default the application's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation_level: Option<IsolationLevel>,
    /// Whether `client.rack` is set to the zone of the pod's node.
    #[serde(default)]
    pub rack_aware: bool,
    /// More consumer properties, such as `fetch.min.bytes`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "map_of_scalars")]
    pub properties: BTreeMap<String, Value>,
    /// Variables of your own naming. `{{group.instance.id}}` in a value stands for that property.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The containers that consume, and so get the settings. By default the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<String>,
}

fn default_assignor() -> String {
    "CooperativeSticky".into()
}

fn default_session_timeout() -> Interval {
    Interval::seconds(45)
}

fn default_heartbeat_interval() -> Interval {
    Interval::seconds(1)
}

/// Untyped, so that `1024` and `false` need no quotes.
fn map_of_scalars(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "additionalProperties": {"x-kubernetes-preserve-unknown-fields": true}})
}

impl Default for Client {
    fn default() -> Self {
        serde_json::from_value(Value::Object(Default::default()))
            .expect("every field has a default")
    }
}

impl Client {
    /// A workload that is only scaled is taken to have Kafka's own client.
    pub fn profile(&self) -> Profile {
        self.profile.unwrap_or(Profile::Java)
    }

    pub fn is_static(&self) -> bool {
        self.static_membership
            .unwrap_or(matches!(self.profile(), Profile::Jvm | Profile::Librdkafka))
    }

    pub fn hands_off(&self) -> bool {
        self.hand_off.unwrap_or(self.profile() == Profile::Jvm)
    }

    /// librdkafka hides open transactions unless told otherwise; Java shows them.
    pub fn reads_committed(&self) -> bool {
        self.isolation_level
            .map_or(self.profile() == Profile::Librdkafka, |level| {
                level == IsolationLevel::ReadCommitted
            })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Profile {
    Jvm,
    Librdkafka,
    Java,
    Spring,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Protocol {
    #[default]
    Classic,
    Consumer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("enum" = ["earliest", "latest", "Earliest", "Latest"]))]
#[serde(rename_all = "snake_case")]
pub enum OffsetReset {
    #[serde(alias = "Earliest")]
    Earliest,
    #[serde(alias = "Latest")]
    Latest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("enum" = ["read_committed", "read_uncommitted", "ReadCommitted", "ReadUncommitted"]))]
#[serde(rename_all = "snake_case")]
pub enum IsolationLevel {
    #[serde(alias = "ReadCommitted")]
    ReadCommitted,
    #[serde(alias = "ReadUncommitted")]
    ReadUncommitted,
}
