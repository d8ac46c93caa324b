//! The backlog that replacing pods leaves behind, which is no reason for more of them.

use super::demand::STEADY_WINDOW;
use crate::lag::History;

/// Seconds in which the group is expected to work that backlog off.
const WORK_OFF: f64 = 600.0;

#[derive(Debug)]
pub(super) struct Restart {
    pub rate_before: f64,
    last_seen: f64,
    lag_then: f64,
}

impl Restart {
    pub fn follow(known: Option<Self>, history: &History, under_way: bool) -> Option<Self> {
        if !under_way {
            return known;
        }
        let rate_before = known
            .map(|known| known.rate_before)
            .filter(|&rate| rate > 0.0);
        Some(Self {
            rate_before: rate_before.unwrap_or_else(|| history.arrival_rate(STEADY_WINDOW)),
            last_seen: history.now(),
            lag_then: history.lag() as f64,
        })
    }

    /// For `grace` seconds it explains any lag, and then only one that shrinks.
    pub fn explains_lag(&self, history: &History, grace: f64) -> bool {
        let since = history.now() - self.last_seen;
        since <= grace || (history.lag() as f64) < self.lag_then * (1.0 - since / WORK_OFF)
    }
}
