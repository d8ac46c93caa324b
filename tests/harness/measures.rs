//! Figures drawn from the journal. Each takes the span of time to cover.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeBounds};

use super::journal::{Processed, Run};
use super::{Millis, Partition};

fn processed(runs: &[Run]) -> impl Iterator<Item = &Processed> {
    runs.iter().flat_map(|run| &run.processed)
}

fn distinct(runs: &[Run]) -> usize {
    processed(runs)
        .map(|it| (&it.topic, it.partition, it.offset))
        .collect::<BTreeSet<_>>()
        .len()
}

pub fn duplicates(runs: &[Run]) -> usize {
    processed(runs).count() - distinct(runs)
}

/// How many of the messages that the broker holds nobody has processed.
pub fn unprocessed(runs: &[Run], in_broker: usize) -> usize {
    in_broker.saturating_sub(distinct(runs))
}

/// From producing to the end of processing, for the messages produced in the span; sorted.
pub fn delays(runs: &[Run], span: impl RangeBounds<Millis>) -> Vec<Millis> {
    let mut first = BTreeMap::new();
    for message in processed(runs).filter(|it| span.contains(&it.produced_at)) {
        let delay = message.at - message.produced_at;
        let known = first.entry((&message.topic, message.partition, message.offset));
        known
            .and_modify(|known| *known = delay.min(*known))
            .or_insert(delay);
    }
    let mut delays: Vec<_> = first.into_values().collect();
    delays.sort();
    delays
}

/// By nearest rank.
pub fn percentile(sorted: &[Millis], percent: usize) -> Millis {
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

/// How often a partition went to another member. A restart under the same instance id is no move.
pub fn moves(runs: &[Run], span: impl RangeBounds<Millis>) -> usize {
    let mut handovers = Vec::new();
    for run in runs {
        handovers.extend(
            run.assigned
                .iter()
                .map(|(at, partition)| (partition, at, &run.identity)),
        );
    }
    handovers.sort();
    let pairs = handovers.iter().zip(handovers.iter().skip(1));
    pairs
        .filter(|(from, to)| from.0 == to.0 && from.2 != to.2 && span.contains(to.1))
        .count()
}

/// A partition's wait between an owner letting it go and the next message being processed.
pub type Gap = Range<Millis>;

/// The gaps that open in the span. Call it once every partition is being read again.
pub fn gaps(runs: &[Run], span: impl RangeBounds<Millis>) -> Vec<Gap> {
    let reads: BTreeSet<(Partition, Millis)> =
        processed(runs).map(|it| (it.source(), it.at)).collect();
    // Several owners may come and go before the next message: that is one gap.
    let mut openings = BTreeMap::new();
    for (at, partition) in runs.iter().flat_map(|run| &run.released) {
        if span.contains(at) {
            let mut later =
                reads.range((partition.clone(), at + 1)..(partition.clone(), Millis::MAX));
            let next = later
                .next()
                .unwrap_or_else(|| panic!("{partition:?} is still unread"));
            openings
                .entry(next)
                .and_modify(|from| *from = *at.min(from))
                .or_insert(*at);
        }
    }
    openings
        .into_iter()
        .map(|((_, until), from)| from..*until)
        .collect()
}

/// From the last exit of a process in the span until every partition was being read again.
pub fn stall_after_last_exit(runs: &[Run], span: impl RangeBounds<Millis>) -> Millis {
    let exits = runs
        .iter()
        .filter_map(|run| run.ended)
        .filter(|at| span.contains(at));
    let last_exit = exits.max().expect("no process has exited");
    gaps(runs, span)
        .iter()
        .map(|gap| gap.end)
        .max()
        .expect("nothing was released")
        - last_exit
}

/// The pairs of pods whose processes held partitions under one instance id at the same time.
pub fn double_readers(runs: &[Run]) -> Vec<(String, String)> {
    let mut tenures: Vec<_> = (runs.iter())
        .filter_map(|run| {
            let until = run.released.last().filter(|_| run.owned.is_empty());
            let until = until.map_or(Millis::MAX, |(at, _)| *at);
            Some((&run.identity, run.assigned.first()?.0, until, &run.pod))
        })
        .collect();
    tenures.sort();
    let pairs = tenures.iter().zip(tenures.iter().skip(1));
    pairs
        .filter(|(one, next)| one.0 == next.0 && next.1 < one.2)
        .map(|(one, next)| (one.3.clone(), next.3.clone()))
        .collect()
}
