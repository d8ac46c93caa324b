use clap::Parser;

/// With glibc's, allocating takes a quarter of the operator's CPU.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    evenkeel::cli::Cli::parse().execute()
}
