//! Metrics, health endpoints and logs.

mod groups;
mod http;
mod logs;
mod metrics;

pub use groups::Sample;
pub use http::serve;
pub use logs::{LogFormat, init_logs};
pub use metrics::Telemetry;
