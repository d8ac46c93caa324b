//! How much arrives, and on which partitions.

use std::collections::VecDeque;

use crate::lag::History;

/// Seconds over which a partition's share of the arrivals is averaged.
const SHARE_MEMORY: f64 = 60.0;
/// The window of the steady rate, in seconds.
pub(super) const STEADY_WINDOW: f64 = 20.0;
/// Standard deviations by which two windows must differ to show that the rate has changed.
const SIGNIFICANT: f64 = 3.0;
/// Readings over which the lumpiness of arrivals is averaged.
const NOISE_MEMORY: f64 = 60.0;

#[derive(Debug, Default)]
pub(super) struct Demand {
    /// The best estimate of the present rate, in messages per second.
    pub rate: f64,
    /// The rate that two readings in a row have shown. A one-off dump does not raise it.
    pub confirmed: f64,
    /// When a message last came.
    pub arrived_at: f64,
    recent: Vec<f64>,
    recent_total: f64,
    /// How much lumpier arrivals are than independent messages would be, as a deviation.
    noise: f64,
    /// Steady rates that no later one has exceeded, with their times.
    peaks: VecDeque<(f64, f64)>,
}

impl Demand {
    pub fn observe(&mut self, history: &History, remember_for: f64) {
        if history.tracks().iter().any(|track| track.arrived > 0.0) {
            self.arrived_at = history.now();
        }
        self.observe_shares(history);
        let rate = self.present_rate(history);
        (self.rate, self.confirmed) = (rate, rate.min(self.rate));
        self.observe_noise(history);

        self.observe_peak(history, remember_for);
    }

    fn observe_shares(&mut self, history: &History) {
        let keep = (-history.elapsed() / SHARE_MEMORY).exp();
        self.recent.resize(history.tracks().len(), 0.0);
        for (recent, track) in self.recent.iter_mut().zip(history.tracks()) {
            *recent = *recent * keep + track.arrived;
        }
        self.recent_total = self.recent.iter().sum();
    }

    /// The rate over the longest window in which it has not changed: quick after a step, and quiet
    /// otherwise.
    fn present_rate(&self, history: &History) -> f64 {
        let mut window = history.elapsed().max(super::POLL);
        let mut rate = history.arrival_rate(window);
        while window < STEADY_WINDOW {
            let before = history.earlier_arrival_rate(window, window);
            let deviation = self.noise.max(1.0) * ((rate + before) / window).sqrt();
            if (rate - before).abs() > SIGNIFICANT * deviation {
                break;
            }
            window *= 2.0;
            rate = history.arrival_rate(window);
        }
        rate
    }

    fn observe_noise(&mut self, history: &History) {
        let window = history.elapsed();
        let [last, before] = [0.0, window].map(|ago| history.earlier_arrival_rate(window, ago));
        if last + before > 0.0 {
            let deviations = (last - before).abs() / ((last + before) / window).sqrt();
            self.noise += (deviations - self.noise) / NOISE_MEMORY;
        }
    }

    fn observe_peak(&mut self, history: &History, remember_for: f64) {
        // A mean alone would trail a drop, and pods would then go in several steps.
        let (now, rate) = (
            history.now(),
            history.arrival_rate(STEADY_WINDOW).min(self.rate),
        );
        while self
            .peaks
            .pop_back_if(|(_, lower)| *lower <= rate)
            .is_some()
        {}
        self.peaks.push_back((now, rate));
        let expired = |(at, _): &mut (f64, f64)| now - *at > remember_for;
        while self.peaks.pop_front_if(expired).is_some() {}
    }

    /// The highest steady rate since a time, or the present rate if that is higher.
    pub fn peak_since(&self, since: f64) -> f64 {
        let peak = self.peaks.iter().find(|(at, _)| *at >= since);
        peak.map_or(self.rate, |(_, peak)| peak.max(self.rate))
    }

    pub fn share(&self, partition: usize) -> f64 {
        self.recent[partition] / self.recent_total.max(f64::MIN_POSITIVE)
    }
}
