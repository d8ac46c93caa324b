use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

prop_compose! {
    fn any_rig()(
        partitions in 1..30u32,
        commit_seconds in prop::sample::select(vec![0, 1, 5, 12]),
        start_seconds in 0..40u32,
        skew in 0.0..1.5,
        (fewest, room) in (1..4u32, 0..30u32),
        cooldown in 0..100i64,
        seed: u64,
    ) -> (Application, u32, f64, Policy, u64) {
        let policy = Policy {
            min_replicas: fewest.min(partitions),
            max_replicas: Some(fewest + room),
            cooldown_down: SignedDuration::from_secs(cooldown),
            ..Policy::default()
        };
        let app = Application { commit_seconds, start_seconds, ..Application::default() };
        (app, partitions, skew, policy, seed)
    }
}

fn build((app, partitions, skew, policy, seed): (Application, u32, f64, Policy, u64)) -> Rig {
    let mut rig = Rig::with(app, partitions, policy.min_replicas, seed);
    rig.producer = Producer::new(partitions, skew, seed);
    rig.operator.policy = policy;
    rig
}

fn any_load() -> impl Strategy<Value = Vec<(f64, u32)>> {
    prop::collection::vec((0.0..1200.0, 1..90u32), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn limits_and_cooldown_hold_through_restarts(setup in any_rig(), load in any_load()) {
        let mut rig = build(setup);
        for (rate, seconds) in load {
            rig.run(rate, seconds);
            rig.restart_operator();
            rig.run(rate / 10.0, seconds);
        }

        let policy = &rig.operator.policy;
        let most = policy.max_replicas.unwrap().min(rig.group.topic.len() as u32);
        prop_assert!(rig.counts().iter().all(|it| (policy.min_replicas..=most).contains(it)));
        for [before, after] in rig.decisions().array_windows() {
            let waited = i64::from(after.second - before.second) >= policy.cooldown_down.as_secs();
            prop_assert!(after.replicas > before.replicas || waited, "{before:?} {after:?}");
        }
    }

    #[test]
    fn silence_ends_caught_up_at_the_minimum(setup in any_rig(), load in any_load()) {
        let mut rig = build(setup);
        load.into_iter().for_each(|(rate, seconds)| rig.run(rate, seconds));
        while rig.group.delay() > 0 {
            rig.run(0.0, 10);
        }
        rig.run(0.0, 700);

        prop_assert_eq!(rig.group.replicas(), rig.operator.policy.min_replicas);
    }

    #[test]
    fn stale_readings_propose_nothing(setup in any_rig(), load in any_load()) {
        let mut rig = build(setup);
        load.into_iter().for_each(|(rate, seconds)| rig.run(rate, seconds));

        let Operator { autoscaler, history, policy, .. } = &rig.operator;
        let fleet = Operator::fleet(&rig.group);
        prop_assert_eq!(autoscaler.propose(history, &fleet, policy, Timestamp::MAX), None);
    }
}
