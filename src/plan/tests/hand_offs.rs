//! The world itself fails any test in which two processes have the turn under one instance id.

use proptest::prelude::{prop, prop_assert, prop_assert_eq, proptest};
use serde_json::{Value, json};

use super::properties::seeded;
use super::turns::Network;
use super::world::{Pod, World};
use crate::api::Strategy;
use crate::rollout::Shelter;
use crate::workload::Slot;

fn spec(replicas: u32, image: &str) -> Value {
    let template = json!({"spec": {"containers": [{"name": "app", "image": image}]}});
    json!({"replicas": replicas, "client": {"handOff": true}, "template": template})
}

fn strategy(world: &World) -> Strategy {
    world.status.rollout.as_ref().unwrap().strategy
}

fn stand_ins(world: &World) -> usize {
    let slots = world.pods.keys();
    slots.filter(|it| matches!(it, Slot::StandIn(_))).count()
}

#[track_caller]
fn assert_settled(world: &World, images: &[&str]) {
    assert_eq!(world.images(), images);
    assert_eq!(world.members.len(), images.len());
    assert!(world.pods.values().all(|pod| pod.member.is_some()));
    assert!(world.cues.is_empty() && world.status.retirees.is_empty());
}

#[test]
fn slow_starters_roll_two_waves_at_a_time_with_no_rebalance_and_no_wait() {
    let mut world = World::new(spec(12, "slow:1"));
    world.deploy("slow:2");

    let mut most_stand_ins = 0;
    // The first pod, and then two starts for each two of the four waves.
    for _ in 0..5 * 45 {
        world.run(1);
        most_stand_ins = most_stand_ins.max(stand_ins(&world));
    }

    assert_settled(&world, &["slow:2"; 12]);
    assert_eq!(strategy(&world), Strategy::HandOff);
    assert_eq!((world.rebalances, world.most_down), (0, 0));
    assert_eq!((most_stand_ins, world.status.start_seconds), (6, Some(40)));
}

#[test]
fn the_old_pods_of_only_one_wave_stop_at_a_time() {
    let mut world = World::new(spec(8, "slow:1"));
    world.stop_ticks = 10;
    world.deploy("slow:2");

    let mut most_stopping = 0;
    for _ in 0..300 {
        world.run(1);
        let is_stopping = |pod: &&Pod| {
            pod.image == "slow:1" && pod.view.deleted.is_some() && pod.member.is_some()
        };
        most_stopping = most_stopping.max(world.pods.values().filter(is_stopping).count());
    }

    assert_settled(&world, &["slow:2"; 8]);
    assert_eq!(most_stopping, 2);
}

#[test]
fn turning_it_on_or_off_takes_another_strategy() {
    let mut world = World::new(json!({"replicas": 3}));
    for hand_off in [true, false] {
        world.group.spec.client.hand_off = Some(hand_off);
        world.run(40);

        assert_eq!(strategy(&world), Strategy::InPlace);
        assert!(
            world
                .pods
                .values()
                .all(|pod| pod.view.turn.can_wait == hand_off)
        );
    }
}

#[test]
fn a_release_that_never_comes_up_touches_no_pod() {
    for (image, cause) in [("crash", "exit code 1"), ("mute", "not joined")] {
        let mut world = World::new(spec(3, "good:1"));
        world.group.spec.rollout.progress_deadline.0 /= 10;

        world.deploy(image);
        world.run(90);

        assert_settled(&world, &["good:1"; 3]);
        assert_eq!((world.deleted.len(), world.most_down), (0, 0), "{image}");
        assert!(world.condition("Stalled", "True").unwrap().contains(cause));
    }
}

#[test]
fn a_release_that_consumes_nothing_hands_back_to_a_warm_pod_of_the_old_one() {
    let mut world = World::new(spec(3, "slow:1"));

    world.deploy("idle");
    world.run(120);

    assert_settled(&world, &["slow:1"; 3]);
    assert_eq!((world.deleted.len(), world.most_down), (1, 0));
    assert_eq!(world.rebalances, 0);
}

#[test]
fn with_no_way_between_pods_the_operator_passes_each_turn_on() {
    for network in [Network::Drops, Network::Refuses] {
        let mut world = World::new(spec(2, "slow:1"));
        world.network = network;

        world.deploy("slow:2");
        world.run(200);

        assert_settled(&world, &["slow:2"; 2]);
        assert_eq!((strategy(&world), world.rebalances), (Strategy::HandOff, 0));
        assert!(world.longest_down <= 3, "{} ticks", world.longest_down);
    }
}

