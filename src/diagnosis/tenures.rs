//! Members that lose their place in the group and come back under a new member id.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::Sample;
use super::readers::{Readers, name_of};
use crate::lag::{Member, PartitionId};
use crate::view::PodView;

/// Covers a few rounds of the default `max.poll.interval.ms`.
const REMEMBERED: f64 = 1800.0;
const MOST_REMEMBERED: usize = 256;

/// One member id, from its first reading to its last. Times are seconds since the epoch.
#[derive(Clone, Debug)]
pub(super) struct Tenure {
    /// What the process keeps when it joins again: its instance id, or its client id and address.
    pub process: String,
    pub is_static: bool,
    pub reader: Arc<str>,
    /// Its pod's UID and restarts, if that is ours.
    pub run: Option<(String, i32)>,
    /// When it first had partitions.
    pub began: f64,
    /// When it last committed, or had nothing to do.
    pub worked_at: f64,
    /// The messages that waited for it at the end.
    pub waiting: u64,
    partitions: Vec<PartitionId>,
}

#[derive(Clone, Debug)]
pub(super) struct Lapse {
    pub tenure: Tenure,
    pub ended: f64,
    pub returned: Option<f64>,
}

#[derive(Default)]
pub(super) struct Tenures {
    /// By member id.
    present: HashMap<String, Tenure>,
    /// Oldest first.
    pub lapses: VecDeque<Lapse>,
}

pub(super) fn run_of(pod: &PodView) -> (String, i32) {
    (pod.uid.clone(), pod.restarts())
}

impl Tenures {
    pub fn observe(&mut self, sample: &Sample, readers: &Readers) {
        let now = sample.history.now();
        for tenure in self.present.values_mut() {
            tenure.follow(sample);
        }
        let known: HashMap<&str, _> = (readers.joined.values())
            .flat_map(|reader| reader.members.iter().map(move |it| (&*it.id, reader)))
            .collect();
        let mut before = std::mem::take(&mut self.present);
        let mut newcomers = vec![];
        let members = sample.view.membership().into_iter();
        for member in members.flat_map(|group| &group.members) {
            let mut tenure = before.remove(&member.id).unwrap_or_else(|| {
                let tenure = Tenure::new(member, now);
                newcomers.push(tenure.process.clone());
                tenure
            });
            if let Some(reader) = known.get(&*member.id) {
                tenure.reader = reader.name.clone();
                tenure.run = tenure.run.or_else(|| reader.pod.map(run_of));
            }
            // A classic group shows no assignment while it rebalances.
            if sample.fleet.stable && tenure.partitions != member.partitions {
                if tenure.partitions.is_empty() {
                    (tenure.began, tenure.worked_at) = (now, now);
                }
                tenure.partitions.clone_from(&member.partitions);
            }
            self.present.insert(member.id.clone(), tenure);
        }

        self.lapses.extend(before.into_values().map(|tenure| Lapse {
            tenure,
            ended: now,
            returned: None,
        }));
        self.lapses.retain(|lapse| now - lapse.ended < REMEMBERED);
        let excess = self.lapses.len().saturating_sub(MOST_REMEMBERED);
        self.lapses.drain(..excess);
        for process in newcomers {
            let mut open = self.lapses.iter_mut().filter(|it| it.returned.is_none());
            if let Some(lapse) = open.rfind(|it| it.tenure.process == process) {
                lapse.returned = Some(now);
            }
        }
    }
}

impl Tenure {
    fn new(member: &Member, now: f64) -> Self {
        Self {
            process: (member.instance_id.clone()).unwrap_or_else(|| name_of(member)),
            is_static: member.instance_id.is_some(),
            reader: name_of(member).into(),
            run: None,
            began: now,
            worked_at: now,
            waiting: 0,
            partitions: vec![],
        }
    }

    fn follow(&mut self, sample: &Sample) {
        let tracks = (self.partitions.iter()).filter_map(|id| sample.history.track(id));
        let waiting = tracks.clone().filter(|track| track.is_waiting());
        self.waiting = waiting.map(|track| track.lag()).sum();
        if self.waiting == 0 || tracks.clone().any(|track| track.advanced > 0.0) {
            self.worked_at = sample.history.now();
        }
    }
}
