//! When the count last changed, and how long to wait before lowering it.

use super::Policy;

/// A scale-out within this many seconds of a scale-in shows that the scale-in came too soon.
const REGRET_WITHIN: f64 = 120.0;
/// The factor by which each regret lengthens the wait.
const REGRET: f64 = 2.0;
/// The longest that regrets make the wait, in seconds.
const MOST_PATIENCE: f64 = 600.0;
/// Seconds in which the wait halves again.
const PATIENCE_HALF_LIFE: f64 = 600.0;

#[derive(Debug, Default)]
pub(super) struct Changes {
    pub at: Option<f64>,
    pub was_scale_in: bool,
    /// The wait as of the last change, if regrets have made it longer than the cooldown.
    pub patience: Option<f64>,
}

impl Changes {
    pub fn record(&mut self, scale_in: bool, now: f64, policy: &Policy) {
        let mut patience = self.patience(now, policy);
        if !scale_in && self.was_scale_in && self.since(now) < REGRET_WITHIN {
            patience = (patience * REGRET).min(MOST_PATIENCE);
        }
        *self = Self {
            at: Some(now),
            was_scale_in: scale_in,
            patience: Some(patience.round()).filter(|&it| it > policy.cooldown_down.as_secs_f64()),
        };
    }

    pub fn since(&self, now: f64) -> f64 {
        self.at.map_or(f64::INFINITY, |at| now - at)
    }

    /// For how many seconds half of the pods must have been spare before they are taken away.
    pub fn patience(&self, now: f64, policy: &Policy) -> f64 {
        let fade = |patience| patience * (-self.since(now) / PATIENCE_HALF_LIFE).exp2();
        self.patience
            .map_or(0.0, fade)
            .max(policy.cooldown_down.as_secs_f64())
    }

    pub fn longest_patience(policy: &Policy) -> f64 {
        MOST_PATIENCE.max(policy.cooldown_down.as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flapping_lengthens_the_wait_and_quiet_restores_it() {
        let (policy, mut changes) = (Policy::default(), Changes::default());
        changes.record(true, 0.0, &policy);
        changes.record(false, 20.0, &policy);

        assert!(changes.patience(20.0, &policy) > 30.0);
        assert_eq!(changes.patience(7200.0, &policy), 30.0);
    }
}
