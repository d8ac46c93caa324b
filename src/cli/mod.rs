//! The commands.

mod await_rack;
mod copy_agent;
mod run;

use std::io::Write;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// Runs Kafka consumer groups on Kubernetes.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the operator, in a cluster or from a kubeconfig
    Run(run::Args),
    /// Replay a load through the autoscaler, beside KEDA and a fixed count; needs no cluster
    Simulate(Box<crate::simulate::Args>),
    /// Print the CustomResourceDefinitions
    Crd,
    /// Wait in an init container until the pod has been told its zone
    #[command(hide = true)]
    AwaitRack { annotations: PathBuf },
    /// Copy the Java agent into a pod's volume, in an init container
    #[command(hide = true)]
    CopyAgent { directory: PathBuf },
}

impl Cli {
    pub fn execute(self) -> anyhow::Result<()> {
        match self.command {
            Command::Run(args) => run::run(args),
            Command::Simulate(args) => crate::simulate::run(*args),
            Command::Crd => Ok(std::io::stdout().write_all(crate::api::crd_yaml().as_bytes())?),
            Command::AwaitRack { annotations } => await_rack::run(&annotations),
            Command::CopyAgent { directory } => copy_agent::run(&directory),
        }
    }
}
