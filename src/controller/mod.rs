//! Everything that talks to Kubernetes: one worker for each ConsumerGroup, fed by shared watches.

mod access;
mod cache;
mod child;
mod children;
mod cordons;
mod doors;
mod election;
mod figures;
mod guest;
mod hand_off;
mod keeper;
mod lanes;
mod link;
mod lookout;
mod lookups;
mod roll;
mod rota;
mod steps;
mod supervisor;
mod targets;
mod tenure;
mod vetting;
mod worker;
mod writer;

use std::sync::Arc;

pub use access::ConnectionPolicy;
pub use election::Election;
pub use lookups::Lookups;
pub use rota::Rotas;
pub use supervisor::run;
pub use tenure::Tenure;

use crate::kafka::{Allowance, Clusters};
use crate::telemetry::Telemetry;

/// What all workers share.
pub struct Context {
    pub client: kube::Client,
    pub clusters: Clusters,
    pub lookups: Lookups,
    pub connection_policy: ConnectionPolicy,
    pub telemetry: Arc<Telemetry>,
    pub helper_image: Option<String>,
    pub rotas: Rotas,
    pub max_groups: usize,
    pub partitions: Arc<Allowance>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}", explain(.0))]
    Api(#[from] kube::Error),
    #[error("the API server did not answer")]
    Timeout(#[from] tokio::time::error::Elapsed),
    #[error("a watch is behind the API server")]
    WatchBehind,
}

fn explain(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        error => error.to_string(),
    }
}

impl Error {
    fn code(&self) -> Option<u16> {
        match self {
            Self::Api(kube::Error::Api(status)) => Some(status.code),
            _ => None,
        }
    }

    /// Whether the object is gone or has changed, which the next pass will see.
    fn is_outdated(&self) -> bool {
        matches!(self.code(), Some(404 | 409))
    }

    /// An objection, or a denial such as by a quota.
    fn is_refusal(&self) -> bool {
        self.is_objection() || self.code() == Some(403)
    }

    /// Whether the API server finds the object itself wrong, so that trying again cannot help.
    fn is_objection(&self) -> bool {
        match self.code() {
            Some(400 | 422) => true,
            Some(403) => self.to_string().contains("violates PodSecurity"),
            // Server-side apply reports an unknown or mistyped field as an internal error.
            Some(500) => self
                .to_string()
                .contains("failed to create typed patch object"),
            _ => false,
        }
    }
}
