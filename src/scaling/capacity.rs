//! What one pod can do, learned from pods that had more to do than they could.

/// Seconds over which samples are averaged.
const SAMPLE_MEMORY: f64 = 30.0;
/// Pod-seconds of evidence that are sound. They do not fade while they are trusted, so that one
/// sample cannot undo many.
const SOUND_EVIDENCE: f64 = 15.0;
/// Pod-seconds at the limit that make a measurement.
const EVIDENCE: f64 = 1.5;
/// Seconds after which a sound measurement is worth checking by a probe.
const FRESH_FOR: f64 = 7200.0;
/// Seconds that samples must cover to be trusted for that long.
const SOUND_SPAN: f64 = 10.0;
/// Seconds for which a hint or a slowdown is trusted. A figure that is too low keeps pods from ever
/// falling behind, so only a probe can correct it.
const SUSPECT_FOR: f64 = 600.0;
/// A measurement this many times lower than the figure before it is a slowdown, which may pass.
const SLOWDOWN: f64 = 1.4;

/// Work that pods did while never idle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    messages: f64,
    pod_seconds: f64,
    /// The time that it covers. Pods that are slow at the same moment may have one passing cause.
    seconds: f64,
}

impl Sample {
    pub fn of_one_pod(messages: f64, seconds: f64) -> Self {
        Self {
            messages,
            pod_seconds: seconds,
            seconds,
        }
    }

    pub fn add_simultaneous(&mut self, other: Self) {
        self.messages += other.messages;
        self.pod_seconds += other.pod_seconds;
        self.seconds = self.seconds.max(other.seconds);
    }
}

#[derive(Debug, Default)]
pub(super) struct Capacity {
    /// Messages per second. Only a lower bound until it is measured.
    pub rate: f64,
    pub fresh_until: Option<f64>,
    evidence: Sample,
    sampled_at: f64,
    /// The rate before the present run of samples.
    earlier_rate: f64,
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
        Self::new(rate, Some(now + SUSPECT_FOR))
    }

    pub fn learn(&mut self, sample: Sample, now: f64) {
        if sample.seconds == 0.0 {
            return;
        }
        let since_sample = (now - self.sampled_at).max(0.0);
        if since_sample > sample.seconds + SAMPLE_MEMORY {
            self.earlier_rate = self.rate;
            if !self.is_fresh(now) {
                self.evidence = Sample::default();
            }
        }
        self.sampled_at = now;
        let evidence = &mut self.evidence;
        let keep = (-since_sample / SAMPLE_MEMORY)
            .exp()
            .max((SOUND_EVIDENCE / evidence.pod_seconds).min(1.0));
        evidence.messages = evidence.messages * keep + sample.messages;
        evidence.pod_seconds = evidence.pod_seconds * keep + sample.pod_seconds;
        evidence.seconds = evidence.seconds * keep + sample.seconds;
        if evidence.pod_seconds >= EVIDENCE {
            self.rate = evidence.messages / evidence.pod_seconds;
            self.fresh_until = Some(self.trusted_until(now));
        }
    }

    fn trusted_until(&self, now: f64) -> f64 {
        let soundness = (self.evidence.seconds / SOUND_SPAN).min(1.0).powi(2);
        let until = now + soundness * FRESH_FOR;
        if self.rate * SLOWDOWN < self.earlier_rate {
            until.min(now + SUSPECT_FOR)
        } else {
            until.max(self.fresh_until.unwrap_or(now))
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
        Sample::of_one_pod(5.0 * rate, 5.0)
    }

    #[test]
    fn keeping_up_gives_a_bound_and_no_measurement() {
        let mut capacity = Capacity::default();
        capacity.kept_up_with(40.0);

        assert_eq!((capacity.rate, capacity.measured()), (40.0, None));
    }

    #[test]
    fn one_moment_is_trusted_briefly_however_many_pods_it_covers() {
        let (mut capacity, mut moment) = (Capacity::default(), Sample::default());
        (0..50).for_each(|_| moment.add_simultaneous(Sample::of_one_pod(30.0, 2.0)));
        capacity.learn(moment, 0.0);

        assert!(capacity.is_fresh(60.0) && !capacity.is_fresh(300.0));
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
