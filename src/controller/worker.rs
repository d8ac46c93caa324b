//! One group's loop: observe, decide, apply.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{Resource, ResourceExt};
use tokio::sync::Notify;
use tracing::Instrument;

use super::cache::{Cache, Guarded, Key};
use super::children::{Children, Live};
use super::figures::Figures;
use super::link::{Address, Link};
use super::steps::{Scene, Steps};
use super::vetting::Vetting;
use super::writer::Writer;
use super::{Context, Error};
use crate::api::{ConsumerGroup, ConsumerGroupStatus, Phase};
use crate::clock;
use crate::plan::{self, Fault, Findings, Input, Notice};
use crate::rollout::{self, Target};
use crate::view::{PodView, SetView, Sight, View, Witness};
use crate::workload::{Identity, children};

const FINALIZER: &str = "evenkeel.dev/remove-members";
/// Every reading of Kafka wakes the worker. This is for when none comes.
const IDLE_PASS: Duration = Duration::from_secs(3);
/// Gathers the watch events of one change into one pass.
const DEBOUNCE: Duration = Duration::from_millis(20);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(15);

pub struct Worker {
    writer: Writer,
    key: Key,
    wake: Arc<Notify>,
    link: Option<Link>,
    witness: Witness,
    figures: Figures,
    children: Children,
    vetting: Vetting,
    steps: Steps,
    child_rejected: Option<Fault>,
    /// The status last written for a malformed object, whose own cannot be read.
    stalled: Option<ConsumerGroupStatus>,
}

impl Worker {
    pub fn new(
        context: Arc<Context>,
        cache: Arc<Cache>,
        group: &Guarded,
        wake: Arc<Notify>,
    ) -> Self {
        let identity = Identity::of(group);
        Self {
            key: (identity.namespace.clone(), identity.name.clone()),
            writer: Writer {
                context,
                cache,
                identity,
            },
            wake,
            link: None,
            witness: Witness::new(clock::now()),
            figures: Figures::restore(&status_of(group), clock::now()),
            children: Children::default(),
            vetting: Vetting::default(),
            steps: Steps::default(),
            child_rejected: None,
            stalled: None,
        }
    }

