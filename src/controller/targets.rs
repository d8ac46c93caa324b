//! Spares a settled group the building of its release on every pass.

use kube::ResourceExt;

use crate::api::{ConsumerGroup, SpecError};
use crate::rollout::{self, Target};
use crate::view::View;

/// All that the choice depends on, as long as it is the last good release.
#[derive(PartialEq)]
struct Grounds {
    group_version: Option<String>,
    set_fingerprint: Option<String>,
    foreign_assignor: Option<String>,
    connection_brokers: Option<String>,
}

/// The grounds and the attempt of the last target, if that was simply the last good release.
#[derive(Default)]
pub struct Targets(Option<(Grounds, String)>);

impl Targets {
    /// Gives what [`rollout::target`] would.
    pub fn choose(
        &mut self,
        group: &ConsumerGroup,
        view: &View,
        set_fingerprint: Option<&str>,
        helper_image: Option<&str>,
        connection_brokers: Option<&str>,
    ) -> Result<Target, SpecError> {
        let grounds = Grounds {
            group_version: group.resource_version(),
            set_fingerprint: set_fingerprint.map(String::from),
            foreign_assignor: rollout::foreign_assignor(view),
            connection_brokers: connection_brokers.map(String::from),
        };
        let last_good = view.set.and_then(|set| set.last_good.as_ref());
        self.0.take_if(|(before, _)| *before != grounds);
        if let Some(((_, attempt), good)) = self.0.as_ref().zip(last_good) {
            return Ok(Target {
                release: good.clone(),
                attempt: attempt.clone(),
                failure: None,
                is_interim: false,
            });
        }
        let target = rollout::target(group, view, helper_image, connection_brokers)?;
        if Some(&target.release) == last_good && target.failure.is_none() && !target.is_interim {
            self.0 = Some((grounds, target.attempt.clone()));
        }
        Ok(target)
    }
}
