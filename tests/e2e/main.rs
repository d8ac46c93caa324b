//! End-to-end tests: real Kubernetes, real Kafka, and the operator as its chart installs it.
//! They judge by what the broker and the consumers saw. Run them with `scripts/e2e.sh`.

/// Makes two tests of each function that takes a `Protocol`.
macro_rules! under_both_protocols {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::harness::membership::Protocol;

            #[test]
            fn classic() {
                super::$test(Protocol::Classic);
            }

            #[test]
            fn kip_848() {
                super::$test(Protocol::Consumer);
            }
        }
    )+};
}

#[path = "../harness/mod.rs"]
mod harness;
mod pacing;
mod setup;
mod user;

mod agent;
mod autoscaling;
mod bad_releases;
mod bad_specs;
mod balancing;
mod brokers;
mod children;
mod clients;
mod disruption;
mod docs;
mod faults;
mod findings;
mod floors;
mod gitops;
mod hand_off;
mod lag;
mod membership;
mod migrating;
mod monitoring;
mod neighbours;
mod plugin;
mod removal;
mod rollouts;
mod scale_target;
mod secured;
mod sleep;
mod state;
mod tenants;
mod watching;

// These have the cluster to themselves, one module after the other.
mod chaos;
mod confinement;
mod installation;
mod interruption;
mod leadership;
mod limits;
mod timed;
