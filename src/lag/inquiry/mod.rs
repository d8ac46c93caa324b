//! Decides what to ask the brokers beyond offsets, and keeps their answers. A group that commits
//! as usual is asked next to nothing.

mod counting;
mod dating;
mod subject;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub use counting::Batches;
pub use subject::MOST_FETCH_BYTES;

use super::{
    Details, Offsets, OpenTransaction, PartitionDetails, PartitionId, Retention, TopicDetails,
    seconds,
};
use subject::Subject;

/// Seconds between looks at what changes slowly.
const TICK: f64 = 10.0;
const CONFIGS_LAST: f64 = 30.0;
/// Seconds before a refused request is tried again. Each refusal is a line in the broker's log.
const REFUSAL_LASTS: f64 = 600.0;
/// The most that one reading asks for, and the most that is fetched in the long run.
const ROUND_BYTES: u32 = 512 << 10;
const BYTES_PER_SECOND: f64 = 32_768.0;
const MOST_SEARCHES: usize = 500;
/// A younger message is in no danger from retention.
const LEAST_AGE_AT_RISK: f64 = 10.0;

/// The answer to a fetch, for one partition.
#[derive(Debug)]
pub enum Fetched {
    Batches(Batches),
    /// Its first batch made the answer too large to read.
    TooLarge,
    Denied,
}

#[derive(Debug, Default)]
struct Topic {
    details: TopicDetails,
    fetch_after: f64,
    describe_after: f64,
}

/// Times are seconds since the epoch.
#[derive(Debug, Default)]
pub struct Inquiry {
    /// Boxed, since the nodes of a small map are mostly empty.
    subjects: BTreeMap<PartitionId, Box<Subject>>,
    topics: HashMap<Arc<str>, Topic>,
    now: f64,
    ticked_at: f64,
    fetch_after: f64,
    group_is_empty: bool,
}

impl Inquiry {
    /// Call first, for each reading.
    pub fn follow(
        &mut self,
        offsets: &Offsets,
        topic_ids: &BTreeMap<Arc<str>, u128>,
        group_is_empty: bool,
    ) {
        self.now = seconds(offsets.at);
        // The last commit of a member that leaves is first seen with the group empty.
        let is_alone =
            std::mem::replace(&mut self.group_is_empty, group_is_empty) && group_is_empty;
        if self.now - self.ticked_at >= TICK {
            self.ticked_at = self.now;
        }
        let id_of = |topic: &str| topic_ids.get(topic).copied().unwrap_or_default();
        let mut topics = std::mem::take(&mut self.topics);
        topics.retain(|name, topic| topic.details.id == id_of(name));
        let mut before = std::mem::take(&mut self.subjects);
        before.retain(|id, _| topics.contains_key(&id.topic));

        for partition in &offsets.partitions {
            let name = &partition.id.topic;
            self.topics.entry(name.clone()).or_insert_with(|| {
                let mut topic = topics.remove(name).unwrap_or_default();
                topic.details.id = id_of(name);
                topic
            });
            let new = || Some(Box::new(Subject::new(partition.position?, self.now)));
            let Some(mut subject) = before.remove(&partition.id).or_else(new) else {
                continue;
            };
            subject.known = partition.position.is_some();
            if let Some(position) = partition.position {
                subject.follow(position, self.now, self.is_tick(), is_alone);
            }
            self.subjects.insert(partition.id.clone(), subject);
        }
    }

    fn is_tick(&self) -> bool {
        self.ticked_at == self.now
    }

    /// The offset to fetch from and the bytes to ask for, by partition.
    pub fn fetches(&mut self) -> Vec<(PartitionId, (i64, u32))> {
        let mut wanted = vec![];
        for (id, subject) in self.subjects.iter_mut().filter(|it| it.1.known) {
            let Some(fetch) = subject.wanted_fetch(self.now, self.group_is_empty) else {
                continue;
            };
            if self.now < self.topics[&id.topic].fetch_after {
                subject.cannot_count();
            } else if self.now >= self.fetch_after {
                wanted.push((id.clone(), fetch));
            }
        }
        wanted.sort_by_key(|(_, (_, bytes))| *bytes);
        let mut total: u32 = 0;
        wanted.retain(|(_, (_, bytes))| {
            total = total.saturating_add(*bytes);
            total <= ROUND_BYTES
        });
        wanted
    }

