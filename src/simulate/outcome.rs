//! What a run cost, and how long its messages waited.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub scaler: String,
    pub pod_seconds: u64,
    pub max_replicas: u32,
    pub rebalances: u32,
    pub p99_delay_seconds: f64,
    pub max_delay_seconds: f64,
    /// The part of the messages that waited longer than the target delay.
    pub late: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
    #[serde(skip)]
    pub course: Vec<Moment>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision {
    pub second: u32,
    pub replicas: u32,
    pub reason: &'static str,
    pub message: String,
}

/// The worst of a stretch of the run, for the chart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub second: u32,
    pub replicas: u32,
    pub delay: u32,
}

/// How many messages waited for each whole number of seconds.
#[derive(Clone, Debug, Default)]
pub struct Delays(Vec<u64>);

impl Delays {
    pub fn record(&mut self, seconds: u32, messages: u64) {
        let index = seconds as usize;
        if index >= self.0.len() {
            self.0.resize(index + 1, 0);
        }
        self.0[index] += messages;
    }

    /// Never less than the simulator's step of one second.
    pub fn quantile(&self, quantile: f64) -> f64 {
        let wanted = quantile * self.0.iter().sum::<u64>() as f64;
        let mut seen = 0;
        let reached = self.0.iter().position(|messages| {
            seen += messages;
            seen as f64 >= wanted
        });
        reached.unwrap_or(0).max(1) as f64
    }

    pub fn part_above(&self, seconds: f64) -> f64 {
        let late: u64 = self.0.iter().skip(seconds as usize + 1).sum();
        late as f64 / self.0.iter().sum::<u64>().max(1) as f64
    }
}
