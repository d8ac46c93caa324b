//! Questions about a release that only the API server can answer.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use kube::api::Patch;

use super::Error;
use super::cache::Watched;
use super::writer::{Writer, apply_params, bounded};
use crate::plan::{Fault, Feedback};
use crate::rollout::Target;
use crate::view::View;
use crate::workload::{Release, children};

/// An answer can change with no change to the release, as when a namespace's policy does.
const ANSWER_LASTS: SignedDuration = SignedDuration::from_secs(10);

struct Answer {
    digest: String,
    at: Timestamp,
    problem: Option<String>,
}

#[derive(Default)]
pub struct Vetting {
    admission: Option<Answer>,
    references: Option<Answer>,
}

impl Vetting {
    /// Passes a target on unless the API server objects to it, and notes whether there is a way back.
    pub async fn vet(
        &mut self,
        writer: &Writer,
        view: &View<'_>,
        target: Target,
        feedback: &mut Feedback,
    ) -> Result<Result<Target, Fault>, Error> {
        let digest = &target.release.digest;
        match view.set.and_then(|set| set.last_good.as_ref()) {
            Some(good) if good.digest == *digest => return Ok(Ok(target)),
            Some(good) => {
                feedback.missing_reference = self.missing_reference(writer, good, view.now).await?
            }
            None => {}
        }
        if view.set.is_some_and(|set| set.release == *digest) {
            return Ok(Ok(target));
        }
        Ok(self
            .objection(writer, &target.release, view.now)
            .await?
            .map_or(Ok(target), Err))
    }

    /// A dry run of a pod, so that a template that can never run costs no running pod.
    async fn objection(
        &mut self,
        writer: &Writer,
        release: &Release,
        now: Timestamp,
    ) -> Result<Option<Fault>, Error> {
        let ask = async {
            let pod = children::relief_pod(&writer.identity, release, u32::MAX, None);
            let name = writer.identity.relief_pod(u32::MAX);
            match bounded(writer.api::<Pod>().patch(
                &name,
                &apply_params().dry_run(),
                &Patch::Apply(pod),
            ))
            .await
            {
                Err(error) if error.is_objection() => Ok(Some(
                    error.to_string().replace(&name, &writer.identity.name),
                )),
                // Such as a full quota or a webhook that is down, which say nothing of the template.
                Err(error) if error.code().is_none() => Err(error),
                _ => Ok(None),
            }
        };
        let problem = remembered(&mut self.admission, release, now, ask).await?;
        Ok(problem.map(|problem| Fault::new("Rejected", format!("spec.template: {problem}"))))
    }

    /// A ConfigMap or Secret that the release needs and that does not exist.
    async fn missing_reference(
        &mut self,
        writer: &Writer,
        release: &Release,
        now: Timestamp,
    ) -> Result<Option<String>, Error> {
        let ask = async {
            let references = release.references();
            let config_map = first_missing::<ConfigMap>(writer, &references.config_maps).await?;
            Ok(config_map.or(first_missing::<Secret>(writer, &references.secrets).await?))
        };
        remembered(&mut self.references, release, now, ask).await
    }
}

async fn remembered(
    answer: &mut Option<Answer>,
    release: &Release,
    now: Timestamp,
    ask: impl Future<Output = Result<Option<String>, Error>>,
) -> Result<Option<String>, Error> {
    if let Some(answer) = answer.as_ref().filter(|answer| {
        answer.digest == release.digest && now.duration_since(answer.at) < ANSWER_LASTS
    }) {
        return Ok(answer.problem.clone());
    }
    let problem = ask.await?;
    *answer = Some(Answer {
        digest: release.digest.clone(),
        at: now,
        problem: problem.clone(),
    });
    Ok(problem)
}

async fn first_missing<K: Watched>(
    writer: &Writer,
    names: impl IntoIterator<Item = &String>,
) -> Result<Option<String>, Error> {
    for name in names {
        // Only metadata is fetched, so no Secret's content reaches the operator.
        match bounded(writer.api::<K>().get_metadata(name)).await {
            Err(error) if error.code() == Some(404) => {
                return Ok(Some(format!("{} {name}", K::kind(&()))));
            }
            // Without the right to look, it is taken to be there.
            Err(error) if error.code() != Some(403) => return Err(error),
            _ => {}
        }
    }
    Ok(None)
}