    /// Runs until the object is gone.
    pub async fn run(mut self) {
        let span = tracing::info_span!("group", namespace = self.key.0, name = self.key.1);
        let mut retry = FIRST_RETRY;
        while let Some(group) = self.group() {
            let began = std::time::Instant::now();
            let outcome = self.pass(&group).instrument(span.clone()).await;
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
        let live = match self.connect(group) {
            Ok(()) => Live::read(&self.writer).await?,
            Err(fault) => Err(fault),
        };
        match live {
            Err(fault) => self.stall(guarded, fault).await,
            Ok(live) if group.metadata.deletion_timestamp.is_some() => {
                self.see_out(guarded, group, &live).await
            }
            Ok(_) if !group.finalizers().iter().any(|name| name == FINALIZER) => {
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
            Ok(live) => self.reconcile(guarded, group, &live).await,
        }
    }

    fn connect(&mut self, group: &ConsumerGroup) -> Result<(), Fault> {
        let address = Address::of(&group.spec, &self.key.0)?;
        if self
            .link
            .as_ref()
            .is_none_or(|link| link.address != address)
        {
            self.link = Some(Link::open(
                &self.writer.context.clusters,
                address,
                self.wake.clone(),
            )?);
        }
        Ok(())
    }

    /// The pods, sorted by slot, once the witness has seen them with the newest reading.
    fn observe(&mut self, status: &ConsumerGroupStatus) -> Vec<PodView> {
        // The reading first: a member in it is then never newer than what is known of its pod.
        let reading = self.link.as_ref().and_then(|link| link.observer.latest());
        let mut pods: Vec<PodView> = self
            .writer
            .cache
            .pods
            .all(&self.key)
            .into_iter()
            .map(Arc::unwrap_or_clone)
            .collect();
        pods.sort_by_key(|pod| pod.slot);
        let wave = status
            .rollout
            .as_ref()
            .and_then(|rollout| rollout.wave.as_ref());
        self.witness
            .observe(&self.writer.identity, reading, &pods, wave, clock::now());
        pods
    }

    async fn reconcile(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
        live: &Live,
    ) -> Result<(), Error> {
        let status = status_of(guarded);
        let pods = self.observe(&status);
        // The first reading tells whether the group has members whose assignor our pods must speak.
        let unread = self.witness.reading.is_none() && self.witness.sight == Sight::Pending;
        let Some(link) = self.link.as_mut().filter(|_| !unread) else {
            return Ok(());
        };
        let verified = live
            .set
            .as_ref()
            .is_some_and(|set| self.children.has_verified(set));
        let set = live.set.as_ref().and_then(|set| SetView::of(set, verified));
        let now = clock::now();
        let view = View {
            now,
            spec: &group.spec,
            status: &status,
            set: set.as_ref(),
            pods: &pods,
            witness: &self.witness,
        };

        let mut target = rollout::target(group, &view, self.writer.context.helper_image.as_deref())
            .map_err(Fault::from);
        let mut findings = Findings {
            group_config: link.configure_group(&group.spec, now).await,
            child_rejected: self.child_rejected.clone(),
            ..self.steps.findings(now)
        };
        if let Ok(Target { release, .. }) = &target {
            findings.other_budget =
                live.other_budget(&self.key.1, &release.template.metadata.labels);
            let last_good = view.set.and_then(|set| set.last_good.as_ref());
            if let Some(good) = last_good.filter(|good| good.digest != release.digest) {
                findings.missing_reference = self
                    .vetting
                    .missing_reference(&self.writer, good, now)
                    .await?;
            }
            let is_new = view.set.is_none_or(|set| set.release != release.digest)
                && last_good.is_none_or(|good| good.digest != release.digest);
            if is_new
                && let Some(objection) = self.vetting.objection(&self.writer, release, now).await?
            {
                target = Err(objection);
            }
        }
        let advice = self.figures.advise(&view);
        let mut plan = plan::plan(&Input {
            group,
            view,
            target: &target,
            advice: &advice,
            findings: &findings,
        });

        if let Some(proposal) = advice.proposal.as_ref().filter(|_| plan.took_proposal) {
            self.figures.accept(proposal, &mut plan.status, now);
        }
        let status_changed = self.figures.complete(&mut plan.status, &view);
        self.writer.context.telemetry.report(
            &self.key.0,
            &self.key.1,
            &plan.status,
            self.figures.summary.as_ref(),
            self.figures.capacity(),
        );
        let phase = plan.status.rollout.as_ref().map(|rollout| rollout.phase);
        let in_motion = matches!(phase, Some(Phase::Canary | Phase::Rolling))
            || pods
                .iter()
                .any(|pod| pod.stuck.is_none() && is_in_transit(&view, pod));
        link.observer.attend(
            in_motion && view.membership().is_some(),
            matches!(phase, Some(Phase::Canary | Phase::Halted)),
        );

        let relief_pod = |index| {
            let restarted_at = set.as_ref().and_then(|set| set.restarted_at.as_deref());
            Some(children::relief_pod(
                &self.writer.identity,
                &target.as_ref().ok()?.release,
                index,
                restarted_at,
            ))
        };
        let scene = Scene {
            writer: &self.writer,
            link,
            group_id: &group.spec.group_id,
            pods: &pods,
            relief_pod: &relief_pod,
        };
        self.steps
            .remove_members(&scene, &plan.steps, &mut self.witness.roster)
            .await;
        if status_changed {
            self.writer.status(guarded, &plan.status).await?;
        }
        if let Some(workload) = &plan.workload {
            let other_budget =
                live.other_budget(&self.key.1, &workload.release.template.metadata.labels);
            let budget = Some(&group.spec.disruption_budget)
                .filter(|budget| budget.enabled && other_budget.is_none());
            let synced = self
                .children
                .sync(&self.writer, live, workload, budget)
                .await;
            self.child_rejected = synced
                .as_ref()
                .err()
                .filter(|error| error.is_objection())
                .map(|error| Fault::new("Rejected", error.to_string()));
            announce(&self.writer, plan.notices).await;
            synced?;
            if !verified
                && live
                    .set
                    .as_ref()
                    .is_some_and(|set| self.children.has_verified(set))
            {
                self.wake.notify_one();
            }
        } else {
            announce(&self.writer, plan.notices).await;
        }
        self.steps.change_pods(&scene, &plan.steps).await
    }

    /// Stops the pods and removes their members, then lets the object go.
    async fn see_out(
        &mut self,
        guarded: &Guarded,
        group: &ConsumerGroup,
        live: &Live,
    ) -> Result<(), Error> {
        // `--cascade=orphan` asks for the pods to stay.
        if group.finalizers().iter().any(|name| name == "orphan") {
            return self.release(guarded).await;
        }
        if let Some(set) = live
            .set
            .as_ref()
            .filter(|set| set.metadata.deletion_timestamp.is_none())
        {
            let uid = set.uid().unwrap_or_default();
            self.writer
                .delete::<StatefulSet, _>("StatefulSet", &self.writer.cache.sets, &self.key.1, &uid)
                .await?;
        }
        let status = status_of(guarded);
        let pods = self.observe(&status);
        let (Some(link), Some(deleted)) = (&self.link, &group.metadata.deletion_timestamp) else {
            return Ok(());
        };
        link.observer.attend(true, false);
        let now = clock::now();
        let view = View {
            now,
            spec: &group.spec,
            status: &status,
            set: None,
            pods: &pods,
            witness: &self.witness,
        };
        let farewell = plan::deletion::plan(
            &view,
            deleted.0,
            matches!(self.steps.findings(now).removal, Some(Err(_))),
        );

        let scene = Scene {
            writer: &self.writer,
            link,
            group_id: &group.spec.group_id,
            pods: &pods,
            relief_pod: &|_| None,
        };
        self.steps
            .remove_members(&scene, &farewell.steps, &mut self.witness.roster)
            .await;
        self.steps.change_pods(&scene, &farewell.steps).await?;
        if farewell.done {
            self.release(guarded).await
        } else {
            Ok(())
        }
    }

    async fn release(&self, group: &Guarded) -> Result<(), Error> {
        let others: Vec<&str> = group
            .finalizers()
            .iter()
            .map(String::as_str)
            .filter(|name| *name != FINALIZER)
            .collect();
        if others.len() == group.finalizers().len() {
            Ok(())
        } else {
            self.writer.finalizers(group, others).await
        }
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
            .unwrap_or_else(|| status_of(group));
        let (status, notices) = plan::stalled_status(before.clone(), fault, group, clock::now());
        self.writer
            .context
            .telemetry
            .report(&self.key.0, &self.key.1, &status, None, None);
        if status != before {
            self.writer.status(group, &status).await?;
            announce(&self.writer, notices).await;
        }
        self.stalled = Some(status);
        Ok(())
    }
}

/// Whether the pod is about to join or to leave.
fn is_in_transit(view: &View, pod: &PodView) -> bool {
    let young = view.since(pod.created) < view.spec.rollout.progress_deadline.0;
    !view.is_stranded(pod) && (pod.deleted.is_some() || (young && view.joined_at(pod).is_none()))
}

fn status_of(group: &Guarded) -> ConsumerGroupStatus {
    group
        .0
        .as_ref()
        .ok()
        .and_then(|group| group.status.clone())
        .unwrap_or_default()
}

async fn announce(writer: &Writer, notices: Vec<Notice>) {
    for notice in notices {
        writer.announce(notice).await;
    }
}
