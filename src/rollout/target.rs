//! Which release the pods should run now, on the way to the one that the spec asks for.

use std::borrow::Cow;

use crate::api::{ConsumerGroup, ConsumerGroupSpec, Failure, Profile, Protocol, SpecError};
use crate::lag::GroupState;
use crate::view::View;
use crate::workload::{Balance, Identity, Release, digest};

#[derive(Clone, Debug)]
pub struct Target {
    pub release: Release,
    /// What a failure of this release is recorded under.
    pub attempt: String,
    /// Set when `release` is the last good one, in place of one that failed.
    pub failure: Option<Failure>,
    /// Whether another rollout follows this one.
    pub is_interim: bool,
}

/// `helper_image` is the operator's own.
pub fn target(
    group: &ConsumerGroup,
    view: &View,
    helper_image: Option<&str>,
    connection_brokers: Option<&str>,
) -> Result<Target, SpecError> {
    group.validate()?;
    let spec = with_brokers(view.spec, connection_brokers)?;
    let last_good = view.set.and_then(|set| set.last_good.as_ref());
    // A release keeps the helper image that it began with, so an operator upgrade restarts no pod.
    let image_for = |digest: &str| {
        let in_use = view
            .set
            .filter(|set| set.release == digest)
            .and_then(|set| set.helper_image.clone());
        let returning = || {
            last_good
                .filter(|good| good.digest == digest)
                .and_then(Release::helper_image)
        };
        in_use.or_else(returning).or(helper_image.map(String::from))
    };
    let identity = Identity::of(group);
    let build = |balance| Release::build(&identity, &spec, balance, image_for);
    let foreign_assignor = foreign_assignor(view);
    let wanted = Balance::of(&view.spec.client);

    let release = match (&foreign_assignor, last_good) {
        (Some(theirs), _) => build(wanted.beside(theirs, view.spec.client.profile()))?,
        (None, Some(good)) if !wanted.can_join(&good.balance, view.spec.client.profile()) => {
            towards(view, good, &wanted, build)?
        }
        _ => build(wanted.clone())?,
    };

    let claims = view.set.and_then(|set| set.claims.as_ref());
    if claims.is_some_and(|claims| *claims != digest(&release.claims)) {
        return Err(SpecError::new(
            "spec.volumeClaimTemplates",
            "a StatefulSet's cannot change. Revert it, or delete the StatefulSet with --cascade=orphan, \
             which keeps pods and volumes; existing claims then stay as they are",
        ));
    }

    let restarted_at = view.set.and_then(|set| set.restarted_at.as_ref());
    let attempt = digest(&(
        &release.digest,
        restarted_at,
        &view.spec.topics,
        &view.spec.rollout,
    ));
    let failure = view
        .status
        .rollout
        .as_ref()
        .and_then(|rollout| rollout.failure.as_ref());
    Ok(
        match failure
            .filter(|failure| failure.attempt == attempt)
            .zip(last_good)
        {
            Some((failure, good)) => Target {
                release: good.clone(),
                attempt,
                failure: Some(failure.clone()),
                is_interim: false,
            },
            None => Target {
                is_interim: release.balance != wanted && foreign_assignor.is_none(),
                release,
                attempt,
                failure: None,
            },
        },
    )
}

/// The spec as if it named its KafkaConnection's brokers itself, if the pods are to be told of them.
fn with_brokers<'a>(
    spec: &'a ConsumerGroupSpec,
    connection_brokers: Option<&str>,
) -> Result<Cow<'a, ConsumerGroupSpec>, SpecError> {
    let has_its_own = spec.client.profile() == Profile::Jvm
        || spec.client.properties.contains_key("bootstrap.servers");
    if spec.kafka.connection.is_none() || (has_its_own && connection_brokers.is_none()) {
        return Ok(Cow::Borrowed(spec));
    }
    let cause =
        "cannot be used, so the pods' brokers are not known; the condition KafkaReadable says why";
    let brokers =
        connection_brokers.ok_or_else(|| SpecError::new("spec.kafka.connection", cause))?;
    let mut spec = spec.clone();
    (spec.kafka.connection, spec.kafka.bootstrap_servers) = (None, Some(brokers.to_owned()));
    Ok(Cow::Owned(spec))
}

/// The next release on the way to a balance whose members could not join the present ones.
fn towards(
    view: &View,
    good: &Release,
    wanted: &Balance,
    build: impl Fn(Balance) -> Result<Release, SpecError>,
) -> Result<Release, SpecError> {
    let old = good.balance.assignors.first();
    if let Some(bridge) = old.and_then(|old| wanted.bridged_from(old, view.spec.client.profile())) {
        return build(bridge);
    }
    // Every pod has to stop at once, so whatever else has changed is proved first, the ordinary way.
    let other_changes = build(good.balance.clone())?;
    let something_to_lose = view
        .live_pods()
        .any(|pod| pod.ready && pod.balance.as_ref() == Some(&good.balance));
    if other_changes.digest != good.digest && something_to_lose {
        Ok(other_changes)
    } else {
        build(wanted.clone())
    }
}

/// The classic assignor that our pods must speak for the sake of members that are not ours, as
/// when taking over from a Deployment.
pub fn foreign_assignor(view: &View) -> Option<String> {
    let Some(group) = view
        .membership()
        .filter(|group| group.state != GroupState::Rebalancing)
    else {
        return view.status.foreign_assignor.clone();
    };
    let wanted = Balance::of(&view.spec.client);
    let is_ours_too =
        wanted.protocol == Protocol::Classic && wanted.assignors.contains(&group.assignor);
    let needed =
        !view.witness.roster.foreign.is_empty() && !group.consumer_protocol && !is_ours_too;
    (needed && Balance::is_built_in(&group.assignor)).then(|| group.assignor.clone())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;
    use crate::fixtures::{group_with, identity};
    use crate::view::{SetView, Witness};

    #[test]
    fn a_spec_that_is_reverted_after_an_operator_upgrade_gets_its_old_pods_back() {
        let group = group_with(json!({"client": {"profile": "Jvm"}}));
        let balance = Balance::of(&group.spec.client);
        let good =
            Release::build(&identity(), &group.spec, balance, |_| Some("old".into())).unwrap();
        let set = SetView {
            replicas: 1,
            release: "another".into(),
            revision: None,
            restarted_at: None,
            hands_off: true,
            helper_image: Some("new".into()),
            claims: None,
            last_good: Some(good.clone()),
        };
        let view = View {
            now: Timestamp::UNIX_EPOCH,
            spec: &group.spec,
            status: &Default::default(),
            set: Some(&set),
            guest: None,
            pods: &[],
            witness: &Witness::new(Timestamp::UNIX_EPOCH),
        };

        assert_eq!(
            target(&group, &view, Some("new"), None).unwrap().release,
            good
        );
    }
}
