use super::*;

#[test]
fn a_hot_partition_is_named_and_not_chased() {
    let mut rig = Rig::new(12, 2);
    rig.producer.shares = vec![1.0 / 41.0; 12];
    rig.producer.shares[7] = 30.0 / 41.0;
    rig.run(410.0, 900);

    assert!(
        rig.counts().iter().all(|&count| count <= 4),
        "{:#?}",
        rig.decisions()
    );
    assert!(
        rig.hold().starts_with("topic-7 alone gets "),
        "{}",
        rig.hold()
    );
}

#[test]
fn a_partition_that_one_pod_can_just_handle_is_given_room() {
    let mut rig = Rig::new(12, 3);
    rig.producer.shares = vec![10.0 / 195.0; 12];
    rig.producer.shares[7] = 85.0 / 195.0;
    rig.run(195.0, 900);

    assert!(rig.group.delay() <= 15, "{:#?}", rig.decisions());
}

#[test]
fn a_stuck_partition_is_named_and_adds_no_pod() {
    let mut rig = Rig::new(12, 3).knowing_capacity();
    rig.run(240.0, 60);
    rig.group.topic[5].paused_until = u32::MAX;
    rig.run(240.0, 500);

    assert_eq!(rig.counts(), [0; 0]);
    let offset = rig.group.topic[5].position;
    assert_eq!(
        rig.hold(),
        format!("topic-5 is stuck at offset {offset}; more pods would not help")
    );
}

#[test]
fn a_group_that_commits_nothing_keeps_its_count() {
    let mut rig = Rig::new(12, 3).knowing_capacity();
    rig.group
        .topic
        .iter_mut()
        .for_each(|it| it.paused_until = u32::MAX);
    rig.run(100.0, 600);

    assert_eq!(rig.counts(), [0; 0]);
    assert!(rig.hold().contains("11 more"), "{}", rig.hold());
}

fn behind_a_store_that_does_200() -> Rig {
    Rig::with(
        Application {
            shared_limit: 200.0,
            ..Application::default()
        },
        12,
        2,
        1,
    )
}

#[test]
fn a_step_against_a_shared_limit_is_undone_named_and_tried_again() {
    let mut rig = behind_a_store_that_does_200();
    rig.run(400.0, 200);
    rig.restart_operator();
    rig.run(400.0, 100);
    assert_eq!(rig.group.replicas(), 2, "{:#?}", rig.decisions());
    assert!(
        rig.hold().contains("something they share"),
        "{}",
        rig.hold()
    );

    rig.group.app.shared_limit = f64::INFINITY;
    rig.run(400.0, 900);
    rig.assert_caught_up();
}

#[test]
fn a_stateful_group_gets_neither_undo_nor_probe() {
    let stateful = |_: &mut Offsets, fleet: &mut Fleet| fleet.stateful = true;
    let (mut limited, mut roomy) = (behind_a_store_that_does_200(), Rig::new(12, 6));
    limited.run_while(400.0, 400, stateful);
    roomy.run_while(100.0, 400, stateful);

    assert!(limited.counts().is_sorted() && limited.group.replicas() > 2);
    assert_eq!(roomy.counts(), [0; 0]);
}

#[test]
fn the_count_holds_while_the_coordinator_restarts() {
    let mut rig = Rig::new(12, 1);
    rig.run(500.0, 20);
    let counts = rig.counts();

    rig.run_while(0.0, 100, |offsets, fleet| {
        offsets
            .partitions
            .iter_mut()
            .for_each(|it| it.position = None);
        (fleet.stable, fleet.joined) = (false, 0);
    });
    rig.run(0.0, 28);

    assert_eq!(rig.counts(), counts);
}

#[test]
fn one_unknown_partition_stops_scaling_in() {
    let mut rig = Rig::new(12, 6);
    rig.run_while(0.0, 300, |offsets, _| offsets.partitions[3].position = None);

    assert_eq!(rig.counts(), [0; 0]);
}

#[test]
fn a_rebalance_storm_is_named_and_not_fed() {
    let mut rig = Rig::new(12, 2).knowing_capacity();
    rig.run_while(500.0, 90, |_, fleet| fleet.stable = false);

    assert_eq!(rig.counts(), [0; 0]);
    assert!(rig.hold().contains("keeps rebalancing"), "{}", rig.hold());
}

#[test]
fn the_backlog_of_a_planned_restart_changes_nothing() {
    for (seed, pause) in (0..).zip([4, 8, 15, 25].repeat(4)) {
        let mut rig = Rig::with(Application::default(), 12, 3, seed);
        rig.operator.policy.target_delay = jiff::SignedDuration::from_secs(10);
        rig.operator.policy.min_replicas = 3;
        rig.run(60.0, 20);
        for pod in 0..3 {
            let owned = rig.group.topic.iter_mut().zip(&rig.group.owners);
            for (partition, _) in owned.filter(|(_, owner)| **owner == Some(pod)) {
                partition.paused_until = rig.group.now + pause;
            }
            rig.run_while(220.0, pause + 6, |_, fleet| fleet.planned_restart = true);
        }
        rig.run(220.0, 300);

        assert_eq!(rig.counts(), [0; 0], "{:#?}", rig.decisions());
        rig.assert_caught_up();
    }
}
