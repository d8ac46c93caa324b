//! Plays loads to real groups, and measures them.

use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use evenkeel::simulate::Contender;
use serde::Serialize;

use crate::entrant::Entrant;
use crate::harness::{Millis, measures, now, seconds};
use crate::plan::{Entry, Heat, Rival, Traffic};
use crate::verdict::Score;

/// Long enough for every partition to have a commit, which KEDA needs.
const WARM_UP: Duration = Duration::from_secs(12);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub load: Traffic,
    pub commit_seconds: u32,
    pub scaler: String,
    pub roles: Vec<Rival>,
    pub real: Score,
    pub simulated: Score,
    pub lost: usize,
    /// Each count, with the second from which it held.
    pub counts: Vec<(f64, u64)>,
    pub decisions: Vec<String>,
}

/// The groups of one heat. The first one's topic feeds them all.
struct Field<'a> {
    heat: &'a Heat,
    entrants: Vec<Entrant>,
}

pub fn run(heats: &[Heat]) -> Vec<Row> {
    let mut fields: Vec<_> = heats.iter().map(Field::start).collect();
    for field in &fields {
        let replicas = field.heat.scenario.first_replicas();
        field
            .entrants
            .iter()
            .for_each(|entrant| entrant.wait_joined(replicas));
    }
    fields.iter().for_each(|field| field.produce(0));
    sleep(WARM_UP);

    let entrants = fields.iter_mut().flat_map(|field| &mut field.entrants);
    entrants.for_each(Entrant::begin_scaling);
    let rebalances_before: Vec<_> = fields.iter().map(Field::rebalances).collect();
    let (began, clock) = (now(), Instant::now());
    let length = heats[0].scenario.load.0.len();
    eprintln!("Playing {} loads for {length} s", heats.len());
    for second in 0..length {
        fields.iter().for_each(|field| field.produce(second));
        sleep(Duration::from_secs(second as u64 + 1).saturating_sub(clock.elapsed()));
    }
    let span = began..now();
    let produced: Vec<_> = fields
        .iter()
        .map(|field| field.entrants[0].it.load.finish())
        .collect();
    let rebalances_after: Vec<_> = fields.iter().map(Field::rebalances).collect();

    let mut rows = Vec::new();
    for (lane, field) in fields.iter().enumerate() {
        for (index, (entry, entrant)) in field.heat.entries.iter().zip(&field.entrants).enumerate()
        {
            let rebalances = rebalances_after[lane][index] - rebalances_before[lane][index];
            rows.push(measure(
                field.heat,
                entry,
                entrant,
                &span,
                produced[lane],
                rebalances,
            ));
        }
    }
    rows
}

impl<'a> Field<'a> {
    fn start(heat: &'a Heat) -> Self {
        let mut entrants: Vec<Entrant> = Vec::new();
        for entry in &heat.entries {
            let topic = entrants.first().map(|first| first.it.id.as_str());
            entrants.push(Entrant::start(&heat.scenario, entry.contender, topic));
        }
        Self { heat, entrants }
    }

    fn produce(&self, second: usize) {
        let scenario = &self.heat.scenario;
        let per_partition = scenario.load.0[second] / f64::from(scenario.partitions);
        self.entrants[0].it.load.set_rate(per_partition);
    }

    fn rebalances(&self) -> Vec<usize> {
        self.entrants
            .iter()
            .map(|entrant| entrant.it.rebalances())
            .collect()
    }
}

fn measure(
    heat: &Heat,
    entry: &Entry,
    entrant: &Entrant,
    span: &Range<Millis>,
    produced: usize,
    rebalances: usize,
) -> Row {
    let it = &entrant.it;
    entrant.assert_scaler_worked();
    let mut lost = produced;
    it.eventually(|| {
        lost = measures::unprocessed(&it.journal.runs(), produced);
        lost == 0
    });
    let delays = measures::delays(&it.journal.runs(), span.clone());
    let counts = entrant.counts(span);
    let ends = counts
        .iter()
        .skip(1)
        .map(|(from, _)| *from)
        .chain([seconds(span.end - span.start)]);
    let pod_seconds = counts
        .iter()
        .zip(ends)
        .map(|((from, count), until)| *count as f64 * (until - from));
    Row {
        load: heat.traffic,
        commit_seconds: heat.scenario.app.commit_seconds,
        scaler: match entry.contender {
            Contender::Keda(setting) => setting.to_string(),
            _ => "evenkeel".to_owned(),
        },
        roles: entry.roles.clone(),
        real: Score {
            pods: pod_seconds.sum(),
            p99: seconds(measures::percentile(&delays, 99)),
            rebalances: rebalances as f64,
        },
        simulated: entry.simulated,
        lost,
        counts,
        decisions: ["ScaledOut", "ScaledIn"]
            .map(|reason| it.event_notes(reason))
            .concat(),
    }
}
