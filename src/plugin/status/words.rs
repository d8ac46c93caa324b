//! Figures and states as both screens write them.

use anstyle::Style;
use jiff::Timestamp;

use crate::api::{ConsumerGroup, Health};
use crate::plugin::group::current_status;
use crate::plugin::screen::{BAD, Cell, DOUBTFUL, GOOD, PLAIN, span};

/// Unknown is not zero.
pub fn or_dash(text: Option<impl ToString>) -> String {
    text.map_or_else(|| "-".into(), |text| text.to_string())
}

pub fn age(then: Timestamp, now: Timestamp) -> String {
    span(now.duration_since(then).as_secs().try_into().unwrap_or(0))
}

pub fn health(health: Option<Health>) -> Cell {
    let style = match health {
        Some(Health::Ok) => GOOD,
        None | Some(Health::Unknown | Health::Warn) => DOUBTFUL,
        Some(_) => BAD,
    };
    Cell::new(or_dash(health.map(Health::as_str)), style)
}

pub fn delay_style(group: &ConsumerGroup, seconds: Option<u64>) -> Style {
    let target = group.spec.target_delay.0.as_secs_f64();
    if seconds.is_some_and(|seconds| seconds as f64 > target) {
        BAD
    } else {
        PLAIN
    }
}

pub fn delay(group: &ConsumerGroup, seconds: Option<u64>) -> Cell {
    Cell::new(or_dash(seconds.map(span)), delay_style(group, seconds))
}

/// One word, its explanation, and how to show them.
pub fn state(group: &ConsumerGroup) -> (&str, &str, Style) {
    if group.metadata.deletion_timestamp.is_some() {
        return ("Terminating", "", DOUBTFUL);
    }
    let Some((status, ready)) =
        current_status(group).and_then(|it| Some((it, it.condition("Ready")?)))
    else {
        return (
            "Unseen",
            "the operator has not seen this spec; if that lasts, it is down or does not watch this namespace",
            DOUBTFUL,
        );
    };
    let style = match status.condition("Stalled") {
        Some(stalled) if stalled.status == "True" => BAD,
        _ if ready.status == "True" => PLAIN,
        _ => DOUBTFUL,
    };
    (&ready.reason, &ready.message, style)
}
