//! One group on one screen, with what needs a person first.

use jiff::Timestamp;
use kube::ResourceExt;

use super::words::{self, age, or_dash};
use crate::api::{ConsumerGroup, ConsumerGroupStatus, PodState};
use crate::plugin::screen::{BAD, Cell, DOUBTFUL, PLAIN, STRONG, Screen, header, span};

const MOST_TOPICS: usize = 5;
/// These are told by the state. Of any other condition, false is a fault.
const KSTATUS: [&str; 3] = ["Ready", "Reconciling", "Stalled"];

type Rows = Vec<Vec<Cell>>;

struct Detail<'a> {
    group: &'a ConsumerGroup,
    status: &'a ConsumerGroupStatus,
    now: Timestamp,
}

pub fn draw(screen: &mut Screen, group: &ConsumerGroup, now: Timestamp) {
    let status = &group.status.clone().unwrap_or_default();
    let detail = Detail { group, status, now };
    screen.table(detail.summary());
    let changes = if group.spec.is_watched() {
        "WOULD SCALE"
    } else {
        "SCALED"
    };
    let tables: [(&[&str], Rows); 4] = [
        (&["FINDING", "AGE", "EVIDENCE"], detail.findings()),
        (
            &["POD", "STATE", "HEALTH", "PARTITIONS", "LAG", "DELAY"],
            detail.pods(),
        ),
        (
            &[
                "WORST PARTITIONS",
                "HEALTH",
                "OFFSET",
                "LAG",
                "DELAY",
                "POD",
            ],
            detail.partitions(),
        ),
        (&[changes, "WHY"], detail.decisions()),
    ];
    for (titles, rows) in tables.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        screen.table([header(titles)].into_iter().chain(rows).collect());
    }
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

