use jiff::SignedDuration;

use super::*;

#[test]
fn a_steady_load_settles_and_then_nothing_is_stored() {
    for first in [1, 12] {
        let app = Application {
            start_seconds: 20,
            ..Application::default()
        };
        let mut rig = Rig::with(app, 12, first, 1);
        rig.run(350.0, 900);
        let (decisions, memory) = (rig.decisions().len(), rig.law().memory());
        rig.run(350.0, 1800);

        assert_eq!(
            (rig.group.replicas(), rig.decisions().len()),
            (4, decisions),
            "{:#?}",
            rig.decisions()
        );
        assert_eq!(rig.law().memory(), memory);
    }
}

#[test]
fn scaling_in_waits_for_the_cooldown_and_no_longer() {
    let mut rig = Rig::new(12, 1);
    rig.operator.policy.cooldown_down = SignedDuration::from_secs(120);
    rig.run(500.0, 20);
    rig.run(10.0, 100);
    assert!(
        rig.counts().is_sorted() && rig.group.replicas() > 1,
        "{:#?}",
        rig.decisions()
    );

    rig.run(10.0, 160);
    assert_eq!(rig.group.replicas(), 1);
}

#[test]
fn a_nearly_idle_group_that_never_showed_its_capacity_goes_to_the_minimum() {
    for (rate, commit_seconds, within) in
        [(0.0, 5, 40), (0.2, 5, 180), (5.0, 1, 180), (0.5, 30, 900)]
    {
        let app = Application {
            commit_seconds,
            ..Application::default()
        };
        let mut rig = Rig::with(app, 12, 12, 1);
        rig.operator.policy.min_replicas = 2;
        rig.run(rate, within);

        assert_eq!(rig.group.replicas(), 2, "at {rate}: {:#?}", rig.decisions());
    }
}

#[test]
fn late_commits_cost_no_pods() {
    for seed in 0..16 {
        let (commit_seconds, commit_latency) = ([1, 5][seed as usize % 2], 1 + seed as u32 / 4);
        let app = Application {
            commit_latency,
            commit_seconds,
            ..Application::default()
        };
        let mut rig = Rig::with(app, 24, 7, seed);
        rig.run(350.0, 1500);

        assert!(
            rig.counts().iter().all(|&count| count < 7),
            "{:#?}",
            rig.decisions()
        );
        assert!(rig.group.replicas() <= 5, "{:#?}", rig.decisions());
    }
}

#[test]
fn what_was_learned_survives_a_restart_which_itself_changes_nothing() {
    let mut rig = Rig::new(12, 1);
    rig.run(500.0, 300);
    let (capacity, counts) = (rig.law().capacity().unwrap(), rig.counts());

    rig.restart_operator();
    rig.run(500.0, 300);

    assert!((rig.law().capacity().unwrap() / capacity - 1.0).abs() < 0.15);
    assert_eq!(rig.counts(), counts);
}

#[test]
fn after_a_restart_the_load_is_watched_for_a_whole_cooldown() {
    let mut rig = Rig::new(12, 6).knowing_capacity();
    rig.run(500.0, 100);
    rig.restart_operator();

    rig.run(0.0, 30);
    assert_eq!(rig.group.replicas(), 6);
    rig.run(0.0, 4);
    assert_eq!(rig.group.replicas(), 1);
}

#[test]
fn capacity_follows_a_new_release() {
    for (pod_rate, replicas) in [(50.0, 12), (200.0, 3)] {
        let mut rig = Rig::new(12, 1);
        rig.run(500.0, 300);
        rig.group.app.pod_rate = pod_rate;
        rig.run_while(500.0, 600, |_, fleet| fleet.release = "next");

        assert_eq!(rig.group.replicas(), replicas, "{:#?}", rig.decisions());
    }
}

#[test]
fn a_producer_that_sends_in_lumps_causes_no_flapping() {
    let mut rig = Rig::new(24, 4);
    for _ in 0..180 {
        rig.run(3000.0, 1);
        rig.run(0.0, 9);
    }

    let late: Vec<_> = rig
        .decisions()
        .iter()
        .filter(|it| it.second > 600)
        .collect();
    assert!(
        late.len() <= 2 && rig.group.replicas() <= 6,
        "{:#?}",
        rig.decisions()
    );
}

#[test]
fn the_commit_interval_is_learned() {
    for commit_seconds in [5, 30] {
        let mut rig = Rig::with(
            Application {
                commit_seconds,
                ..Application::default()
            },
            12,
            1,
            1,
        );
        rig.run(50.0, 200);

        assert!(
            rig.law()
                .commit_interval()
                .as_secs()
                .abs_diff(commit_seconds.into())
                <= 1
        );
    }
}
