//! A group's figures in full, for metrics, and the bounded part of them that goes into status.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::Sample;
use super::readers::{Reader, Readers};
use super::wording::some_of;
use crate::api::{ConsumerGroupStatus, Finding, Health, PartitionStatus, PodState, PodStatus};
use crate::lag::{POLL_INTERVAL, PartitionId, Position, Summary, TopicDetails, Track};

const MOST_PODS: usize = 24;
const MOST_PARTITIONS: usize = 10;
/// The fewest seconds over which rates are compared, so that many commits fall within them.
const RATE_WINDOW: f64 = 60.0;
/// Seconds in which most consumers commit twice.
const RATES_AFTER: f64 = 10.0;
/// A smaller gain, as a part of what is committed, may be only the timing of commits.
pub(super) const LEAST_GAIN: f64 = 0.1;

/// While Kafka cannot be read there is no summary and no partition, and health is unknown.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub summary: Option<Summary>,
    /// Whether the history is long enough for the summary's rates to mean anything.
    pub has_rates: bool,
    pub health: Health,
    /// In the order of the reading.
    pub partitions: Vec<PartitionReport>,
    pub pods: Vec<PodStatus>,
    /// Zero for a group that is not behind, and `None` for one that is not gaining.
    pub catch_up_seconds: Option<f64>,
    /// Since the operator started.
    pub unplanned_rebalances: u64,
    /// The time of the last good reading.
    pub sampled_at: Option<Timestamp>,
    pub findings: Vec<Finding>,
    pub caveats: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct PartitionReport {
    pub id: PartitionId,
    pub owner: Option<Arc<str>>,
    /// `None` while the partition cannot be read. Its figures then mean nothing.
    pub position: Option<Position>,
    /// The offset of the next message.
    pub offset: i64,
    pub lag: u64,
    pub delay_seconds: f64,
    /// By the next message's own timestamp, where that has been looked up.
    pub message_age_seconds: Option<f64>,
    /// Until retention may delete the next message, where that is known.
    pub retention_seconds: Option<f64>,
    pub lost: u64,
    pub health: Health,
}

pub(super) fn catch_up_seconds(sample: &Sample) -> Option<f64> {
    let (history, interval) = (sample.history, sample.law.commit_interval().as_secs_f64());
    let sawtooth = 1.5 * interval + 2.0 * POLL_INTERVAL.as_secs_f64();
    if history.summary()?.delay_seconds <= sawtooth {
        return Some(0.0);
    }
    let window = RATE_WINDOW.max(10.0 * interval);
    let committing = history.consume_rate(window);
    let gain = committing - history.arrival_rate(window);
    (gain > LEAST_GAIN * committing).then(|| history.lag() as f64 / gain)
}

impl Report {
    pub(super) fn of(sample: &Sample, readers: &Readers, health: &[Health]) -> Self {
        let now = sample.history.now();
        let rows = sample.history.tracks().iter().zip(sample.fleet.owners);
        let row = |((track, owner), health): ((&Track, &Option<u32>), &Health)| PartitionReport {
            id: track.id.clone(),
            owner: owner.and_then(|owner| Some(readers.joined.get(&owner)?.name.clone())),
            position: track.position(),
            offset: track.next_offset(),
            lag: track.lag(),
            delay_seconds: track.delay_at(now),
            message_age_seconds: track.stamped_age_at(now),
            retention_seconds: (sample.details.topics.get(&track.id.topic))
                .and_then(|topic| track.retention_left(topic.retention?, now)),
            lost: track.lost(),
            health: *health,
        };
        let partitions: Vec<_> = rows.zip(health).map(row).collect();

        let mut owned: HashMap<u32, Vec<&PartitionReport>> = HashMap::new();
        for (partition, owner) in partitions.iter().zip(sample.fleet.owners) {
            owner.inspect(|owner| owned.entry(*owner).or_default().push(partition));
        }
        let joined = (readers.joined.iter())
            .map(|(number, reader)| pod_row(reader, owned.get(number).map_or(&[], Vec::as_slice)));
        let absent = readers.absent.iter().map(|reader| pod_row(reader, &[]));
        Self {
            summary: sample.history.summary(),
            has_rates: sample.history.span() >= RATES_AFTER,
            health: match partitions.len() {
                0 => Health::Unknown,
                _ => Health::of_all(health.iter().copied()),
            },
            pods: joined.chain(absent).collect(),
            sampled_at: sample.view.witness.offsets().map(|offsets| offsets.at),
            caveats: caveats(sample),
            partitions,
            ..Self::default()
        }
    }

