//! What one pod can do, learned from pods that had more to do than they could.

/// Seconds over which samples are averaged.
const SAMPLE_MEMORY: f64 = 30.0;
/// Pod-seconds of evidence that are sound. They never fade by time alone, so that one sample cannot
/// undo many.
const SOUND_EVIDENCE: f64 = 15.0;
/// Pod-seconds at the limit that make a measurement.
const EVIDENCE: f64 = 1.5;
/// Seconds after which a sound measurement is worth checking by a probe.
const FRESH_FOR: f64 = 7200.0;
/// The same for a hint or a single sample, which would waste pods for hours if it were too low.
const LEAST_FRESH_FOR: f64 = 600.0;

/// Work that pods did while never idle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    pub messages: f64,
    pub seconds: f64,
}

#[derive(Debug, Default)]
pub(super) struct Capacity {
    /// Messages per second. Only a lower bound until it is measured.
    pub rate: f64,
    pub fresh_until: Option<f64>,
    evidence: Sample,
    sampled_at: f64,
}

impl Capacity {
    pub fn new(rate: f64, fresh_until: Option<f64>) -> Self {
        Self {
            rate,
            fresh_until: fresh_until.filter(|_| rate > 0.0),
            ..Self::default()
        }
    }

    pub fn hinted(rate: f64, now: f64) -> Self {
        Self::new(rate, Some(now + LEAST_FRESH_FOR))
    }

    pub fn learn(&mut self, sample: Sample, now: f64) {
        if sample.seconds == 0.0 {
            return;
        }
        let keep = ((self.sampled_at - now).min(0.0) / SAMPLE_MEMORY)
            .exp()
            .max((SOUND_EVIDENCE / self.evidence.seconds).min(1.0));
        self.evidence.messages = self.evidence.messages * keep + sample.messages;
        self.evidence.seconds = self.evidence.seconds * keep + sample.seconds;
        self.sampled_at = now;
        if self.evidence.seconds >= EVIDENCE {
            self.rate = self.evidence.messages / self.evidence.seconds;
            let soundness = (self.evidence.seconds / SOUND_EVIDENCE).min(1.0).powi(2);
            let until = now + LEAST_FRESH_FOR.max(soundness * FRESH_FOR);
            self.fresh_until = Some(until);
        }
    }

    /// A pod that keeps up with a rate can do at least that.
    pub fn kept_up_with(&mut self, rate: f64) {
        self.rate = self.rate.max(rate);
    }

    /// Keeps the figure as a guess, but no longer as a measurement.
    pub fn doubt(&mut self) {
        *self = Self::new(self.rate, None);
    }

    pub fn measured(&self) -> Option<f64> {
        self.fresh_until.map(|_| self.rate)
    }

    pub fn is_fresh(&self, now: f64) -> bool {
        self.fresh_until.is_some_and(|until| now < until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn five_seconds_at(rate: f64) -> Sample {
        let (messages, seconds) = (5.0 * rate, 5.0);
        Sample { messages, seconds }
    }

    #[test]
    fn keeping_up_gives_a_bound_and_no_measurement() {
        let mut capacity = Capacity::default();
        capacity.kept_up_with(40.0);

        assert_eq!((capacity.rate, capacity.measured()), (40.0, None));
    }

    #[test]
    fn old_samples_give_way_to_new_ones() {
        let mut capacity = Capacity::default();
        capacity.learn(five_seconds_at(100.0), 0.0);
        for second in (300..500).step_by(5) {
            capacity.learn(five_seconds_at(50.0), second.into());
        }

        assert_eq!(capacity.measured().map(f64::round), Some(50.0));
    }
}
