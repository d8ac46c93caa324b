//! Compares ways to roll out a consumer group. `make bench-rollout` runs it, and
//! docs/benchmarks/rollout.md has the method.

#[allow(dead_code)] // the tests use more of it
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod table;
mod timeline;
mod trial;
mod ways;

use std::thread::{scope, sleep};
use std::time::Duration;

use clap::{Parser, ValueEnum, value_parser};
use parking_lot::Mutex;

use trial::{Row, Trial};
use ways::{Application, Way};

/// A rollout of quicker pods than this is bound by the CPU, so those run one by one.
const IDLE_START_SECONDS: u64 = 10;
/// Keeps the lanes from all creating their pods at once.
const STAGGER: Duration = Duration::from_secs(15);

#[derive(Parser)]
struct Options {
    /// How many seconds the application waits as it starts
    #[arg(long, value_delimiter = ',', default_value = "1,15,60")]
    starts: Vec<u64>,
    #[arg(long, value_delimiter = ',', default_value = "Rust,Spring", value_enum)]
    apps: Vec<Application>,
    /// [default: all, but for the rows that take long and tell little]
    #[arg(long, value_delimiter = ',', value_enum)]
    ways: Option<Vec<Way>>,
    /// How many pods of the Rust example, and as many partitions
    #[arg(long, default_value_t = 25, value_parser = value_parser!(u16).range(2..))]
    pods: u16,
    /// Likewise for the Spring application
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u16).range(2..))]
    spring_pods: u16,
    /// How many rollouts of slow starters may run side by side. On few cores they disturb each other
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    lanes: u32,
}

impl Options {
    fn trials(&self, app: Application) -> Vec<Trial> {
        let pods = usize::from(match app {
            Application::Rust => self.pods,
            Application::Spring => self.spring_pods,
        });
        let ways = self.ways.as_deref().unwrap_or(Way::value_variants());
        let trial = |way, start_seconds| Trial {
            app,
            way,
            pods,
            start_seconds,
        };
        (self.starts.iter())
            .flat_map(|start| ways.iter().map(|way| trial(*way, *start)))
            .filter(|trial| self.ways.is_some() || is_standard(trial))
            .collect()
    }
}

fn is_standard(trial: &Trial) -> bool {
    match (trial.way, trial.app) {
        (Way::HandOff | Way::TunedDeployment, _) => true,
        (Way::Surge, Application::Rust) => true,
        (Way::InPlace | Way::PlainDeployment, Application::Rust) => trial.start_seconds < 60,
        _ => false,
    }
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let mut trials: Vec<_> = options
        .apps
        .iter()
        .flat_map(|app| options.trials(*app))
        .collect();
    // The longest last.
    trials.sort_by_key(|trial| (trial.start_seconds, std::cmp::Reverse(trial.way)));
    let (idle, busy) =
        (trials.into_iter()).partition(|trial| trial.start_seconds >= IDLE_START_SECONDS);
    let mut rows = run_side_by_side(busy, 1);
    rows.extend(run_side_by_side(idle, options.lanes));
    table::publish(rows)?;

    if options.ways.is_none() && options.apps.contains(&Application::Rust) {
        let pods = usize::from(options.pods);
        let kept = pods.div_ceil(5);
        for way in [Way::InPlace, Way::PlainStatefulSet] {
            let stall = trial::scale_in_stall(way, pods, kept);
            println!(
                "\n{way:?}, {pods} pods to {kept}: all is read {stall:.1} s after the last exit"
            );
        }
    }
    Ok(())
}

/// Takes the trials from the end.
fn run_side_by_side(trials: Vec<Trial>, lanes: u32) -> Vec<Row> {
    let (trials, rows) = (Mutex::new(trials), Mutex::new(Vec::new()));
    let next = || trials.lock().pop();
    let work = |lane| {
        if !trials.lock().is_empty() {
            sleep(STAGGER * lane);
        }
        while let Some(trial) = next() {
            let row = trial::rollout(trial);
            eprintln!("measured {}", table::line(&row));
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