    /// `None` while Kafka cannot be read.
    pub fn lost(&self) -> Option<u64> {
        self.summary?;
        Some(self.partitions.iter().map(|it| it.lost).sum())
    }

    /// The least time until retention may delete a message that waits.
    pub fn retention_seconds(&self) -> Option<f64> {
        let times = self.partitions.iter().filter_map(|it| it.retention_seconds);
        times.reduce(f64::min)
    }

    pub fn message_age_seconds(&self) -> Option<f64> {
        let ages = self.partitions.iter();
        ages.filter_map(|it| it.message_age_seconds)
            .reduce(f64::max)
    }

    pub fn write_to(&self, status: &mut ConsumerGroupStatus) {
        let summary = self.summary;
        status.partitions = summary.map(|it| it.partitions as u32).or(status.partitions);
        status.lag = summary.map(|it| it.lag);
        status.delay_seconds = summary.map(|it| whole(it.delay_seconds));
        let rates = summary.filter(|_| self.has_rates);
        status.arriving_per_second = rates.map(|it| hundredths(it.arrival_rate));
        status.committed_per_second = rates.map(|it| hundredths(it.consume_rate));
        status.message_age_seconds = self.message_age_seconds().map(whole);
        status.catch_up_seconds = self.catch_up_seconds.map(whole);
        status.retention_seconds = self.retention_seconds().map(whole);
        status.lost_messages = self.lost().filter(|lost| *lost > 0);
        status.last_sample_time = self.sampled_at.filter(|_| summary.is_none());
        status.health = Some(self.health);
        status.findings.clone_from(&self.findings);
        status.caveats.clone_from(&self.caveats);
        status.pods = self.pod_table();
        status.worst_partitions = self.partition_table();
    }

    /// Healthy pods are chosen by name, so that a large group's table does not change for nothing.
    fn pod_table(&self) -> Vec<PodStatus> {
        let mut pods: Vec<_> = self.pods.iter().collect();
        pods.sort_by_key(|pod| (pod.name.len(), &pod.name));
        if pods.len() > MOST_PODS {
            pods.sort_by_key(|pod| (Reverse(pod.health), pod.state == PodState::Reading));
        }
        pods.into_iter().take(MOST_PODS).cloned().collect()
    }

    fn partition_table(&self) -> Vec<PartitionStatus> {
        let notable = |it: &&PartitionReport| it.lag > 0 || it.health != Health::Ok;
        let mut worst: Vec<_> = self.partitions.iter().filter(notable).collect();
        worst.sort_by_key(|it| Reverse((it.health, whole(it.delay_seconds), it.lag)));
        let row = |it: &PartitionReport| PartitionStatus {
            topic: it.id.topic.to_string(),
            partition: it.id.index,
            owner: it.owner.as_deref().map(String::from),
            offset: it.position.map(|_| it.offset),
            lag: it.position.map(|_| it.lag),
            delay_seconds: it.position.map(|_| whole(it.delay_seconds)),
            health: it.health,
        };
        worst.into_iter().take(MOST_PARTITIONS).map(row).collect()
    }
}

fn pod_row(reader: &Reader, owned: &[&PartitionReport]) -> PodStatus {
    PodStatus {
        name: reader.name.to_string(),
        state: reader.state,
        members: reader.members.len() as u32,
        partitions: owned.len() as u32,
        lag: owned.iter().map(|it| it.lag).sum(),
        delay_seconds: whole(owned.iter().map(|it| it.delay_seconds).fold(0.0, f64::max)),
        health: Health::of_all(owned.iter().map(|it| it.health)),
    }
}

fn caveats(sample: &Sample) -> Vec<String> {
    let about = |applies: fn(&TopicDetails) -> bool, what: &str| {
        let topics = sample.details.topics.iter();
        let mut names: Vec<_> = topics.filter(|it| applies(it.1)).map(|it| it.0).collect();
        names.sort();
        (!names.is_empty()).then(|| format!("{}: {what}", some_of(names)))
    };
    let caveats = [
        about(
            |topic| topic.read_denied,
            "lag may count transaction markers, since the operator has no Read on the topic",
        ),
        about(
            |topic| topic.configs_denied,
            "the time left before retention is not known, since the operator has no DescribeConfigs on the topic",
        ),
        about(
            |topic| topic.retention.is_some_and(|it| it.compacted),
            "a large lag is an upper bound, since the topic is compacted",
        ),
    ];
    caveats.into_iter().flatten().collect()
}

fn whole(seconds: f64) -> u64 {
    seconds.round() as u64
}

fn hundredths(rate: f64) -> f64 {
    (rate * 100.0).round() / 100.0
}
