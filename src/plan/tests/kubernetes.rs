//! The world's StatefulSet controller and kubelet.

use super::turns::Client;
use super::world::{Pod, TICK, World};
use crate::plan::Workload;
use crate::view::{PodView, Process, Stuck, Turn};
use crate::workload::{Release, Slot};

impl World {
    pub fn create(&mut self, slot: Slot, release: &Release) {
        self.serial += 1;
        let view = PodView {
            name: format!("{slot:?}"),
            uid: self.serial.to_string(),
            slot,
            created: self.now,
            deleted: None,
            ip: Some("10.0.0.1".into()),
            node: None,
            turn: Turn {
                can_wait: release.hands_off(),
                ..Turn::default()
            },
            release: release.digest.clone(),
            revision: Some(release.digest.clone()),
            restarted_at: None,
            balance: Some(release.balance.clone()),
            processes: vec![Process::default()],
            ready: false,
            stuck: None,
            finished: false,
            node_lost: false,
            gate_closed: false,
            awaits_rack_of: None,
            missing_helper: None,
        };
        let cue = view
            .ordinal()
            .and_then(|ordinal| self.cues.get(&ordinal))
            .filter(|_| release.hands_off());
        let client = Client {
            cue: cue.cloned().unwrap_or_default(),
            ..Client::default()
        };
        let image = release.template.spec.unpack().containers[0].other["image"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(
            self.pods
                .insert(
                    slot,
                    Pod {
                        view,
                        image,
                        member: None,
                        began: self.now,
                        client
                    }
                )
                .is_none()
        );
    }

    pub(super) fn run_kubernetes(&mut self) {
        let views = self.pod_views();
        for view in views.iter().filter(|view| !view.node_lost) {
            let lifetime = view.turn.errand.as_ref().map(|it| it.lifetime_seconds);
            if view
                .deleted
                .is_some_and(|at| self.now > at + TICK * self.stop_ticks)
            {
                self.pass_turn_on(view.slot);
                self.pods.remove(&view.slot);
            } else if lifetime
                .is_some_and(|it| self.now.duration_since(view.created).as_secs() >= it)
            {
                self.interrupt(view.slot);
            }
        }
        let Some(Workload {
            release, replicas, ..
        }) = self.workload.clone()
        else {
            return;
        };
        for ordinal in 0..replicas {
            if !self.pods.contains_key(&Slot::Main(ordinal)) {
                self.create(Slot::Main(ordinal), &release);
            }
        }
        for pod in self.pods.values_mut().filter(|pod| !pod.view.node_lost) {
            let is_stand_in = pod.view.turn.errand.is_some();
            if is_stand_in && pod.view.finished {
                continue;
            }
            let age = self.now.duration_since(pod.began).as_secs();
            if pod
                .view
                .ordinal()
                .is_some_and(|ordinal| ordinal >= replicas)
            {
                pod.view.deleted.get_or_insert(self.now);
            }
            pod.view.stuck = match pod.image.as_str() {
                _ if self.unschedulable.contains(&pod.view.slot) => {
                    Some(Stuck::Unschedulable("no room".into()))
                }
                "crash" if age >= 3 => Some(Stuck::Crashing("exit code 1".into())),
                _ => None,
            };
            let running = age >= 1 && pod.view.stuck.is_none();
            pod.view.processes[0].running = running;
            pod.view.ready = running && (pod.image != "shy" || pod.member.is_some());
            if !running {
                (pod.member, pod.client.warm_since, pod.client.has_turn) = (None, None, false);
            }
            if let Some(Stuck::Crashing(why)) = pod.view.stuck.clone().filter(|_| is_stand_in) {
                (pod.view.finished, pod.view.turn.crash, pod.view.stuck) = (true, Some(why), None);
            }
        }
    }
}
