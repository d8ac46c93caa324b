use jiff::Timestamp;

use super::counting::tests::{MARKER, PLAIN, log};
use super::*;
use crate::lag::{History, PartitionOffsets, Position};

fn id(index: i32) -> PartitionId {
    let topic = "orders".into();
    PartitionId { topic, index }
}

fn reading(second: i64, partitions: i32, committed: i64, end: i64) -> Offsets {
    let (start, committed) = (0, Some(committed));
    let partition = |index| PartitionOffsets {
        id: id(index),
        position: Some(Position {
            start,
            end,
            committed,
        }),
    };
    Offsets {
        at: Timestamp::from_second(1_800_000_000 + second).unwrap(),
        partitions: (0..partitions).map(partition).collect(),
    }
}

#[derive(Default)]
struct Rig {
    inquiry: Inquiry,
    history: History,
    fetches: usize,
}

impl Rig {
    /// The lag and the delay.
    fn read(&mut self, offsets: Offsets, answer: impl Fn() -> Fetched) -> (u64, f64) {
        self.inquiry.follow(&offsets, &BTreeMap::new(), false);
        for (id, _) in self.inquiry.fetches() {
            self.fetches += 1;
            self.inquiry.take_fetched(&id, answer());
        }
        self.history.record_with(&offsets, &self.inquiry.details());
        let summary = self.history.summary().unwrap();
        (summary.lag, summary.delay_seconds.round())
    }
}

#[test]
fn a_group_that_commits_as_usual_is_asked_nothing() {
    let traffic: [fn(i64) -> i64; 3] = [|_| 0, |second| second / 60, |second| 100 * second];
    for end_at in traffic {
        let mut inquiry = Inquiry::default();
        for second in (0..600).step_by(2) {
            let offsets = reading(second, 3, end_at(second / 5 * 5), end_at(second));
            inquiry.follow(&offsets, &BTreeMap::new(), false);
            inquiry.begin_dating();

            assert_eq!((inquiry.fetches(), inquiry.lookups()), (vec![], vec![]));
            assert!(inquiry.topics_to_describe().is_empty());
            assert!(!inquiry.suspects_transactions(false));
        }
    }
}

#[test]
fn a_marker_is_fetched_once_and_does_not_age_the_message_after_it() {
    let (mut rig, marker) = (Rig::default(), || {
        Fetched::Batches(log(&[(1, 1, 1, MARKER)]))
    });
    for second in (0..600).step_by(2) {
        assert_eq!(rig.read(reading(second, 1, 1, 2), marker), (0, 0.0));
    }
    assert_eq!(rig.fetches, 1);

    let message = || Fetched::Batches(log(&[(2, 1, 1, PLAIN)]));
    assert_eq!(rig.read(reading(600, 1, 1, 3), message), (1, 0.0));
}

#[test]
fn without_the_right_to_read_a_lone_offset_is_lag_with_no_age() {
    let mut rig = Rig::default();
    for second in (0..500).step_by(2) {
        assert_eq!(
            rig.read(reading(second, 1, 1, 2), || Fetched::Denied),
            (1, 0.0)
        );
    }

    assert_eq!(
        rig.read(reading(500, 1, 1, 3), || Fetched::Denied),
        (2, 0.0)
    );
    assert_eq!(
        rig.read(reading(510, 1, 1, 3), || Fetched::Denied),
        (2, 10.0)
    );
    assert_eq!(rig.fetches, 1);
}

#[test]
fn a_backlog_on_many_partitions_is_fetched_at_a_bounded_pace() {
    let mut inquiry = Inquiry::default();
    let mut fetched = 0;
    for second in (0..100).step_by(2) {
        inquiry.follow(&reading(second, 2000, 0, 5000), &BTreeMap::new(), true);
        for (id, (_, size)) in inquiry.fetches() {
            let (bytes, aborted) = (vec![0; size as usize].into(), vec![]);
            inquiry.take_fetched(&id, Fetched::Batches(Batches { bytes, aborted }));
            fetched += size;
        }
    }

    assert!(fetched > ROUND_BYTES && fetched <= ROUND_BYTES + 100 * BYTES_PER_SECOND as u32);
}

#[test]
fn a_topic_with_a_new_id_is_another_topic_though_its_offsets_are_higher() {
    let mut rig = Rig::default();
    for (second, topic_id, end) in [(0, 1, 10), (2, 1, 10), (4, 2, 100_000)] {
        let offsets = reading(second, 1, 10, end);
        rig.inquiry
            .follow(&offsets, &[("orders".into(), topic_id)].into(), false);
        rig.history.record_with(&offsets, &rig.inquiry.details());
    }

    assert_eq!(rig.history.summary().unwrap().arrival_rate, 0.0);
}

#[test]
fn a_group_that_commits_without_members_is_fetched_from_only_at_the_first_look() {
    let mut inquiry = Inquiry::default();
    for second in (0..300).step_by(2) {
        let offsets = reading(second, 1, second / 10 * 1000, 100 * second + 1);
        inquiry.follow(&offsets, &BTreeMap::new(), true);

        assert!(second < 10 || inquiry.fetches().is_empty());
    }
}
