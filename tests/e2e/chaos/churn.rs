//! Groups that come and go must leave nothing behind in the operator.

use std::time::{Duration, Instant};

use serde_json::json;

use super::setting;
use crate::harness::cluster::{CONSUMER_GROUP, condition};
use crate::harness::membership::Protocol;
use crate::harness::operator::Operator;
use crate::harness::scenario::Scenario;
use crate::setup::group;

const BATCH: usize = 8;
/// The allocator's own ups and downs.
const MEMORY_NOISE_KIB: u64 = 1536;

/// Half have pods, which never start, and half only watch. Each watcher spells the address anew, and so has its own client.
fn come_and_go(it: &Scenario, cycle: usize) {
    let groups = it.objects(CONSUMER_GROUP);
    let names: Vec<_> = (0..BATCH)
        .map(|index| format!("g{cycle}-{index}"))
        .collect();
    for (index, name) in names.iter().enumerate() {
        let mut spec = json!({"kafka": it.spec["kafka"], "groupId": format!("{}-{name}", it.id), "topics": [it.id]});
        if index % 2 == 0 {
            (spec["client"], spec["template"]) = (
                it.spec["client"].clone(),
                it.app("v1").unschedulable().template(),
            );
        } else {
            let repeated = vec![it.broker.address(); index].join(",");
            let closed = format!("127.{}.{}.{index}:1", cycle / 256 % 256, cycle % 256);
            spec["kafka"] = json!({"bootstrapServers": format!("{repeated},{closed}")});
        }
        groups.apply(name, json!({"spec": spec}));
    }
    it.wait("the groups to be read", || {
        names
            .iter()
            .all(|name| condition(&it.groups.get(name), "KafkaReadable")["status"] == "True")
    });
    names.iter().for_each(|name| groups.delete(name));
    it.wait("the groups to go", || it.groups.current().len() == 1);
}

fn memory_kib(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"));
    line.unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

fn descriptors(pid: u32) -> usize {
    std::fs::read_dir(format!("/proc/{pid}/fd"))
        .unwrap()
        .count()
}

#[test]
fn memory_and_descriptors_stay_flat_while_groups_come_and_go() {
    let span = Duration::from_secs(setting("CHAOS_CHURN_SECONDS", 20));
    let it = group(Protocol::Classic).with(json!({"replicas": 1}));
    let operator = Operator::alone(&it.id);
    // One group stays, so that the shared client does, with all that it remembers.
    let it = it.started();
    let (pid, began) = (operator.pid(), Instant::now());

    let mut samples = vec![];
    while began.elapsed() < span || samples.len() < 8 {
        come_and_go(&it, samples.len());
        samples.push((memory_kib(pid), descriptors(pid)));
    }

    // The first quarter warms up. The least of a quarter leaves out what was about to be freed.
    let quarter = samples.len() / 4;
    let least = |samples: &[(u64, usize)]| {
        samples.iter().fold((u64::MAX, usize::MAX), |least, it| {
            (least.0.min(it.0), least.1.min(it.1))
        })
    };
    let (early, late) = (
        least(&samples[quarter..2 * quarter]),
        least(&samples[3 * quarter..]),
    );
    println!(
        "{} groups came and went in {span:?}; KiB and descriptors: {early:?}, then {late:?}",
        samples.len() * BATCH
    );
    assert!(late.0 <= early.0 + MEMORY_NOISE_KIB, "{samples:?}");
    assert!(late.1 <= early.1 + BATCH, "{samples:?}");
    it.assert_each_message_processed_once();
}
