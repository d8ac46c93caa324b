//! Keeps the StatefulSet, the Service and the PodDisruptionBudget as planned, writing only on a difference.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{ConfigMap, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};
use serde::Serialize;
use serde_json::{Value, json};

use super::Error;
use super::cache::{Index, Watched, namespace_key};
use super::writer::{Writer, bounded};
use crate::api::DisruptionBudget;
use crate::plan::{Fault, Workload};
use crate::rollout::Shelter;
use crate::workload::hand_off::Cues;
use crate::workload::{children, digest};

/// The children as they are.
pub struct Live {
    pub set: Option<Arc<StatefulSet>>,
    service: Option<Arc<Service>>,
    cues: Option<Arc<ConfigMap>>,
    budget: Option<Arc<PodDisruptionBudget>>,
    other_budgets: Vec<Arc<PodDisruptionBudget>>,
}

impl Live {
    /// Gives a fault if an object with a child's name is somebody else's.
    pub async fn read(writer: &Writer) -> Result<Result<Self, Fault>, Error> {
        let Writer {
            cache, identity, ..
        } = writer;
        let set = find(writer, &cache.sets, &identity.name).await?;
        let service = find(writer, &cache.services, &identity.service()).await?;
        let budgets = cache.budgets.all(&namespace_key(&identity.namespace));
        let (mut ours, other_budgets): (Vec<_>, _) = budgets
            .into_iter()
            .partition(|budget| identity.owns(&**budget));
        let intruder = (set
            .as_ref()
            .filter(|set| !identity.owns(&***set))
            .map(|_| format!("StatefulSet {}", identity.name)))
        .or(service
            .as_ref()
            .filter(|service| !identity.owns(&***service))
            .map(|_| format!("Service {}", identity.service())));
        Ok(match intruder {
            Some(object) => Err(Fault::new(
                "NotOurs",
                format!(
                    "metadata.name: {object} exists and is not ours; delete it, or choose another name"
                ),
            )),
            None => Ok(Self {
                set,
                service,
                cues: cache.cues.get(
                    &(identity.namespace.clone(), identity.name.clone()),
                    &identity.cues(),
                ),
                budget: ours.pop(),
                other_budgets,
            }),
        })
    }

    pub fn cues(&self) -> Cues {
        let data = self.cues.iter().flat_map(|map| map.data.iter().flatten());
        data.filter_map(|(ordinal, cue)| Some((ordinal.parse().ok()?, cue.clone())))
            .collect()
    }

    /// Deletes the children. The pods follow their StatefulSet.
    pub async fn delete(&self, writer: &Writer) -> Result<(), Error> {
        delete(writer, &writer.cache.sets, self.set.as_deref()).await?;
        delete(writer, &writer.cache.services, self.service.as_deref()).await?;
        delete(writer, &writer.cache.cues, self.cues.as_deref()).await?;
        delete(writer, &writer.cache.budgets, self.budget.as_deref()).await
    }

    /// Somebody else's budget that selects pods with these labels, or that has taken the name.
    pub fn other_budget(&self, name: &str, labels: &BTreeMap<String, String>) -> Option<String> {
        let selects = |budget: &PodDisruptionBudget| {
            let selector = budget.spec.as_ref().and_then(|spec| spec.selector.clone());
            selector
                .and_then(|selector| Selector::try_from(selector).ok())
                .is_some_and(|selector| selector.matches(labels))
        };
        self.other_budgets
            .iter()
            .find(|budget| selects(budget) || budget.name_any() == name)
            .map(|budget| budget.name_any())
    }
}

async fn delete<K: Watched>(
    writer: &Writer,
    index: &Index<K>,
    object: Option<&K>,
) -> Result<(), Error> {
    let Some(object) = object.filter(|object| object.meta().deletion_timestamp.is_none()) else {
        return Ok(());
    };
    writer
        .delete::<K, K>(
            &K::kind(&()),
            index,
            &object.name_any(),
            &object.uid().unwrap_or_default(),
        )
        .await
}

/// The cache holds only objects with our label, so a miss has to be checked.
async fn find<K: Watched>(
    writer: &Writer,
    index: &Index<K>,
    name: &str,
) -> Result<Option<Arc<K>>, Error> {
    match index.get(
        &(
            writer.identity.namespace.clone(),
            writer.identity.name.clone(),
        ),
        name,
    ) {
        Some(object) => Ok(Some(object)),
        None => Ok(bounded(writer.api().get_opt(name)).await?.map(Arc::new)),
    }
}

