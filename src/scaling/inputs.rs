//! What the law is told, besides offsets.

use jiff::SignedDuration;

pub const DEFAULT_COOLDOWN_UP: SignedDuration = SignedDuration::ZERO;
pub const DEFAULT_COOLDOWN_DOWN: SignedDuration = SignedDuration::from_secs(30);

/// What the user asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub target_delay: SignedDuration,
    pub min_replicas: u32,
    pub max_replicas: Option<u32>,
    pub cooldown_up: SignedDuration,
    pub cooldown_down: SignedDuration,
    /// Messages per second that one pod handles, until that has been measured.
    pub capacity_hint: Option<f64>,
    pub target_lag: Option<u64>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            target_delay: SignedDuration::from_secs(30),
            min_replicas: 1,
            max_replicas: None,
            cooldown_up: DEFAULT_COOLDOWN_UP,
            cooldown_down: DEFAULT_COOLDOWN_DOWN,
            capacity_hint: None,
            target_lag: None,
        }
    }
}

/// The pods as they are now.
#[derive(Clone, Copy, Debug)]
pub struct Fleet<'a> {
    /// The count that was asked for.
    pub replicas: u32,
    /// How many of them are members of the group.
    pub joined: u32,
    pub stable: bool,
    /// For each partition of the latest reading, a small dense index of the pod that owns it.
    pub owners: &'a [Option<u32>],
    pub members_per_pod: u32,
    /// How long a pod takes from its creation to joining, once that has been measured.
    pub start_seconds: Option<f64>,
    /// Pods are being replaced, so a backlog says nothing about the count.
    pub planned_restart: bool,
    /// Changes with each new release.
    pub release: &'a str,
    /// Moving a partition moves state, so a count is never changed just to see what happens.
    pub stateful: bool,
}

impl Fleet<'_> {
    pub(super) fn owner(&self, partition: usize) -> Option<usize> {
        Some((*self.owners.get(partition)?)? as usize)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.joined >= self.replicas
    }
}
