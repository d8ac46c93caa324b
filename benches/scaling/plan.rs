//! What is to be run, and the settings that the simulator finds for KEDA.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use evenkeel::scaling::Policy;
use evenkeel::simulate::{
    Application, Contender, CsvOptions, KedaSetting, Load, Scenario, Shape, read_csv,
};
use serde::Serialize;

use crate::Options;
use crate::verdict::{Score, Scores, best_single_setting};

/// Seconds from a pod's creation to its program's start.
pub const POD_OVERHEAD: u32 = 1;
/// A setting that meets the target on one seed by luck would be no fair rival.
const SEEDS: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
pub enum Traffic {
    Steady,
    Wave,
    Steps,
    Bursts,
    /// Requests to an Azure language model
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
pub enum Rival {
    Defaults,
    /// The cheapest one setting that meets the delay as often as evenkeel, over all loads
    Single,
    /// For this load, the lowest p99 given evenkeel's pod-seconds
    SameCost,
    /// For this load, the cheapest that meets the delay
    Cheapest,
}

/// One load, and the groups that read it.
pub struct Heat {
    pub traffic: Traffic,
    pub scenario: Scenario,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub contender: Contender,
    /// What it stands for; one setting may win in several ways. Empty for evenkeel.
    pub roles: Vec<Rival>,
    pub simulated: Score,
}

pub fn draw(options: &Options) -> Result<Vec<Heat>> {
    let mut heats = Vec::new();
    // The single setting is chosen over all loads, so that a part can be run again.
    for &traffic in Traffic::value_variants() {
        for &commit_seconds in &options.commits {
            let app = Application {
                pod_rate: 1000.0 / f64::from(options.work_ms),
                start_seconds: options.start + POD_OVERHEAD,
                commit_seconds,
                ..Application::default()
            };
            let scenario = Scenario {
                load: load(traffic, options, app.pod_rate)?,
                partitions: options.partitions,
                skew: 0.0,
                app,
                policy: Policy::default(),
                seed: options.seed,
            };
            heats.push(Heat {
                traffic,
                scenario,
                entries: Vec::new(),
            });
        }
    }
    eprintln!("Finding KEDA's best settings in the simulator");
    let scores: Vec<_> = heats
        .iter()
        .map(|heat| Scores::over_seeds(&heat.scenario, SEEDS))
        .collect();
    let single = best_single_setting(&scores.iter().collect::<Vec<_>>());
    for (heat, scores) in heats.iter_mut().zip(&scores) {
        heat.entries = entries(&heat.scenario, scores, single, &options.rivals);
    }
    heats.retain(|heat| options.loads.contains(&heat.traffic));
    Ok(heats)
}

fn load(traffic: Traffic, options: &Options, pod_rate: f64) -> Result<Load> {
    let seconds = 60 * usize::from(options.minutes);
    let peak = 0.6 * pod_rate * f64::from(options.partitions);
    Ok(match traffic {
        Traffic::Steady => Shape::Steady.draw(seconds, peak / 2.0, options.seed),
        Traffic::Wave => Shape::Wave.draw(seconds, peak, options.seed),
        Traffic::Steps => Shape::Steps.draw(seconds, peak, options.seed),
        Traffic::Bursts => Shape::Bursts.draw(seconds, peak, options.seed),
        Traffic::Trace => {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("traces/azure_llm_conv_10s.csv");
            let (trace, _) = read_csv(&path, &CsvOptions::default())?;
            trace.play(0.0, 1.0, seconds).with_peak(peak)
        }
    })
}

fn entries(scenario: &Scenario, scores: &Scores, single: usize, rivals: &[Rival]) -> Vec<Entry> {
    let settings = KedaSetting::candidates(scenario.app.pod_rate);
    let candidate = |index: usize| (settings[index], scores.keda[index]);
    let mut entries = vec![Entry {
        contender: Contender::Evenkeel,
        roles: Vec::new(),
        simulated: scores.evenkeel,
    }];
    for &rival in rivals {
        let (setting, simulated) = match rival {
            Rival::Defaults => (KedaSetting::DEFAULT, scores.keda_default),
            Rival::Single => candidate(single),
            Rival::SameCost => candidate(scores.quickest_at_our_cost()),
            Rival::Cheapest => {
                candidate(Score::cheapest_that_meets(&scores.keda).unwrap_or(single))
            }
        };
        let contender = Contender::Keda(setting);
        match entries
            .iter_mut()
            .find(|entry| entry.contender == contender)
        {
            Some(entry) => entry.roles.push(rival),
            None => entries.push(Entry {
                contender,
                roles: vec![rival],
                simulated,
            }),
        }
    }
    entries
}
