//! Metrics, health endpoints and logs.

mod http;
mod logs;
mod metrics;

pub use http::serve;
pub use logs::{LogFormat, init_logs};
pub use metrics::Telemetry;
