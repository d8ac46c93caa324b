//! The little that decisions need of the StatefulSet.

use k8s_openapi::api::apps::v1::StatefulSet;
use kube::ResourceExt;

use crate::workload::{Release, is_helper, keys};

#[derive(Clone, Debug, PartialEq)]
pub struct SetView {
    pub replicas: u32,
    /// The digest of the release in its template.
    pub release: String,
    /// The revision of that template. `None` until the template is known to be as we applied it
    /// and the StatefulSet controller has seen it: before that, a deleted pod could come back wrong.
    pub revision: Option<String>,
    pub restarted_at: Option<String>,
    /// Whether pods of its template wait for their cue.
    pub hands_off: bool,
    pub helper_image: Option<String>,
    /// The digest of its `volumeClaimTemplates`.
    pub claims: Option<String>,
    pub last_good: Option<Release>,
}

impl SetView {
    /// Takes the template to be as we applied it.
    pub fn of(set: &StatefulSet) -> Option<Self> {
        let spec = set.spec.as_ref()?;
        let pod_annotation = |key| {
            spec.template
                .metadata
                .as_ref()?
                .annotations
                .as_ref()?
                .get(key)
                .cloned()
        };
        let observed = set
            .status
            .as_ref()
            .filter(|status| status.observed_generation == set.metadata.generation);
        let init_containers = spec
            .template
            .spec
            .iter()
            .flat_map(|pod| pod.init_containers.iter().flatten());
        Some(Self {
            replicas: spec.replicas.unwrap_or(1).try_into().ok()?,
            release: pod_annotation(keys::RELEASE).unwrap_or_default(),
            revision: observed.and_then(|status| status.update_revision.clone()),
            restarted_at: pod_annotation(keys::RESTARTED_AT),
            hands_off: pod_annotation(keys::HANDS_OFF).is_some(),
            helper_image: init_containers
                .filter(|container| is_helper(&container.name))
                .find_map(|container| container.image.clone()),
            claims: set.annotations().get(keys::CLAIMS).cloned(),
            last_good: (set.annotations().get(keys::LAST_GOOD))
                .and_then(|json| serde_json::from_str(json).ok()),
        })
    }
}
