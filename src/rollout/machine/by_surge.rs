//! How many relief pods a rollout by Surge needs, and when it goes on without them.

use super::Machine;
use crate::api::Strategy;
use crate::rollout::{relief, waves};

impl Machine<'_, '_> {
    /// Goes on in place if not one relief pod finds room.
    pub(super) fn give_up_surge(&mut self) -> bool {
        let uncovered = self.rollout.strategy == Strategy::Surge && self.serving_relief() == 0;
        let Some(why) = relief::lack_of_room(self.situation, self.census).filter(|_| uncovered)
        else {
            return false;
        };
        self.go_on_in_place(&why);
        true
    }

    /// How many relief pods the rollout needs now.
    pub(super) fn surge(&self) -> usize {
        let present = self
            .census
            .relief
            .len()
            .saturating_sub(self.census.stranded.len());
        let remaining = self.census.outdated.len();
        match self.rollout.strategy {
            Strategy::Surge if self.rollout.phase.is_over() => 0,
            Strategy::Surge if !self.rollout.proven && self.rollout.wave.is_none() => {
                remaining.min(1)
            }
            Strategy::Surge if !self.rollout.proven && !self.rollout.excused.is_empty() => {
                remaining.min(1).max(present)
            }
            Strategy::Surge if !self.rollout.proven => present,
            Strategy::Surge if remaining > 0 || self.rollout.wave.is_some() => {
                let broken = waves::broken(self.view, self.census).len();
                self.wave_size().min(remaining - broken).max(present)
            }
            _ => 0,
        }
    }

    /// The relief pods that are up, beyond those that cover for a silent node.
    pub(super) fn serving_relief(&self) -> usize {
        let serving = self
            .census
            .relief
            .iter()
            .filter(|pod| self.view.is_serving(pod))
            .count();
        serving.saturating_sub(self.census.stranded.len())
    }
}
