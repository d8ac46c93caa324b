//! How members share out partitions, and which ways can be in one group at once.

use serde::{Deserialize, Serialize};

use crate::api::{Client, Profile, Protocol};

const COOPERATIVE: &str = "cooperative-sticky";

/// Kafka's own assignors: the name in a spec, and the name that brokers and librdkafka use.
const BUILT_IN: [(&str, &str); 4] = [
    ("CooperativeSticky", COOPERATIVE),
    ("Sticky", "sticky"),
    ("Range", "range"),
    ("RoundRobin", "roundrobin"),
];

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Balance {
    pub protocol: Protocol,
    /// In order of preference: Kafka's own by their broker names, others as the spec has them.
    pub assignors: Vec<String>,
    pub static_membership: bool,
}

impl Balance {
    pub fn of(client: &Client) -> Self {
        let given = client.assignor.as_str();
        let name = BUILT_IN
            .iter()
            .find(|(spec_name, _)| given == *spec_name || given == java_class(spec_name))
            .map_or(given, |(_, name)| name);
        let assignors = match (client.protocol, name) {
            // The broker's default, `uniform`, is sticky, and the protocol itself is cooperative.
            (Protocol::Consumer, COOPERATIVE | "sticky") => vec![],
            _ => vec![name.to_owned()],
        };
        Self {
            protocol: client.protocol,
            assignors,
            static_membership: client.is_static(),
        }
    }

    pub fn is_built_in(assignor: &str) -> bool {
        BUILT_IN.iter().any(|(_, name)| *name == assignor)
    }

    /// Whether the broker admits members of `self` to a group whose members use `present`.
    pub fn can_join(&self, present: &Self, profile: Profile) -> bool {
        match (self.protocol, present.protocol) {
            (Protocol::Classic, Protocol::Classic) => self
                .assignors
                .iter()
                .any(|assignor| present.assignors.contains(assignor)),
            // librdkafka's sticky assignor puts user data in assignments, and a broker converts no such group.
            (Protocol::Consumer, Protocol::Classic) => {
                profile != Profile::Librdkafka || present.assignors != [COOPERATIVE]
            }
            (_, Protocol::Consumer) => true,
        }
    }

    /// Whether a member of `self` can take over the instance id of one of `predecessor`.
    pub fn succeeds(&self, predecessor: &Self) -> bool {
        self.static_membership
            && predecessor.static_membership
            && self.protocol == predecessor.protocol
    }

    /// This balance, also speaking the classic assignor `old`. `None` if no client can list both.
    pub fn bridged_from(&self, old: &str, profile: Profile) -> Option<Self> {
        let mut bridge = self.clone();
        if self.protocol == Protocol::Classic
            && !self.assignors.iter().any(|assignor| assignor == old)
        {
            bridge.assignors.push(old.to_owned());
        }
        // librdkafka refuses a list that has both an eager and a cooperative assignor.
        let refused = profile == Profile::Librdkafka
            && bridge.assignors.len() > 1
            && bridge
                .assignors
                .iter()
                .any(|assignor| assignor == COOPERATIVE || assignor == "sticky");
        (self.protocol == Protocol::Classic && !refused).then_some(bridge)
    }

    /// The nearest balance that can join a classic group whose members use `theirs`.
    pub fn beside(&self, theirs: &str, profile: Profile) -> Self {
        self.bridged_from(theirs, profile).unwrap_or_else(|| Self {
            protocol: Protocol::Classic,
            assignors: vec![theirs.to_owned()],
            static_membership: self.static_membership,
        })
    }

    /// The assignors as the client of `profile` spells them.
    pub(super) fn assignor_list(&self, profile: Profile) -> String {
        let by_class = self.protocol == Protocol::Classic && profile != Profile::Librdkafka;
        let spell = |assignor: &String| match BUILT_IN.iter().find(|(_, name)| name == assignor) {
            Some((spec_name, _)) if by_class => java_class(spec_name),
            _ => assignor.clone(),
        };
        self.assignors
            .iter()
            .map(spell)
            .collect::<Vec<_>>()
            .join(",")
    }
}

fn java_class(spec_name: &str) -> String {
    format!("org.apache.kafka.clients.consumer.{spec_name}Assignor")
}

impl std::fmt::Display for Balance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.protocol {
            Protocol::Classic => f.write_str(&self.assignors.join(",")),
            Protocol::Consumer => f.write_str("the Consumer protocol"),
        }
    }
}