/// For each kind, the digests of what was wanted and of the live object when the two last agreed.
/// The API server respells some values, such as quantities, so comparing alone is not enough.
#[derive(Default)]
pub struct Children(HashMap<String, (String, String)>);

impl Children {
    pub fn has_verified(&self, live: &Live) -> bool {
        let agreed = self.0.get("StatefulSet").zip(live.set.as_deref());
        agreed.is_some_and(|((_, digest), set)| *digest == fingerprint(set))
    }

    /// `budget` is `None` if there is to be none.
    pub async fn sync(
        &mut self,
        writer: &Writer,
        live: &Live,
        workload: &Workload,
        budget: Option<&DisruptionBudget>,
        shelter: &Shelter,
    ) -> Result<(), Error> {
        let Writer {
            cache, identity, ..
        } = writer;
        let set = children::stateful_set(
            identity,
            &workload.release,
            workload.last_good.as_ref(),
            workload.replicas,
        );
        self.ensure(
            writer,
            &cache.services,
            live.service.as_deref(),
            &children::service(identity),
        )
        .await?;
        self.ensure(writer, &cache.sets, live.set.as_deref(), &set)
            .await?;
        match budget {
            Some(budget) => {
                let mut budget = budget.clone();
                if shelter.closed {
                    budget.max_unavailable = IntOrString::Int(0);
                }
                self.ensure(
                    writer,
                    &cache.budgets,
                    live.budget.as_deref(),
                    &children::disruption_budget(identity, &budget, &shelter.covered),
                )
                .await
            }
            None => delete(writer, &cache.budgets, live.budget.as_deref()).await,
        }
    }

    async fn ensure<K: Watched + Serialize>(
        &mut self,
        writer: &Writer,
        index: &Index<K>,
        live: Option<&K>,
        wanted: &Value,
    ) -> Result<(), Error> {
        let (kind, wanted_digest) = (K::kind(&()).into_owned(), digest(wanted));
        let live_digest = match live {
            Some(live) if live.meta().deletion_timestamp.is_some() => return Ok(()),
            Some(live)
                if self.0.get(&kind) == Some(&(wanted_digest.clone(), fingerprint(live))) =>
            {
                return Ok(());
            }
            Some(live) if contains(&json!(live), wanted) => fingerprint(live),
            _ => fingerprint(&writer.apply::<K, K>(&kind, index, wanted).await?),
        };
        self.0.insert(kind, (wanted_digest, live_digest));
        Ok(())
    }
}

fn fingerprint<K: Watched + Serialize>(object: &K) -> String {
    digest(&(
        object.uid(),
        object.labels(),
        object.annotations(),
        object.owner_references(),
        &json!(object)["spec"],
    ))
}

/// Whether `live` has all that `wanted` has. Defaults, and what others have added, do not matter.
fn contains(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (_, Value::Object(fields)) => fields
            .iter()
            .all(|(key, value)| contains(&live[key], value)),
        // Others add to lists of named things, such as containers. In `args`, an addition is a change.
        (Value::Array(live), Value::Array(wanted))
            if wanted.iter().all(|item| item.get("name").is_some()) =>
        {
            wanted
                .iter()
                .all(|item| live.iter().any(|candidate| contains(candidate, item)))
        }
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len()
                && live
                    .iter()
                    .zip(wanted)
                    .all(|(live, wanted)| contains(live, wanted))
        }
        _ => live == wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_and_sidecars_are_no_difference_but_a_changed_field_is() {
        let wanted = json!({"containers": [{"name": "app", "args": ["a"], "resources": {}}]});
        let live = |args| json!({"containers": [{"name": "sidecar"}, {"name": "app", "args": args, "stdin": false}]});

        assert!(contains(&live(json!(["a"])), &wanted));
        assert!(!contains(&live(json!(["b"])), &wanted));
        assert!(!contains(&live(json!(["a", "b"])), &wanted));
        assert!(!contains(
            &json!({"containers": [{"name": "sidecar"}]}),
            &wanted
        ));
    }
}
