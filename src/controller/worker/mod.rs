//! One group's loop: observe, decide, apply.

mod claiming;
mod decider;
mod parting;
mod running;
mod scaled;
mod watched;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::{Resource, ResourceExt};
use tokio::sync::Notify;
use tracing::Instrument;

use super::cache::{Cache, Guarded, Key};
use super::children::{Children, Live};
use super::doors::Doors;
use super::guest::Guests;
use super::lanes::{Lane, Lanes};
use super::link::Link;
use super::roll::Roll;
use super::steps::Steps;
use super::targets::Targets;
use super::vetting::Vetting;
use super::writer::Writer;
use super::{Context, Error};
use crate::api::{ConsumerGroup, ConsumerGroupStatus};
use crate::clock;
use crate::kafka::Share;
use crate::plan::{self, Fault};
use crate::telemetry::Sample;
use crate::view::{PodView, Sight, Witness};
use crate::workload::Identity;
use decider::Decider;

/// Held while the operator runs the pods, so that it can remove their members at the end.
const FINALIZER: &str = "evenkeel.dev/remove-members";
/// Every reading of Kafka wakes the worker. This is for when none comes.
const IDLE_PASS: Duration = Duration::from_secs(3);
/// Gathers the watch events of one change into one pass.
const DEBOUNCE: Duration = Duration::from_millis(20);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(15);

/// A pass that waits for a write holds more memory than its group does at rest. At a start, or when
/// a whole fleet is deployed, every group has such passes to make.
static BUSY_PASSES: Lanes = Lanes::new(32);

pub struct Worker {
    writer: Writer,
    key: Key,
    wake: Arc<Notify>,
    roll: Arc<Roll>,
    share: Arc<Share>,
    link: Option<Link>,
    witness: Witness,
    decider: Decider,
    children: Children,
    doors: Doors,
    guests: Guests,
    targets: Targets,
    vetting: Vetting,
    steps: Steps,
    child_rejected: Option<Fault>,
    confirmed_claim: Option<String>,
    /// The status last written for a malformed object, whose own cannot be read.
    stalled: Option<ConsumerGroupStatus>,
}

impl Worker {
    pub fn new(
        context: Arc<Context>,
        cache: Arc<Cache>,
        roll: Arc<Roll>,
        group: &Guarded,
        wake: Arc<Notify>,
    ) -> Self {
        let (identity, status) = (Identity::of(group), status_of(group));
        let partitions = status.partitions.unwrap_or(0) as usize;
        Self {
            roll,
            share: Arc::new(Share::restore(context.partitions.clone(), partitions)),
            key: (identity.namespace.clone(), identity.name.clone()),
            writer: Writer {
                context,
                cache,
                identity,
            },
            wake,
            link: None,
            witness: Witness::new(clock::now()),
            decider: Decider::restore(&status),
            children: Children::default(),
            doors: Doors::default(),
            guests: Guests::default(),
            targets: Targets::default(),
            vetting: Vetting::default(),
            steps: Steps::default(),
            child_rejected: None,
            confirmed_claim: None,
            stalled: None,
        }
    }

    /// Runs until the object is gone.
    pub async fn run(mut self: Box<Self>) {
        let span = tracing::info_span!("group", namespace = self.key.0, name = self.key.1);
        let mut retry = FIRST_RETRY;
        loop {
            let lane = match self.is_at_rest() {
                true => Lane::default(),
                false => BUSY_PASSES.enter().await,
            };
            let Some(group) = self.group() else { return };
            let began = Instant::now();
            // Boxed, so that a waiting worker holds no room for it.
            let pass = Box::pin(self.pass(&group)).instrument(span.clone());
            let outcome = lane.carry(pass).await;
            drop(group);
            let failure = outcome.err().filter(|error| !error.is_outdated());
            self.writer
                .context
                .telemetry
                .count_pass(began.elapsed(), failure.is_some());
            if let Some(error) = failure {
                tracing::warn!(parent: &span, %error, "the pass failed");
                tokio::time::sleep(retry).await;
                retry = LAST_RETRY.min(retry * 2);
            } else {
                retry = FIRST_RETRY;
                let _ = tokio::time::timeout(IDLE_PASS, self.wake.notified()).await;
                tokio::time::sleep(DEBOUNCE).await;
            }
        }
    }

    /// Whether the next pass is likely to write no pod template.
    fn is_at_rest(&self) -> bool {
        let guarded = self.group();
        let Some(group) = guarded.as_ref().and_then(|it| it.0.as_ref().ok()) else {
            return true;
        };
        let is_settled = |status: &ConsumerGroupStatus| {
            Some(status.observed_generation) == group.metadata.generation
                && (status.rollout.as_ref()).is_some_and(|it| it.phase.is_over())
        };
        group.spec.template.is_none()
            || (self.children.has_synced() && group.status.as_ref().is_some_and(is_settled))
    }