#[test]
fn stand_ins_with_no_room_are_given_up() {
    let mut world = World::new(spec(2, "good:1"));
    world.unschedulable = vec![Slot::StandIn(0), Slot::StandIn(1)];

    world.deploy("good:2");
    world.run(100);

    assert_settled(&world, &["good:2"; 2]);
    assert_eq!(strategy(&world), Strategy::InPlace);
}

#[test]
fn an_application_that_is_ready_only_once_it_reads_surges_instead() {
    let mut world = World::new(spec(1, "good:1"));

    world.deploy("shy");
    world.run(160);

    assert_settled(&world, &["shy"]);
    assert_eq!((strategy(&world), world.most_down), (Strategy::Surge, 0));
}

#[test]
fn a_stand_in_on_a_silent_node_keeps_its_ids_and_is_covered() {
    let mut world = World::new(spec(1, "good:1"));
    world.deploy("good:2");
    world.run(4);
    let stand_in = world.pods.get_mut(&Slot::StandIn(0)).unwrap();
    assert!(stand_in.member.is_some());

    stand_in.view.node_lost = true;
    world.run(60);
    assert!(world.pods[&Slot::Main(0)].member.is_none());
    assert!(world.pods[&Slot::Relief(0)].member.is_some());

    world
        .pods
        .get_mut(&Slot::StandIn(0))
        .unwrap()
        .view
        .node_lost = false;
    world.run(60);
    assert_settled(&world, &["good:2"]);
}

#[test]
fn a_hand_off_ends_by_itself_if_the_operator_never_returns() {
    for (seconds, network) in [(1, Network::Open), (4, Network::Open), (4, Network::Drops)] {
        let mut world = World::new(spec(1, "good:1"));
        world.group.spec.rollout.progress_deadline.0 /= 20;
        world.network = network;
        world.deploy("good:2");
        world.run(seconds * if network == Network::Open { 1 } else { 2 });

        (0..400).for_each(|_| world.tick(0));

        assert!(world.pods[&Slot::Main(0)].member.is_some());
        assert!(world.longest_down <= 1 || network != Network::Open);
    }
}

#[test]
fn pods_leave_a_cordoned_node_by_hand_off_under_a_closed_budget() {
    let mut world = World::new(spec(4, "slow:1"));
    for ordinal in [0, 2, 3] {
        world.pods.get_mut(&Slot::Main(ordinal)).unwrap().view.node = Some("old".into());
    }

    world.cordoned.insert("old".into(), world.now);
    world.run(45);
    let (closed, covered) = (true, vec![0, 2]);
    assert_eq!(world.shelter, Shelter { closed, covered });
    world.run(140);

    assert_settled(&world, &["slow:1"; 4]);
    assert_eq!(world.deleted, ["Main(0)", "Main(2)", "Main(3)"]);
    assert_eq!((world.rebalances, world.most_down), (0, 0));
    assert_eq!(world.shelter, Shelter::default());
}

#[test]
fn a_drain_is_not_held_up_by_stand_ins_that_find_no_room() {
    let mut world = World::new(spec(2, "good:1"));
    world.unschedulable.push(Slot::StandIn(0));
    world.pods.get_mut(&Slot::Main(0)).unwrap().view.node = Some("old".into());

    world.cordoned.insert("old".into(), world.now);
    world.run(30);
    assert!(world.shelter.closed);
    world.run(35);

    assert!(!world.shelter.closed);
}

#[test]
fn a_stand_in_that_never_comes_up_does_not_hold_up_the_pod_after_an_evicted_one() {
    let mut world = World::new(spec(1, "good:1"));
    world.network = Network::Refuses;
    world.deploy("mute");
    world.run(2);

    world.pods.get_mut(&Slot::Main(0)).unwrap().view.deleted = Some(world.now);
    world.deploy("good:1");
    world.run(15);

    assert_settled(&world, &["good:1"]);
}

