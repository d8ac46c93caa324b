//! What the Kafka triggers say: the group, its topics and its brokers.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::fields::{Fields, Notes, not_carried};
use super::variables::Scope;
use super::{Mode, Options, security};

const BY_DELAY: &str = "evenkeel sizes a group by how long messages wait: see --target-delay";
const LEFT_BEHIND: &[(&str, &str)] = &[
    ("metadata.lagThreshold", BY_DELAY),
    ("metricType", BY_DELAY),
    (
        "metadata.activationLagThreshold",
        "one message wakes a sleeping group",
    ),
    (
        "metadata.partitionLimitation",
        "evenkeel counts every partition",
    ),
    (
        "metadata.allowIdleConsumers",
        "only a floor, such as minReplicas, runs more pods than partitions",
    ),
    (
        "metadata.excludePersistentLag",
        "evenkeel never scales out for a stuck partition",
    ),
    (
        "metadata.limitToPartitionsWithLag",
        "evenkeel adds no pod that cannot help",
    ),
    (
        "metadata.ensureEvenDistributionOfPartitions",
        "evenkeel takes the spread of partitions into account by itself",
    ),
    (
        "metadata.scaleToZeroOnInvalidOffset",
        "a group sleeps only once it is known where each partition starts",
    ),
    ("metadata.version", "evenkeel asks the broker"),
    (
        "useCachedMetrics",
        "there is no HorizontalPodAutoscaler to feed",
    ),
];
const SWITCHES: [&str; 6] = [
    "allowIdleConsumers",
    "ensureEvenDistributionOfPartitions",
    "excludePersistentLag",
    "limitToPartitionsWithLag",
    "scaleToZeroOnInvalidOffset",
    "unsafeSsl",
];

pub fn is_kafka(trigger: &Value) -> bool {
    trigger["type"] == "kafka" || trigger["type"] == "apache-kafka"
}

pub struct Reading {
    pub group_id: String,
    /// Empty for whatever the members read.
    pub topics: Vec<String>,
    /// `spec.kafka`.
    pub kafka: Value,
    pub offset_reset: Option<String>,
}

pub struct Triggers<'a> {
    pub scope: &'a Scope<'a>,
    pub options: &'a Options,
    /// The container that `…FromEnv` looks in.
    pub container: Option<&'a str>,
}

