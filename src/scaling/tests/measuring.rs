//! A capacity that is measured too low keeps too many pods, which then never show that it is wrong.

use super::*;

fn committing_every(commit_seconds: u32, replicas: u32, seed: u64) -> Rig {
    let app = Application {
        commit_seconds,
        ..Application::default()
    };
    Rig::with(app, 12, replicas, seed)
}

#[test]
fn a_stall_is_not_taken_for_the_limit_of_a_pod() {
    for (phase, stall) in (0..2).flat_map(|phase| (2..8).map(move |stall| (phase, stall))) {
        let mut rig = committing_every(0, 6, stall.into());
        rig.operator.policy.min_replicas = 6;
        rig.run(300.0, 60 + phase);
        for partition in &mut rig.group.topic {
            partition.paused_until = rig.group.now + stall;
        }
        rig.run(300.0, 60);

        let measured = rig.law().capacity();
        assert!(
            measured.is_none_or(|rate| rate > 85.0),
            "{measured:?} after {stall} s"
        );
    }
}

#[test]
fn pods_that_were_slow_for_a_while_are_tried_again_within_minutes() {
    for (commit_seconds, restart) in [(0, false), (5, false), (5, true)] {
        let mut rig = committing_every(commit_seconds, 1, 1);
        rig.run(330.0, 300);
        rig.group.app.pod_rate = 40.0;
        rig.run(330.0, 400);
        rig.assert_caught_up();
        assert_eq!(rig.group.replicas(), 12, "{:#?}", rig.decisions());

        rig.group.app.pod_rate = 100.0;
        if restart {
            rig.restart_operator();
        }
        rig.run(330.0, 1200);
        assert_eq!(rig.group.replicas(), 4, "{:#?}", rig.decisions());
    }
}

#[test]
fn a_pod_that_keeps_up_soon_proves_most_of_its_load() {
    let mut rig = committing_every(0, 1, 1);
    rig.run(80.0, 9);

    let least = rig.law().capacity.rate;
    assert!((60.0..100.0).contains(&least), "{least}");
}

#[test]
fn a_hint_outlasts_the_naming_of_the_first_release() {
    let mut rig = Rig::new(12, 1).knowing_capacity();
    rig.run(10.0, 4);
    rig.run_while(10.0, 4, |_, fleet| fleet.release = "first");

    assert_eq!(rig.law().capacity(), Some(100.0));
}

#[test]
fn a_timer_that_is_out_of_step_with_the_readings_does_not_bend_the_first_sample() {
    for seed in 0..10 {
        let mut rig = committing_every(5, 1, seed);
        rig.run(50.0, 100 + seed as u32);
        while rig.law().capacity().is_none() {
            rig.run(400.0, 1);
        }
        let first = rig.law().capacity().unwrap();

        assert!((85.0..115.0).contains(&first), "{first} with seed {seed}");
    }
}
