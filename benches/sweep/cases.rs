//! The runs of the sweep. A seed draws everything about a group that a user would not be asked.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use evenkeel::scaling::Policy;
use evenkeel::simulate::{
    Application, CsvOptions, Load, Scenario, Shape, Trace, between, read_csv,
};
use fastrand::Rng;

const SHORT: usize = 1800;
const LONG: usize = 4 * 3600;
const TRACES: [&str; 5] = [
    "nyc_taxi_30min",
    "azure_llm_conv_10s",
    "azure_llm_code_10s",
    "twitter_aapl_5min",
    "twitter_amzn_5min",
];

pub struct Case {
    pub load: String,
    pub scenario: Scenario,
}

enum Source {
    Shape(Shape),
    Trace(Trace),
}

/// For each load and commit interval, two runs of half an hour and one of four hours.
pub fn draw(seeds: &[u64]) -> Result<Vec<Case>> {
    let named = |&shape| (format!("{shape:?}").to_lowercase(), Source::Shape(shape));
    let mut sources: Vec<_> = Shape::value_variants().iter().map(named).collect();
    for name in TRACES {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("traces/{name}.csv"));
        let (trace, _) = read_csv(&path, &CsvOptions::default())?;
        sources.push((name.to_owned(), Source::Trace(trace)));
    }
    let mut cases = Vec::new();
    for &seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        for (name, source) in &sources {
            for commit_seconds in [0, 5, 30] {
                for seconds in [SHORT, SHORT, LONG] {
                    let scenario = scenario(source.draw(seconds, rng), commit_seconds, rng);
                    cases.push(Case {
                        load: name.clone(),
                        scenario,
                    });
                }
            }
        }
    }
    Ok(cases)
}

fn scenario(load: Load, commit_seconds: u32, rng: &mut Rng) -> Scenario {
    let mut scenario = Scenario {
        load,
        partitions: [8, 12, 16, 24, 25, 32, 48, 60][rng.usize(..8)],
        skew: if rng.bool() { 0.6 } else { 0.0 },
        app: Application {
            start_seconds: [3, 10, 20, 30][rng.usize(..4)],
            commit_seconds,
            ..Application::default()
        },
        policy: Policy::default(),
        seed: rng.u64(..),
    };
    // At the peak the hottest partition takes this part of a pod, so the target can be met.
    let hottest_part = if scenario.skew > 0.0 {
        between(rng, 0.5, 0.8)
    } else {
        between(rng, 0.25, 0.7)
    };
    let hottest_share = scenario.producer().shares.into_iter().fold(0.0, f64::max);
    scenario.load = scenario
        .load
        .with_peak(hottest_part * scenario.app.pod_rate / hottest_share);
    scenario
}

impl Source {
    fn draw(&self, seconds: usize, rng: &mut Rng) -> Load {
        match self {
            Self::Shape(shape) => shape.draw(seconds, 1.0, rng.u64(..)),
            // A long run replays a day of the trace and a short one half a day, or all there is.
            Self::Trace(trace) => {
                let span = trace
                    .seconds()
                    .min(if seconds == LONG { 86_400.0 } else { 43_200.0 });
                let from = between(rng, 0.0, trace.seconds() - span);
                trace.play(from, span / seconds as f64, seconds)
            }
        }
    }
}
