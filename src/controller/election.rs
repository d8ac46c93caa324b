//! Chooses one operator among several, by a Lease. Only each process's own clock is trusted.

use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use tokio::time::{sleep, timeout};

use super::{Error, Tenure};
use crate::clock;

/// A standby takes over once it has seen no renewal for this long.
const LEASE: Duration = Duration::from_secs(15);
/// The leader stops this long after it asked for its last renewal, well before anyone can take over.
const TENURE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Sets how soon a standby follows a leader that has resigned.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Short, so that a request that hangs leaves time for another.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Election {
    leases: Api<Lease>,
    name: String,
    identity: String,
    /// The version in which somebody else was last seen to hold the lease, and since when.
    rival: Option<(Option<String>, Instant)>,
}

impl Election {
    /// The Lease is in the operator's own namespace.
    pub fn new(client: Client, name: &str) -> Self {
        let pod = std::env::var("HOSTNAME").unwrap_or_default();
        Self {
            leases: Api::default_namespaced(client),
            name: name.to_owned(),
            identity: format!("{pod}_{:08x}", fastrand::u32(..)),
            rival: None,
        }
    }

    /// Calls `standing_by` whenever another is seen to lead.
    pub async fn win(&mut self, standing_by: impl Fn()) -> Tenure {
        let tenure = Tenure::default();
        loop {
            match self.stand(&tenure).await {
                Some(true) => return tenure,
                Some(false) => standing_by(),
                None => sleep(RENEW_EVERY).await,
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// Renews the lease until the tenure is over.
    pub async fn keep(&mut self, tenure: &Tenure) {
        let renew = async {
            while self.stand(tenure).await != Some(false) {
                sleep(RENEW_EVERY).await;
            }
        };
        tenure.clone().confine(renew).await;
        tenure.end();
    }

    /// Frees the lease, so that a standby need not wait it out.
    pub async fn resign(&self) {
        let free = async {
            loop {
                let mut lease = self.leases.get(&self.name).await?;
                let holder = &mut lease.spec.get_or_insert_default().holder_identity;
                if holder.take_if(|holder| *holder == self.identity).is_none() {
                    return Ok(());
                }
                match self.write(&lease).await {
                    // A renewal of ours was still on its way.
                    Err(error) if error.is_outdated() => {}
                    outcome => return outcome,
                }
            }
        };
        if let Err(error) = in_time(free).await {
            tracing::warn!(%error, "cannot free the lease");
        }
    }

    /// Whether the lease is now ours, or `None` if the API server did not say.
    async fn stand(&mut self, tenure: &Tenure) -> Option<bool> {
        let asked = Instant::now();
        match in_time(self.take()).await {
            Ok(true) => {
                tenure.last_until(asked + TENURE);
                Some(true)
            }
            Ok(false) => Some(false),
            Err(error) => {
                tracing::warn!(lease = self.name, %error, "cannot take or renew the lease");
                None
            }
        }
    }

    async fn take(&mut self) -> Result<bool, Error> {
        let found = self.leases.get_opt(&self.name).await?;
        if !self.is_open(found.as_ref(), Instant::now()) {
            return Ok(false);
        }
        let mut lease = found.unwrap_or_default();
        lease.metadata.name = Some(self.name.clone());
        let (spec, now) = (lease.spec.take().unwrap_or_default(), clock::now());
        let is_ours = spec.holder_identity.as_ref() == Some(&self.identity);
        lease.spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE.as_secs() as i32),
            acquire_time: spec
                .acquire_time
                .filter(|_| is_ours)
                .or(Some(MicroTime(now))),
            renew_time: Some(MicroTime(now)),
            lease_transitions: Some(
                spec.lease_transitions
                    .map_or(0, |count| count + i32::from(!is_ours)),
            ),
            ..spec
        });
        self.write(&lease).await?;
        self.rival = None;
        Ok(true)
    }

    fn is_open(&mut self, lease: Option<&Lease>, now: Instant) -> bool {
        if let Some(lease) = lease {
            let holder = lease
                .spec
                .as_ref()
                .and_then(|spec| spec.holder_identity.as_ref());
            if holder.is_none_or(|holder| holder.is_empty() || *holder == self.identity) {
                return true;
            }
            let version = lease.resource_version();
            if self.rival.as_ref().is_none_or(|(seen, _)| *seen != version) {
                self.rival = Some((version, now));
            }
        }
        // A lease that was deleted is waited out too, since its holder may not have noticed.
        self.rival
            .as_ref()
            .is_none_or(|(_, since)| now - *since >= LEASE)
    }

    /// Fails if the lease has changed since it was read.
    async fn write(&self, lease: &Lease) -> Result<(), Error> {
        let params = PostParams::default();
        match lease.resource_version() {
            Some(_) => self.leases.replace(&self.name, &params, lease).await?,
            None => self.leases.create(&params, lease).await?,
        };
        Ok(())
    }
}

async fn in_time<T>(requests: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(REQUEST_TIMEOUT, requests).await?
}
