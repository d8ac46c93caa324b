//! Which ordinals have a cue, and which main pods are to notice a change in theirs.
//!
//! The kubelet refreshes a ConfigMap's files about once a minute, but at once when the pod changes.
//! So a pod is marked with an annotation when it gets a cue, and unmarked when it may go on.

use super::hand_off::is_free;
use crate::plan::{Plan, Step};
use crate::view::{HandOff, View};
use crate::workload::Slot;
use crate::workload::hand_off::Cues;

/// The ConfigMap is written before any step is taken.
pub fn give(view: &View, plan: &mut Plan) {
    let mut cues = Cues::new();
    let mut predecessors = vec![];
    for it in HandOff::all(view.pods).filter(|it| !it.stand_in.finished) {
        let cue = it.errand.cue(it.stand_in.ip.as_deref(), &it.stand_in.uid);
        cues.insert(it.ordinal, cue);
        predecessors.extend(it.is_warming().then_some(it.ordinal));
    }
    for step in &plan.steps {
        if let Step::CreateStandIn {
            ordinal, errand, ..
        } = step
        {
            cues.insert(*ordinal, errand.cue(None, ""));
            predecessors.push(*ordinal);
        }
    }

    // A rollout plans nothing until the StatefulSet is known, and may then want the same cue again.
    let is_early = plan.workload.is_some() && view.set.is_some_and(|set| set.revision.is_none());
    let mut to_mark = predecessors;
    for (ordinal, cue) in &view.witness.backstage.cues {
        if cues.contains_key(ordinal) {
            continue;
        }
        let main = (view.pod(Slot::Main(*ordinal))).filter(|pod| pod.deleted.is_none());
        let reads = main.is_some_and(|pod| view.joined_at(pod).is_some());
        let would_not_notice = !reads && main.is_some_and(|pod| pod.turn.cue.is_empty());
        to_mark.extend(would_not_notice.then_some(*ordinal));
        if would_not_notice || (reads && is_early) || !is_free(view, *ordinal) {
            cues.insert(*ordinal, cue.clone());
        }
    }

    for pod in view.live_pods() {
        let Some(ordinal) = pod.ordinal() else {
            continue;
        };
        let mark = match (cues.get(&ordinal), pod.turn.cue.is_empty()) {
            (Some(cue), true) if to_mark.contains(&ordinal) => cue,
            (None, false) => "",
            _ => continue,
        };
        if !plan.steps.contains(&Step::delete(pod)) {
            plan.steps.push(Step::cue(pod, mark));
        }
    }
    plan.cues = cues;
}
