//! Offsets over time, turned into lag, rates and delay. No I/O.

mod observed;

pub use observed::{
    GroupState, Member, Membership, Offsets, PartitionId, PartitionOffsets, Position,
};
