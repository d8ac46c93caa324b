//! A simulation's results, for people and for programs.

use jiff::SignedDuration;
use serde::Serialize;

use super::{Outcome, Scenario};
use crate::scaling::Figure;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    source: String,
    seconds: usize,
    messages: u64,
    peak_rate: f64,
    partitions: u32,
    pod_rate: f64,
    target_delay_seconds: f64,
    results: Vec<Outcome>,
}

impl Report {
    pub fn new(source: String, scenario: &Scenario, results: Vec<Outcome>) -> Self {
        Self {
            source,
            seconds: scenario.load.0.len(),
            messages: scenario.load.messages().round() as u64,
            peak_rate: (scenario.load.peak() * 1e3).round() / 1e3,
            partitions: scenario.partitions,
            pod_rate: scenario.app.pod_rate,
            target_delay_seconds: scenario.policy.target_delay.as_secs_f64(),
            results,
        }
    }

    pub fn table(&self, explain: bool) -> String {
        let mut lines = vec![
            format!("Load: {}", self.source),
            format!(
                "{:#}, {} messages, at most {} a second; {} partitions, a pod does {} a second",
                SignedDuration::from_secs(self.seconds as i64),
                Figure(self.messages as f64),
                Figure(self.peak_rate),
                self.partitions,
                Figure(self.pod_rate),
            ),
            String::new(),
        ];
        lines.extend(self.rows());
        if self.peak_rate > self.pod_rate * f64::from(self.partitions) {
            lines.push("\nThe peak is more than a pod for each partition can do: check --pod-rate and --partitions.".to_owned());
        }
        if explain {
            lines.push(String::new());
            let decisions = self.results.iter().flat_map(|outcome| &outcome.decisions);
            lines
                .extend(decisions.map(|it| {
                    format!("{:>9}  {:<14} {}", clock(it.second), it.reason, it.message)
                }));
        }
        lines.join("\n")
    }

    fn rows(&self) -> Vec<String> {
        let late = format!("OVER {} S", self.target_delay_seconds);
        let headings = [
            "POD-SECONDS",
            "MOST PODS",
            "REBALANCES",
            "P99 DELAY",
            "MAX DELAY",
            &late,
        ];
        let name_width = self
            .results
            .iter()
            .map(|it| it.scaler.len())
            .max()
            .unwrap_or(0);
        let row = |name: &str, cells: [String; 6]| {
            let cells = cells.iter().zip(headings);
            let padded = cells.map(|(cell, heading)| format!("  {cell:>0$}", heading.len()));
            format!("{name:name_width$}{}", padded.collect::<String>())
        };
        let figures = |it: &Outcome| {
            [
                it.pod_seconds.to_string(),
                it.max_replicas.to_string(),
                it.rebalances.to_string(),
                format!("{} s", it.p99_delay_seconds),
                format!("{} s", it.max_delay_seconds),
                format!("{:.2}%", 100.0 * it.late),
            ]
        };
        let mut rows = vec![row("SCALER", headings.map(String::from))];
        rows.extend(self.results.iter().map(|it| row(&it.scaler, figures(it))));
        rows
    }
}

fn clock(second: u32) -> String {
    format!(
        "{}:{:02}:{:02}",
        second / 3600,
        second / 60 % 60,
        second % 60
    )
}
