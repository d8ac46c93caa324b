//! The whole law against a simulated group whose pods each handle 100 messages a second.

mod bursts;
mod measuring;
mod properties;
mod restraint;
mod settling;
mod zero;

use super::{Autoscaler, Fleet, Policy};
use crate::lag::{History, Offsets};
use crate::simulate::{Application, Decision, Group, Operator, Producer};

struct Rig {
    group: Group,
    operator: Operator,
    producer: Producer,
}

impl Rig {
    fn new(partitions: u32, replicas: u32) -> Self {
        Self::with(Application::default(), partitions, replicas, 1)
    }

    fn with(app: Application, partitions: u32, replicas: u32, seed: u64) -> Self {
        Self {
            group: Group::new(app, partitions, replicas, seed),
            operator: Operator::new(Policy::default(), partitions),
            producer: Producer::new(partitions, 0.0, seed),
        }
    }

    fn run(&mut self, rate: f64, seconds: u32) {
        self.run_while(rate, seconds, |_, _| {});
    }

    fn run_while(&mut self, rate: f64, seconds: u32, distort: impl Fn(&mut Offsets, &mut Fleet)) {
        for _ in 0..seconds {
            self.operator.steer_with(&mut self.group, &distort);
            self.group.tick(self.producer.produce(rate));
        }
    }

    fn knowing_capacity(mut self) -> Self {
        self.operator.policy.capacity_hint = Some(100.0);
        self
    }

    fn restart_operator(&mut self) {
        let stored = serde_json::to_string(&self.law().memory()).unwrap();
        self.operator.autoscaler = Autoscaler::restore(serde_json::from_str(&stored).unwrap());
        self.operator.history = History::default();
    }

    fn law(&self) -> &Autoscaler {
        &self.operator.autoscaler
    }

    fn hold(&self) -> String {
        self.law()
            .hold()
            .map(|hold| hold.to_string())
            .unwrap_or_default()
    }

    fn decisions(&self) -> &[Decision] {
        &self.operator.decisions
    }

    fn counts(&self) -> Vec<u32> {
        self.decisions().iter().map(|it| it.replicas).collect()
    }

    #[track_caller]
    fn assert_caught_up(&self) {
        assert!(
            self.group.delay() <= 5,
            "{} s behind after {:#?}",
            self.group.delay(),
            self.decisions()
        );
    }
}
