//! Seeing a deleted group's members out.

use jiff::{SignedDuration, Timestamp};

use super::Step;
use crate::rollout::removal;
use crate::view::{Sight, View};

/// Beyond the pods' grace period. After it the members are left to expire.
const PATIENCE: SignedDuration = SignedDuration::from_secs(10);

pub struct Farewell {
    pub steps: Vec<Step>,
    /// Whether the object may go.
    pub done: bool,
}

pub fn plan(view: &View, began: Timestamp, removal_refused: bool) -> Farewell {
    let deadline = view
        .pods
        .iter()
        .filter_map(|pod| pod.deleted)
        .max()
        .unwrap_or(began);
    let members_left = view
        .witness
        .roster
        .entries()
        .any(|entry| entry.is_removable());
    // A pod can join in its last moment, so only a reading from after that can show that none is left.
    let reading_is_final = view
        .membership()
        .zip(view.witness.vacated_since)
        .is_some_and(|(group, vacated)| group.at > vacated);
    let cleared = reading_is_final && !members_left;
    let hopeless =
        view.witness.sight == Sight::Blind || removal_refused || view.since(deadline) > PATIENCE;
    let relief = view
        .live_pods()
        .filter(|pod| pod.is_relief())
        .map(Step::delete);
    Farewell {
        steps: removal::propose(view, 0, None)
            .into_iter()
            .chain(relief)
            .collect(),
        done: cleared || hopeless,
    }
}
