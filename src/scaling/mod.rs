//! The control law: learns what a pod can do and proposes a count. No I/O and no clock.
//!
//! Each reading passes through `demand`, `surges`, `pods`, `cadence` and `capacity`, which
//! estimate. `zero`, `undo`, `scale_out` and `scale_in` then decide, in that order.
//! docs/autoscaling.md has the reasoning.

mod autoscaler;
mod cadence;
mod capacity;
mod changes;
mod demand;
mod hold;
mod inputs;
mod memory;
mod pace;
mod packing;
mod pod;
mod pods;
mod proposal;
mod restart;
mod scale_in;
mod scale_out;
mod situation;
mod surges;
mod symptoms;
mod undo;
mod zero;

pub use autoscaler::Autoscaler;
pub use inputs::{DEFAULT_COOLDOWN_DOWN, DEFAULT_COOLDOWN_UP, Fleet, Policy};
pub use memory::{Memory, Trial};
pub(crate) use proposal::Figure;
pub use proposal::{Hold, Proposal, Reason};
use situation::Situation;
pub use symptoms::Symptoms;

const POLL: f64 = crate::lag::POLL_INTERVAL.as_secs_f64();
/// Seconds after which a reading no longer says how things are.
const STALE_AFTER: f64 = 10.0;

#[cfg(test)]
mod tests;
