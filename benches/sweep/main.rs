//! Simulates evenkeel and every candidate setting of KEDA on many groups: `make bench-sweep`.

mod cases;
mod table;
mod verdict;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// Each draws 90 runs. The law's constants were chosen on seeds below 100
    #[arg(default_values_t = [101, 102, 103, 104])]
    seeds: Vec<u64>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let cases = cases::draw(&Options::parse().seeds)?;
    let scores: Vec<_> = cases
        .iter()
        .map(|case| verdict::Scores::over_seeds(&case.scenario, 1))
        .collect();
    table::print(&cases, &scores);
    Ok(())
}
