//! The resources: their types, defaults and validation. No I/O.

mod autoscaling;
mod client;
mod connection;
mod crd;
mod group;
mod health;
mod interval;
mod kafka;
mod packed;
mod pod;
mod rollout;
mod scale_target;
mod schedule;
mod status;
mod validation;

pub use autoscaling::{Autoscaling, Cooldown};
pub use client::{Client, IsolationLevel, OffsetReset, Profile, Protocol};
pub use connection::{
    Aws, ConnectionSasl, KafkaConnection, KafkaConnectionSpec, Mechanism, OAuth, SecretRef,
};
pub use crd::crd_yaml;
pub use group::{ConsumerGroup, ConsumerGroupSpec, DisruptionBudget};
pub use health::{Finding, Health, PartitionStatus, PodState, PodStatus};
pub use interval::Interval;
pub use kafka::{Kafka, KeyRef, PasswordMechanism, Sasl, Tls};
pub use pod::{Container, EnvVar, PackedTemplate, PodTemplate, VolumeClaimTemplate};
pub use rollout::{RequestedStrategy, Rollout};
pub use scale_target::{ScaleTarget, TargetKind};
pub use schedule::Schedule;
pub use status::{
    ConsumerGroupStatus, Crash, Failure, Phase, Retiree, RolloutStatus, ScalingDecision, Sleep,
    StartOffset, Strategy, Wave, WavePod,
};
pub use validation::{MAX_REPLICAS, PIN_ANNOTATION, SpecError, topic_regex};
