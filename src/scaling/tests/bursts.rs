use jiff::SignedDuration;

use super::*;

/// Groups that nothing is known about, brand new or not, whose client takes a whole backlog of one
/// partition before it turns to the next. Each comes with its deadline for scaling out.
fn groups_before_a_burst() -> impl Iterator<Item = (Rig, u32)> {
    let variants = [1, 5]
        .into_iter()
        .flat_map(|commit| (0..24).map(move |seed| (commit, seed)));
    variants.map(|(commit_seconds, seed)| {
        let app = Application {
            commit_seconds,
            fetch_seconds: 600.0,
            start_seconds: 2,
            ..Application::default()
        };
        let mut rig = Rig::with(app, 12, 1, seed);
        rig.run(20.0, [0, 1, 7, 60][seed as usize % 4]);
        (rig, 2 * commit_seconds + 6)
    })
}

#[test]
fn a_burst_scales_out_within_two_commits_and_six_seconds() {
    for (mut rig, deadline) in groups_before_a_burst() {
        rig.run(320.0, deadline);
        assert!(rig.group.replicas() > 1, "not by second {}", rig.group.now);

        let caught_up = (0..120).any(|_| {
            rig.run(320.0, 2);
            rig.group.delay() <= 1
        });
        assert!(caught_up, "{:#?}", rig.decisions());
    }
}

#[test]
fn so_does_a_dump_and_the_group_then_returns_to_one_pod() {
    for (mut rig, deadline) in groups_before_a_burst() {
        rig.run(12_000.0, 1);
        rig.run(0.0, deadline - 1);
        assert!(rig.group.replicas() > 1, "not by second {}", rig.group.now);

        rig.run(0.0, 150);
        rig.assert_caught_up();
        assert_eq!(rig.group.replicas(), 1, "{:#?}", rig.decisions());
    }
}

#[test]
fn so_does_a_dump_on_an_application_whose_batches_then_take_long() {
    let app = Application {
        commit_seconds: 1,
        ..Application::default()
    };
    let mut rig = Rig::with(app, 12, 1, 1);
    rig.run(20.0, 61);
    rig.group.app.commit_seconds = 15;
    rig.run(20_000.0, 1);
    rig.run(20.0, 2 * 15 + 5);

    assert!(rig.group.replicas() > 1);
}

#[test]
fn a_dump_that_is_soon_gone_is_left_alone() {
    let mut rig = Rig::new(12, 1).knowing_capacity();
    rig.run(20.0, 60);
    rig.run(500.0, 1);
    rig.run(20.0, 60);

    assert_eq!(rig.counts(), [0; 0]);
}

#[test]
fn surges_that_keep_fading_get_fewer_pods_but_one_that_lasts_is_met() {
    let mut rig = Rig::new(48, 1).knowing_capacity();
    let peak_of_a_surge = |_| {
        let earlier = rig.decisions().len();
        rig.run(1000.0, 8);
        rig.run(50.0, 292);
        rig.counts()[earlier..].iter().copied().max().unwrap()
    };
    let peaks: Vec<_> = (0..6).map(peak_of_a_surge).collect();
    assert!(2 * peaks[5] <= peaks[0], "{:#?}", rig.decisions());
    let explained = |it: &Decision| it.message.contains(" likely to last, ");
    assert!(rig.decisions().iter().any(explained));

    rig.run(1000.0, 16);
    assert!(rig.group.replicas() >= 12, "{:#?}", rig.decisions());
    rig.run(1000.0, 120);
    rig.assert_caught_up();
}

#[test]
fn a_large_step_is_taken_at_once() {
    let mut rig = Rig::new(24, 1);
    rig.run(50.0, 60);
    rig.run(1000.0, 40);
    assert!(
        rig.counts().len() <= 2 && rig.counts()[0] >= 12,
        "{:#?}",
        rig.decisions()
    );

    rig.run(1000.0, 60);
    rig.assert_caught_up();
}

#[test]
fn rising_even_load_uses_only_counts_that_relieve_the_fullest_pod() {
    let mut rig = Rig::new(12, 1);
    for rate in 5..90 {
        rig.run(f64::from(10 * rate), 20);
    }

    let mut counts = rig.counts();
    counts.sort_unstable();
    counts.dedup();
    assert_eq!(counts, [2, 3, 4, 6, 12]);
}

#[test]
fn several_members_a_pod_lower_the_most_pods() {
    let mut rig = Rig::new(24, 1);
    rig.run_while(3000.0, 90, |_, fleet| fleet.members_per_pod = 4);

    assert_eq!(rig.counts(), [6]);
    assert!(rig.hold().contains("behind at 6 pods"), "{}", rig.hold());
}

#[test]
fn a_decision_gives_its_numbers() {
    let mut rig = Rig::new(12, 2).knowing_capacity();
    rig.run(150.0, 20);
    rig.run(450.0, 20);

    let message = &rig.decisions()[0].message;
    assert!(
        message.starts_with("2 to 6: 4") && message.ends_with(" s of backlog"),
        "{message}"
    );
    assert!(
        message.contains(" msg/s arriving, a pod does "),
        "{message}"
    );
}

#[test]
fn the_upward_cooldown_spaces_the_steps() {
    let mut rig = Rig::new(24, 1);
    rig.operator.policy.cooldown_up = SignedDuration::from_secs(90);
    rig.run(150.0, 30);
    rig.run(900.0, 100);

    assert!(rig.decisions()[1].second >= rig.decisions()[0].second + 90);
}

#[test]
fn a_target_lag_below_the_target_delay_drains_a_backlog_with_more_pods() {
    let peak = |target_lag| {
        let mut rig = Rig::new(12, 1);
        rig.operator.policy.target_lag = target_lag;
        rig.run(3000.0, 1);
        rig.run(50.0, 30);
        rig.counts().into_iter().max()
    };

    assert!(peak(Some(200)) > peak(None));
}

#[test]
fn growth_during_a_rollout_still_scales_out() {
    let mut rig = Rig::new(12, 3);
    rig.run(200.0, 20);
    rig.run_while(700.0, 30, |_, fleet| fleet.planned_restart = true);

    assert_eq!(rig.group.replicas(), 12);
}
