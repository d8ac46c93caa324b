//! Keeps the StatefulSet, the Service and the PodDisruptionBudget as planned, writing only on a difference.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{ConfigMap, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Value, json};

use super::Error;
use super::cache::Index;
use super::child::{Child, ChildKind, fingerprint};
use super::lookout::{Pods, Post};
use super::writer::{Writer, bounded};
use crate::api::DisruptionBudget;
use crate::plan::{Fault, Workload};
use crate::rollout::Shelter;
use crate::view::SetView;
use crate::workload::hand_off::Cues;
use crate::workload::{children, keys};

/// The children as they are.
pub struct Live {
    pub set: Option<Arc<Child<StatefulSet>>>,
    service: Option<Arc<Child<Service>>>,
    cues: Option<Arc<Child<ConfigMap>>>,
    budget: Option<Arc<Child<PodDisruptionBudget>>>,
    /// One that has our label and another owner, or none.
    stray_budget: Option<String>,
}

impl Live {
    /// Gives a fault if an object with a child's name is somebody else's.
    pub async fn read(writer: &Writer) -> Result<Result<Self, Fault>, Error> {
        let Writer {
            cache, identity, ..
        } = writer;
        let set = find(writer, &cache.sets, &identity.name).await?;
        let service = find(writer, &cache.services, &identity.service()).await?;
        let (mut ours, strays): (Vec<_>, Vec<_>) = (cache.budgets.all(&writer.key()).into_iter())
            .partition(|budget| budget.belongs_to(identity));
        let intruder = (set
            .as_ref()
            .filter(|set| !set.belongs_to(identity))
            .map(|_| format!("StatefulSet {}", identity.name)))
        .or(service
            .as_ref()
            .filter(|service| !service.belongs_to(identity))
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
                cues: cache.cues.get(&writer.key(), &identity.cues()),
                budget: ours.pop(),
                stray_budget: strays.first().map(|budget| budget.name.clone()),
            }),
        })
    }

    /// `verified` says that nobody has changed the StatefulSet since it was last compared with what we want.
    pub fn set_view(&self, verified: bool) -> Option<SetView> {
        let mut view = self.set.as_ref()?.detail.clone()?;
        view.revision.take_if(|_| !verified);
        Some(view)
    }

    pub fn cues(&self) -> Cues {
        (self.cues.as_ref()).map_or_else(Cues::new, |map| map.detail.clone())
    }

    /// Deletes the children. The pods follow their StatefulSet.
    pub async fn delete(&self, writer: &Writer) -> Result<(), Error> {
        delete(writer, &writer.cache.sets, self.set.as_deref()).await?;
        delete(writer, &writer.cache.services, self.service.as_deref()).await?;
        delete(writer, &writer.cache.cues, self.cues.as_deref()).await?;
        delete(writer, &writer.cache.budgets, self.budget.as_deref()).await
    }
}

async fn delete<K: ChildKind>(
    writer: &Writer,
    index: &Index<Child<K>>,
    child: Option<&Child<K>>,
) -> Result<(), Error> {
    match child.filter(|child| !child.is_deleted) {
        Some(Child { name, uid, .. }) => {
            writer.delete::<K, _>(&K::kind(&()), index, name, uid).await
        }
        None => Ok(()),
    }
}

/// The cache holds only objects with our label, so a miss has to be checked.
async fn find<K: ChildKind>(
    writer: &Writer,
    index: &Index<Child<K>>,
    name: &str,
) -> Result<Option<Arc<Child<K>>>, Error> {
    if let Some(child) = index.get(&writer.key(), name) {
        return Ok(Some(child));
    }
    let object = bounded(writer.api::<K>().get_opt(name)).await?;
    Ok(object.map(|object| Arc::new(Child::of(&object))))
}

/// All that the children are made from.
#[derive(PartialEq)]
struct Order {
    release: String,
    last_good: Option<String>,
    replicas: u32,
    budget: Option<DisruptionBudget>,
    shelter: Shelter,
}

/// What was wanted of a child and what it was, when the two last agreed. The API server respells
/// some values, such as quantities, so comparing alone is not enough.
struct Agreement {
    wanted: String,
    fingerprint: String,
}

#[derive(Default)]
pub struct Children {
    /// By kind.
    agreements: HashMap<Cow<'static, str>, Agreement>,
    /// The last one that was carried out in full.
    order: Option<Order>,
    other_budgets: Option<Arc<Post<PodDisruptionBudget>>>,
}

impl Children {
    pub fn has_synced(&self) -> bool {
        self.order.is_some()
    }

    pub fn has_verified(&self, live: &Live) -> bool {
        self.is_unchanged(live.set.as_deref())
    }

    fn is_unchanged<K: ChildKind>(&self, live: Option<&Child<K>>) -> bool {
        let pair = self.agreements.get(&K::kind(&())).zip(live);
        pair.is_some_and(|(agreed, live)| agreed.fingerprint == live.fingerprint)
    }

    /// Somebody else's budget that selects pods with these labels, or that has taken the name.
    pub async fn other_budget(
        &mut self,
        writer: &Writer,
        live: &Live,
        labels: &BTreeMap<String, String>,
    ) -> Result<Option<String>, Error> {
        let pods = Pods {
            group: writer.identity.clone(),
            labels: labels.clone(),
        };
        let lookout = &writer.cache.other_budgets;
        let found = (lookout.find(&mut self.other_budgets, &writer.key(), pods)).await?;
        Ok(found.or(live.stray_budget.clone()))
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
        let order = Order {
            release: workload.release.digest.clone(),
            last_good: workload.last_good.as_ref().map(|good| good.digest.clone()),
            replicas: workload.replicas,
            budget: budget.cloned(),
            shelter: shelter.clone(),
        };
        let is_done = self.order.take().as_ref() == Some(&order)
            && self.is_unchanged(live.set.as_deref())
            && self.is_unchanged(live.service.as_deref())
            && match budget {
                Some(_) => self.is_unchanged(live.budget.as_deref()),
                None => live.budget.is_none(),
            };
        if !is_done {
            self.carry_out(writer, live, workload, &order).await?;
        }
        self.order = Some(order);
        Ok(())
    }

    async fn carry_out(
        &mut self,
        writer: &Writer,
        live: &Live,
        workload: &Workload,
        Order {
            budget, shelter, ..
        }: &Order,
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

    async fn ensure<K: ChildKind>(
        &mut self,
        writer: &Writer,
        index: &Index<Child<K>>,
        live: Option<&Child<K>>,
        object: &Value,
    ) -> Result<(), Error> {
        let kind = K::kind(&());
        let wanted = object["metadata"]["annotations"][keys::APPLIED].as_str();
        let is_same_wish = self.agreements.get(&kind).map(|it| it.wanted.as_str()) == wanted;
        let as_wanted = match live {
            Some(live) if live.is_deleted => return Ok(()),
            Some(_) if is_same_wish && self.is_unchanged(live) => return Ok(()),
            // It may be as we want it, which the cache keeps too little to tell.
            Some(live) if live.applied.as_deref() == wanted => {
                let whole = bounded(writer.api::<K>().get_opt(&live.name)).await?;
                whole.filter(|whole| contains(&json!(whole), object))
            }
            _ => None,
        };
        let fingerprint = match as_wanted {
            Some(whole) => fingerprint(&whole),
            None => fingerprint(&writer.apply::<K, _>(&kind, index, object).await?),
        };
        let wanted = wanted.unwrap_or_default().to_owned();
        self.agreements.insert(
            kind,
            Agreement {
                wanted,
                fingerprint,
            },
        );
        Ok(())
    }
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
