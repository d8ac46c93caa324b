//! A recorded load.

use super::Load;

/// Stretches of time, each with its rate in messages per second. Between them nothing arrives.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace(pub(super) Vec<Stretch>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stretch {
    pub from: f64,
    pub until: f64,
    pub rate: f64,
}

impl Trace {
    pub fn seconds(&self) -> f64 {
        self.0.last().map_or(0.0, |last| last.until)
    }

    /// Plays `seconds` of simulated time from a point in the trace. At a higher speed the rates
    /// stay as they are and change sooner.
    pub fn play(&self, from: f64, speed: f64, seconds: usize) -> Load {
        let mut rates = vec![0.0; seconds];
        for stretch in &self.0 {
            let [start, end] = [stretch.from, stretch.until].map(|at| (at - from) / speed);
            let touched = rates
                .iter_mut()
                .enumerate()
                .take(end.ceil() as usize)
                .skip(start as usize);
            for (second, rate) in touched {
                *rate += stretch.rate * (end.min(second as f64 + 1.0) - start.max(second as f64));
            }
        }
        Load(rates)
    }
}
