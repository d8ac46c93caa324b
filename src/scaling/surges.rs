//! How much of a surge tends to last. Pods for one that is over before they start help nobody.

use crate::lag::History;

/// The weight of the latest surge in what is expected of the next.
const LEARNING: f64 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Surges {
    /// The part of the rate at a scale-out that has tended not to last.
    fading: f64,
    /// The time and rate of the last scale-out, until it is known what followed.
    watched: Option<(f64, f64)>,
    /// The part of the present rate that is not expected to last.
    passing: f64,
}

impl Surges {
    pub fn scaled_out(&mut self, now: f64, rate: f64) {
        self.watched = (rate > 0.0).then_some((now, rate));
    }

    /// A surge is judged by what it brings within `horizon` seconds.
    pub fn observe(&mut self, history: &History, rate: f64, horizon: f64) {
        let lasted = history.arrival_rate(horizon);
        let missing_from = |rate: f64| (1.0 - lasted / rate.max(f64::MIN_POSITIVE)).max(0.0);
        if let Some((_, then)) = self
            .watched
            .take_if(|(at, _)| history.now() - *at >= horizon)
        {
            self.fading += LEARNING * (missing_from(then) - self.fading);
        }
        // What has lasted already is believed, whatever earlier surges did.
        self.passing = self.fading.min(missing_from(rate));
    }

    /// The part of the present rate to provide for.
    pub fn lasting(&self) -> f64 {
        1.0 - self.passing
    }
}
