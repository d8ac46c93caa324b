//! The names of a group's objects and members, and the way back from a member to its pod.

use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::keys;
use crate::api::ConsumerGroup;

/// A pod's place in the group, which outlives the pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Main(u32),
    Relief(u32),
    /// A relief pod with the instance ids of this ordinal.
    StandIn(u32),
}

impl Slot {
    /// The slot whose instance ids are used in this one.
    pub fn home(self) -> Self {
        self.home_ordinal().map_or(self, Self::Main)
    }

    pub fn home_ordinal(self) -> Option<u32> {
        match self {
            Self::Main(ordinal) | Self::StandIn(ordinal) => Some(ordinal),
            Self::Relief(_) => None,
        }
    }
}

/// One consuming container in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seat {
    pub slot: Slot,
    /// Its position in `client.containers`.
    pub container: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    /// Keeps apart the members of two objects with one name that feed one group.
    token: String,
}

impl Identity {
    pub fn of(object: &impl Resource) -> Self {
        let uid = object.uid().unwrap_or_default();
        Self {
            name: object.name_any(),
            namespace: object.namespace().unwrap_or_default(),
            token: digest(&uid)[..6].to_owned(),
            uid,
        }
    }

    pub fn service(&self) -> String {
        format!("{}-headless", self.name)
    }

    pub fn relief_pod(&self, index: u32) -> String {
        format!("{}-relief-{index}-{}", self.name, self.token)
    }

    pub fn stand_in(&self, ordinal: u32) -> String {
        format!("{}-{ordinal}-relief-{}", self.name, self.token)
    }

    pub fn cues(&self) -> String {
        format!("{}-hand-off-{}", self.name, self.token)
    }

    pub fn selector(&self) -> String {
        format!(
            "{}={},{}={}",
            keys::GROUP,
            self.name,
            keys::ROLE,
            keys::MAIN
        )
    }

    /// The instance id and client id for a container, with `slot` as it is to be spelled.
    pub fn member_name(&self, slot: &str, container: usize) -> String {
        let name = format!("{}-{slot}.{}", self.name, self.token);
        if container == 0 {
            name
        } else {
            format!("{name}.{container}")
        }
    }

    /// Finds the seat in an instance id or client id, whatever a framework has put around it.
    pub fn seat_in(&self, id: &str) -> Option<Seat> {
        let (before, after) = id.rsplit_once(&format!(".{}", self.token))?;
        let (name, slot) = before.rsplit_once('-')?;
        if !name.ends_with(&self.name) {
            return None;
        }
        let slot = match slot.strip_prefix(keys::RELIEF) {
            Some(index) => Slot::Relief(index.parse().ok()?),
            None => Slot::Main(slot.parse().ok()?),
        };
        let digits = after
            .strip_prefix('.')
            .and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
        Some(Seat {
            slot,
            container: digits.and_then(|digits| digits.parse().ok()).unwrap_or(0),
        })
    }

    pub fn owns(&self, object: &impl Resource) -> bool {
        object
            .owner_references()
            .iter()
            .any(|owner| owner.uid == self.uid && owner.controller == Some(true))
    }

    pub(super) fn owner_reference(&self) -> Value {
        json!({
            "apiVersion": ConsumerGroup::api_version(&()),
            "kind": ConsumerGroup::kind(&()),
            "name": self.name,
            "uid": self.uid,
            "controller": true,
            "blockOwnerDeletion": true,
        })
    }
}

/// A short digest that is the same in every version of this program.
pub fn digest(value: &impl Serialize) -> String {
    let mut value = json!(value);
    value.sort_all_objects();
    format!("{:x}", Sha256::digest(value.to_string()))[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::identity;

    #[test]
    fn a_member_maps_to_its_seat_whatever_a_framework_adds() {
        let identity = identity();
        let seat = |slot, container| Some(Seat { slot, container });
        let spring = format!("consumer-orders-{}-2", identity.member_name("11", 0));

        assert_eq!(identity.seat_in(&spring), seat(Slot::Main(11), 0));
        assert_eq!(
            identity.seat_in(&identity.member_name("relief3", 0)),
            seat(Slot::Relief(3), 0)
        );
        assert_eq!(
            identity.seat_in(&(identity.member_name("1", 2) + "-0")),
            seat(Slot::Main(1), 2)
        );
    }

    #[test]
    fn a_member_of_another_object_with_the_same_name_has_no_seat() {
        let other = Identity {
            token: "000000".into(),
            ..identity()
        };

        assert_eq!(identity().seat_in(&other.member_name("0", 0)), None);
    }
}
