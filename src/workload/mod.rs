//! From a spec to the objects that run it. No I/O.

mod balance;
pub mod children;
pub mod hand_off;
mod identity;
pub mod keys;
mod release;
mod settings;
mod variables;

pub use balance::Balance;
pub use identity::{Identity, Seat, Slot, digest};
pub use release::Release;
pub use settings::OWNED;
pub use variables::names as variable_names;
