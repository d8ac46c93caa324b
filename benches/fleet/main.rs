//! Measures what evenkeel and real KEDA cost on many groups. `make bench-fleet` runs it, and
//! docs/benchmarks/fleet.md has the method.

mod contender;
#[allow(dead_code)] // the tests use more of it
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod meter;
mod processes;
mod requests;
mod stage;
mod table;
mod traffic;
mod trial;

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Parser, ValueEnum, value_parser};
use serde::Serialize;

use contender::Contender;
use trial::Arena;

#[derive(Parser)]
struct Options {
    /// Each as GROUPSxPARTITIONS
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "10x12,100x12,1000x12,1x5000"
    )]
    sizes: Vec<Size>,
    /// `runs` takes part only at the size with the most groups
    #[arg(long, value_delimiter = ',', default_values_t = Contender::value_variants().to_vec(), value_enum)]
    contenders: Vec<Contender>,
    /// How long each contender is left alone before it is measured. The history of offsets fills in 120
    #[arg(long, default_value_t = 120)]
    warm_up: u64,
    /// How long it is measured. KEDA's work repeats every 30
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u64).range(2..))]
    seconds: u64,
    /// Made for the run, and deleted after it
    #[arg(long, default_value = "bench-fleet")]
    namespace: String,
    /// A release build of the kubectl plugin
    #[arg(long, default_value = "target/release/kubectl-evenkeel")]
    plugin: PathBuf,
}

impl Options {
    fn window(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
struct Size {
    groups: usize,
    partitions: i32,
}

impl Size {
    /// The messages a second that a pod is said to handle: far more than come between bursts.
    fn pod_capacity(self) -> i64 {
        i64::from(self.partitions * 2).max(100)
    }
}

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (groups, partitions) = text.split_once('x').context("expected such as 100x12")?;
        let (groups, partitions) = (groups.parse()?, partitions.parse()?);
        let least = traffic::BURST_PARTITIONS;
        ensure!(
            groups > 0 && partitions >= least,
            "needs a group, with {least} partitions or more"
        );
        Ok(Self { groups, partitions })
    }
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let plugin = &options.plugin;
    ensure!(plugin.is_file(), "--plugin: no file {}", plugin.display());
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
    std::fs::create_dir_all(&directory)?;

    let stage = stage::Stage::new(&options.namespace);
    let most = options.sizes.iter().map(|size| size.groups).max();
    let mut rows = vec![];
    for &size in &options.sizes {
        let contenders = (Contender::value_variants().iter().copied())
            .filter(|it| options.contenders.contains(it))
            .filter(|it| *it != Contender::Runs || Some(size.groups) == most);
        if options.contenders.contains(&Contender::Keda) {
            contender::restart_keda()?;
        }
        let arena = Arena::new(&stage, size, &options);
        for contender in contenders {
            rows.push(arena.try_out(contender));
            let json = serde_json::to_string_pretty(&rows)?;
            std::fs::write(directory.join("fleet.json"), json)?;
            arena.withdraw(contender);
        }
    }
    table::print(&rows);
    Ok(())
}
