//! Offsets over time, turned into lag, rates and delay. No I/O.

mod details;
mod history;
mod inquiry;
mod loss;
mod observed;
mod reading;
mod timeline;
mod track;

use std::time::Duration;

pub use details::{
    Census, Details, OpenTransaction, PartitionDetails, Retention, Stamp, TopicDetails,
};
pub use history::{History, Summary};
pub use inquiry::{Batches, Fetched, Inquiry, MOST_FETCH_BYTES};
pub use observed::{
    GroupState, Member, Membership, Offsets, PartitionId, PartitionOffsets, Position,
};
pub use reading::{KafkaError, Reading};
pub(crate) use track::Track;

/// How often offsets are read. Readings may still come late, or not at all.
pub const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// A time as seconds since the epoch, the form in which rates and ages are worked out.
pub(crate) fn seconds(time: jiff::Timestamp) -> f64 {
    time.as_duration().as_secs_f64()
}
