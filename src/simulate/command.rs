//! `evenkeel simulate`

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ValueEnum, value_parser};
use jiff::SignedDuration;

use super::report::Report;
use super::{
    Application, Contender, CsvOptions, KedaSetting, Load, Scenario, Shape, chart, read_csv,
};
use crate::scaling::{DEFAULT_COOLDOWN_DOWN, Policy};

const DEFAULT_SECONDS: f64 = 3600.0;
/// Each simulated second takes memory.
const MOST_SECONDS: f64 = 366.0 * 86_400.0;
const MOST_RATE: f64 = 1e9;

#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A built-in load
    #[arg(long, default_value = "steps", conflicts_with = "csv")]
    load: Shape,
    /// A file with a time and a number of messages on each row
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// How long to run, such as 30m or 24h [default: 1h, or the whole file]
    #[arg(long, value_parser = duration)]
    duration: Option<SignedDuration>,
    /// Scale the load to this many messages a second at its highest [default: the file's own, or
    /// 40% of what a pod for each partition can do]
    #[arg(long, value_name = "RATE", value_parser = positive)]
    peak: Option<f64>,
    /// Play the file this many times faster, at the same rates
    #[arg(long, value_parser = positive, requires = "csv")]
    speed: Option<f64>,
    /// Decides a built-in load and all chance
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, short, default_value = "table")]
    output: Format,
    /// Also list evenkeel's decisions, as JSON always does
    #[arg(long)]
    explain: bool,
    /// Draw load, replicas and delay into this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    group: GroupArgs,
    #[command(flatten)]
    scalers: ScalerArgs,
    #[command(flatten)]
    csv_options: CsvOptions,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The group")]
struct GroupArgs {
    #[arg(long, default_value_t = 24, value_parser = value_parser!(u32).range(1..=10_000))]
    partitions: u32,
    /// 0 for equal partitions; at 1 the second busiest gets half as much as the busiest
    #[arg(long, default_value_t = 0.0, value_parser = not_negative)]
    skew: f64,
    /// Messages a second that one pod handles. evenkeel is not told
    #[arg(long, value_name = "RATE", default_value_t = 100.0, value_parser = positive)]
    pod_rate: f64,
    /// How long a pod takes to start
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = whole_seconds)]
    start_time: u32,
    /// How often a pod commits; 0s for after each batch
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = whole_seconds)]
    commit_interval: u32,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The scalers")]
struct ScalerArgs {
    /// How long a message may wait
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    target_delay: SignedDuration,
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    min_replicas: u32,
    /// [default: the partitions]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_replicas: Option<u32>,
    /// evenkeel's least wait before it scales in [default: as in a ConsumerGroup]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    cooldown_down: Option<SignedDuration>,
    /// KEDA's lagThreshold
    #[arg(long, value_name = "LAG", default_value_t = KedaSetting::DEFAULT.threshold, value_parser = value_parser!(u64).range(1..))]
    keda_threshold: u64,
    /// The HPA's stabilization window for scaling down
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = whole_seconds)]
    keda_window: u32,
    /// KEDA's ensureEvenDistributionOfPartitions
    #[arg(long)]
    keda_even: bool,
    /// The fixed count [default: enough for the peak]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    fixed: Option<u32>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Table,
    Json,
}

