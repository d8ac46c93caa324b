//! A ScaledObject's bounds, pace and schedules, as `spec.autoscaling`.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::fields::{Fields, Notes, not_carried};
use crate::api::{Interval, MAX_REPLICAS, Schedule};

const KEDA_MAX_REPLICAS: u32 = 100;
const MAX_SCHEDULES: usize = 32;
const BEHAVIOR: &str = "advanced.horizontalPodAutoscalerConfig.behavior";
const PAUSED_REPLICAS: &str = "autoscaling.keda.sh/paused-replicas";
const LEFT_BEHIND: &[(&str, &str)] = &[
    ("pollingInterval", "evenkeel reads Kafka every few seconds"),
    (
        "cooldownPeriod",
        "one cooldown.down paces every scale-in, that to zero too",
    ),
    (
        "idleReplicaCount",
        "a group goes to zero only with minReplicas: 0",
    ),
    (
        "fallback.failureThreshold",
        "fallbackReplicas is a floor once Kafka has been unreadable for 10 s",
    ),
    (
        BEHAVIOR,
        "evenkeel sizes its own steps, and takes only the stabilization windows, as cooldowns",
    ),
    ("advanced.scalingModifiers", "evenkeel takes no formula"),
    (
        "advanced.restoreToOriginalReplicaCount",
        "evenkeel leaves the count as it is. KEDA will reset it when the ScaledObject is deleted, so turn this off first",
    ),
];

/// `others` are the triggers that are not Kafka's.
pub fn autoscaling(mut spec: Fields, others: Vec<Fields>, notes: &mut Notes) -> Result<Value> {
    let (min, max) = ("minReplicaCount", "maxReplicaCount");
    let (least, most) = (
        spec.count(min)?.unwrap_or(0),
        spec.count(max)?.unwrap_or(KEDA_MAX_REPLICAS),
    );
    ensure!(
        least.max(1) <= most,
        "{} must be at least 1, and not below {min}",
        spec.name(max)
    );
    if most > MAX_REPLICAS {
        notes.push(not_carried(
            &spec.name(max),
            &format!("a group has {MAX_REPLICAS} pods at most"),
        ));
    }
    let most = most.min(MAX_REPLICAS);
    let mut autoscaling = json!({"minReplicas": least.min(most), "maxReplicas": most});

    for (ours, theirs) in [("up", "scaleUp"), ("down", "scaleDown")] {
        let mut seconds = spec.count(&format!("{BEHAVIOR}.{theirs}.stabilizationWindowSeconds"))?;
        // KEDA's cooldown is only for going to zero.
        if ours == "down" && least == 0 {
            seconds = seconds.max(spec.count("cooldownPeriod")?);
        }
        if let Some(seconds) = seconds.filter(|seconds| *seconds > 0) {
            autoscaling["cooldown"][ours] = json!(Interval::seconds(seconds.min(86_400).into()));
        }
    }

    spec.ignore("fallback.behavior", "static");
    spec.ignore("fallback.behavior", "currentReplicasIfHigher");
    let behavior = spec.take("fallback.behavior");
    match spec.count("fallback.replicas")?.filter(|count| *count > 0) {
        Some(count) if behavior.is_null() => {
            autoscaling["fallbackReplicas"] = count.min(most).into()
        }
        None if behavior.is_null() => {}
        _ => notes.push(not_carried(
            &spec.name("fallback"),
            "while Kafka cannot be read, the count holds",
        )),
    }

    let mut schedules = vec![];
    for mut trigger in others {
        let kind = trigger.text("type")?.unwrap_or_default();
        let why = match &*kind {
            "cron" if schedules.len() == MAX_SCHEDULES => {
                format!("a group has {MAX_SCHEDULES} schedules at most")
            }
            "cron" => match schedule(&mut trigger, most) {
                Ok(schedule) => {
                    schedules.push(schedule);
                    trigger.take("name");
                    trigger.finish(&[], notes);
                    continue;
                }
                Err(error) => format!("{error:#}"),
            },
            "cpu" | "memory" => {
                "a HorizontalPodAutoscaler of your own on the ConsumerGroup can add that floor"
                    .into()
            }
            _ => "evenkeel scales only by Kafka and by the clock".into(),
        };
        notes.push(not_carried(&format!("{} ({kind})", trigger.place), &why));
    }
    if !schedules.is_empty() {
        autoscaling["schedules"] = json!(schedules);
    }

    spec.take("advanced.horizontalPodAutoscalerConfig.name");
    spec.ignore("advanced.restoreToOriginalReplicaCount", false);
    spec.ignore("initialCooldownPeriod", 0);
    spec.finish(LEFT_BEHIND, notes);
    Ok(autoscaling)
}

fn schedule(trigger: &mut Fields, most: u32) -> Result<Schedule> {
    let mut text = |key: &str| {
        trigger
            .text(&format!("metadata.{key}"))?
            .with_context(|| format!("it has no {key}"))
    };
    let schedule = Schedule {
        start: text("start")?,
        end: text("end")?,
        time_zone: text("timezone")?,
        replicas: trigger
            .count("metadata.desiredReplicas")?
            .unwrap_or(0)
            .min(most),
    };
    ensure!(schedule.replicas > 0, "it asks for no pods");
    ensure!(
        schedule.start.len().max(schedule.end.len()) <= 128,
        "its times are over 128 characters"
    );
    schedule.is_active(Timestamp::UNIX_EPOCH)?;
    Ok(schedule)
}

/// The count that KEDA is paused at.
pub fn pin(place: &str, annotations: &Value, notes: &mut Notes) -> Result<Option<u32>> {
    let mut pinned = None;
    for (key, value) in annotations.as_object().into_iter().flatten() {
        let annotation = format!("{place}: the annotation {key}");
        if key == PAUSED_REPLICAS {
            let count = value.as_str().and_then(|text| text.trim().parse().ok());
            let count: u32 =
                count.with_context(|| format!("{annotation} must be a whole number, in quotes"))?;
            notes.push(format!(
                "{annotation} pins the group at {count}; `kubectl evenkeel unpin` frees it"
            ));
            pinned = Some(count);
        } else if key.starts_with("autoscaling.keda.sh/") && value != "false" {
            notes.push(not_carried(
                &annotation,
                "evenkeel scales freely unless `kubectl evenkeel pin` holds the count",
            ));
        }
    }
    Ok(pinned)
}
