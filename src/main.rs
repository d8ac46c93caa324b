use clap::Parser;

fn main() -> anyhow::Result<()> {
    evenkeel::cli::Cli::parse().execute()
}
