use super::*;

fn allowed_to_sleep() -> Rig {
    let mut rig = Rig::new(12, 3).knowing_capacity();
    rig.operator.policy.min_replicas = 0;
    rig.run(250.0, 60);
    rig
}

#[test]
fn silence_for_the_cooldown_ends_at_zero_and_one_message_wakes_one_pod() {
    let mut rig = allowed_to_sleep();
    rig.run(0.0, 29);
    assert_eq!(rig.group.replicas(), 3);
    rig.run(0.0, 300);
    assert_eq!(rig.group.replicas(), 0);

    rig.group.topic[4].append(rig.group.now, 1);
    rig.run(0.0, 2);

    assert_eq!(
        rig.decisions().last().unwrap().message,
        "0 to 1: 1 waiting, a pod does 100 msg/s"
    );
}

#[test]
fn a_large_backlog_wakes_several_pods_at_once() {
    let mut rig = allowed_to_sleep();
    rig.run(0.0, 100);
    rig.run(20_000.0, 1);
    rig.run(0.0, 2);

    assert_eq!(rig.group.replicas(), 4, "{:#?}", rig.decisions());
}

#[test]
fn a_waiting_message_or_an_unknown_partition_keeps_a_pod() {
    let (mut waiting, mut unknown) = (allowed_to_sleep(), allowed_to_sleep());
    waiting.group.topic[0].paused_until = u32::MAX;
    waiting.group.topic[0].append(60, 1);

    waiting.run(0.0, 300);
    unknown.run_while(0.0, 300, |offsets, _| offsets.partitions[0].position = None);

    assert_eq!((waiting.group.replicas(), unknown.group.replicas()), (1, 3));
}

#[test]
fn a_message_a_minute_soon_stops_waking_it_each_time() {
    let mut rig = allowed_to_sleep();
    for _ in 0..60 {
        rig.group.topic[0].append(rig.group.now, 1);
        rig.run(0.0, 60);
    }

    let sleeps = rig.counts().iter().filter(|&&count| count == 0).count();
    assert!((1..=10).contains(&sleeps), "{sleeps}");
}
