//! Proposes which release to run, which pods to replace and which members to remove. No I/O.

mod advance;
mod canary;
mod census;
mod cues;
pub mod drain;
pub mod hand_off;
mod machine;
mod record;
mod relief;
pub mod removal;
mod strategy;
mod target;
mod waves;

pub use advance::{Situation, advance};
pub use drain::Shelter;
pub use target::{Target, foreign_assignor, target};
