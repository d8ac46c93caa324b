//! `status`. It reads nothing but the ConsumerGroups, so it takes one request.

mod detail;
mod overview;
#[cfg(test)]
mod tests;
mod words;

use std::time::Duration;

use anyhow::Result;
use clap_complete::ArgValueCandidates;
use console::Term;
use serde_json::Value;

use super::cluster::{CONSUMER_GROUP, Cluster, Refusal};
use super::output::{self, Format};
use super::screen::Screen;
use super::watch::Watch;
use super::{completion, group};
use crate::clock;

/// Ages on the screen go on while nothing changes.
const REDRAW: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// The ConsumerGroup, as NAME or kcg/NAME [default: list them all]
    #[arg(value_parser = group::group_name, add = ArgValueCandidates::new(completion::groups))]
    name: Option<String>,
    /// List the groups of every namespace
    #[arg(long, short = 'A', conflicts_with = "name")]
    all_namespaces: bool,
    /// Keep showing it as it changes
    #[arg(long, short)]
    watch: bool,
    /// Print the objects in place of the screen
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,
}

pub fn run(cluster: &Cluster, args: &Args) -> Result<()> {
    let namespace = (!args.all_namespaces).then_some(&*cluster.namespace);
    if args.watch {
        return follow(
            Watch::new(cluster, &[CONSUMER_GROUP], namespace, args.name.as_deref()),
            args,
        );
    }
    let mut objects = match &args.name {
        Some(name) => vec![cluster.get(CONSUMER_GROUP, name)?],
        None => cluster.list(CONSUMER_GROUP, namespace)?,
    };
    match args.output {
        Some(format) if args.name.is_some() => {
            output::print(&output::encode(format, &objects.remove(0))?)
        }
        Some(format) => output::print(&output::encode(format, &output::list(objects))?),
        None if objects.is_empty() => {
            let place = namespace.map(|name| format!(" in {name} namespace"));
            output::remark(&format!("No resources found{}.", place.unwrap_or_default()));
            Ok(())
        }
        None => output::print(&draw(args, &objects.iter().collect::<Vec<_>>())?.text()),
    }
}

fn draw(args: &Args, objects: &[&Value]) -> Result<Screen> {
    let size = Term::stdout().size_checked();
    let mut screen = Screen::new(size.map(|(_, columns)| columns.into()));
    match objects.last().filter(|_| args.name.is_some()) {
        Some(object) => detail::draw(&mut screen, &group::parse(object)?, clock::now()),
        None => overview::draw(&mut screen, objects, args.all_namespaces, clock::now()),
    }
    Ok(screen)
}

/// A terminal is redrawn. A pipe gets what has changed.
fn follow(mut watch: Watch, args: &Args) -> Result<()> {
    let terminal = Term::stdout();
    let mut shown = vec![];
    loop {
        let changed = watch.advance(REDRAW)?;
        let all: Vec<&Value> = watch.objects(CONSUMER_GROUP).collect();
        match (&args.name, args.output, terminal.size_checked()) {
            // The warning stays in view, and the figures stop looking fresh.
            _ if !watch.is_listed() || watch.is_broken => {}
            (Some(name), ..) if all.is_empty() => Err(Refusal::not_found(CONSUMER_GROUP, name))?,
            (_, Some(format), _) => {
                let separator = if format == Format::Yaml { "---\n" } else { "" };
                for object in &changed {
                    output::print(&(separator.to_owned() + &output::encode(format, object)?))?;
                }
            }
            (_, None, Some((rows, _))) => {
                let mut screen = draw(args, &all)?;
                screen.fit(rows.into());
                if screen.lines != shown {
                    terminal.clear_screen()?;
                    output::print(&screen.text())?;
                    shown = screen.lines;
                }
            }
            (_, None, None) if changed.is_empty() => {}
            (_, None, None) => {
                output::print(&(draw(args, &changed.iter().collect::<Vec<_>>())?.text() + "\n"))?
            }
        }
    }
}
