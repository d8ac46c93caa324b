use kube::ResourceExt;
use serde_json::json;

use super::world::World;
use crate::api::PIN_ANNOTATION;
use crate::lag::PartitionId;
use crate::scaling::Hold;

#[test]
fn a_scale_in_removes_its_members_in_one_request() {
    let mut world = World::new(json!({"replicas": 8}));

    world.group.spec.replicas = 3;
    world.run(2);

    assert_eq!((world.members.len(), world.rebalances), (3, 1));
}

#[test]
fn no_member_is_removed_while_kafka_cannot_be_read() {
    let mut world = World::new(json!({"replicas": 4}));
    world.kafka_down = true;

    world.group.spec.replicas = 2;
    world.run(20);
    assert_eq!(world.members.len(), 4);

    world.kafka_down = false;
    world.run(1);
    assert_eq!(world.members.len(), 2);
}

#[test]
fn a_pin_overrides_every_floor_until_it_is_removed() {
    let mut world = World::new(json!({"replicas": 3, "autoscaling": {"minReplicas": 2}}));

    world
        .group
        .annotations_mut()
        .insert(PIN_ANNOTATION.into(), "0".into());
    world.run(5);
    assert_eq!((world.pods.len(), &world.status.sleep), (0, &None));

    world.group.annotations_mut().clear();
    world.run(5);
    assert_eq!(world.pods.len(), 3);
}

#[test]
fn a_mistyped_pin_changes_nothing() {
    let mut world = World::new(json!({"replicas": 3}));

    world
        .group
        .annotations_mut()
        .insert(PIN_ANNOTATION.into(), "none".into());
    world.group.spec.replicas = 5;
    world.run(5);

    assert_eq!(world.pods.len(), 3);
    assert!(
        world
            .condition("Stalled", "True")
            .unwrap()
            .contains(PIN_ANNOTATION)
    );
}

#[test]
fn dropping_autoscaling_keeps_the_count_until_one_is_stated() {
    let mut world = World::new(json!({"autoscaling": {"minReplicas": 4}}));

    world.group.spec.autoscaling = None;
    world.run(5);
    assert_eq!(world.pods.len(), 4);

    let applied = json!({"spec": {"replicas": 1}}).to_string();
    world.group.annotations_mut().insert(
        "kubectl.kubernetes.io/last-applied-configuration".into(),
        applied,
    );
    world.run(5);
    assert_eq!(world.pods.len(), 1);
}

#[test]
fn with_status_lost_the_count_is_the_present_one() {
    let mut world = World::new(json!({"autoscaling": {"minReplicas": 4}}));
    world.group.spec.autoscaling.as_mut().unwrap().min_replicas = 1;

    world.status = Default::default();
    world.restart_operator();
    world.run(30);

    assert_eq!((world.pods.len(), world.deleted.len()), (4, 0));
}

#[test]
fn the_fallback_is_a_floor_only_once_an_outage_has_lasted() {
    let mut world = World::new(json!({"autoscaling": {"fallbackReplicas": 3}}));
    world.kafka_down = true;

    world.run(8);
    assert_eq!(world.pods.len(), 1);
    world.run(4);
    assert_eq!(world.pods.len(), 3);
}

#[test]
fn a_schedule_raises_the_count_when_it_starts() {
    let schedule =
        json!({"start": "1 0 * * *", "end": "0 1 * * *", "timeZone": "UTC", "replicas": 5});
    let mut world = World::new(json!({"autoscaling": {"schedules": [schedule]}}));
    assert_eq!(world.pods.len(), 1);

    world.run(15);

    assert_eq!(world.pods.len(), 5);
    assert_eq!(world.status.last_scaling.unwrap().reason, "Schedule");
}

#[test]
fn a_stuck_partition_is_named_with_its_offset_and_its_pod() {
    let mut world = World::new(json!({"autoscaling": {"minReplicas": 2}}));
    let partition = PartitionId {
        topic: "orders".into(),
        index: 3,
    };

    world.advice.hold = Some(Hold::StuckPartition {
        partition,
        offset: 70,
        others: 0,
    });
    world.run(1);

    let message = world.condition("ScalingHelps", "False").unwrap();
    assert!(
        message.contains("orders-3 is stuck at offset 70") && message.contains("Pod Main(1)"),
        "{message}"
    );
}
