//! What must hold of the decisions whatever the timing.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::world::World;
use crate::fixtures::group_with;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A spec of one to five pods, with each strategy.
fn specs() -> impl Strategy<Value = Value> {
    (select(vec!["InPlace", "Surge", "HandOff"]), 1..6_u32).prop_map(|(strategy, replicas)| {
        let client = json!({"handOff": strategy == "HandOff"});
        json!({"replicas": replicas, "client": client, "rollout": {"strategy": strategy}})
    })
}

/// The same, with any of the fields that could leave something behind when they are removed.
fn fuller_specs() -> impl Strategy<Value = Value> {
    let extras = vec![
        ("/client/assignor", json!("Range")),
        ("/client/properties", json!({"fetch.min.bytes": 1024})),
        ("/client/env", json!({"MEMBER": "{{client.id}}"})),
        ("/client/sessionTimeout", json!("20s")),
        ("/rollout/waveSize", json!("100%")),
        ("/topicPattern", json!("orders.*")),
        (
            "/template",
            json!({"metadata": {"labels": {"team": "shop"}}}),
        ),
    ];
    let extras = prop::sample::subsequence(extras, 0..4);
    (specs(), extras).prop_map(|(mut spec, extras)| {
        for (pointer, value) in extras {
            let (parent, field) = pointer.rsplit_once('/').unwrap();
            spec.pointer_mut(parent).unwrap()[field] = value;
        }
        spec
    })
}

/// All that outlasts a rollout, but for ids and times.
fn outcome(world: &World) -> impl PartialEq + std::fmt::Debug {
    let workload = world.workload.as_ref();
    let pods = world
        .pods
        .values()
        .map(|pod| (pod.view.slot, pod.view.release.clone()));
    let conditions = world
        .status
        .conditions
        .iter()
        .map(|it| format!("{}={} {}", it.type_, it.status, it.reason));
    (
        workload.map(|it| {
            (
                it.release.digest.clone(),
                it.last_good.as_ref().map(|good| good.digest.clone()),
                it.replicas,
            )
        }),
        pods.collect::<Vec<_>>(),
        world.members.keys().cloned().collect::<Vec<_>>(),
        conditions.collect::<Vec<_>>(),
        world.cues.clone(),
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn crashes_between_writes_change_neither_the_end_nor_the_pods_deleted(
        spec in specs(),
        image in select(vec!["good:2", "crash"]),
        allowed in prop::collection::vec(0..4_usize, 60),
    ) {
        let run = |allowed: &[usize]| {
            let mut world = World::new(spec.clone());
            world.deploy(image);
            allowed.iter().for_each(|allowed| world.tick(*allowed));
            world.run(90);
            world.deleted.sort();
            (world.images().join(","), world.members.len(), world.deleted)
        };

        prop_assert_eq!(run(&allowed), run(&[]));
    }

    #[test]
    fn a_stale_cache_restarts_no_pod_twice_and_takes_down_no_more_than_a_wave(
        spec in specs(),
        ticks_fresh_then_stale in prop::collection::vec((1..8_usize, 1..30_usize), 1..8),
    ) {
        let run = |spells: &[(usize, usize)]| {
            let mut world = World::new(spec.clone());
            world.deploy("good:2");
            for (fresh, stale) in spells {
                (0..*fresh).for_each(|_| world.tick(usize::MAX));
                world.set_watches_stalled(true);
                (0..*stale).for_each(|_| world.tick(usize::MAX));
                world.set_watches_stalled(false);
            }
            world.run(60);
            world.deleted.sort();
            world
        };
        let (world, clean) = (run(&ticks_fresh_then_stale), run(&[]));

        prop_assert_eq!(outcome(&world), outcome(&clean));
        prop_assert_eq!(&world.deleted, &clean.deleted);
        let spec = &world.group.spec;
        prop_assert!(world.most_down <= spec.rollout.pods_per_wave(spec.replicas));
    }

    #[test]
    fn one_spec_and_then_another_ends_as_the_second_would_alone(
        first in fuller_specs(),
        second in fuller_specs(),
    ) {
        let mut world = World::new(first);
        world.group = group_with(second.clone());
        world.run(90);

        let fresh = World::new(second);
        prop_assert_eq!(outcome(&world), outcome(&fresh));
    }

    #[test]
    fn reverting_a_bad_spec_is_all_that_recovery_takes(
        spec in specs(),
        mistake in select(vec!["invalid", "crash", "mute", "idle"]),
        rolls_back: bool,
        seconds in 0..80_usize,
    ) {
        let mut world = World::new(spec.clone());
        world.group.spec.rollout.auto_rollback = rolls_back;
        let good = world.group.clone();
        match mistake {
            "invalid" => world.group.spec.client.containers = vec!["no-such-container".into()],
            image => world.deploy(image),
        }
        world.run(seconds);
        world.group = good;
        world.run(90);

        let untouched = World::new(spec);
        prop_assert_eq!(outcome(&world), outcome(&untouched));
    }

    #[test]
    fn whatever_came_before_the_last_spec_is_what_runs_and_then_nothing_is_written(
        spec in specs(),
        edits in prop::collection::vec(
            (select(vec!["good:1", "good:2", "crash", "mute", "idle"]), 1..6_u32, 0..15_usize),
            1..5,
        ),
    ) {
        let mut world = World::new(spec);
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
