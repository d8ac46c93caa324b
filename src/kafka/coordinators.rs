//! Requests to a group's coordinator.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::{FindCoordinatorRequest, GroupId};
use parking_lot::Mutex;

use super::Error;
use super::batches::Batches;
use super::broker::{Broker, Question};
use super::brokers::Brokers;
use super::wire::string;

/// Group ids, in a lane for each coordinator's address.
pub type GroupBatches<Response> = Batches<String, String, Response>;

pub struct Coordinators {
    brokers: Arc<Brokers>,
    by_group: Mutex<HashMap<String, Arc<Broker>>>,
}

/// A group's coordinator is forgotten when this is dropped.
pub struct Interest<'a> {
    coordinators: &'a Coordinators,
    group: &'a str,
}

impl Drop for Interest<'_> {
    fn drop(&mut self) {
        self.coordinators.forget(self.group);
    }
}

impl Coordinators {
    pub fn new(brokers: Arc<Brokers>) -> Self {
        Self {
            brokers,
            by_group: Mutex::default(),
        }
    }

    /// For whoever keeps reading `group`, since the client can outlast it.
    pub fn interest_in<'a>(&'a self, group: &'a str) -> Interest<'a> {
        Interest {
            coordinators: self,
            group,
        }
    }

    /// `newest` is the last version of the request whose fields the caller has filled in.
    pub async fn ask<R: Question>(
        &self,
        group: &str,
        request: &R,
        newest: i16,
    ) -> Result<R::Response, Error> {
        let outcome = self.find(group).await?.ask(request, newest).await;
        outcome.inspect_err(|error| self.note_failure(group, error))
    }

    /// Shares the request with other groups, so the answer is about them too.
    pub async fn ask_together<R: Question>(
        &self,
        batches: &GroupBatches<R::Response>,
        group: &str,
        request: fn(Vec<GroupId>) -> R,
        newest: i16,
    ) -> Result<Arc<R::Response>, Error> {
        let coordinator = self.find(group).await?;
        let lane = coordinator.address.clone();
        let send = move |groups: BTreeSet<String>| {
            let request = request(groups.iter().map(|id| GroupId(string(id))).collect());
            async move { coordinator.ask(&request, newest).await }
        };
        let outcome = batches.ask(lane, &[group.to_owned()], send).await;
        outcome.inspect_err(|error| self.note_failure(group, error))
    }

    /// Interprets an error code in a coordinator's answer. `operation` is the request's ACL.
    pub fn check(&self, code: i16, operation: &'static str, group: &str) -> Result<(), Error> {
        match code.err() {
            None => Ok(()),
            Some(ResponseError::GroupAuthorizationFailed) => {
                Err(Error::denied_on_group(operation, group))
            }
            Some(error) if error.is_retriable() => {
                self.forget(group);
                Err(Error::Unreachable(format!("group {group:?}: {error}")))
            }
            Some(error) => Err(Error::Refused(format!("group {group:?}: {error}"))),
        }
    }

    fn note_failure(&self, group: &str, error: &Error) {
        if !matches!(error, Error::Unsupported(_)) {
            self.forget(group);
        }
    }

    fn forget(&self, group: &str) {
        self.by_group.lock().remove(group);
    }

    async fn find(&self, group: &str) -> Result<Arc<Broker>, Error> {
        if let Some(known) = self.by_group.lock().get(group) {
            return Ok(known.clone());
        }
        let request = FindCoordinatorRequest::default().with_key(string(group));
        let found = self.brokers.ask_any(&request, 3).await?;
        self.check(found.error_code, "Describe", group)?;
        let coordinator = self.brokers.advertised_as(&found.host, found.port)?;
        self.by_group
            .lock()
            .insert(group.to_owned(), coordinator.clone());
        Ok(coordinator)
    }
}
