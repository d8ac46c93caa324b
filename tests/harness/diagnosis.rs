//! What a failed scenario prints: the present state, then every party's record on one timeline.

use serde_json::Value;

use super::cluster::{OPERATOR_NAMESPACE, name_of};
use super::scenario::Scenario;
use super::{Millis, command};

const LINE_WIDTH: usize = 330;
const MOST_LINES: usize = 250;

impl Scenario {
    pub(super) fn diagnosis(&self) -> String {
        let mut lines = vec![
            format!("--- namespace, topic and group {}", self.id),
            format!("status: {}", self.status()),
            format!("broker: {:?}", self.broker.describe(&self.id)),
        ];
        lines.extend(self.pods.current().iter().map(|pod| pod_state(pod)));

        let mut timeline = [
            self.consumer_lines(),
            self.event_lines(),
            self.operator_lines(),
        ]
        .concat();
        timeline.extend(
            self.broker
                .log_of(&self.id)
                .iter()
                .map(|line| broker_line(line)),
        );
        timeline.sort();
        let skipped = timeline.len().saturating_sub(MOST_LINES);
        lines.push(format!(
            "--- timeline in UTC, without its first {skipped} lines"
        ));
        for line in &timeline[skipped..] {
            lines.push(
                line.replace(&self.id, "~")
                    .chars()
                    .take(LINE_WIDTH)
                    .collect(),
            );
        }
        lines.join("\n")
    }

    fn consumer_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for run in self.journal.runs().iter() {
            let mut add = |at, text: &str| {
                lines.push(format!("{} {} {}: {text}", clock(at), run.pod, run.release));
            };
            add(run.began, "process began");
            run.output.iter().for_each(|(at, text)| add(*at, text));
            run.ended
                .into_iter()
                .for_each(|at| add(at, "process ended"));
        }
        lines
    }

    fn event_lines(&self) -> Vec<String> {
        let routine = [
            "Scheduled",
            "Pulled",
            "Created",
            "Started",
            "SuccessfulCreate",
        ];
        let events = self.events.history().into_iter();
        let notable = events.filter(|(_, event)| !routine.iter().any(|it| event["reason"] == *it));
        let line = |(at, event): (Millis, std::sync::Arc<Value>)| {
            let (about, reason, note) = (
                &event["regarding"]["name"],
                &event["reason"],
                &event["note"],
            );
            format!("{} event {about} {reason}: {note}", clock(at))
        };
        notable.map(line).collect()
    }

    fn operator_lines(&self) -> Vec<String> {
        self.operator_log()
            .iter()
            .filter_map(operator_line)
            .collect()
    }

    /// What the chart's operator has logged about this scenario.
    pub fn operator_log(&self) -> Vec<Value> {
        let arguments =
            format!("-n {OPERATOR_NAMESPACE} logs --tail=-1 -l app.kubernetes.io/name=evenkeel");
        let log = command::attempt(&mut command::kubectl(&arguments), "").unwrap_or_default();
        let ours = log.lines().filter(|line| line.contains(&self.id));
        ours.filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }
}

fn clock(at: Millis) -> String {
    jiff::Timestamp::from_millisecond(at)
        .unwrap()
        .strftime("%H:%M:%S%.3f")
        .to_string()
}

fn operator_line(entry: &Value) -> Option<String> {
    let at: jiff::Timestamp = entry["timestamp"].as_str()?.parse().ok()?;
    let routine = entry["fields"]["step"] == "status";
    (!routine).then(|| {
        format!(
            "{} operator: {}",
            clock(at.as_millisecond()),
            entry["fields"]
        )
    })
}

/// Keeps the time and the message, without the thread and the class between them.
fn broker_line(line: &str) -> String {
    let time = line.split(' ').next().unwrap_or_default();
    let message = line.split_once(" - ").map_or(line, |(_, message)| message);
    format!(
        "{time} broker: {}",
        message.split_once("] ").map_or(message, |(_, rest)| rest)
    )
}

fn pod_state(pod: &Value) -> String {
    let (metadata, status) = (&pod["metadata"], &pod["status"]);
    format!(
        "pod {}: release {}, {}, deleted {}, {}",
        name_of(pod),
        metadata["labels"]["release"],
        status["phase"],
        metadata["deletionTimestamp"],
        status["containerStatuses"][0]["state"],
    )
}
