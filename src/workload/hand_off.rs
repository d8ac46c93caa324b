//! What lets a pod wait for its turn under an instance id, and the stand-in pod that covers for one.
//!
//! Each consuming container reads one file, its cue. With no cue it reads from Kafka at once. Main
//! pods get theirs from a ConfigMap, since the StatefulSet makes them all alike, and a stand-in
//! from its own annotation. docs/hand-off.md has the client's side.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::children::{child, extra_pod};
use super::settings::SLOT_VARIABLE;
use super::{Identity, Release, keys};
use crate::api::{ConsumerGroupSpec, EnvVar, PackedTemplate, PodTemplate};

/// The first consuming container's. Each further one takes the next.
pub const PORT: u16 = 19797;
/// A stand-in's cue once it may read. It is not blank, so that the stand-in still passes its turn on.
pub const GO: &str = "0";

const VOLUME: &str = "evenkeel-hand-off";
const DIRECTORY: &str = "/var/run/evenkeel-hand-off";
const DEFAULT_GRACE_SECONDS: i64 = 30;
/// For the kubelet to notice a pod's deadline.
const ENFORCEMENT_SECONDS: i64 = 60;

/// The cues of main pods, by ordinal.
pub type Cues = BTreeMap<u32, String>;

/// What a stand-in was made for. Stored on it under [`keys::ERRAND`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Errand {
    /// The UID of the pod that it relieves.
    pub predecessor: String,
    /// How often that pod's consumers had restarted.
    pub restarts: i32,
    /// Whether that pod was on a cordoned node.
    pub draining: bool,
    /// When the kubelet stops it, whether or not the operator is there.
    pub lifetime_seconds: i64,
    /// How long a pod waits for it at most. By then it has ended.
    pub patience_seconds: i64,
}

impl Errand {
    /// The time limits for a stand-in of `release`: one deadline each to start, to prove the
    /// release, and for the pod that follows it.
    pub fn limits(release: &Release, progress_deadline: SignedDuration) -> (i64, i64) {
        let lifetime = (progress_deadline.as_secs().saturating_mul(3)).min(i32::MAX.into());
        let grace = (release.template.spec.unpack().other)
            .get("terminationGracePeriodSeconds")
            .and_then(Value::as_i64)
            .unwrap_or(DEFAULT_GRACE_SECONDS);
        (
            lifetime,
            grace.saturating_add(lifetime + ENFORCEMENT_SECONDS),
        )
    }

    /// Tells a process to wait for the pod with this UID, and where to hear from it.
    pub fn cue(&self, ip: Option<&str>, uid: &str) -> String {
        match ip {
            Some(ip) => format!("{} {ip} {uid}", self.patience_seconds),
            None => self.patience_seconds.to_string(),
        }
    }
}

/// Why pods of this spec cannot wait for their turn, if they cannot.
pub fn obstacle(spec: &ConsumerGroupSpec) -> Option<&'static str> {
    let on_host_network = |template: &PackedTemplate| {
        template.spec.unpack().other.get("hostNetwork") == Some(&json!(true))
    };
    if !spec.client.hands_off() {
        Some("spec.client.handOff is off")
    } else if !spec.client.is_static() {
        Some("the members are not static")
    } else if !spec.volume_claim_templates.is_empty() {
        Some("the pods have volumes")
    } else if spec.template.as_ref().is_some_and(on_host_network) {
        Some("pods on the host network would share the hand-off port")
    } else {
        None
    }
}

/// Gives the consuming containers their cue and their address.
pub(super) fn equip(template: &mut PodTemplate, identity: &Identity, consumers: &[String]) {
    for container in &mut template.spec.containers {
        let Some(position) = consumers.iter().position(|name| *name == container.name) else {
            continue;
        };
        container.env.extend([
            EnvVar::new(
                "EVENKEEL_HAND_OFF_FILE",
                format!("{DIRECTORY}/$({SLOT_VARIABLE})"),
            ),
            EnvVar::from_field("EVENKEEL_HAND_OFF_HOST", "status.podIP"),
            EnvVar::new(
                "EVENKEEL_HAND_OFF_PORT",
                (usize::from(PORT) + position).to_string(),
            ),
            EnvVar::from_field("EVENKEEL_HAND_OFF_ID", "metadata.uid"),
        ]);
        container.append(
            "volumeMounts",
            json!({"name": VOLUME, "mountPath": DIRECTORY, "readOnly": true}),
        );
    }
    let cues = json!({"name": identity.cues(), "optional": true});
    (template.spec).append("volumes", json!({"name": VOLUME, "configMap": cues}));
    (template.metadata.annotations).insert(keys::HANDS_OFF.into(), "true".into());
}

impl Release {
    pub fn hands_off(&self) -> bool {
        (self.template.metadata.annotations).contains_key(keys::HANDS_OFF)
    }
}

pub fn config_map(identity: &Identity, cues: &Cues) -> Value {
    let kind = ("v1", "ConfigMap");
    let mut map = child(identity, kind, &identity.cues(), json!({}), json!(cues));
    if let Some(fields) = map.as_object_mut() {
        let data = fields.remove("spec");
        fields.extend(data.map(|data| ("data".into(), data)));
    }
    map
}

/// A pod with the instance ids of `ordinal`, which waits for `cue`.
pub fn stand_in(
    identity: &Identity,
    release: &Release,
    (ordinal, errand, cue): (u32, &Errand, &str),
    restarted_at: Option<&str>,
) -> Value {
    let slot = ordinal.to_string();
    let name = identity.stand_in(ordinal);
    let mut pod = extra_pod(identity, release, (&name, &slot), restarted_at);
    pod["metadata"]["labels"][keys::STANDS_IN_FOR] = json!(slot);
    pod["metadata"]["annotations"][keys::ERRAND] = json!(errand).to_string().into();
    pod["metadata"]["annotations"][keys::CUE] = json!(cue);

    let spec = &mut pod["spec"];
    // A process that has passed its turn on must not come back.
    spec["restartPolicy"] = json!("Never");
    for container in spec["containers"].as_array_mut().into_iter().flatten() {
        if let Some(fields) = container.as_object_mut() {
            fields.retain(|field, _| !field.starts_with("restartPolicy"));
        }
    }
    spec["activeDeadlineSeconds"] = json!(errand.lifetime_seconds);
    let annotation = json!({"fieldPath": format!("metadata.annotations['{}']", keys::CUE)});
    let items = json!([{"path": slot, "fieldRef": annotation}]);
    let mut volumes = spec["volumes"].as_array_mut().into_iter().flatten();
    if let Some(volume) = volumes.find(|volume| volume["name"] == VOLUME) {
        *volume = json!({"name": VOLUME, "downwardAPI": {"items": items}});
    }
    pod
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_errand_reads_back_whole_and_gives_the_cues_that_clients_know() {
        let stored = json!({"predecessor": "0a1b", "restarts": 2, "draining": true, "lifetimeSeconds": 1800, "patienceSeconds": 1890});

        let errand = Errand::deserialize(&stored).unwrap();

        assert_eq!(json!(errand), stored);
        assert_eq!(errand.cue(None, ""), "1890");
        assert_eq!(errand.cue(Some("10.0.0.7"), "2c3d"), "1890 10.0.0.7 2c3d");
    }
}
