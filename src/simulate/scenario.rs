//! Runs several scalers on the very same messages.

use super::outcome::{Decision, Moment, Outcome};
use super::{Application, Group, Keda, KedaSetting, Load, Operator, Producer};
use crate::scaling::Policy;

/// How many points of a run are kept for the chart.
pub(super) const MOMENTS: usize = 900;

/// Seconds after the end of a run for which messages are still processed.
const LONGEST_DRAIN: u32 = 3600;

pub trait Scaler {
    fn name(&self) -> String;

    /// Called at the start of each second.
    fn steer(&mut self, group: &mut Group);

    fn decisions(&self) -> &[Decision] {
        &[]
    }
}

struct Fixed(u32);

impl Scaler for Fixed {
    fn name(&self) -> String {
        format!("fixed at {}", self.0)
    }

    fn steer(&mut self, _: &mut Group) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    Evenkeel,
    Keda(KedaSetting),
    Fixed(u32),
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub load: Load,
    pub partitions: u32,
    /// Zero for equal partitions; see [`Producer::new`].
    pub skew: f64,
    pub app: Application,
    pub policy: Policy,
    pub seed: u64,
}

struct Run {
    scaler: Box<dyn Scaler>,
    group: Group,
    outcome: Outcome,
}

impl Scenario {
    /// One outcome for each contender, in their order.
    pub fn run(&self, contenders: &[Contender]) -> Vec<Outcome> {
        let mut producer = self.producer();
        let mut runs: Vec<_> = contenders.iter().map(|&it| self.start(it)).collect();
        let stretch = self.load.0.len().div_ceil(MOMENTS);
        for (second, &rate) in self.load.0.iter().enumerate() {
            let arrivals = producer.produce(rate);
            for run in &mut runs {
                run.tick(arrivals, second.is_multiple_of(stretch));
            }
        }
        let target = self.policy.target_delay.as_secs_f64();
        runs.into_iter().map(|run| run.finish(target)).collect()
    }

    pub fn producer(&self) -> Producer {
        Producer::new(self.partitions, self.skew, self.seed)
    }

    /// The fewest pods, within the limits, of which none is likely to get more than `utilisation`
    /// of what it can handle at a rate.
    pub fn pods_for(&self, rate: f64, utilisation: f64) -> u32 {
        let hottest = self.producer().shares.into_iter().fold(0.0, f64::max);
        let busiest = |pods| {
            let neighbours = self.partitions.div_ceil(pods) - 1;
            rate * (hottest + f64::from(neighbours) / f64::from(self.partitions))
        };
        let most = self
            .partitions
            .min(self.policy.max_replicas.unwrap_or(u32::MAX));
        let fits = |&pods: &u32| busiest(pods) <= utilisation * self.app.pod_rate;
        (self.policy.min_replicas.max(1)..most)
            .find(fits)
            .unwrap_or(most)
    }

    /// Scalers start with room to spare, as a group that was sized by hand has.
    pub fn first_replicas(&self) -> u32 {
        self.pods_for(self.load.0.first().copied().unwrap_or(0.0), 0.6)
    }

    fn start(&self, contender: Contender) -> Run {
        let first = self.first_replicas();
        let (scaler, replicas): (Box<dyn Scaler>, _) = match contender {
            Contender::Evenkeel => (
                Box::new(Operator::new(self.policy.clone(), self.partitions)),
                first,
            ),
            Contender::Keda(setting) => (Box::new(Keda::new(setting, &self.policy)), first),
            Contender::Fixed(replicas) => (Box::new(Fixed(replicas)), replicas),
        };
        Run {
            scaler,
            group: Group::new(self.app.clone(), self.partitions, replicas, !self.seed),
            outcome: Outcome::default(),
        }
    }
}

impl Run {
    fn tick(&mut self, arrivals: &[u64], new_moment: bool) {
        if new_moment {
            let second = self.group.now;
            self.outcome.course.push(Moment {
                second,
                ..Moment::default()
            });
        }
        self.scaler.steer(&mut self.group);
        self.group.tick(arrivals);
        self.outcome.pod_seconds += u64::from(self.group.replicas());
        if let Some(moment) = self.outcome.course.last_mut() {
            moment.replicas = moment.replicas.max(self.group.replicas());
            moment.delay = moment.delay.max(self.group.delay());
        }
    }

    /// What still waits is worked off first, so that ending with a backlog hides no delay.
    fn finish(mut self, target_delay: f64) -> Outcome {
        let rebalances = self.group.rebalances;
        let silence = vec![0; self.group.topic.len()];
        let deadline = self.group.now + LONGEST_DRAIN;
        while self.group.delay() > 0 && self.group.now < deadline {
            self.group.tick(&silence);
        }
        let delays = self.group.into_delays();
        Outcome {
            scaler: self.scaler.name(),
            max_replicas: self
                .outcome
                .course
                .iter()
                .fold(0, |max, it| it.replicas.max(max)),
            rebalances,
            p99_delay_seconds: delays.quantile(0.99),
            max_delay_seconds: delays.quantile(1.0),
            late: delays.part_above(target_delay),
            decisions: self.scaler.decisions().to_vec(),
            ..self.outcome
        }
    }
}
