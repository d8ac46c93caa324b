//! Messages per second, over time.

use std::f64::consts::TAU;

use fastrand::Rng;

/// One rate for each second.
#[derive(Clone, Debug, PartialEq)]
pub struct Load(pub Vec<f64>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// The same rate throughout
    Steady,
    /// A sine wave between 15% and all of the peak
    Wave,
    /// A new level every few minutes
    Steps,
    /// A fifth of the peak, with bursts of up to three minutes
    Bursts,
    /// A random walk between 15% and all of the peak
    Walk,
}

const LOWEST: f64 = 0.15;

impl Shape {
    /// Longer runs change more slowly, so that they are not just more of the same.
    pub fn draw(self, seconds: usize, peak: f64, seed: u64) -> Load {
        let rng = &mut Rng::with_seed(seed);
        let pace = (seconds as f64 / 1800.0).sqrt();
        let mut levels = Vec::with_capacity(seconds);
        while levels.len() < seconds {
            self.extend(&mut levels, pace, rng);
        }
        levels.truncate(seconds);
        Load(levels).with_peak(peak)
    }

    fn extend(self, levels: &mut Vec<f64>, pace: f64, rng: &mut Rng) {
        let mut hold =
            |level, seconds: f64| levels.resize(levels.len() + 1 + seconds as usize, level);
        match self {
            Self::Steady => levels.push(1.0),
            Self::Steps => hold(between(rng, LOWEST, 1.0), pace * between(rng, 240.0, 600.0)),
            Self::Bursts => {
                hold(0.2, pace * between(rng, 240.0, 600.0));
                hold(between(rng, 0.6, 1.0), between(rng, 30.0, 180.0));
            }
            Self::Wave => {
                let period = (pace * between(rng, 900.0, 1800.0)).ceil();
                let rise = |second| (1.0 - (TAU * f64::from(second) / period).cos()) / 2.0;
                levels.extend((0..period as u32).map(|it| LOWEST + (1.0 - LOWEST) * rise(it)));
            }
            Self::Walk => {
                let last = levels
                    .last()
                    .copied()
                    .unwrap_or_else(|| between(rng, LOWEST, 1.0));
                let step = 0.02 / pace.sqrt() * normal(rng);
                levels.push((last * step.exp()).clamp(LOWEST, 1.0));
            }
        }
    }
}

impl Load {
    pub fn peak(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max)
    }

    pub fn messages(&self) -> f64 {
        self.0.iter().sum()
    }

    #[must_use]
    pub fn with_peak(mut self, peak: f64) -> Self {
        let factor = peak / self.peak().max(f64::MIN_POSITIVE);
        self.0
            .iter_mut()
            .for_each(|rate| *rate = (*rate * factor).min(peak));
        self
    }
}

pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// Close enough to a standard normal deviate, and cheap.
pub(super) fn normal(rng: &mut Rng) -> f64 {
    2.0 * (rng.f64() + rng.f64() + rng.f64() - 1.5)
}
