use serde_json::json;

use super::world::World;
use crate::api::Strategy;
use crate::workload::Slot;

fn eight() -> World {
    World::new(json!({"replicas": 8}))
}

fn strategy(world: &World) -> Strategy {
    world.status.rollout.as_ref().unwrap().strategy
}

#[test]
fn quick_starters_restart_in_place_by_waves_with_no_rebalance() {
    let mut world = eight();

    world.deploy("good:2");
    world.run(60);

    assert_eq!(world.images(), ["good:2"; 8]);
    assert_eq!(
        (world.rebalances, world.most_down, world.deleted.len()),
        (0, 2, 8)
    );
    assert!(world.condition("Ready", "True").is_some());
}

#[test]
fn a_release_that_turns_out_to_start_slowly_goes_on_with_relief() {
    let mut world = eight();

    world.deploy("slow");
    world.run(400);

    assert_eq!(world.images(), ["slow"; 8]);
    assert_eq!((strategy(&world), world.most_down), (Strategy::Surge, 1));
    assert_eq!(world.members.len(), 8);
}

#[test]
fn every_kind_of_bad_release_touches_one_pod_at_most_and_is_taken_back() {
    for (strategy, touched) in [("InPlace", 2), ("Surge", 0)] {
        for (image, cause) in [
            ("crash", "exit code 1"),
            ("mute", "not joined"),
            ("idle", "consumed nothing"),
        ] {
            let mut world = World::new(
                json!({"replicas": 4, "rollout": {"strategy": strategy, "progressDeadline": "3m"}}),
            );

            world.deploy(image);
            world.run(240);

            assert_eq!(world.images(), ["good:1"; 4], "{strategy} {image}");
            assert_eq!(
                (world.deleted.len(), world.members.len()),
                (touched, 4),
                "{strategy} {image}"
            );
            assert!(
                world.condition("Stalled", "True").unwrap().contains(cause),
                "{strategy} {image}"
            );
        }
    }
}

#[test]
fn repeated_bad_releases_do_not_spread_without_rollback() {
    let mut world = World::new(json!({"replicas": 4, "rollout": {"autoRollback": false}}));

    for image in ["crash", "mute", "crash"] {
        world.deploy(image);
        world.run(60);
    }

    assert_eq!(world.images(), ["good:1", "good:1", "good:1", "crash"]);
}

#[test]
fn a_release_is_not_taken_back_to_one_whose_config_map_is_gone() {
    let mut world = eight();
    world.feedback.missing_reference = Some("ConfigMap app-1".into());

    world.deploy("crash");
    world.run(30);

    assert_eq!(world.deleted.len(), 1);
    assert!(
        world
            .condition("Stalled", "True")
            .unwrap()
            .contains("ConfigMap app-1 is gone")
    );
}

#[test]
fn nothing_is_taken_back_when_the_old_release_is_stuck_too() {
    let mut world = World::new(
        json!({"replicas": 4, "template": {"spec": {"containers": [{"name": "app", "image": "good:1"}]}}}),
    );
    world
        .pods
        .values_mut()
        .for_each(|pod| pod.image = "idle".into());

    world.deploy("idle");
    world.run(120);

    assert_eq!(world.deleted.len(), 1);
    assert!(
        world
            .condition("Stalled", "True")
            .unwrap()
            .contains("Nothing is taken back")
    );
}

#[test]
fn a_storm_or_an_unreadable_kafka_slows_a_rollout_to_one_pod_at_a_time() {
    for (storm, kafka_down) in [(true, false), (false, true)] {
        let mut world = eight();
        (world.storm, world.kafka_down) = (storm, kafka_down);
        world.run(5);

        world.deploy("good:2");
        world.run(180);

        assert_eq!(world.images(), ["good:2"; 8]);
        assert_eq!(world.most_down, 1);
    }
}

#[test]
fn a_pod_that_stays_pending_is_replaced_first_and_blocks_nothing() {
    let mut world = eight();
    world.unschedulable.push(Slot::Main(3));
    world.run(5);
    assert_eq!(world.members.len(), 7);

    world.deploy("good:2");
    world.run(60);

    assert_eq!(world.deleted[0], "Main(3)");
    assert_eq!(world.images(), ["good:2"; 8]);
}

#[test]
fn relief_pods_with_no_room_are_given_up() {
    let mut world = World::new(json!({"replicas": 2, "rollout": {"strategy": "Surge"}}));
    world.unschedulable.push(Slot::Relief(0));

    world.deploy("good:2");
    world.run(120);

    assert_eq!(world.images(), ["good:2"; 2]);
    assert_eq!(strategy(&world), Strategy::InPlace);
}

#[test]
fn a_pod_on_a_silent_node_is_covered_also_through_a_deploy() {
    let mut world = World::new(json!({}));
    world.pods.get_mut(&Slot::Main(0)).unwrap().view.node_lost = true;
    world.run(10);
    assert_eq!(world.images(), ["good:1", "good:1"]);

    world.deploy("good:2");
    world.run(60);
    assert_eq!(world.images(), ["good:1", "good:2"]);

    world.pods.get_mut(&Slot::Main(0)).unwrap().view.node_lost = false;
    world.run(30);
    assert_eq!((world.images(), world.members.len()), (vec!["good:2"], 1));
}

#[test]
fn a_relief_pod_stays_until_the_pod_that_it_covered_for_has_joined() {
    let mut world = World::new(
        json!({"template": {"spec": {"containers": [{"name": "app", "image": "slow"}]}}}),
    );
    let now = world.now;
    let lost = &mut world.pods.get_mut(&Slot::Main(0)).unwrap().view;
    (lost.node_lost, lost.deleted) = (true, Some(now));
    world.run(60);

    world.pods.get_mut(&Slot::Main(0)).unwrap().view.node_lost = false;
    world.run(60);

    assert_eq!((world.pods.len(), world.most_down), (1, 0));
}

#[test]
fn a_lone_pod_that_consumes_nothing_is_judged_by_its_predecessor() {
    let mut world = World::new(json!({"rollout": {"strategy": "InPlace"}}));

    world.deploy("idle");
    world.run(90);

    assert_eq!(world.images(), ["good:1"]);
}

#[test]
fn a_relief_pod_that_the_kubelet_has_evicted_is_made_anew() {
    let mut world = World::new(json!({}));
    world.deploy("good:2");
    world.run(1);
    let relief = world.pods.get_mut(&Slot::Relief(0)).unwrap();
    (relief.view.finished, relief.image) = (true, "mute".into());

    world.run(40);

    assert_eq!(world.images(), ["good:2"]);
}
