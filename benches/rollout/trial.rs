//! One measurement: a group is brought up, left to rest, and then changed.

use std::thread::sleep;
use std::time::Duration;

use serde::Serialize;

use crate::harness::broker::Broker;
use crate::harness::scenario::{NAME, Scenario};
use crate::harness::{Millis, PATIENCE, measures, now, seconds};
use crate::ways::{Release, Way};

/// Messages a second to each partition.
const RATE: f64 = 10.0;
const REST: Duration = Duration::from_secs(8);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub way: Way,
    pub start_seconds: u64,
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
}

fn settle(it: &Scenario, way: Way, release: &Release) {
    if way.is_ours() {
        it.wait_settled(release.name, release.pods);
    } else {
        it.wait_whole(release.name, release.pods);
    }
}

fn at_rest(way: Way, release: &Release) -> Scenario {
    let mut it = Scenario::new(Broker::shared(), release.pods as i32);
    // The slowest way starts one pod after the other.
    it.patience += Duration::from_secs((release.start_seconds + 10) * release.pods as u64);
    way.deploy(&mut it, release);
    settle(&it, way, release);
    it.load.set_rate(RATE);
    sleep(REST);
    settle(&it, way, release);
    it
}

pub fn rollout(way: Way, pods: usize, start_seconds: u64) -> Row {
    let [old, new] = ["v1", "v2"].map(|name| Release {
        name,
        pods,
        start_seconds,
    });
    let mut it = at_rest(way, &old);
    let (began, rebalances) = (now(), it.rebalances());
    let earlier_duplicates = measures::duplicates(&it.journal.runs());

    way.deploy(&mut it, &new);
    it.wait_whole(new.name, pods);
    let ended = now();

    // Whatever follows late is counted too.
    sleep(REST);
    settle(&it, way, &new);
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
        way,
        start_seconds,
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
    let [large, small] = [from, to].map(|pods| Release {
        name: "v1",
        pods,
        start_seconds: 1,
    });
    let mut it = at_rest(way, &large);
    let began = now();

    way.deploy(&mut it, &small);
    settle(&it, way, &small);

    let stall = measures::stall_after_last_exit(&it.journal.runs(), began..);
    seconds(stall)
}
