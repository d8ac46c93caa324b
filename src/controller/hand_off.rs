//! The two writes on which a hand-off's safety rests. Each asks the API server first, since a
//! cache can be behind.

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;

use super::Error;
use super::writer::{Writer, bounded};
use crate::view::PodView;
use crate::workload::hand_off::{Cues, config_map};

/// Keeps the cue of any stand-in that has not ended.
pub async fn set_cues(writer: &Writer, present: &Cues, wanted: &Cues) -> Result<(), Error> {
    let mut cues = wanted.clone();
    for (ordinal, cue) in present.iter().filter(|it| !wanted.contains_key(it.0)) {
        let name = writer.identity.stand_in(*ordinal);
        let stand_in = bounded(writer.api::<Pod>().get_opt(&name)).await?;
        if stand_in
            .as_ref()
            .and_then(PodView::of)
            .is_some_and(|pod| !pod.finished)
        {
            cues.insert(*ordinal, cue.clone());
        }
    }
    if cues != *present {
        let map = config_map(&writer.identity, &cues);
        writer
            .apply::<ConfigMap, _>("cues", &writer.cache.cues, &map)
            .await?;
    }
    Ok(())
}

/// Whether the ordinal has its cue and the predecessor is still there, so that every later pod will wait.
pub async fn may_begin(
    writer: &Writer,
    ordinal: u32,
    predecessor: &str,
    uid: &str,
) -> Result<bool, Error> {
    let map = bounded(writer.api::<ConfigMap>().get(&writer.identity.cues())).await?;
    let pod = bounded(writer.api::<Pod>().get_metadata(predecessor)).await?;
    let is_cued = map
        .data
        .is_some_and(|cues| cues.contains_key(&ordinal.to_string()));
    Ok(is_cued && pod.uid().as_deref() == Some(uid))
}
