//! One measurement: a group is brought up, left to rest, and then changed.

use std::thread::sleep;
use std::time::Duration;

use serde::Serialize;

use crate::harness::broker::Broker;
use crate::harness::cpu::CpuTicks;
use crate::harness::scenario::{NAME, Scenario};
use crate::harness::{Millis, PATIENCE, measures, now, seconds};
use crate::timeline;
use crate::ways::{Application, Way};

/// Messages a second to each partition.
const RATE: f64 = 10.0;
const REST: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    pub app: Application,
    pub way: Way,
    pub pods: usize,
    pub start_seconds: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(flatten)]
    pub trial: Trial,
    pub rebalances: usize,
    pub partitions_moved: usize,
    pub partition_seconds_unread: f64,
    pub p99_delay_seconds: f64,
    pub worst_delay_seconds: f64,
    pub duplicates: usize,
    pub lost: usize,
    pub duration_seconds: f64,
    /// Without the time in which one pod alone proves the release.
    pub duration_after_first_pod_seconds: f64,
    /// Of the whole machine, during the rollout.
    pub cpu_busy_percent: f64,
    #[serde(skip)]
    pub timeline: String,
}

fn settle(it: &Scenario, trial: Trial, release: &str) {
    if trial.way.is_ours() {
        it.wait_settled(release, trial.pods);
    } else {
        it.wait_whole(release, trial.pods);
    }
}

fn at_rest(trial: Trial) -> Scenario {
    let mut it = Scenario::new(Broker::shared(), trial.pods as i32);
    // The slowest way starts one pod after the other.
    it.patience += Duration::from_secs((trial.start_seconds + 10) * (trial.pods as u64 + 2));
    trial.deploy(&mut it, "v1");
    settle(&it, trial, "v1");
    it.load.set_rate(RATE);
    sleep(REST);
    settle(&it, trial, "v1");
    it
}

pub fn rollout(trial: Trial) -> Row {
    let mut it = at_rest(trial);
    let (began, rebalances, ticks) = (now(), it.rebalances(), CpuTicks::read());
    let earlier_duplicates = measures::duplicates(&it.journal.runs());

    trial.deploy(&mut it, "v2");
    it.wait_whole("v2", trial.pods);
    let (ended, cpu_busy_percent) = (now(), 100.0 * (1.0 - CpuTicks::read().idle_since(ticks)));

    // Whatever follows late is counted too.
    sleep(REST);
    settle(&it, trial, "v2");
    it.patience = PATIENCE;
    let lost = it.count_lost();
    let proven = proven_at(&it, began).unwrap_or(began);
    let runs = it.journal.runs();
    let delays = measures::delays(&runs, began..=ended);
    let unread = measures::gaps(&runs, began..)
        .iter()
        .map(|gap| gap.end - gap.start)
        .sum();
    Row {
        trial,
        cpu_busy_percent,
        timeline: timeline::render(&runs, began),
        rebalances: it.rebalances() - rebalances,
        partitions_moved: measures::moves(&runs, began..),
        partition_seconds_unread: seconds(unread),
        p99_delay_seconds: seconds(measures::percentile(&delays, 99)),
        worst_delay_seconds: seconds(measures::percentile(&delays, 100)),
        duplicates: measures::duplicates(&runs) - earlier_duplicates,
        lost,
        duration_seconds: seconds(ended - began),
        duration_after_first_pod_seconds: seconds(ended - proven),
    }
}

/// When the operator found the first pod good. `None` where there is no operator.
fn proven_at(it: &Scenario, began: Millis) -> Option<Millis> {
    let generation = it.groups.get(NAME)["metadata"]["generation"].clone();
    let versions =
        it.groups.history().into_iter().filter(|(at, group)| {
            *at > began && group["status"]["observedGeneration"] == generation
        });
    let mut later = versions.skip_while(|(_, group)| group["status"]["rollout"]["proven"] == true);
    Some(
        later
            .find(|(_, group)| group["status"]["rollout"]["proven"] == true)?
            .0,
    )
}

/// Seconds from the last exit until every partition is being read again.
pub fn scale_in_stall(way: Way, from: usize, to: usize) -> f64 {
    let [large, small] = [from, to].map(|pods| Trial {
        app: Application::Rust,
        way,
        pods,
        start_seconds: 1,
    });
    let mut it = at_rest(large);
    let began = now();

    small.deploy(&mut it, "v1");
    settle(&it, small, "v1");

    let stall = measures::stall_after_last_exit(&it.journal.runs(), began..);
    seconds(stall)
}
