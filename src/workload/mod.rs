//! From a spec to the objects that run it. No I/O.

mod agent;
mod balance;
pub mod children;
pub mod hand_off;
mod helper;
mod identity;
pub mod keys;
mod release;
mod settings;
mod variables;

pub use agent::JAR as AGENT_JAR;
pub use balance::Balance;
pub use helper::is_helper;
pub use identity::{Identity, Seat, Slot, digest};
pub use release::Release;
pub use settings::OWNED;
pub use variables::names as variable_names;
