use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::lag::{PartitionId, Position};

fn log(start: i64, end: i64, committed: impl Into<Option<i64>>) -> Option<Position> {
    let committed = committed.into();
    Some(Position {
        start,
        end,
        committed,
    })
}

fn read(history: &mut History, second: i64, positions: &[Option<Position>]) -> Summary {
    let partitions = (0..).zip(positions).map(|(index, &position)| {
        let topic = "orders".into();
        let id = PartitionId { topic, index };
        PartitionOffsets { id, position }
    });
    history.record(&Offsets {
        at: Timestamp::from_second(1_800_000_000 + second).unwrap(),
        partitions: partitions.collect(),
    });
    history.summary().unwrap()
}

#[test]
fn rates_and_delay_follow_a_group_that_falls_behind() {
    let mut history = History::default();
    assert_eq!(history.summary(), None);
    for second in (0..=60).step_by(2) {
        read(&mut history, second, &[log(0, 100 * second, 50 * second)]);
    }

    let summary = history.summary().unwrap();
    assert_eq!(summary.lag, 3000);
    assert_eq!((summary.arrival_rate, summary.consume_rate), (100.0, 50.0));
    assert_eq!(summary.delay_seconds.round(), 30.0);
}

#[test]
fn deleted_records_are_neither_lag_nor_consumed() {
    let mut history = History::default();
    read(&mut history, 0, &[log(0, 1000, 100)]);

    let summary = read(&mut history, 2, &[log(900, 1000, 100)]);

    assert_eq!((summary.lag, summary.consume_rate), (100, 0.0));
}

#[test]
fn a_commit_past_the_end_is_no_lag() {
    let summary = read(&mut History::default(), 0, &[log(0, 1000, 1100)]);

    assert_eq!((summary.lag, summary.delay_seconds), (0, 0.0));
}

#[test]
fn without_a_commit_earliest_counts_what_retention_kept() {
    let mut history = History::default();
    history.set_reset_to_latest(false);

    assert_eq!(read(&mut history, 0, &[log(1000, 1000, None)]).lag, 0);
    assert_eq!(read(&mut history, 2, &[log(1000, 1005, None)]).lag, 5);
}

#[test]
fn without_a_commit_latest_counts_what_came_since_the_first_reading() {
    let mut history = History::default();

    assert_eq!(read(&mut history, 0, &[log(0, 1000, None)]).lag, 0);
    read(&mut history, 2, &[log(0, 1001, None)]);
    let summary = read(&mut history, 62, &[log(0, 1001, None)]);
    assert_eq!((summary.lag, summary.delay_seconds), (1, 60.0));
}

#[test]
fn a_first_commit_before_the_end_shows_that_the_group_reads_from_the_start() {
    let mut history = History::default();
    read(&mut history, 0, &[log(0, 1000, None); 2]);

    let summary = read(&mut history, 2, &[log(0, 1000, 100), log(0, 1000, None)]);

    assert_eq!((summary.lag, summary.consume_rate), (1900, 50.0));
}

#[test]
fn a_recreated_topic_drops_the_history() {
    let mut history = History::default();
    history.set_reset_to_latest(false);
    read(&mut history, 0, &[log(0, 500, 500); 6]);
    read(&mut history, 2, &[log(0, 1000, 1000); 6]);

    let recreated = [log(0, 4, None), log(0, 3, None), log(0, 3, None)];
    let summary = read(&mut history, 4, &recreated);

    assert_eq!((summary.partitions, summary.lag), (3, 10));
    assert_eq!((summary.arrival_rate, summary.delay_seconds), (0.0, 0.0));
}

#[test]
fn added_partitions_keep_the_history_of_the_others() {
    let mut history = History::default();
    read(&mut history, 0, &[log(0, 10, 0)]);

    let summary = read(&mut history, 40, &[log(0, 10, 0), log(0, 0, None)]);

    assert_eq!((summary.partitions, summary.delay_seconds), (2, 40.0));
}

#[test]
fn a_partition_without_a_leader_is_unknown_and_its_return_is_no_burst() {
    let mut history = History::default();
    read(&mut history, 0, &[log(0, 0, 0); 2]);
    for second in (2..100).step_by(2) {
        let summary = read(&mut history, second, &[log(0, 7, 0), None]);
        assert_eq!((summary.unknown_partitions, summary.lag), (1, 7));
    }

    let summary = read(&mut history, 100, &[log(0, 7, 0), log(0, 1000, 1000)]);

    assert_eq!(summary.unknown_partitions, 0);
    assert!(summary.arrival_rate <= 10.0, "{summary:?}");
}

#[test]
fn a_record_after_a_long_silence_is_new_and_then_ages() {
    let mut history = History::default();
    for second in (0..7200).step_by(2) {
        read(&mut history, second, &[log(0, 50, 50)]);
    }

    let fresh = read(&mut history, 7200, &[log(0, 150, 50)]);
    let unread = read(&mut history, 7260, &[log(0, 150, 50)]);

    assert_eq!((fresh.lag, fresh.delay_seconds.round()), (100, 2.0));
    assert_eq!(unread.delay_seconds.round(), 62.0);
}

#[test]
fn a_backlog_older_than_the_history_is_dated_by_the_arrival_rate_within_reason() {
    let delay_after = |arrivals: i64| {
        let mut history = History::default();
        read(&mut history, 0, &[log(0, 10_000, 0)]);
        let summary = read(&mut history, 20, &[log(0, 10_000 + arrivals, 0)]);
        summary.delay_seconds.round()
    };

    assert_eq!(delay_after(2000), 120.0);
    assert_eq!(delay_after(1), 220.0);
    assert_eq!(delay_after(0), 20.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_readings_give_finite_figures_that_are_not_negative(
        readings in prop::collection::vec(
            (-3..30i64, prop::collection::vec(
                prop::option::of((0..50i64, 0..500i64, prop::option::of(0..600i64))), 0..4)),
            1..40),
    ) {
        let (mut history, mut second) = (History::default(), 0);
        for (step, logs) in readings {
            second += step;
            let positions: Vec<_> = logs
                .into_iter()
                .map(|it| it.and_then(|(start, length, commit)| log(start, start + length, commit)))
                .collect();
            let summary = read(&mut history, second, &positions);
            prop_assert!(summary.lag < 1500);
            for figure in [summary.delay_seconds, summary.arrival_rate, summary.consume_rate] {
                prop_assert!(figure.is_finite() && figure >= 0.0, "{summary:?}");
            }
        }
    }
}
