//! The little that is cached of an object with our label.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{ConfigMap, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::ResourceExt;
use serde::Serialize;
use serde_json::json;

use super::cache::Watched;
use crate::view::SetView;
use crate::workload::hand_off::Cues;
use crate::workload::{Identity, digest, keys};

pub trait ChildKind: Watched + Serialize {
    /// What decisions need of its content.
    type Detail: Send + Sync;

    fn detail(&self) -> Self::Detail;
}

impl ChildKind for StatefulSet {
    /// As it would be if the StatefulSet were verified.
    type Detail = Option<SetView>;

    fn detail(&self) -> Self::Detail {
        SetView::of(self)
    }
}

impl ChildKind for ConfigMap {
    type Detail = Cues;

    fn detail(&self) -> Cues {
        let data = self.data.iter().flatten();
        data.filter_map(|(ordinal, cue)| Some((ordinal.parse().ok()?, cue.clone())))
            .collect()
    }
}

impl ChildKind for Service {
    type Detail = ();

    fn detail(&self) {}
}

impl ChildKind for PodDisruptionBudget {
    type Detail = ();

    fn detail(&self) {}
}

pub struct Child<K: ChildKind> {
    pub name: String,
    pub uid: String,
    controller_uid: Option<String>,
    pub is_deleted: bool,
    /// Its annotation [`keys::APPLIED`].
    pub applied: Option<String>,
    pub fingerprint: String,
    pub detail: K::Detail,
}

impl<K: ChildKind> Child<K> {
    pub fn of(object: &K) -> Self {
        let mut owners = object.owner_references().iter();
        let controller = owners.find(|owner| owner.controller == Some(true));
        Self {
            name: object.name_any(),
            uid: object.uid().unwrap_or_default(),
            controller_uid: controller.map(|owner| owner.uid.clone()),
            is_deleted: object.meta().deletion_timestamp.is_some(),
            applied: object.annotations().get(keys::APPLIED).cloned(),
            fingerprint: fingerprint(object),
            detail: object.detail(),
        }
    }

    pub fn belongs_to(&self, identity: &Identity) -> bool {
        self.controller_uid.as_ref() == Some(&identity.uid)
    }
}

/// Changes with all that we may have to repair, and not with status.
pub fn fingerprint(object: &impl ChildKind) -> String {
    digest(&(
        object.uid(),
        object.labels(),
        object.annotations(),
        object.owner_references(),
        &json!(object)["spec"],
    ))
}
