//! Where objects come from: files, or a namespace of a cluster.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::plugin::cluster::{Cluster, Kind, Refusal, UnknownKind, name_of, namespace_of};

pub const CONFIG_MAP: Kind = ("", "v1", "ConfigMap");
pub const DEPLOYMENT: Kind = ("apps", "v1", "Deployment");
pub const SCALED_OBJECT: Kind = ("keda.sh", "v1alpha1", "ScaledObject");
pub const SECRET: Kind = ("", "v1", "Secret");
pub const TRIGGER_AUTHENTICATION: Kind = ("keda.sh", "v1alpha1", "TriggerAuthentication");

pub struct Source {
    /// The only namespace to look in, and that of the objects that state none.
    pub namespace: Option<String>,
    cluster: Option<Cluster>,
    /// By kind and name: all that the files hold, or what the cluster has been asked for.
    known: RefCell<BTreeMap<(String, String), Vec<Value>>>,
}

impl Source {
    pub fn live(cluster: Cluster) -> Self {
        Self {
            namespace: Some(cluster.namespace.clone()),
            cluster: Some(cluster),
            known: RefCell::default(),
        }
    }

    pub fn of(objects: Vec<Value>, namespace: Option<String>) -> Self {
        let mut known = BTreeMap::<_, Vec<Value>>::new();
        for object in objects
            .into_iter()
            .filter(|object| is_in(object, namespace.as_deref()))
        {
            let kind = object["kind"].as_str().unwrap_or_default();
            let namesakes = known
                .entry((kind.into(), name_of(&object).into()))
                .or_default();
            if !namesakes.contains(&object) {
                namesakes.push(object);
            }
        }
        Self {
            namespace,
            cluster: None,
            known: known.into(),
        }
    }

    pub fn is_live(&self) -> bool {
        self.cluster.is_some()
    }

    /// As in "there is none in the files".
    pub fn place(&self) -> String {
        match (&self.cluster, &self.namespace) {
            (Some(cluster), _) => format!("namespace {}", cluster.namespace),
            (None, Some(namespace)) => format!("the files, for namespace {namespace}"),
            (None, None) => "the files".into(),
        }
    }

    pub fn all(&self, kind: Kind) -> Result<Vec<Value>> {
        if let Some(cluster) = &self.cluster {
            return match cluster.list(kind, self.namespace.as_deref()) {
                Err(error) if error.is::<UnknownKind>() => Ok(vec![]),
                listed => listed,
            };
        }
        let known = self.known.borrow();
        let of_kind = known.iter().filter(|((its_kind, _), _)| its_kind == kind.2);
        Ok(of_kind.flat_map(|(_, objects)| objects.clone()).collect())
    }

    pub fn find(&self, kind: Kind, namespace: Option<&str>, name: &str) -> Result<Option<Value>> {
        let (key, mut known) = (
            (kind.2.to_owned(), name.to_owned()),
            self.known.borrow_mut(),
        );
        if let Some(cluster) = self.cluster.as_ref().filter(|_| !known.contains_key(&key)) {
            let fetched = match cluster.get(kind, name) {
                Err(error)
                    if error
                        .downcast_ref::<Refusal>()
                        .is_some_and(|it| it.reason == "NotFound") =>
                {
                    vec![]
                }
                fetched => vec![fetched?],
            };
            known.insert(key.clone(), fetched);
        }
        let mut found = known
            .get(&key)
            .into_iter()
            .flatten()
            .filter(|object| is_in(object, namespace));
        let first = found.next().cloned();
        ensure!(
            found.next().is_none(),
            "the files hold several of {} {name}; keep one, or choose a namespace with -n",
            kind.2
        );
        Ok(first)
    }

    pub fn get(&self, kind: Kind, namespace: Option<&str>, name: &str) -> Result<Value> {
        match self.find(kind, namespace, name)? {
            Some(object) => Ok(object),
            None => bail!("there is no {} {name} in {}", kind.2, self.place()),
        }
    }
}

fn is_in(object: &Value, namespace: Option<&str>) -> bool {
    namespace_of(object)
        .zip(namespace)
        .is_none_or(|(its, wanted)| its == wanted)
}
