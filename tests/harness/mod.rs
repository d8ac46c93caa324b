//! What the end-to-end tests and the benchmarks share. It knows the operator only from outside, and
//! runs under `scripts/cluster.sh exec` once `scripts/testbed.sh up` has set the stage.

pub mod acl;
pub mod app;
pub mod broker;
pub mod cluster;
pub mod command;
pub mod cpu;
mod diagnosis;
mod examples;
pub mod https;
pub mod injector;
pub mod issuer;
pub mod journal;
pub mod load;
pub mod log;
pub mod measures;
pub mod membership;
pub mod operator;
pub mod pki;
pub mod prometheus;
pub mod reader;
pub mod scenario;
pub mod secured;
mod waiting;

use std::time::Duration;

/// Unix time in milliseconds. Pods run on this machine's kernel, so they share its clock.
pub type Millis = i64;

/// A topic and a partition's number.
pub type Partition = (String, i32);

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

pub fn seconds(span: Millis) -> f64 {
    span as f64 / 1000.0
}

/// How long to wait for what should take a few seconds. Only a failure ever waits it out.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// The address at which pods reach this process and the brokers.
pub fn host() -> String {
    std::env::var("EVENKEEL_HOST_IP")
        .expect("EVENKEEL_HOST_IP is not set: this needs a cluster, see scripts/e2e.sh")
}