    pub fn take_fetched(&mut self, id: &PartitionId, fetched: Fetched) {
        let (Some(subject), Some(topic)) =
            (self.subjects.get_mut(id), self.topics.get_mut(&id.topic))
        else {
            return;
        };
        topic.details.read_denied = matches!(fetched, Fetched::Denied);
        let bytes = match fetched {
            Fetched::Batches(batches) => {
                subject.count(&batches);
                batches.bytes.len()
            }
            Fetched::TooLarge => {
                subject.count(&Batches::default());
                4 * MOST_FETCH_BYTES as usize
            }
            Fetched::Denied => {
                topic.fetch_after = self.now + REFUSAL_LASTS;
                subject.cannot_count();
                0
            }
        };
        self.fetch_after = self.fetch_after.max(self.now) + bytes as f64 / BYTES_PER_SECOND;
    }

    /// Call once the fetches have been taken, which may have moved what there is to date.
    pub fn begin_dating(&mut self) {
        let (now, is_tick) = (self.now, self.is_tick());
        let known = self.subjects.values_mut().filter(|subject| subject.known);
        known.for_each(|subject| subject.begin_dating(now, is_tick));
    }

    /// The timestamps to look up next, those of the largest lags first.
    pub fn lookups(&self) -> Vec<(PartitionId, i64)> {
        let known = self.subjects.iter().filter(|it| it.1.known);
        let mut open: Vec<_> = known
            .filter_map(|(id, subject)| Some((subject.lag(), id, subject.search?.question()?)))
            .collect();
        open.sort_by_key(|(lag, ..)| Reverse(*lag));
        let first = open.into_iter().take(MOST_SEARCHES);
        first.map(|(_, id, time)| (id.clone(), time)).collect()
    }

    /// `found` is the offset and stamp of the first record at or after the time, if there is one.
    pub fn take_lookup(&mut self, id: &PartitionId, found: Option<(i64, i64)>) {
        let Some(subject) = self.subjects.get_mut(id) else {
            return;
        };
        if let Some(search) = &mut subject.search {
            search.answer(found);
        }
        if let Some(done) = subject.search.take_if(|it| it.question().is_none()) {
            subject.details.stamp = done.stamp();
        }
    }

    /// The topics whose retention is to be read.
    pub fn topics_to_describe(&mut self) -> Vec<Arc<str>> {
        let mut names = vec![];
        for (id, subject) in &self.subjects {
            let is_old = (subject.details.stamp)
                .is_some_and(|stamp| self.now - stamp.time >= LEAST_AGE_AT_RISK);
            let topic = self.topics.get_mut(&id.topic);
            if let Some(topic) = topic.filter(|it| is_old && self.now >= it.describe_after) {
                topic.describe_after = self.now + CONFIGS_LAST;
                names.push(id.topic.clone());
            }
        }
        names
    }

    /// `None` is a refusal.
    pub fn take_retention(&mut self, name: &str, retention: Option<Retention>) {
        if let Some(topic) = self.topics.get_mut(name) {
            topic.details.retention = retention;
            topic.details.configs_denied = retention.is_none();
            if retention.is_none() {
                topic.describe_after = self.now + REFUSAL_LASTS;
            }
        }
    }

    /// Whether to read the ends under the other isolation level too.
    pub fn suspects_transactions(&self, read_committed: bool) -> bool {
        let mut known = self.subjects.values().filter(|subject| subject.known);
        self.is_tick() && known.any(|subject| subject.may_be_held_up(self.now, read_committed))
    }

    /// Gives the transactions that have now been seen open for the second time, to be named.
    pub fn take_other_ends(
        &mut self,
        ends: &HashMap<PartitionId, i64>,
        read_committed: bool,
    ) -> Vec<(&PartitionId, &mut OpenTransaction)> {
        let (now, mut unnamed) = (self.now, vec![]);
        for (id, subject) in &mut self.subjects {
            let suspect = subject.known && subject.may_be_held_up(now, read_committed);
            if let Some(end) = ends.get(id).filter(|_| suspect) {
                subject.compare_ends(*end, now, read_committed);
            }
            let open = subject.details.transaction.as_mut();
            let is_second = |since: f64| (TICK..2.0 * TICK).contains(&(now - since));
            unnamed.extend(open.filter(|it| is_second(it.since)).map(|it| (id, it)));
        }
        unnamed
    }

    pub fn details(&self) -> Details {
        let topics = self.topics.iter();
        let subjects = self.subjects.iter();
        Details {
            topics: topics
                .map(|(name, it)| (name.clone(), it.details))
                .collect(),
            partitions: subjects
                .filter(|(_, it)| it.details != PartitionDetails::default())
                .map(|(id, it)| (id.clone(), it.details.clone()))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests;
