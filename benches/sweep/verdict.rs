//! Compares evenkeel with KEDA and with a fixed count, over many runs.

use evenkeel::simulate::{Contender, KedaSetting, Scenario};

const TARGET_DELAY: f64 = 30.0;

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Score {
    pub pods: f64,
    pub p99: f64,
    pub rebalances: f64,
}

#[derive(Clone)]
pub struct Scores {
    pub evenkeel: Score,
    /// In the order of [`KedaSetting::candidates`].
    pub keda: Vec<Score>,
    pub keda_default: Score,
    pub fixed: Vec<Score>,
}

impl Score {
    pub fn is_met(&self) -> bool {
        self.p99 <= TARGET_DELAY
    }

    pub fn cheapest_that_meets(scores: &[Self]) -> Option<usize> {
        let meeting = (0..scores.len()).filter(|&index| scores[index].is_met());
        meeting.min_by(|&a, &b| scores[a].pods.total_cmp(&scores[b].pods))
    }
}

impl Scores {
    /// The mean cost and the worst p99 of a few runs that differ only by chance.
    pub fn over_seeds(scenario: &Scenario, seeds: u64) -> Self {
        let run = |contenders: Vec<_>| -> Vec<_> {
            let mut scenario = scenario.clone();
            let mut scores = vec![Score::default(); contenders.len()];
            for _ in 0..seeds {
                for (score, outcome) in scores.iter_mut().zip(scenario.run(&contenders)) {
                    score.pods += outcome.pod_seconds as f64 / seeds as f64;
                    score.rebalances += f64::from(outcome.rebalances) / seeds as f64;
                    score.p99 = score.p99.max(outcome.p99_delay_seconds);
                }
                scenario.seed = scenario.seed.wrapping_add(1);
            }
            scores
        };
        let settings = KedaSetting::candidates(scenario.app.pod_rate);
        let pair = run(vec![
            Contender::Evenkeel,
            Contender::Keda(KedaSetting::DEFAULT),
        ]);
        Self {
            evenkeel: pair[0],
            keda_default: pair[1],
            keda: run(settings.into_iter().map(Contender::Keda).collect()),
            fixed: run((1..=scenario.partitions).map(Contender::Fixed).collect()),
        }
    }

    /// KEDA's setting with the lowest p99, given 5% more pod-seconds than evenkeel or than its own
    /// cheapest setting.
    pub fn quickest_at_our_cost(&self) -> usize {
        let least = self
            .keda
            .iter()
            .map(|it| it.pods)
            .fold(f64::INFINITY, f64::min);
        let budget = 1.05 * least.max(self.evenkeel.pods);
        let affordable = (0..self.keda.len()).filter(|&index| self.keda[index].pods <= budget);
        affordable
            .min_by(|&a, &b| self.keda[a].p99.total_cmp(&self.keda[b].p99))
            .unwrap_or(0)
    }

    /// The cheapest of the rivals that meet the target, if evenkeel meets it too.
    fn cheapest(&self, rivals: &[Score]) -> Option<Score> {
        let index = Score::cheapest_that_meets(rivals)?;
        self.evenkeel.is_met().then_some(rivals[index])
    }
}

/// Ratios are evenkeel's figure over the rival's, as geometric means: below one, evenkeel wins.
pub struct Verdict {
    pub met: f64,
    pub p99: f64,
    pub pods_to_default: f64,
    pub pods_to_single: f64,
    pub p99_to_tuned: f64,
    pub pods_to_tuned: f64,
    pub rebalances_to_tuned: f64,
    pub pods_to_fixed: f64,
}

impl Verdict {
    /// `single` is the index of the one KEDA setting that all runs share.
    pub fn of(runs: &[&Scores], single: usize) -> Self {
        let mean = |ratio: &dyn Fn(&Scores) -> Option<f64>| {
            geometric_mean(runs.iter().filter_map(|run| ratio(run)))
        };
        Self {
            met: part_met(runs, |run| run.evenkeel),
            p99: mean(&|run| Some(run.evenkeel.p99)),
            pods_to_default: mean(&|run| Some(run.evenkeel.pods / run.keda_default.pods)),
            pods_to_single: mean(&|run| Some(run.evenkeel.pods / run.keda[single].pods)),
            p99_to_tuned: mean(&|run| {
                Some(run.evenkeel.p99 / run.keda[run.quickest_at_our_cost()].p99)
            }),
            pods_to_tuned: mean(&|run| Some(run.evenkeel.pods / run.cheapest(&run.keda)?.pods)),
            // One is added to both, since either may be zero.
            rebalances_to_tuned: mean(&|run| {
                Some((run.evenkeel.rebalances + 1.0) / (run.cheapest(&run.keda)?.rebalances + 1.0))
            }),
            pods_to_fixed: mean(&|run| Some(run.evenkeel.pods / run.cheapest(&run.fixed)?.pods)),
        }
    }
}

/// KEDA's cheapest setting that meets the target as often as evenkeel, or as often as any does.
pub fn best_single_setting(runs: &[&Scores]) -> usize {
    let settings = 0..runs[0].keda.len();
    let met = |setting: usize| part_met(runs, |run| run.keda[setting]);
    let needed = settings
        .clone()
        .map(met)
        .fold(0.0, f64::max)
        .min(part_met(runs, |run| run.evenkeel));
    let cost = |&setting: &usize| geometric_mean(runs.iter().map(|run| run.keda[setting].pods));
    let good_enough = settings.filter(|&setting| met(setting) >= needed);
    good_enough
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        .unwrap_or(0)
}

fn part_met(runs: &[&Scores], score: impl Fn(&Scores) -> Score) -> f64 {
    runs.iter().filter(|run| score(run).is_met()).count() as f64 / runs.len() as f64
}

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| {
        (sum + value.ln(), count + 1.0)
    });
    (sum / count).exp()
}
