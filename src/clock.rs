//! The time of day, made monotonic so that a step of the system clock cannot fire a deadline.

use std::sync::LazyLock;
use std::time::Instant;

use jiff::Timestamp;

pub fn now() -> Timestamp {
    static START: LazyLock<(Timestamp, Instant)> =
        LazyLock::new(|| (Timestamp::now(), Instant::now()));
    START.0 + START.1.elapsed()
}
