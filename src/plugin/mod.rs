//! `kubectl evenkeel`. It talks only to the API server, with the user's own rights.

mod cluster;
mod completion;
mod group;
mod import;
mod output;
mod pin;
mod restart;
mod rollout;
mod screen;
mod status;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use cluster::Target;
use group::Name;

/// Look at and steer the Kafka consumer groups that evenkeel runs.
#[derive(Parser)]
#[command(name = "kubectl-evenkeel", bin_name = "kubectl evenkeel", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    target: Target,
}

#[derive(Subcommand)]
enum Command {
    /// Show a group's pods, partitions, delay, decisions and findings, or list the groups
    Status(status::Args),
    /// Replace a group's pods, by an ordinary rollout
    Restart(Name),
    /// Hold a group at a count, whatever its spec and its load
    Pin(pin::Args),
    /// Give the count back to the spec and the autoscaler
    Unpin(Name),
    /// Follow or start a rollout
    #[command(subcommand)]
    Rollout(Rollout),
    /// Print a ConsumerGroup for a Deployment or StatefulSet and its KEDA objects
    Import(Box<import::Args>),
}

#[derive(Subcommand)]
enum Rollout {
    /// Show progress until the group has settled; fail if it stalls or the release is taken back
    Status(rollout::Args),
    /// The same as `restart`
    Restart(Name),
}

impl Cli {
    fn execute(self) -> Result<()> {
        let target = &self.target;
        match self.command {
            Command::Status(args) => status::run(&target.connect()?, &args),
            Command::Restart(name) | Command::Rollout(Rollout::Restart(name)) => {
                restart::run(&target.connect()?, &name.name)
            }
            Command::Pin(args) => pin::pin(&target.connect()?, &args),
            Command::Unpin(name) => pin::unpin(&target.connect()?, &name.name),
            Command::Rollout(Rollout::Status(args)) => rollout::run(&target.connect()?, &args),
            Command::Import(args) => import::run(target, &args),
        }
    }
}

pub fn main() -> ExitCode {
    let outcome = match completion::answer().ok_or_else(Cli::try_parse) {
        Ok(completed) => completed,
        Err(Ok(cli)) => cli.execute(),
        Err(Err(usage)) => {
            // Nothing is left to complain to if this fails.
            let _ = usage.print();
            // kubectl ends with 1 on a usage error too, where clap would with 2.
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    outcome.map_or_else(|error| output::fail(&error), |()| ExitCode::SUCCESS)
}
