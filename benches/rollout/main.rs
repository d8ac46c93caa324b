//! Compares ways to roll out a consumer group. `make bench-rollout` runs it, and
//! docs/benchmarks/rollout.md has the method.

#[allow(dead_code)] // the tests use more of it
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod trial;
mod ways;

use std::path::Path;
use std::thread::{scope, sleep};
use std::time::Duration;

use clap::{Parser, ValueEnum, value_parser};
use parking_lot::Mutex;

use trial::Row;
use ways::Way;

/// A rollout of quicker pods than this is bound by the CPU, so those run one by one.
const IDLE_START_SECONDS: u64 = 10;
/// Keeps the lanes from all creating their pods at once.
const STAGGER: Duration = Duration::from_secs(20);

#[derive(Parser)]
struct Options {
    /// How many seconds the application takes to start
    #[arg(long, value_delimiter = ',', default_value = "1,15,60")]
    starts: Vec<u64>,
    #[arg(long, value_delimiter = ',', default_values_t = Way::value_variants().to_vec(), value_enum)]
    ways: Vec<Way>,
    /// How many pods, and as many partitions
    #[arg(long, default_value_t = 25, value_parser = value_parser!(u16).range(2..))]
    pods: u16,
    /// How many rollouts of slow starters may run side by side
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    lanes: u32,
}

fn main() -> anyhow::Result<()> {
    let Options {
        starts,
        ways,
        pods,
        lanes,
    } = Options::parse();
    let pods = usize::from(pods);
    let trials = starts
        .iter()
        .flat_map(|start| ways.iter().map(|way| (*way, *start)));
    let (mut idle, busy): (Vec<_>, _) = trials.partition(|(_, start)| *start >= IDLE_START_SECONDS);
    idle.sort_by_key(|(way, start)| (*way == Way::PlainStatefulSet, *start));
    // One pod at a time: it takes as long as all the rest, and hardly any CPU once it is up.
    let longest = Vec::from_iter(idle.pop_if(|(way, _)| *way == Way::PlainStatefulSet));
    let kept = pods.div_ceil(5);

    let (mut rows, stalls) = scope(|threads| {
        let head_start = STAGGER * longest.len() as u32;
        let longest = threads.spawn(|| run_side_by_side(longest, pods, 1));
        sleep(head_start);
        let mut rows = run_side_by_side(busy, pods, 1);
        let stalls: Vec<_> = [Way::Auto, Way::PlainStatefulSet]
            .into_iter()
            .filter(|way| ways.contains(way))
            .map(|way| (way, trial::scale_in_stall(way, pods, kept)))
            .collect();
        rows.extend(run_side_by_side(idle, pods, lanes));
        rows.extend(longest.join().unwrap());
        (rows, stalls)
    });
    rows.sort_by_key(|row| (row.start_seconds, row.way));

    println!(
        "| start s | way | rebalances | moved | partition-s unread | p99 delay s | worst delay s | duplicates | lost | duration s | after the first pod s |"
    );
    println!("{}|", "| --- ".repeat(11));
    rows.iter().for_each(|row| println!("{}", table_line(row)));
    for (way, stall) in stalls {
        println!("\n{way:?}, {pods} pods to {kept}: all is read {stall:.1} s after the last exit");
    }

    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
    std::fs::create_dir_all(&directory)?;
    Ok(std::fs::write(
        directory.join("rollout.json"),
        serde_json::to_string_pretty(&rows)?,
    )?)
}

/// Takes the trials from the end.
fn run_side_by_side(trials: Vec<(Way, u64)>, pods: usize, lanes: u32) -> Vec<Row> {
    let (trials, rows) = (Mutex::new(trials), Mutex::new(Vec::new()));
    let next = || trials.lock().pop();
    let work = |lane| {
        if !trials.lock().is_empty() {
            sleep(STAGGER * lane);
        }
        while let Some((way, start)) = next() {
            let row = trial::rollout(way, pods, start);
            eprintln!("measured {}", table_line(&row));
            rows.lock().push(row);
        }
    };
    scope(|threads| {
        for lane in 0..lanes {
            threads.spawn(move || work(lane));
        }
    });
    rows.into_inner()
}

fn table_line(row: &Row) -> String {
    format!(
        "| {} | {:?} | {} | {} | {:.1} | {:.1} | {:.1} | {} | {} | {:.1} | {:.1} |",
        row.start_seconds,
        row.way,
        row.rebalances,
        row.partitions_moved,
        row.partition_seconds_unread,
        row.p99_delay_seconds,
        row.worst_delay_seconds,
        row.duplicates,
        row.lost,
        row.duration_seconds,
        row.duration_after_first_pod_seconds,
    )
}