    fn group(&self) -> Option<Arc<Guarded>> {
        let group = self.writer.cache.groups.get(&self.key, &self.key.1)?;
        (group.meta().uid.as_ref() == Some(&self.writer.identity.uid)).then_some(group)
    }

    async fn pass(&mut self, guarded: &Guarded) -> Result<(), Error> {
        let group = match &guarded.0 {
            Ok(group) => group,
            Err(malformed) => {
                return self
                    .stall(guarded, Fault::new("InvalidSpec", &malformed.error))
                    .await;
            }
        };
        // A group that is being deleted still has its members removed.
        let refusal = self.roll.refusal(group);
        if let Some(fault) = refusal.filter(|_| group.metadata.deletion_timestamp.is_none()) {
            self.link = None;
            self.share.give_back();
            return self.stall(guarded, fault).await;
        }
        if let Err(fault) = self.connect(group).await {
            return self.stall(guarded, fault).await;
        }
        let has_finalizer = group.finalizers().iter().any(|name| name == FINALIZER);
        let deleted = group.metadata.deletion_timestamp.is_some();
        let runs_pods = group.spec.template.is_some();
        // Pods that are being seen out are ours whoever has the group by now.
        let is_parting = deleted || (has_finalizer && !runs_pods);
        if !is_parting && self.claim(guarded, group).await?.is_break() {
            return Ok(());
        }
        match &group.spec.scale_target_ref {
            _ if deleted && !has_finalizer => Ok(()),
            Some(target) if !has_finalizer => self.scale(guarded, group, target).await,
            None if !has_finalizer && !runs_pods => self.watch(guarded, group).await,
            _ => match Live::read(&self.writer).await? {
                Err(_) if !runs_pods => self.release(guarded).await,
                Err(fault) => self.stall(guarded, fault).await,
                Ok(live) if deleted || !runs_pods => self.see_out(guarded, group, &live).await,
                Ok(live) if has_finalizer => self.run_pods(guarded, group, &live).await,
                Ok(_) => {
                    self.writer
                        .finalizers(
                            guarded,
                            group
                                .finalizers()
                                .iter()
                                .map(String::as_str)
                                .chain([FINALIZER])
                                .collect(),
                        )
                        .await
                }
            },
        }
    }

    async fn connect(&mut self, group: &ConsumerGroup) -> Result<(), Fault> {
        if Link::follow(
            &mut self.link,
            &self.writer.context,
            group,
            &self.share,
            &self.wake,
        )
        .await?
        {
            self.witness.await_reading(clock::now());
        }
        Ok(())
    }

    /// The pods, sorted by slot, once the witness has seen them with the newest reading. `None`
    /// while the first reading is awaited: it tells, among much else, which assignor is in use.
    async fn observe(
        &mut self,
        status: &ConsumerGroupStatus,
    ) -> Result<Option<Vec<PodView>>, Error> {
        // The reading first: a member in it is then never newer than what is known of its pod.
        let reading = self.link.as_ref().and_then(|link| link.observer.latest());
        let has_pods = status.rollout.is_some();
        if has_pods
            && reading
                .as_ref()
                .is_some_and(|reading| self.witness.would_meet_someone(reading))
        {
            self.writer.await_present_pods().await?;
        }
        let mut pods: Vec<PodView> = self
            .writer
            .cache
            .pods
            .all(&self.key)
            .into_iter()
            .map(Arc::unwrap_or_clone)
            .collect();
        pods.sort_by_key(|pod| pod.slot);

        self.witness
            .observe(&self.writer.identity, reading, &pods, status, clock::now());
        self.doors.follow(&pods, &mut self.witness, &self.wake);
        Ok(
            (self.witness.reading.is_some() || self.witness.sight != Sight::Pending)
                .then_some(pods),
        )
    }

    /// Reports a fault that leaves nothing to work on, and touches nothing.
    async fn stall(&mut self, group: &Guarded, fault: Fault) -> Result<(), Error> {
        if group.meta().deletion_timestamp.is_some() {
            return self.release(group).await;
        }
        let before = self
            .stalled
            .take()
            .filter(|_| group.0.is_err())
            .unwrap_or_else(|| status_of(group).into_owned());
        let (status, notices) = plan::stalled_status(before.clone(), fault, group, clock::now());
        let sample = Sample {
            status: &status,
            observed: None,
            capacity: None,
        };
        let metrics = &self.writer.context.telemetry.groups;
        metrics.report(&self.key.0, &self.key.1, &sample);
        if status != before {
            self.writer.status(group, &status).await?;
            self.writer.announce_all(notices).await;
        }
        self.stalled = Some(status);
        Ok(())
    }
}

fn status_of(group: &Guarded) -> Cow<'_, ConsumerGroupStatus> {
    let status = group.0.as_ref().ok().and_then(|it| it.status.as_ref());
    status.map_or_else(Cow::default, Cow::Borrowed)
}
