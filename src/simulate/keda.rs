//! A model of KEDA's Kafka trigger behind a HorizontalPodAutoscaler.

use std::collections::VecDeque;
use std::fmt;

use super::{Group, Scaler};
use crate::scaling::Policy;

const HPA_PERIOD: u32 = 15;
const HPA_TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KedaSetting {
    /// `lagThreshold`
    pub threshold: u64,
    /// The HPA's `scaleDown.stabilizationWindowSeconds`.
    pub window: u32,
    /// `ensureEvenDistributionOfPartitions`
    pub even: bool,
}

impl KedaSetting {
    pub const DEFAULT: Self = Self {
        threshold: 10,
        window: 300,
        even: false,
    };

    /// What someone tuning KEDA might try: thresholds from a tenth of a second of one pod's work
    /// to a minute of it, with short and long windows.
    pub fn candidates(pod_rate: f64) -> Vec<Self> {
        let thresholds = (0..29).map(|step| pod_rate * 0.1 * (f64::from(step) / 3.0).exp2());
        let variants = [60, 300, 600].map(|window| [(window, false), (window, true)]);
        let with_variants = |threshold: f64| {
            let threshold = (threshold.round() as u64).max(1);
            let variants = variants.into_iter().flatten();
            variants.map(move |(window, even)| Self {
                threshold,
                window,
                even,
            })
        };
        thresholds.flat_map(with_variants).collect()
    }
}

impl fmt::Display for KedaSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let even = if self.even { ", even" } else { "" };
        write!(f, "KEDA (lag {}, {} s{even})", self.threshold, self.window)
    }
}

pub struct Keda {
    setting: KedaSetting,
    limits: (u32, u32),
    recommendations: VecDeque<(u32, u32)>,
}

impl Keda {
    pub fn new(setting: KedaSetting, policy: &Policy) -> Self {
        Self {
            setting,
            limits: (
                policy.min_replicas.max(1),
                policy.max_replicas.unwrap_or(u32::MAX),
            ),
            recommendations: VecDeque::new(),
        }
    }

    fn recommend(&self, group: &Group) -> u32 {
        let (partitions, replicas) = (group.topic.len() as u32, group.replicas());
        let lag: u64 = group.topic.iter().map(|it| it.end - it.committed).sum();
        let mut pods = (lag as f64 / self.setting.threshold as f64).min(partitions.into());
        if self.setting.even {
            let enough =
                |&count: &u32| partitions.is_multiple_of(count) && f64::from(count) >= pods;
            pods = (1..partitions).find(enough).unwrap_or(partitions).into();
        }
        let within_tolerance = (pods / f64::from(replicas) - 1.0).abs() <= HPA_TOLERANCE;
        if within_tolerance {
            replicas
        } else {
            pods.ceil() as u32
        }
    }
}

impl Scaler for Keda {
    fn name(&self) -> String {
        self.setting.to_string()
    }

    fn steer(&mut self, group: &mut Group) {
        let (now, replicas) = (group.now, group.replicas());
        if now == 0 {
            self.recommendations.push_back((now, replicas));
        }
        if now % HPA_PERIOD != HPA_PERIOD - 1 {
            return;
        }
        let wanted = self.recommend(group);
        self.recommendations
            .retain(|&(at, _)| now - at < self.setting.window);
        self.recommendations.push_back((now, wanted));
        let highest = self.recommendations.iter().fold(0, |max, it| it.1.max(max));
        let next = if wanted <= replicas {
            highest.min(replicas)
        } else if self.setting == KedaSetting::DEFAULT {
            // An HPA with no `behavior` has a stricter limit on one step than an HPA with any.
            wanted.min((2 * replicas).max(4))
        } else {
            wanted.min((2 * replicas).max(replicas + 4))
        };
        group.scale(next.max(self.limits.0).min(self.limits.1), 0);
    }
}
