//! Findings about messages that do not get through.

use super::wording::{printable, some_of, span};
use super::{Evidence, PartitionReport, Suspicion};
use crate::api::Health;
use crate::lag::{GroupState, OpenTransaction, PartitionId};
use crate::scaling::{Figure, Hold};

/// A message is at risk once it has used up three quarters of its time.
const AT_RISK: f64 = 3.0;
/// Room to spare in a count that is suggested.
const HEADROOM: f64 = 1.25;

pub(super) fn suspicions(evidence: &Evidence) -> Vec<Suspicion> {
    let limit = (evidence.downstream_limit())
        .or_else(|| evidence.hot_partition())
        .or_else(|| evidence.too_few());
    let all = [
        evidence.stuck_partition(),
        evidence.no_consumers(),
        evidence.open_transaction(),
        limit,
        evidence.retention_at_risk(),
        evidence.messages_lost(),
    ];
    all.into_iter().flatten().collect()
}

fn read_by(partition: &PartitionReport) -> String {
    let owner = partition.owner.as_ref();
    owner.map_or_else(String::new, |owner| format!(", read by {owner},"))
}

impl Evidence<'_> {
    /// The place to change the number of pods.
    pub(super) fn count(&self) -> &'static str {
        let spec = self.sample.view.spec;
        match spec.autoscaling {
            _ if spec.is_watched() => "the workload's replicas",
            Some(_) => "spec.replicas and spec.autoscaling.minReplicas",
            None => "spec.replicas",
        }
    }

    fn with_health(&self, health: Health) -> impl Iterator<Item = &PartitionReport> {
        let partitions = self.report.partitions.iter();
        partitions.filter(move |partition| partition.health == health)
    }

    fn transaction_on(&self, id: &PartitionId) -> Option<&OpenTransaction> {
        self.sample.details.partitions.get(id)?.transaction.as_ref()
    }

    fn stuck_partition(&self) -> Option<Suspicion> {
        let held_up = |it: &PartitionReport| {
            (self.transaction_on(&it.id)).is_some_and(|open| open.offset == it.offset)
        };
        let stuck = self.with_health(Health::Stall).filter(|it| !held_up(it));
        let mut stuck: Vec<_> = stuck.collect();
        stuck.sort_by(|a, b| b.delay_seconds.total_cmp(&a.delay_seconds));
        let (first, rest) = stuck.split_first()?;
        let others = match rest {
            [] => String::new(),
            _ => format!("; also stuck: {}", some_of(rest.iter().map(|it| &it.id))),
        };
        let evidence = format!(
            "{}{} is stuck at offset {}, and {} messages have waited up to {}{others}",
            first.id,
            read_by(first),
            first.offset,
            Figure(first.lag as f64),
            span(first.delay_seconds),
        );
        // One message can hold up all of a pod's partitions, and the others must not be skipped.
        let skip = match rest.iter().any(|it| it.owner == first.owner) {
            true => {
                "One message can hold up all of a pod's partitions, and only the log tells which"
                    .into()
            }
            false => format!(
                "To skip it, stop the group and reset {}:{} to offset {} with kafka-consumer-groups.sh",
                first.id.topic,
                first.id.index,
                first.offset + 1,
            ),
        };
        let fix = format!(
            "More pods would not help. Read that pod's log, and make the application handle the message or set it aside. {skip}"
        );
        Some(Suspicion::new("StuckPartition", evidence, fix))
    }

    fn no_consumers(&self) -> Option<Suspicion> {
        let (view, summary) = (self.sample.view, self.report.summary?);
        view.membership()
            .filter(|it| it.state == GroupState::Empty)?;
        self.with_health(Health::Stop).next()?;
        let evidence = format!(
            "The group has no member, and {} messages have waited up to {}",
            Figure(summary.lag as f64),
            span(summary.delay_seconds),
        );
        let fix = match self.sample.fleet.replicas {
            0 if !view.spec.is_watched() => "Remove the pin, or raise spec.replicas",
            _ => {
                "See why the pods do not run or join, and check spec.groupId against the application"
            }
        };
        Some(Suspicion::new("NoConsumers", evidence, fix))
    }

    fn open_transaction(&self) -> Option<Suspicion> {
        let client = &self.sample.view.spec.client;
        let (partition, open) = (self.report.partitions.iter())
            .filter_map(|it| Some((it, self.transaction_on(&it.id)?)))
            .filter(|(_, open)| open.seen - open.since > self.sample.target_delay())
            .find(|(it, open)| client.reads_committed() || open.offset == it.offset)?;
        let name = match (&open.transactional_id, open.producer_id) {
            (Some(id), _) => format!("Transaction {:?}", printable(id)),
            (None, Some(id)) => format!("A transaction of producer {id}"),
            (None, None) => "A transaction".to_owned(),
        };
        let evidence = format!(
            "{name} has been open on {} from offset {} for at least {}, and holds back {} messages",
            partition.id,
            open.offset,
            span(open.seen - open.since),
            Figure(open.held_back as f64),
        );
        let mut fix = "More pods would not help. Have its producer commit or abort, or lower its transaction.timeout.ms; kafka-transactions.sh finds and aborts one that hangs".to_owned();
        if !client.reads_committed() {
            fix +=
                ". The group stops just there, so set spec.client.isolationLevel: read_committed";
        }
        Some(Suspicion::new("OpenTransaction", evidence, fix))
    }

    fn hot_partition(&self) -> Option<Suspicion> {
        let (id, rate, capacity) = self.holds.iter().find_map(|hold| match hold {
            Hold::HotPartition {
                partition,
                rate,
                capacity,
            } => Some((partition, *rate, *capacity)),
            _ => None,
        })?;
        let hot = self.report.partitions.iter().find(|it| it.id == *id)?;
        let evidence = format!(
            "{id}{} alone gets {} msg/s, and a pod does {}",
            read_by(hot),
            Figure(rate),
            Figure(capacity),
        );
        let fix = format!(
            "More pods would not help. Have the producer spread its busiest key over at least {:.0} partitions, or make the application that much faster",
            (HEADROOM * rate / capacity).ceil(),
        );
        let overdue = hot.delay_seconds > self.sample.target_delay();
        overdue.then(|| Suspicion::new("HotPartition", evidence, fix))
    }

    fn downstream_limit(&self) -> Option<Suspicion> {
        let hold = (self.holds.iter()).find(|hold| matches!(hold, Hold::SharedLimit { .. }))?;
        let fix = format!(
            "More pods would not help. Raise the limit of what they all call, such as a database or a quota, to the {} msg/s that arrive",
            Figure(self.report.summary?.arrival_rate),
        );
        Some(Suspicion::new("DownstreamLimit", hold.to_string(), fix))
    }

    /// Pods that work as fast as they can, and fall behind.
    fn too_few(&self) -> Option<Suspicion> {
        let (spec, fleet) = (self.sample.view.spec, self.sample.fleet);
        self.with_health(Health::Warn).next()?;
        let (summary, capacity) = (self.report.summary?, self.sample.law.capacity()?);
        let (pods, partitions) = (fleet.replicas, summary.partitions as u32);
        let needed = (HEADROOM * summary.arrival_rate / capacity).ceil() as u32;
        if needed <= pods || fleet.joined < pods || self.holds.contains(&Hold::Rebalancing) {
            return None;
        }
        let evidence = format!(
            "{} msg/s arrive on {partitions} partitions, and each of {pods} pods does {}",
            Figure(summary.arrival_rate),
            Figure(capacity),
        );
        let autoscaling = spec.autoscaling.as_ref().filter(|_| !spec.is_watched());
        let (reason, fix) = if pods * fleet.members_per_pod >= partitions {
            let needed = needed.saturating_mul(fleet.members_per_pod);
            let fix = format!(
                "More pods would be idle. Raise the partitions to {needed}, which moves keys between them, or make the application faster"
            );
            ("TooFewPartitions", fix)
        } else {
            let field = match autoscaling {
                Some(it) if it.max_replicas.is_some_and(|most| pods >= most) => {
                    "spec.autoscaling.maxReplicas"
                }
                Some(_) => return None,
                None => self.count(),
            };
            let most = partitions.div_ceil(fleet.members_per_pod.max(1));
            (
                "TooFewPods",
                format!("Raise {field} to {}", needed.min(most)),
            )
        };
        Some(Suspicion::new(reason, evidence, fix))
    }

    fn retention_at_risk(&self) -> Option<Suspicion> {
        // A group that is gaining, as in a replay from the oldest message, outruns retention.
        let gaining = self.report.catch_up_seconds.is_some();
        let (partition, left) = (self.report.partitions.iter())
            .filter(|it| it.health != Health::Ok || !gaining)
            .filter_map(|it| Some((it, it.retention_seconds?)))
            .filter(|(it, left)| {
                AT_RISK * left < it.message_age_seconds.unwrap_or(it.delay_seconds)
            })
            .min_by(|a, b| a.1.total_cmp(&b.1))?;
        let evidence = format!(
            "Retention may delete offset {} of {} {}, with {} messages still unread",
            partition.offset,
            partition.id,
            if left < 1.0 {
                "at any moment".to_owned()
            } else {
                format!("in {}", span(left))
            },
            Figure(partition.lag as f64),
        );
        let suspicion = Suspicion::new("RetentionAtRisk", evidence, self.keep_longer(partition));
        // Time for a group that has only just been met to show that it gains.
        Some(suspicion.lasting(self.sample.law.commit_interval() * 3))
    }

    fn messages_lost(&self) -> Option<Suspicion> {
        let mut losers = self.report.partitions.iter().filter(|it| it.lost > 0);
        let evidence = format!(
            "{} messages were deleted before the group had committed them, on {}",
            self.report.lost()?,
            some_of(losers.clone().map(|it| &it.id)),
        );
        let fix = format!(
            "Have them produced again if they are needed. {}",
            self.keep_longer(losers.next()?),
        );
        Some(Suspicion::new("MessagesLost", evidence, fix))
    }

    fn keep_longer(&self, partition: &PartitionReport) -> String {
        let topic = &partition.id.topic;
        let retention = self
            .sample
            .details
            .topics
            .get(topic)
            .and_then(|it| it.retention);
        let retention = retention.unwrap_or_default();
        let age = partition.message_age_seconds.unwrap_or(0.0);
        let by_time = (retention.seconds)
            .map(|seconds| format!("retention.ms to {:.0}", 2000.0 * seconds.max(age.round())));
        let by_size =
            (retention.bytes).map(|it| format!("retention.bytes to {}", it.saturating_mul(2)));
        let limits: Vec<_> = by_time.into_iter().chain(by_size).collect();
        match limits.is_empty() {
            true => format!("Keep the messages of topic {topic} for longer"),
            false => format!("On topic {topic}, raise {}", limits.join(" and ")),
        }
    }
}