pub fn run(args: Args) -> Result<()> {
    let (load, source) = args.load()?;
    let scenario = args.scenario(load)?;
    let outcomes = scenario.run(&args.contenders(&scenario));
    if let Some(path) = &args.svg {
        let svg = chart::draw(&scenario, &outcomes)?;
        std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let report = Report::new(source, &scenario, outcomes);
    let text = match args.output {
        Format::Table => report.table(args.explain),
        Format::Json => serde_json::to_string_pretty(&report)?,
    };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

impl Args {
    /// The load, and where it came from.
    fn load(&self) -> Result<(Load, String)> {
        let wanted = self.duration.map(|duration| duration.as_secs_f64());
        let Some(path) = &self.csv else {
            let roomy = 0.4 * self.group.pod_rate * f64::from(self.group.partitions);
            let seconds = checked_length(wanted.unwrap_or(DEFAULT_SECONDS))?;
            let load = self
                .load
                .draw(seconds, self.peak.unwrap_or(roomy), self.seed);
            return Ok((load, format!("{:?}", self.load).to_lowercase()));
        };
        let (trace, note) = read_csv(path, &self.csv_options)?;
        let speed = self.speed.unwrap_or(1.0);
        let seconds = (trace.seconds() / speed).min(wanted.unwrap_or(f64::INFINITY));
        let mut load = trace.play(0.0, speed, checked_length(seconds)?);
        if let Some(peak) = self.peak {
            load = load.with_peak(peak);
        }
        Ok((load, format!("{}, {note}", path.display())))
    }

    fn scenario(&self, load: Load) -> Result<Scenario> {
        let (group, scalers) = (&self.group, &self.scalers);
        let (min, max) = (scalers.min_replicas, scalers.max_replicas);
        ensure!(
            min <= group.partitions,
            "--min-replicas {min} is above --partitions {}",
            group.partitions
        );
        ensure!(
            max.is_none_or(|max| min <= max),
            "--min-replicas {min} is above --max-replicas"
        );
        ensure!(
            scalers.target_delay.is_positive(),
            "--target-delay must be more than 0s"
        );
        ensure!(
            load.peak() <= MOST_RATE,
            "the load reaches {:e} messages a second; lower it with --peak",
            load.peak()
        );
        Ok(Scenario {
            load,
            partitions: group.partitions,
            skew: group.skew,
            app: Application {
                pod_rate: group.pod_rate,
                start_seconds: group.start_time,
                commit_seconds: group.commit_interval,
                ..Application::default()
            },
            policy: Policy {
                target_delay: scalers.target_delay,
                min_replicas: min,
                max_replicas: max,
                cooldown_down: scalers.cooldown_down.unwrap_or(DEFAULT_COOLDOWN_DOWN),
                ..Policy::default()
            },
            seed: self.seed,
        })
    }

    fn contenders(&self, scenario: &Scenario) -> [Contender; 3] {
        let keda = KedaSetting {
            threshold: self.scalers.keda_threshold,
            window: self.scalers.keda_window,
            even: self.scalers.keda_even,
        };
        let for_peak = || scenario.pods_for(scenario.load.peak(), 0.9);
        let fixed = self.scalers.fixed.unwrap_or_else(for_peak);
        [
            Contender::Evenkeel,
            Contender::Keda(keda),
            Contender::Fixed(fixed),
        ]
    }
}

fn checked_length(seconds: f64) -> Result<usize> {
    ensure!(
        (1.0..=MOST_SECONDS).contains(&seconds),
        "the run would last {seconds} s, and must last from a second to a year; see --duration and --speed"
    );
    Ok(seconds.round() as usize)
}

fn duration(text: &str) -> Result<SignedDuration> {
    let span: jiff::Span = text
        .parse()
        .ok()
        .context("expected a duration such as 30s, 1m30s or 24h")?;
    let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?;
    ensure!(!duration.is_negative(), "must not be negative");
    Ok(duration)
}

fn whole_seconds(text: &str) -> Result<u32> {
    let seconds = duration(text)?.as_secs_f64();
    ensure!(seconds <= 86_400.0, "must be at most 24h");
    Ok(seconds.round() as u32)
}

fn not_negative(text: &str) -> Result<f64> {
    let number = text.parse()?;
    ensure!(
        (0.0..=MOST_RATE).contains(&number),
        "must be from 0 to {MOST_RATE}"
    );
    Ok(number)
}

fn positive(text: &str) -> Result<f64> {
    let number = not_negative(text)?;
    ensure!(number > 0.0, "must be more than 0");
    Ok(number)
}
