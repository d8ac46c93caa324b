use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::world::World;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

fn strategies() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["InPlace", "Surge"])
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn crashes_between_writes_change_neither_the_end_nor_the_pods_deleted(
        strategy in strategies(),
        image in prop::sample::select(vec!["good:2", "crash"]),
        replicas in 1..6_usize,
        allowed in prop::collection::vec(0..4_usize, 60),
    ) {
        let run = |allowed: &[usize]| {
            let mut world = World::new(json!({"replicas": replicas, "rollout": {"strategy": strategy}}));
            world.deploy(image);
            allowed.iter().for_each(|allowed| world.tick(*allowed));
            world.run(60);
            world.deleted.sort();
            (world.images().join(","), world.members.len(), world.deleted)
        };

        prop_assert_eq!(run(&allowed), run(&[]));
    }

    #[test]
    fn whatever_came_before_the_last_spec_is_what_runs_and_then_nothing_is_written(
        strategy in strategies(),
        edits in prop::collection::vec(
            (prop::sample::select(vec!["good:1", "good:2", "crash", "mute", "idle"]), 1..6_u32, 0..15_usize),
            1..5,
        ),
    ) {
        let mut world = World::new(json!({"replicas": 3, "rollout": {"strategy": strategy}}));
        for (image, replicas, seconds) in edits {
            world.deploy(image);
            world.group.spec.replicas = replicas;
            world.run(seconds);
        }
        world.deploy("good:3");
        world.group.spec.replicas = 4;
        world.run(120);

        prop_assert_eq!(world.images(), ["good:3"; 4]);
        prop_assert_eq!(world.members.len(), 4);
        prop_assert!(world.condition("Ready", "True").is_some());

        world.writes = 0;
        world.run(10);
        world.restart_operator();
        world.run(10);
        prop_assert_eq!(world.writes, 0);
    }
}
