//! `import`: a ConsumerGroup for a workload and its KEDA objects, and a word on all that is left behind.

mod convert;
mod credentials;
mod documents;
mod fields;
mod scaling;
mod security;
mod settings;
mod source;
mod subject;
mod template;
#[cfg(test)]
mod tests;
mod triggers;
mod variables;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{from_value, json};

use super::cluster::{self, Target, object_name};
use super::output::{self, Format};
use crate::api::Profile;
use source::Source;
use subject::Selector;

#[derive(clap::Args)]
pub struct Args {
    /// NAME, deployment/NAME, statefulset/NAME or scaledobject/NAME [default: each ScaledObject with a Kafka trigger]
    #[arg(value_name = "OBJECT")]
    selector: Option<Selector>,
    /// Read this file, directory, or `-` for standard input, and not the cluster; may be repeated
    #[arg(long, short, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// How to print the manifest
    #[arg(long, short, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// How much evenkeel is to do
    #[arg(long, default_value = "watch")]
    mode: Mode,
    /// How consumer settings reach the application; required to run it
    #[arg(long, ignore_case = true, required_if_eq("mode", "run"), value_parser = profile())]
    profile: Option<Profile>,
    /// Kafka's group.id, where no trigger gives it, or to choose among several
    #[arg(long)]
    group_id: Option<String>,
    /// The brokers, in place of the trigger's
    #[arg(long, value_name = "HOST:PORT,...")]
    bootstrap_servers: Option<String>,
    /// A KafkaConnection, in place of the trigger's brokers and credentials
    #[arg(long, value_name = "NAME", conflicts_with = "bootstrap_servers", value_parser = object_name)]
    connection: Option<String>,
    /// A topic, in place of the triggers'; may be repeated
    #[arg(long, value_delimiter = ',')]
    topic: Vec<String>,
    /// How long a message may wait [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = cluster::duration)]
    target_delay: Option<std::time::Duration>,
    /// The ConsumerGroup's name [default: the Deployment's; a StatefulSet's with -kcg]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Mode {
    /// Report lag, findings and the count it would choose; change nothing
    Watch,
    /// Also set the workload's count, in KEDA's place
    Scale,
    /// Run the pods, in the workload's place
    Run,
}

fn profile() -> impl TypedValueParser<Value = Profile> {
    const NAMES: [&str; 4] = ["Jvm", "Librdkafka", "Java", "Spring"];
    PossibleValuesParser::new(NAMES).try_map(|typed| {
        from_value(json!(
            NAMES.iter().find(|name| name.eq_ignore_ascii_case(&typed))
        ))
    })
}

pub fn run(target: &Target, args: &Args) -> Result<()> {
    let source = match args.filename.as_slice() {
        [] => Source::live(target.connect()?),
        paths => Source::of(documents::read_all(paths)?, target.namespace.clone()),
    };
    let mut skipped = vec![];
    let subjects = subject::select(&source, args.selector.as_ref(), &mut skipped);
    skipped.iter().for_each(|note| output::warn(note));
    let (subjects, options) = (subjects?, &args.options);
    ensure!(
        subjects.len() == 1
            || (options.group_id.is_none() && options.name.is_none() && options.topic.is_empty()),
        "--group-id, --topic and --name are for one workload, and there are {}; name one",
        subjects.len()
    );

    let mut manifests = vec![];
    for subject in &subjects {
        match convert::convert(&source, subject, options) {
            Ok((manifest, notes)) => {
                notes.iter().for_each(|note| output::warn(note));
                manifests.push(manifest);
            }
            Err(error) if subjects.len() == 1 => return Err(error),
            Err(error) => output::remark(&format!("error: {}: {error:#}", subject.workload)),
        }
    }
    let failed = subjects.len() - manifests.len();
    if args.output == Format::Json && subjects.len() > 1 {
        manifests = vec![output::list(manifests)];
    }
    let texts = manifests
        .iter()
        .map(|manifest| output::encode(args.output, manifest));
    output::print(&texts.collect::<Result<Vec<_>>>()?.join("---\n"))?;
    ensure!(
        failed == 0,
        "{failed} of {} could not be imported",
        subjects.len()
    );
    Ok(())
}