#[test]
fn a_new_spec_lets_a_waiting_pod_take_over_before_it_gets_another_stand_in() {
    let mut world = World::new(spec(1, "good:1"));
    world.network = Network::Drops;
    world.deploy("good:2");
    world.run(9);
    assert!(world.pods[&Slot::StandIn(0)].member.is_some());

    world.deploy("good:3");
    world.run(60);

    assert_settled(&world, &["good:3"]);
    assert!(world.longest_down <= 3, "{} ticks", world.longest_down);
}

#[derive(Clone, Copy, Debug)]
enum Mishap {
    Kill,
    Interrupt,
    Evict,
    OperatorCrashes,
    OperatorIsAway,
    Network(Network),
    Deploy(&'static str),
    Scale,
    ToggleHandOff,
    KafkaBlinks,
}

const MISHAPS: [Mishap; 15] = [
    Mishap::Kill,
    Mishap::Interrupt,
    Mishap::Evict,
    Mishap::OperatorCrashes,
    Mishap::OperatorIsAway,
    Mishap::Network(Network::Open),
    Mishap::Network(Network::Drops),
    Mishap::Network(Network::Refuses),
    Mishap::Deploy("good:1"),
    Mishap::Deploy("good:3"),
    Mishap::Deploy("crash"),
    Mishap::Deploy("mute"),
    Mishap::Scale,
    Mishap::ToggleHandOff,
    Mishap::KafkaBlinks,
];

impl Mishap {
    fn befall(self, world: &mut World, pick: usize) {
        let last_first = world.pods.keys().rev().cycle();
        let slot = last_first.copied().nth(pick).unwrap_or(Slot::Main(0));
        match self {
            Self::Kill => world.kill(slot),
            Self::Interrupt => world.interrupt(slot),
            Self::Evict => {
                if let Some(pod) = world.pods.get_mut(&slot) {
                    pod.view.deleted.get_or_insert(world.now);
                }
            }
            Self::OperatorCrashes => world.tick(pick),
            Self::OperatorIsAway => (0..pick * 3).for_each(|_| world.tick(0)),
            Self::Network(network) => world.network = network,
            Self::Deploy(image) => world.deploy(image),
            Self::Scale => world.group.spec.replicas = pick as u32,
            Self::ToggleHandOff => {
                let client = &mut world.group.spec.client;
                client.hand_off = Some(!client.hands_off());
            }
            Self::KafkaBlinks => world.kafka_down = !world.kafka_down,
        }
    }
}

#[test]
fn no_single_mishap_at_any_step_leaves_an_id_unread_for_longer_than_a_restart() {
    let of_either_pod = MISHAPS[..3].iter().map(|mishap| (mishap, 0));
    for (mishap, pick) in MISHAPS[..8]
        .iter()
        .map(|mishap| (mishap, 1))
        .chain(of_either_pod)
    {
        for ticks in 0..26 {
            let mut world = World::after(7, spec(1, "good:1"));
            world.stop_ticks = 1;
            world.deploy("good:2");
            (0..ticks).for_each(|_| world.tick(usize::MAX));

            mishap.befall(&mut world, pick);
            world.run_until_ready(45);

            let case = format!("{mishap:?} of {pick} after {ticks}");
            assert_eq!(world.images(), ["good:2"], "{case}");
            assert!(world.longest_down <= 8, "{case}: {}", world.longest_down);
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn whatever_befalls_a_rollout_it_ends_on_the_last_spec(
        stop_ticks in 0..6_i32,
        mishaps in prop::collection::vec((prop::sample::select(&MISHAPS[..]), 0..5_usize, 0..10), 1..10),
    ) {
        let mut world = World::after(7, spec(3, "good:1"));
        world.stop_ticks = stop_ticks;
        world.deploy("good:2");
        for (mishap, pick, ticks) in mishaps {
            (0..ticks).for_each(|_| world.tick(usize::MAX));
            mishap.befall(&mut world, pick);
        }
        world.deploy("good:4");
        (world.group.spec.replicas, world.kafka_down) = (3, false);
        world.run_until_ready(120);
        world.run(2);

        prop_assert_eq!(world.images(), ["good:4"; 3]);
        prop_assert!(world.condition("Ready", "True").is_some());
        prop_assert!(world.cues.is_empty() && world.pods.values().all(|pod| pod.member.is_some()));
        world.writes = 0;
        world.restart_operator();
        world.run(5);
        prop_assert_eq!(world.writes, 0);
    }
}
