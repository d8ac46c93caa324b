//! Completion: for kubectl, which runs this program under another name, and for shells directly.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};
use clap_complete::{CompleteEnv, CompletionCandidate};

use super::Cli;
use super::cluster::{CONSUMER_GROUP, Kind, Target, name_of};
use super::output::{self, harmless};

const KUBECTL_HOOK: &str = "kubectl_complete-evenkeel";
/// Cobra's directives, which kubectl reads from the last line.
const NO_SPACE: u8 = 2;
const NO_FILES: u8 = 4;
const PATIENCE: Duration = Duration::from_secs(3);

/// `None` unless the program was run in order to complete.
pub fn answer() -> Option<Result<()>> {
    let words: Vec<OsString> = env::args_os().collect();
    if Path::new(words.first()?).file_stem()? == KUBECTL_HOOK {
        return Some(answer_kubectl(words));
    }
    CompleteEnv::with_factory(Cli::command)
        .bin("kubectl-evenkeel")
        .complete();
    None
}

fn answer_kubectl(words: Vec<OsString>) -> Result<()> {
    let wants_flag = words
        .last()
        .is_some_and(|word| word.as_encoded_bytes().starts_with(b"-"));
    // The shell puts `--flag=` back by itself.
    let flag = words
        .last()
        .and_then(|word| word.to_str()?.split_inclusive('=').next());
    let flag = flag
        .filter(|flag| wants_flag && flag.ends_with('='))
        .unwrap_or_default()
        .to_owned();
    let (last, here) = (words.len() - 1, env::current_dir().ok());
    let candidates =
        clap_complete::engine::complete(&mut Cli::command(), words, last, here.as_deref());
    let mut directive = NO_FILES;
    let mut lines = String::new();
    for candidate in candidates.unwrap_or_default() {
        let value = candidate.get_value().to_string_lossy();
        if wants_flag || !value.starts_with('-') {
            directive |= if value.ends_with('/') { NO_SPACE } else { 0 };
            lines += &harmless(value.strip_prefix(&flag).unwrap_or(&value));
            lines.extend(candidate.get_help().map(|help| format!("\t{help}")));
            lines += "\n";
        }
    }
    output::print(&format!("{lines}:{directive}\n"))
}

/// The connection flags on the line being completed. A shell's call has that line after `--`.
fn typed_target() -> Target {
    let mut words: Vec<OsString> = env::args_os().collect();
    let start = words
        .iter()
        .position(|word| word == "--")
        .map_or(0, |at| at + 1);
    words.pop();
    let matches = Cli::command()
        .ignore_errors(true)
        .try_get_matches_from(words.iter().skip(start));
    let mut target = matches
        .and_then(|matches| Target::from_arg_matches(&matches))
        .unwrap_or_default();
    target.request_timeout = Some(PATIENCE);
    target
}

/// A failure offers nothing, since an error would land in the middle of the line.
fn names(kind: Kind, namespaced: bool) -> Vec<CompletionCandidate> {
    let objects = typed_target()
        .connect()
        .and_then(|cluster| cluster.list(kind, namespaced.then_some(&cluster.namespace)));
    objects
        .iter()
        .flatten()
        .map(|object| CompletionCandidate::new(name_of(object)))
        .collect()
}

pub fn groups() -> Vec<CompletionCandidate> {
    names(CONSUMER_GROUP, true)
}

pub fn namespaces() -> Vec<CompletionCandidate> {
    names(("", "v1", "Namespace"), false)
}

pub fn contexts() -> Vec<CompletionCandidate> {
    let contexts = typed_target()
        .kubeconfig()
        .into_iter()
        .flat_map(|config| config.contexts);
    contexts
        .map(|context| CompletionCandidate::new(context.name))
        .collect()
}
