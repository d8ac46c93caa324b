//! A cluster and a classic group that keep state, with the real decision code between them.
//!
//! The image says how a pod behaves: `crash` exits, `mute` never joins, `idle` never commits,
//! `slow` takes 40 s to start, `shy` is ready only once it has joined, and any other works.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::turns::{Client, Network};
use crate::api::{ConsumerGroup, ConsumerGroupStatus};
use crate::fixtures::{group_with, identity};
use crate::lag::Position;
use crate::plan::{Advice, Fault, Feedback, Input, Plan, Step, Workload, plan};
use crate::rollout::{self, Shelter};
use crate::view::{PodView, SetView, View, Witness};
use crate::workload::hand_off::Cues;
use crate::workload::{Release, Slot, digest};

pub const TICK: SignedDuration = SignedDuration::from_millis(500);
pub const PARTITIONS: usize = 12;

pub struct Pod {
    pub view: PodView,
    pub image: String,
    pub member: Option<String>,
    /// When its latest process began.
    pub began: Timestamp,
    pub client: Client,
}

pub struct World {
    pub group: ConsumerGroup,
    pub status: ConsumerGroupStatus,
    pub feedback: Feedback,
    pub advice: Advice,
    pub pods: BTreeMap<Slot, Pod>,
    /// Member ids by instance id.
    pub members: BTreeMap<String, String>,
    pub kafka_down: bool,
    pub storm: bool,
    pub unschedulable: Vec<Slot>,
    pub network: Network,
    /// How long a deleted pod goes on running.
    pub stop_ticks: i32,
    pub cordoned: HashMap<String, Timestamp>,
    pub cues: Cues,
    pub shelter: Shelter,
    /// Main pods that the operator has deleted.
    pub deleted: Vec<String>,
    pub rebalances: usize,
    pub writes: usize,
    pub most_down: usize,
    /// The most ticks in a row in which a pod was down.
    pub longest_down: usize,
    pub down_for: usize,
    pub now: Timestamp,
    pub workload: Option<Workload>,
    /// The pods and the StatefulSet as the operator sees them while its watches deliver nothing.
    stale: Option<(Vec<PodView>, Option<Workload>)>,
    target: Option<Release>,
    pub witness: Witness,
    pub positions: [Position; PARTITIONS],
    pub serial: u32,
}

impl World {
    /// A settled group.
    pub fn new(spec: Value) -> Self {
        Self::after(50, spec)
    }

    /// A group that was created so many seconds ago.
    pub fn after(seconds: usize, spec: Value) -> Self {
        let now = Timestamp::UNIX_EPOCH;
        let mut world = Self {
            group: group_with(spec),
            status: ConsumerGroupStatus::default(),
            feedback: Feedback::default(),
            advice: Advice::default(),
            pods: BTreeMap::new(),
            members: BTreeMap::new(),
            kafka_down: false,
            storm: false,
            unschedulable: vec![],
            network: Network::Open,
            stop_ticks: 0,
            cordoned: HashMap::new(),
            cues: Cues::new(),
            shelter: Shelter::default(),
            deleted: vec![],
            rebalances: 0,
            writes: 0,
            most_down: 0,
            longest_down: 0,
            down_for: 0,
            now,
            workload: None,
            stale: None,
            target: None,
            witness: Witness::new(now),
            positions: [Position {
                start: 0,
                end: 0,
                committed: Some(0),
            }; PARTITIONS],
            serial: 0,
        };
        world.run(seconds);
        (world.rebalances, world.writes, world.most_down) = (0, 0, 0);
        world.longest_down = 0;
        world
    }

    pub fn deploy(&mut self, image: &str) {
        let mut template = self.group.spec.template.take().unwrap().unpack();
        template.spec.containers[0].other["image"] = image.into();
        self.group.spec.template = Some(template.pack());
    }

    pub fn images(&self) -> Vec<&str> {
        self.pods.values().map(|pod| pod.image.as_str()).collect()
    }

    /// The reason and message of a condition that has this status.
    pub fn condition(&self, kind: &str, status: &str) -> Option<String> {
        let condition = self
            .status
            .conditions
            .iter()
            .find(|it| it.type_ == kind && it.status == status)?;
        Some(format!("{}: {}", condition.reason, condition.message))
    }

    pub fn set_watches_stalled(&mut self, stalled: bool) {
        let since = self
            .stale
            .take()
            .unwrap_or_else(|| (self.pod_views(), self.workload.clone()));
        self.stale = stalled.then_some(since);
    }

    pub fn restart_operator(&mut self) {
        self.witness = Witness::new(self.now);
    }

    pub fn run(&mut self, seconds: usize) {
        for _ in 0..2 * seconds {
            self.tick(usize::MAX);
        }
    }

    /// Stops early once the operator has nothing more to do.
    pub fn run_until_ready(&mut self, seconds: usize) {
        for _ in 0..seconds {
            self.run(1);
            if self.condition("Ready", "True").is_some() && self.cues.is_empty() {
                break;
            }
        }
    }