impl Detail<'_> {
    fn summary(&self) -> Rows {
        let (group, status) = (self.group, self.status);
        let (state, why, style) = words::state(group);
        let state = if why.is_empty() {
            state.to_owned()
        } else {
            format!("{state}: {why}")
        };
        let name = format!(
            "{}/{}",
            group.namespace().unwrap_or_default(),
            group.name_any()
        );
        let mut lines = vec![
            ("Name:", Cell::new(name, STRONG)),
            ("Group:", self.reads().into()),
            ("Status:", Cell::new(state, style)),
            ("Health:", words::health(status.health)),
            ("Pods:", self.count()),
            (
                "Delay:",
                Cell::new(
                    self.delay(),
                    words::delay_style(group, status.delay_seconds),
                ),
            ),
            ("Lag:", self.lag().into()),
        ];
        lines.extend(self.rollout().map(|line| ("Rollout:", line.into())));
        lines.extend(status.caveats.iter().map(|caveat| ("Note:", caveat.into())));
        lines
            .into_iter()
            .map(|(label, cell)| vec![label.into(), cell])
            .collect()
    }

    fn reads(&self) -> String {
        let spec = &self.group.spec;
        let all: Vec<_> = spec
            .topic_pattern
            .iter()
            .chain(&spec.topics)
            .chain(&self.status.topics)
            .collect();
        let mut topics: Vec<_> = all
            .iter()
            .take(MOST_TOPICS)
            .map(ToString::to_string)
            .collect();
        topics
            .extend((all.len() > MOST_TOPICS).then(|| format!("{} more", all.len() - MOST_TOPICS)));
        joined([
            Some(spec.group_id.clone()),
            (!topics.is_empty()).then(|| format!("reads {}", topics.join(", "))),
            self.status
                .partitions
                .map(|count| format!("{count} partitions")),
        ])
    }

    fn count(&self) -> Cell {
        let (spec, ready) = (&self.group.spec, self.status.ready_replicas);
        let desired = or_dash(self.status.desired_replicas);
        if spec.is_watched() {
            return format!("{ready} consuming; only watched: evenkeel would run {desired}").into();
        }
        let pinned = self.group.pinned_replicas().ok().flatten();
        let bounds = spec.autoscaling.as_ref().map(|it| match it.max_replicas {
            Some(max) => format!("autoscaled from {} to {max}", it.min_replicas),
            None => format!("autoscaled from {}", it.min_replicas),
        });
        let line = joined([
            Some(format!("{ready} of {desired} consuming")),
            spec.scale_target_ref
                .as_ref()
                .map(|target| format!("in {target}")),
            pinned.map(|count| format!("PINNED at {count}")).or(bounds),
            self.status
                .sleep
                .as_ref()
                .map(|sleep| format!("asleep for {}", age(sleep.since, self.now))),
        ]);
        Cell::new(line, if pinned.is_some() { DOUBTFUL } else { PLAIN })
    }

    fn delay(&self) -> String {
        let status = self.status;
        let target = span(self.group.spec.target_delay.0.as_secs().unsigned_abs());
        // The two differ in a replay, whose messages are older than their wait.
        let older = |stamped: &u64| *stamped > 2 * status.delay_seconds.unwrap_or(0) + 60;
        joined([
            Some(format!(
                "{}, against a target of {target}",
                status.delay_seconds.map_or("unknown".into(), span)
            )),
            status
                .message_age_seconds
                .filter(older)
                .map(|it| format!("stamped {} ago", span(it))),
            status
                .last_sample_time
                .map(|time| format!("Kafka was last read {} ago", age(time, self.now))),
        ])
    }

    fn lag(&self) -> String {
        let status = self.status;
        let Some(lag) = status.lag else {
            return "unknown".into();
        };
        let rate = |rate: f64| format!("{rate:.*}/s", usize::from(rate > 0.0 && rate < 10.0));
        let rates = status.arriving_per_second.zip(status.committed_per_second);
        joined([
            Some(format!("{lag} messages")),
            rates.map(|(arriving, committed)| {
                format!("{} arriving, {} committed", rate(arriving), rate(committed))
            }),
            status
                .catch_up_seconds
                .filter(|it| *it > 0)
                .map(|it| format!("caught up in {}", span(it))),
            status
                .retention_seconds
                .map(|it| format!("{} until retention", span(it))),
            status.lost_messages.map(|lost| format!("{lost} lost")),
        ])
    }

    fn rollout(&self) -> Option<String> {
        let rollout = self.status.rollout.as_ref()?;
        (!rollout.phase.is_over() || rollout.failure.is_some()).then(|| {
            let since = age(rollout.step_time, self.now);
            format!(
                "{:?}, {:?}; last step {since} ago",
                rollout.phase, rollout.strategy
            )
        })
    }

    fn findings(&self) -> Rows {
        let mut rows = vec![];
        for finding in &self.status.findings {
            let since = age(finding.since, self.now);
            rows.push(vec![
                Cell::new(&finding.reason, BAD),
                since.into(),
                (&finding.evidence).into(),
            ]);
            rows.push(vec![
                "".into(),
                "".into(),
                Cell::new(format!("Fix: {}", finding.fix), STRONG),
            ]);
        }
        let (state, ..) = words::state(self.group);
        for condition in &self.status.conditions {
            let is_told = KSTATUS.contains(&&*condition.type_)
                || condition.reason == state
                || self
                    .status
                    .findings
                    .iter()
                    .any(|it| it.reason == condition.reason);
            if condition.status == "False" && !is_told {
                rows.push(vec![
                    Cell::new(&condition.reason, DOUBTFUL),
                    age(condition.last_transition_time.0, self.now).into(),
                    format!("{}: {}", condition.type_, condition.message).into(),
                ]);
            }
        }
        rows
    }

    fn pods(&self) -> Rows {
        let mut rows = vec![];
        for pod in &self.status.pods {
            let style = match pod.state {
                PodState::Reading => PLAIN,
                PodState::Failing => BAD,
                _ => DOUBTFUL,
            };
            rows.push(vec![
                (&pod.name).into(),
                Cell::new(format!("{:?}", pod.state), style),
                words::health(Some(pod.health)),
                pod.partitions.to_string().into(),
                pod.lag.to_string().into(),
                words::delay(self.group, Some(pod.delay_seconds)),
            ]);
        }
        let unlisted = (self.status.replicas as usize).saturating_sub(rows.len());
        if unlisted > 0 && !rows.is_empty() {
            rows.push(vec![format!("({unlisted} more)").into()]);
        }
        rows
    }

    fn partitions(&self) -> Rows {
        let rows = self.status.worst_partitions.iter().map(|it| {
            vec![
                format!("{}-{}", it.topic, it.partition).into(),
                words::health(Some(it.health)),
                or_dash(it.offset).into(),
                or_dash(it.lag).into(),
                words::delay(self.group, it.delay_seconds),
                it.owner.as_deref().unwrap_or("<none>").into(),
            ]
        });
        rows.collect()
    }

    fn decisions(&self) -> Rows {
        let recent = &self.status.recent_scaling;
        let last = self
            .status
            .last_scaling
            .iter()
            .filter(|last| !recent.contains(last));
        last.chain(recent)
            .map(|it| {
                vec![
                    format!("{} ago", age(it.time, self.now)).into(),
                    (&it.message).into(),
                ]
            })
            .collect()
    }
}
