//! Which topics a group reads, when the spec does not list them all.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use regex::Regex;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::layout::Metadata;
use super::{Cluster, Error, Subscription};
use crate::lag::{GroupState, Member, Membership};

/// A list of all topics can be large. Consumers themselves look only every five minutes.
const LIST_LASTS: Duration = Duration::from_secs(15);
/// Kafka's own limit.
const MAX_TOPIC_BYTES: usize = 249;

type Names = Result<Arc<[String]>, Error>;

/// A cluster's topics, shared by all groups that have a pattern.
#[derive(Default)]
pub(super) struct TopicList(Mutex<Option<(Instant, Names)>>);

pub(super) struct Topics {
    pattern: Option<Regex>,
    learned: BTreeSet<String>,
}

impl Topics {
    /// `learned` are those that the members were last known to read.
    pub fn new(subscription: &Subscription, learned: Vec<String>) -> Self {
        let pattern = subscription
            .pattern
            .as_deref()
            .and_then(|pattern| crate::api::topic_regex(pattern).ok());
        Self {
            pattern,
            learned: learned.into_iter().collect(),
        }
    }

    pub async fn resolve(
        &mut self,
        cluster: &Cluster,
        subscription: &Subscription,
        group: &Membership,
    ) -> Result<Vec<String>, Error> {
        let mut topics: BTreeSet<String> = subscription.topics.iter().cloned().collect();
        if let Some(pattern) = &self.pattern {
            topics.extend(
                cluster
                    .all_topics()
                    .await?
                    .iter()
                    .filter(|topic| pattern.is_match(topic))
                    .cloned(),
            );
        } else if topics.is_empty() {
            let assigned = assigned_topics(&group.members);
            if group.state == GroupState::Stable && !assigned.is_empty() {
                self.learned = assigned;
            } else if self.learned.is_empty() {
                // Commits can remain for topics that it no longer reads, so they are the last resort.
                self.learned = cluster
                    .commits(&subscription.group)
                    .await?
                    .into_keys()
                    .map(|id| id.topic.to_string())
                    .collect();
            }
            topics.clone_from(&self.learned);
        }
        Ok(topics.into_iter().collect())
    }
}

/// A classic assignment is whatever a member sent. A broker hangs up on a name of over 32 KiB, which
/// would fail every group that shares the request.
fn assigned_topics(members: &[Member]) -> BTreeSet<String> {
    let partitions = members.iter().flat_map(|member| &member.partitions);
    let names: BTreeSet<&str> = partitions
        .map(|partition| &*partition.topic)
        .filter(|name| name.len() <= MAX_TOPIC_BYTES)
        .collect();
    names.into_iter().map(String::from).collect()
}

impl Cluster {
    async fn all_topics(&self) -> Names {
        let mut list = self.topic_list.0.lock().await;
        if let Some((_, topics)) = list.as_ref().filter(|(at, _)| at.elapsed() < LIST_LASTS) {
            return topics.clone();
        }
        let names: Names = match Metadata::read(&self.brokers, None).await {
            Ok(metadata) => {
                let topics = metadata.topics.into_iter();
                let public = topics.filter(|(_, topic)| !topic.is_internal);
                Ok(public.map(|(name, _)| name).collect())
            }
            // Remembered too, or each group in turn would have the broker make the list again.
            Err(error @ Error::TooLarge(_)) => Err(error),
            Err(error) => return Err(error),
        };
        list.insert((Instant::now(), names)).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lag::PartitionId;

    #[test]
    fn a_name_that_no_topic_can_have_is_not_learned() {
        let endless = "t".repeat(40_000);
        let partition = |topic: &str| PartitionId {
            topic: topic.into(),
            index: 0,
        };
        let member = Member {
            partitions: vec![partition("orders"), partition(&endless)],
            ..Member::default()
        };

        assert_eq!(Vec::from_iter(assigned_topics(&[member])), ["orders"]);
    }
}
