//! A Kubernetes operator that runs Kafka consumer groups.

pub mod lag;