    /// The operator crashes if it would make more than `allowed` writes.
    pub fn tick(&mut self, allowed: usize) {
        self.now += TICK;
        self.run_kubernetes();
        self.run_kafka();
        // The worker would find that its cache is behind, and give the pass up.
        if self.stale.is_some() && self.witness.would_meet_someone(&self.reading()) {
            return;
        }
        let plan = self.decide();
        let mut budget = allowed;
        if self.apply(plan, &mut budget).is_none() {
            self.restart_operator();
        }
    }

    fn decide(&mut self) -> Plan {
        let present = || (self.pod_views(), self.workload.clone());
        let (pods, workload) = self.stale.clone().unwrap_or_else(present);
        let reading = Arc::new(self.reading());
        self.witness
            .observe(&identity(), Some(reading), &pods, &self.status, self.now);
        self.call_doors();
        self.witness.backstage.cues = self.cues.clone();
        self.witness.backstage.cordoned = Arc::new(self.cordoned.clone());
        let set = workload.as_ref().map(|workload| SetView {
            replicas: workload.replicas,
            release: workload.release.digest.clone(),
            revision: Some(workload.release.digest.clone()),
            restarted_at: None,
            hands_off: workload.release.hands_off(),
            helper_image: None,
            claims: Some(digest(&workload.release.claims)),
            last_good: workload.last_good.clone(),
        });
        let (spec, status, witness) = (&self.group.spec, &self.status, &self.witness);
        let view = View {
            now: self.now,
            spec,
            status,
            set: set.as_ref(),
            guest: None,
            pods: &pods,
            witness,
        };
        let target = rollout::target(&self.group, &view, None, None).map_err(Fault::from);
        self.target = target.as_ref().ok().map(|target| target.release.clone());
        plan(
            &Input {
                group: &self.group,
                view,
                advice: &self.advice,
                feedback: &self.feedback,
            },
            &target,
        )
    }

    fn apply(&mut self, plan: Plan, budget: &mut usize) -> Option<()> {
        let mut write = |writes: &mut usize| {
            *budget = budget.checked_sub(1)?;
            *writes += 1;
            Some(())
        };
        if plan.status != self.status {
            write(&mut self.writes)?;
            self.status = plan.status;
        }
        if plan.cues != self.cues {
            write(&mut self.writes)?;
            self.cues = plan.cues;
        }
        self.shelter = plan.shelter;
        if plan.workload.is_some() && plan.workload != self.workload {
            write(&mut self.writes)?;
            self.workload = plan.workload;
        }
        for step in plan.steps {
            write(&mut self.writes)?;
            match step {
                _ if self.stale.is_some() && self.makes_no_change(&step) => {}
                Step::DeletePod { name, uid } => {
                    let pod = self
                        .pods
                        .values_mut()
                        .find(|pod| pod.view.uid == uid)
                        .unwrap();
                    assert!(
                        pod.view.deleted.replace(self.now).is_none(),
                        "{name} was deleted twice"
                    );
                    self.deleted.extend(pod.view.ordinal().map(|_| name));
                }
                Step::CreateRelief { index } => {
                    self.create(Slot::Relief(index), &self.wanted_release())
                }
                Step::CreateStandIn { .. } => self.create_stand_in(step),
                Step::Cue { uid, cue, .. } => self.cue(&uid, &cue),
                Step::RemoveMembers(departures) => {
                    for departure in &departures {
                        let alive = self
                            .pods
                            .values()
                            .any(|pod| pod.member.as_ref() == Some(&departure.member_id));
                        assert!(
                            !alive,
                            "{} was removed while its process ran",
                            departure.member_id
                        );
                        self.members.retain(|_, id| *id != departure.member_id);
                    }
                    self.rebalances += 1;
                    let pods = self.pod_views();
                    self.witness
                        .roster
                        .note_removal(&departures, &[], &pods, self.now);
                }
                step => panic!("unexpected {step:?}"),
            }
        }
        Some(())
    }

    /// As the API server answers a step that has been taken already, or whose pod is gone.
    fn makes_no_change(&self, step: &Step) -> bool {
        let pod = |uid: &String| self.pods.values().find(|pod| pod.view.uid == *uid);
        match step {
            Step::DeletePod { uid, .. } => pod(uid).is_none_or(|pod| pod.view.deleted.is_some()),
            Step::Cue { uid, .. } => pod(uid).is_none(),
            Step::CreateRelief { index } => self.pods.contains_key(&Slot::Relief(*index)),
            Step::CreateStandIn {
                ordinal, errand, ..
            } => {
                self.pods.contains_key(&Slot::StandIn(*ordinal))
                    || pod(&errand.predecessor).is_none()
            }
            _ => false,
        }
    }

    pub fn pod_views(&self) -> Vec<PodView> {
        self.pods.values().map(|pod| pod.view.clone()).collect()
    }

    /// What the operator makes extra pods from.
    pub fn wanted_release(&self) -> Release {
        self.target.clone().unwrap()
    }
}
