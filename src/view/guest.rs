//! A workload that the operator scales and does not own.

use std::collections::HashMap;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::pod::has_finished;

/// The labels by which Deployments, StatefulSets and Rollouts mark a pod's template.
const REVISION_LABELS: [&str; 3] = [
    "pod-template-hash",
    "controller-revision-hash",
    "rollouts-pod-template-hash",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guest {
    /// The count that its spec asks for.
    pub replicas: u32,
    pub selector: String,
    /// Oldest first, without those that are stopping.
    pub pods: Vec<GuestPod>,
    pub start_seconds: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GuestPod {
    pub name: String,
    pub created: Timestamp,
    pub ip: Option<String>,
    pub revision: String,
    pub has_claims: bool,
}

impl GuestPod {
    /// `None` for one that is stopping or has ended.
    pub fn of(pod: &Pod) -> Option<Self> {
        let status = pod.status.as_ref()?;
        let ended = pod.metadata.deletion_timestamp.is_some() || has_finished(status);
        Some(Self {
            name: pod.name_any(),
            created: pod.creation_timestamp().filter(|_| !ended)?.0,
            ip: status.pod_ip.clone(),
            revision: REVISION_LABELS
                .iter()
                .find_map(|label| pod.labels().get(*label))
                .cloned()
                .unwrap_or_default(),
            has_claims: pod
                .spec
                .as_ref()?
                .volumes
                .iter()
                .flatten()
                .any(|volume| volume.persistent_volume_claim.is_some()),
        })
    }
}

impl Guest {
    /// A number for the pod of each member, by the addresses that the broker saw. Behind NAT those
    /// say nothing, and the members are dealt out evenly, which is right but for who shares a pod.
    pub fn pods_of(&self, hosts: &[&str]) -> Vec<u32> {
        // Reversed, so that the oldest pod at an address is the one that stays.
        let pods = self.pods.iter().enumerate().rev();
        let by_address: HashMap<&str, usize> = pods
            .filter_map(|(index, pod)| Some((pod.ip.as_deref()?, index)))
            .collect();
        let pod_at = |host: &&str| by_address.get(host).copied();
        let running = self.pods.iter().filter(|pod| pod.ip.is_some()).count();
        let known = hosts.iter().filter_map(pod_at).count();
        let per_pod = if known == 0 {
            (hosts.len() / running.max(1)).max(1)
        } else {
            1
        };
        let first_other = if known == 0 { 0 } else { self.pods.len() };
        let mut others = (0..).map(|other| first_other + other / per_pod);
        hosts
            .iter()
            .filter_map(|host| pod_at(host).or_else(|| others.next()))
            .map(|pod| pod as u32)
            .collect()
    }

    pub fn is_rolling(&self) -> bool {
        self.pods
            .windows(2)
            .any(|pair| pair[0].revision != pair[1].revision)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guest(ips: &[&str]) -> Guest {
        let pod = |ip: &&str| GuestPod {
            name: ip.to_string(),
            created: Timestamp::UNIX_EPOCH,
            ip: Some(ip.to_string()),
            revision: "a".into(),
            has_claims: false,
        };
        Guest {
            pods: ips.iter().map(pod).collect(),
            ..Guest::default()
        }
    }

    #[test]
    fn members_are_traced_to_pods_by_address() {
        assert_eq!(
            guest(&["a", "b"]).pods_of(&["b", "a", "b", "other"]),
            [1, 0, 1, 2]
        );
    }

    #[test]
    fn members_behind_nat_are_dealt_out_evenly() {
        assert_eq!(guest(&["a", "b"]).pods_of(&["nat"; 4]), [0, 0, 1, 1]);
        assert_eq!(guest(&["a", "b", "c"]).pods_of(&["nat"; 2]), [0, 1]);
    }
}
