//! A Kubernetes operator that runs Kafka consumer groups. docs/architecture.md is the map.

pub mod api;
pub mod cli;
mod clock;
mod controller;
mod diagnosis;
#[cfg(test)]
mod fixtures;
mod kafka;
pub mod lag;
mod plan;
pub mod plugin;
mod rollout;
pub mod scaling;
mod sharing;
pub mod simulate;
mod telemetry;
mod view;
mod workload;
