use super::*;
use crate::scaling::Policy;

fn twelve_partitions(load: Load) -> Scenario {
    Scenario {
        load,
        partitions: 12,
        skew: 0.0,
        app: Application::default(),
        policy: Policy::default(),
        seed: 1,
    }
}

#[test]
fn a_fixed_count_costs_its_pods_and_falls_behind_by_its_shortfall() {
    let scenario = twelve_partitions(Shape::Steady.draw(1000, 800.0, 1));

    let outcomes = scenario.run(&[Contender::Fixed(12), Contender::Fixed(4)]);

    assert_eq!(
        (outcomes[0].pod_seconds, outcomes[0].p99_delay_seconds),
        (12_000, 1.0)
    );
    assert!(
        (900.0..1250.0).contains(&outcomes[1].max_delay_seconds),
        "{}",
        outcomes[1].max_delay_seconds
    );
}

#[test]
fn the_keda_model_at_most_doubles_and_waits_out_its_window() {
    let mut group = Group::new(Application::default(), 12, 1, 1);
    let mut keda = Keda::new(KedaSetting::DEFAULT, &Policy::default());
    let mut changes = vec![(0, 1)];
    for second in 0..500 {
        keda.steer(&mut group);
        group.tick(&[if second < 50 { 20 } else { 0 }; 12]);
        changes.push((second, group.replicas()));
    }
    changes.dedup_by_key(|(_, replicas)| *replicas);

    assert_eq!(changes[1..4], [(14, 4), (29, 8), (44, 12)]);
    assert!(matches!(changes[4..], [(344..=374, 1)]), "{changes:?}");
}

#[test]
fn on_every_built_in_load_evenkeel_meets_the_target_with_fewer_pods_than_keda() {
    for &shape in <Shape as clap::ValueEnum>::value_variants() {
        let scenario = twelve_partitions(shape.draw(1800, 500.0, 1));
        let contenders = [Contender::Evenkeel, Contender::Keda(KedaSetting::DEFAULT)];

        let outcomes = scenario.run(&contenders);

        assert!(outcomes[0].p99_delay_seconds <= 30.0, "{shape:?}");
        assert!(
            3 * outcomes[0].pod_seconds < 2 * outcomes[1].pod_seconds,
            "{shape:?}"
        );
        assert_eq!(scenario.run(&contenders), outcomes);
    }
}

#[test]
fn the_chart_names_its_panels_and_scalers_even_with_no_messages() {
    let scenario = twelve_partitions(Load(vec![0.0]));

    let svg = chart::draw(&scenario, &scenario.run(&[Contender::Fixed(3)])).unwrap();

    for label in [
        "messages a second",
        "replicas",
        "longest wait",
        "fixed at 3",
    ] {
        assert!(svg.contains(label), "{label}");
    }
}