impl Triggers<'_> {
    pub fn read(&self, triggers: Vec<Fields>, notes: &mut Notes) -> Result<Reading> {
        let (group_id, mut triggers) = self.of_one_group(triggers, notes)?;
        let topics = self.topics(&mut triggers)?;
        let (mut kafka, mut resets) = (None, vec![]);
        for mut trigger in triggers {
            for switch in SWITCHES {
                trigger.ignore(&format!("metadata.{switch}"), "false");
            }
            trigger.ignore("metadata.activationLagThreshold", "0");
            trigger.ignore("metricType", "AverageValue");
            trigger.take("name");
            let its_own = self.kafka(&mut trigger, notes)?;
            if *kafka.get_or_insert_with(|| its_own.clone()) != its_own {
                let why = "it connects in another way than the first trigger, and a ConsumerGroup has one cluster";
                notes.push(not_carried(&format!("{}'s connection", trigger.place), why));
            }
            resets.push(self.offset_reset(&mut trigger, notes)?);
            trigger.finish(LEFT_BEHIND, notes);
        }
        let kafka = match kafka {
            Some(kafka) => kafka,
            None => self.kafka(&mut Fields::new(String::new(), Value::Null), notes)?,
        };
        resets.dedup();
        if resets.len() > 1 {
            notes.push(not_carried("offsetResetPolicy", "the triggers disagree"));
        }
        let offset_reset = resets.pop().filter(|_| resets.is_empty()).flatten();
        Ok(Reading {
            group_id,
            topics,
            kafka,
            offset_reset,
        })
    }

    /// A setting that is stated, or taken from a variable.
    fn setting(&self, trigger: &mut Fields, key: &str) -> Result<Option<String>> {
        let (path, from_env) = (format!("metadata.{key}"), format!("metadata.{key}FromEnv"));
        let value = match (trigger.text(&path), trigger.text(&from_env)?) {
            (Ok(None), Some(name)) => {
                let resolve = || {
                    let origin = self
                        .scope
                        .variable(&self.scope.container(self.container)?, &name)?;
                    self.scope.reveal(
                        &origin.with_context(|| format!("the container has no variable {name}"))?,
                    )
                };
                Some(resolve().with_context(|| trigger.name(&from_env))?)
                    .filter(|it| !it.is_empty())
            }
            (stated, _) => stated?,
        };
        let is_placeholder =
            |text: &String| ["{{", "${", "$("].iter().any(|mark| text.contains(mark));
        ensure!(
            !value.as_ref().is_some_and(is_placeholder),
            "{} is a placeholder that has not been filled in",
            trigger.name(&path)
        );
        Ok(value)
    }

    /// A wrong group id replays or skips a topic, so any doubt is for the user to settle.
    fn of_one_group(
        &self,
        triggers: Vec<Fields>,
        notes: &mut Notes,
    ) -> Result<(String, Vec<Fields>)> {
        let given = self.options.group_id.as_ref();
        let (mut group_id, mut ours, mut others) = (given.cloned(), vec![], vec![]);
        for mut trigger in triggers {
            let its_id = match self.setting(&mut trigger, "consumerGroup") {
                Err(error) if given.is_none() => bail!("{error:#}; give --group-id"),
                its_id => its_id.ok().flatten().or(given.cloned()),
            };
            let its_id = its_id.with_context(|| {
                format!(
                    "{} is missing; give --group-id",
                    trigger.name("metadata.consumerGroup")
                )
            })?;
            if *group_id.get_or_insert_with(|| its_id.clone()) == its_id {
                ours.push(trigger);
            } else {
                notes.push(not_carried(
                    &trigger.place,
                    &format!("it is about another group, {its_id:?}"),
                ));
                others.push(its_id);
            }
        }
        let group_id = group_id.with_context(|| {
            format!(
                "no Kafka trigger names the group of {}; give --group-id",
                self.scope.subject.workload
            )
        })?;
        ensure!(
            others.is_empty() || given.is_some(),
            "the triggers name the groups {group_id:?} and {:?}; choose one with --group-id",
            others[0]
        );
        ensure!(
            others.is_empty() || !ours.is_empty(),
            "--group-id is {group_id:?}, but the trigger has {:?}",
            others[0]
        );
        ensure!(
            (1..=255).contains(&group_id.chars().count()),
            "a group id has from 1 to 255 characters"
        );
        Ok((group_id, ours))
    }

    fn topics(&self, triggers: &mut [Fields]) -> Result<Vec<String>> {
        let stated: Vec<_> = triggers
            .iter_mut()
            .map(|it| self.setting(it, "topic"))
            .collect();
        let mut topics = self.options.topic.clone();
        if topics.is_empty() {
            let stated = stated.into_iter().collect::<Result<Vec<_>>>();
            let stated = stated.map_err(|error| anyhow::anyhow!("{error:#}; give --topic"))?;
            // A trigger without a topic stands for all that the group reads.
            let lists = stated
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .unwrap_or_default();
            topics.extend(
                lists
                    .iter()
                    .flat_map(|list| list.split(','))
                    .map(|it| it.trim().to_owned()),
            );
        }
        topics.retain(|topic| !topic.is_empty());
        topics.sort();
        topics.dedup();
        for topic in &topics {
            let sound = topic.len() <= 249
                && topic
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
            ensure!(sound, "{topic:?} is not a topic's name; give --topic");
        }
        ensure!(
            topics.len() <= 1000,
            "a ConsumerGroup names 1,000 topics at most"
        );
        Ok(topics)
    }

    fn kafka(&self, trigger: &mut Fields, notes: &mut Notes) -> Result<Value> {
        let stated = self.setting(trigger, "bootstrapServers");
        if let Some(connection) = &self.options.connection {
            security::discard(trigger);
            return Ok(json!({"connection": connection}));
        }
        let advice = "give --bootstrap-servers or --connection";
        let servers = match (&self.options.bootstrap_servers, stated) {
            (Some(given), _) => given.clone(),
            (None, Ok(stated)) => {
                stated.with_context(|| format!("no trigger names the brokers; {advice}"))?
            }
            (None, Err(error)) => bail!("{error:#}; {advice}"),
        };
        ensure!(
            !servers.contains('@'),
            "the brokers' address has a login in it; {advice}"
        );
        let mut kafka = security::read(self.scope, trigger, notes)?;
        kafka["bootstrapServers"] = servers.into();
        Ok(kafka)
    }

    /// KEDA only counts by it. With a template it would change where the application starts.
    fn offset_reset(&self, trigger: &mut Fields, notes: &mut Notes) -> Result<Option<String>> {
        let path = "metadata.offsetResetPolicy";
        let why = match trigger.text(path)? {
            Some(_) if self.options.mode == Mode::Run => {
                "client.autoOffsetReset would also change the application's own; set it if they are the same"
            }
            Some(policy) if policy != "earliest" && policy != "latest" => {
                "it is neither earliest nor latest"
            }
            policy => return Ok(policy),
        };
        notes.push(not_carried(&trigger.name(path), why));
        Ok(None)
    }
}
