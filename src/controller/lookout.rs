//! Finds other people's objects that a group must yield to, and keeps nothing but their names.
//!
//! A new concern is answered by listing its namespace, and a watch keeps the answer true. One task
//! does both, so no event that it has passed over is newer than a list that it makes later.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::ListParams;
use kube::core::{Selector, SelectorExt};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::Error;
use super::cache::{Key, PAGE_SIZE, Watched, api_in};
use super::writer::{DEADLINE, bounded};
use crate::api::ScaleTarget;
use crate::workload::{Identity, keys};

const ASK_AGAIN: Duration = Duration::from_secs(1);

pub trait Neighbour: Watched {
    type Concern: PartialEq + Send + Sync;

    /// A label selector for those that can be of concern.
    fn candidates() -> String {
        String::new()
    }

    /// A test of whether this object bears on a concern.
    fn bears_on(&self) -> impl Fn(&Self::Concern) -> bool;
}

impl Neighbour for HorizontalPodAutoscaler {
    type Concern = ScaleTarget;

    fn bears_on(&self) -> impl Fn(&ScaleTarget) -> bool {
        let theirs = self.spec.as_ref().map(|spec| &spec.scale_target_ref);
        move |ours| {
            theirs.is_some_and(|it| it.name == ours.name && it.kind == format!("{:?}", ours.kind))
        }
    }
}

/// A budget bears on a group's pods if it selects their labels, or has taken the name of theirs.
#[derive(PartialEq)]
pub struct Pods {
    pub group: Identity,
    pub labels: BTreeMap<String, String>,
}

impl Neighbour for PodDisruptionBudget {
    type Concern = Pods;

    /// Those with the label are cached.
    fn candidates() -> String {
        format!("!{}", keys::GROUP)
    }

    fn bears_on(&self) -> impl Fn(&Pods) -> bool {
        let selector = self.spec.as_ref().and_then(|spec| spec.selector.clone());
        let selector = selector.and_then(|selector| Selector::try_from(selector).ok());
        move |Pods { group, labels }| {
            let selects = selector.as_ref().is_some_and(|it| it.matches(labels));
            (selects || self.metadata.name.as_ref() == Some(&group.name)) && !group.owns(self)
        }
    }
}

/// One group's concern. It is followed for as long as the group's worker holds it.
pub struct Post<K: Neighbour> {
    key: Key,
    concern: K::Concern,
    /// `None` until the first list.
    found: watch::Sender<Option<BTreeSet<String>>>,
}

/// By namespace.
type Posts<K> = HashMap<String, Vec<Weak<Post<K>>>>;

pub struct Lookout<K: Neighbour> {
    posts: Mutex<Posts<K>>,
    /// The namespaces that are to be listed.
    due: Mutex<BTreeSet<String>>,
    asked: Notify,
}

impl<K: Neighbour> Default for Lookout<K> {
    fn default() -> Self {
        Self {
            posts: Mutex::default(),
            due: Mutex::default(),
            asked: Notify::new(),
        }
    }
}

impl<K: Neighbour> Lookout<K> {
    /// The name of an object that bears on `concern`. It waits only if `post` was for another.
    pub async fn find(
        &self,
        post: &mut Option<Arc<Post<K>>>,
        key: &Key,
        concern: K::Concern,
    ) -> Result<Option<String>, Error> {
        post.take_if(|post| post.concern != concern);
        let post = post.get_or_insert_with(|| {
            let post = Arc::new(Post {
                key: key.clone(),
                concern,
                found: watch::Sender::new(None),
            });
            let mut posts = self.posts.lock();
            let in_namespace = posts.entry(key.0.clone()).or_default();
            in_namespace.push(Arc::downgrade(&post));
            self.list_soon([key.0.clone()]);
            post
        });
        let mut found = post.found.subscribe();
        let found = timeout(DEADLINE, found.wait_for(Option::is_some)).await?;
        Ok(found
            .ok()
            .and_then(|names| names.as_ref()?.first().cloned()))
    }

    /// Runs for ever, and calls `changed` with each group whose answer has changed.
    pub async fn follow(&self, client: &Client, scope: Option<&str>, changed: &impl Fn(&Key)) {
        let config = watcher::Config::default().page_size(PAGE_SIZE);
        let events = watcher(api_in::<K>(client, scope), config.labels(&K::candidates()));
        let mut events = events.default_backoff().boxed();
        loop {
            tokio::select! {
                Some(event) = events.next() => match event {
                    Ok(Event::Apply(object)) => self.note(&object, true, changed),
                    Ok(Event::Delete(object)) => self.note(&object, false, changed),
                    Ok(Event::InitDone) => self.list_soon(self.posts.lock().keys().cloned()),
                    Ok(Event::Init | Event::InitApply(_)) => {}
                    Err(error) => tracing::warn!(kind = %K::kind(&()), %error, "cannot watch"),
                },
                () = self.asked.notified() => self.list_due(client, changed).await,
            }
        }
    }

    fn list_soon(&self, namespaces: impl IntoIterator<Item = String>) {
        self.due.lock().extend(namespaces);
        self.asked.notify_one();
    }

    fn posts_in(&self, namespace: &str) -> Vec<Arc<Post<K>>> {
        let posts = self.posts.lock();
        let posts = posts.get(namespace).into_iter().flatten();
        posts.filter_map(Weak::upgrade).collect()
    }

    fn note(&self, object: &K, exists: bool, changed: &impl Fn(&Key)) {
        let (name, bears_on) = (object.name_any(), object.bears_on());
        for post in self.posts_in(&object.namespace().unwrap_or_default()) {
            let update = |found: &mut Option<BTreeSet<String>>| match found {
                Some(names) if exists && bears_on(&post.concern) => names.insert(name.clone()),
                Some(names) => names.remove(&name),
                None => false,
            };
            if post.found.send_if_modified(update) {
                changed(&post.key);
            }
        }
    }

    async fn list_due(&self, client: &Client, changed: &impl Fn(&Key)) {
        self.posts.lock().retain(|_, posts| {
            posts.retain(|post| post.strong_count() > 0);
            !posts.is_empty()
        });
        let mut due = std::mem::take(&mut *self.due.lock()).into_iter();
        while let Some(namespace) = due.next() {
            if let Err(error) = self.list(client, &namespace, changed).await {
                tracing::warn!(kind = %K::kind(&()), namespace, %error, "cannot list");
                sleep(ASK_AGAIN).await;
                return self.list_soon(due.chain([namespace]));
            }
        }
    }

    async fn list(
        &self,
        client: &Client,
        namespace: &str,
        changed: &impl Fn(&Key),
    ) -> Result<(), Error> {
        let api = Api::<K>::namespaced(client.clone(), namespace);
        let posts = self.posts_in(namespace);
        let mut found = vec![BTreeSet::new(); posts.len()];
        let mut params = ListParams::default()
            .labels(&K::candidates())
            .limit(PAGE_SIZE);
        loop {
            let page = bounded(api.list(&params)).await?;
            for object in &page.items {
                let bears_on = object.bears_on();
                for (post, names) in posts.iter().zip(&mut found) {
                    names.extend(bears_on(&post.concern).then(|| object.name_any()));
                }
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                break;
            }
        }
        for (post, names) in posts.iter().zip(found) {
            let before = post.found.send_replace(Some(names.clone()));
            if before.is_some_and(|before| before != names) {
                changed(&post.key);
            }
        }
        Ok(())
    }
}
