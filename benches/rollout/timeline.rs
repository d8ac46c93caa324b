//! What each consumer said during a rollout, in order, to see where a gap's time went.

use crate::harness::journal::Run;
use crate::harness::{Millis, seconds};

pub fn render(runs: &[Run], began: Millis) -> String {
    let mut lines = Vec::new();
    for run in runs {
        let first_message = run.processed.first().map(|it| (it.at, "first message"));
        let said = run.output.iter().map(|(at, line)| (*at, line.as_str()));
        let events = [(run.began, "began")]
            .into_iter()
            .chain(said)
            .chain(first_message)
            .chain(run.ended.map(|at| (at, "ended")));
        lines.extend(events.map(|(at, what)| (at, &run.pod, &run.release, what)));
    }
    lines.retain(|(at, ..)| *at >= began);
    lines.sort_by_key(|(at, ..)| *at);
    (lines.into_iter())
        .map(|(at, pod, release, what)| {
            format!("{:.3} {pod} {release} {what}\n", seconds(at - began))
        })
        .collect()
}
