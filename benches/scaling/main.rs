//! Runs evenkeel and real KEDA side by side. `make bench-scaling` runs it, and
//! docs/benchmarks/scaling.md has the method.

mod entrant;
#[allow(dead_code)] // the tests use more of it
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod plan;
mod race;
mod table;
#[allow(dead_code)] // the sweep uses more of it
#[path = "../sweep/verdict.rs"]
mod verdict;

use std::path::Path;

use clap::{Parser, ValueEnum, value_parser};

use plan::{Rival, Traffic};

#[derive(Parser)]
struct Options {
    #[arg(long, value_delimiter = ',', default_values_t = Traffic::value_variants().to_vec(), value_enum)]
    loads: Vec<Traffic>,
    /// Seconds between commits, 0 for after each batch
    #[arg(long, value_delimiter = ',', default_value = "0,5")]
    commits: Vec<u32>,
    /// The settings of KEDA to run beside evenkeel
    #[arg(long, value_delimiter = ',', default_values_t = Rival::value_variants().to_vec(), value_enum)]
    rivals: Vec<Rival>,
    /// How long each load lasts
    #[arg(long, default_value_t = 9, value_parser = value_parser!(u16).range(1..=55))]
    minutes: u16,
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(2..=100))]
    partitions: u32,
    /// How long a message takes
    #[arg(long, default_value_t = 40, value_parser = value_parser!(u32).range(1..))]
    work_ms: u32,
    /// How many seconds the application takes to start
    #[arg(long, default_value_t = 10)]
    start: u32,
    /// How many loads run at once. Each takes up to a pod per partition for each group
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    lanes: u16,
    /// Draws the loads
    #[arg(long, default_value_t = 201)]
    seed: u64,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    entrant::require_keda()?;
    let heats = plan::draw(&options)?;

    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
    std::fs::create_dir_all(&directory)?;
    let mut rows = Vec::new();
    for round in heats.chunks(options.lanes.into()) {
        rows.extend(race::run(round));
        // After each round, so that a failure late in the hour does not lose the rest.
        let json = serde_json::to_string_pretty(&rows)?;
        std::fs::write(directory.join("scaling.json"), json)?;
    }
    table::print(&rows);
    Ok(())
}
