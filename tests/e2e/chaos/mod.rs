//! Faults of every kind under load, in an order drawn from a seed. These need the cluster to
//! themselves and the chart uninstalled. `scripts/chaos.sh` runs their long form.

mod churn;
mod faults;

use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::harness::broker::Broker;
use crate::harness::cluster::{CONSUMER_GROUP, condition, main_and_spare_node};
use crate::harness::measures;
use crate::harness::membership::Protocol;
use crate::harness::operator::Operator;
use crate::harness::scenario::Scenario;
use crate::setup::{PARTITIONS, group, group_on};
use faults::{FAULTS, Stage};

fn setting(variable: &str, default: u64) -> u64 {
    let parse = |text: String| {
        text.parse()
            .unwrap_or_else(|_| panic!("{variable} must be a whole number"))
    };
    std::env::var(variable).map_or(default, parse)
}

fn deploy(it: &mut Scenario, release: &str) {
    it.deploy(it.app(release).preferring_node(&main_and_spare_node()[1]));
}

#[test]
fn after_faults_in_mid_rollout_everything_is_consumed_and_the_group_settles_unaided() {
    let (seed, rounds) = (setting("CHAOS_SEED", 1), setting("CHAOS_ROUNDS", 1));
    let longest = setting("CHAOS_LONGEST_FAULT", 5);
    let mut rng = Rng::with_seed(seed);
    let protocol = [Protocol::Consumer, Protocol::Classic][seed as usize % 2];
    // librdkafka would otherwise find new partitions only after five minutes.
    let client =
        json!({"handOff": true, "properties": {"topic.metadata.refresh.interval.ms": 2000}});
    let mut it = group_on(Broker::private(), PARTITIONS, protocol).with(json!({"client": client}));
    let operators = Operator::pair(&it.id);
    deploy(&mut it, "v0");
    it.wait_settled("v0", 3);

    for round in 1..=rounds {
        let mut faults = FAULTS;
        rng.shuffle(&mut faults);
        let (mut release, mut replicas) = (String::new(), 0);
        for (step, (name, inflict)) in faults.into_iter().enumerate() {
            // So that the operator has something to get wrong.
            if step % 2 == 0 {
                (release, replicas) = (format!("v{round}.{step}"), rng.usize(2..=4));
                let strategy = rng.choice(["HandOff", "InPlace", "Surge"]);
                it.edit(json!({"replicas": replicas, "rollout": {"strategy": strategy}}));
                deploy(&mut it, &release);
            }
            let lasting = Duration::from_secs(rng.u64(1..=longest));
            println!(
                "{} seed {seed}, round {round}: {name} ({lasting:?})",
                jiff::Timestamp::now()
            );
            inflict(Stage {
                it: &mut it,
                operators: &operators,
                rng: &mut rng,
                lasting,
            });
        }
        it.wait_settled(&release, replicas);
    }

    it.assert_nothing_lost();
    let doubles = measures::double_readers(&it.journal.runs());
    assert_eq!(doubles, []);
    assert_eq!(operators.each_ref().map(Operator::exit), [None, None]);
}

#[test]
fn a_cluster_that_does_not_answer_delays_no_group_on_another() {
    let mut it = group(Protocol::Classic);
    let _operator = Operator::alone(&it.id);
    let silent = Broker::private();
    let names: Vec<_> = (0..20)
        .map(|number| format!("elsewhere-{number}"))
        .collect();
    silent.create_topic("orders", 1);
    for name in &names {
        let spec = json!({"kafka": {"bootstrapServers": silent.address()}, "groupId": name, "topics": ["orders"]});
        it.objects(CONSUMER_GROUP)
            .apply(name, json!({"spec": spec}));
    }
    let are_readable = |it: &Scenario, state: &str| {
        names
            .iter()
            .all(|name| condition(&it.groups.get(name), "KafkaReadable")["status"] == state)
    };
    it = it.started();
    it.wait("the others to be read", || are_readable(&it, "True"));
    let rebalances = it.rebalances();

    silent.freeze(true);
    it.roll_to("v2");
    assert_eq!(it.rebalances(), rebalances);
    it.change(json!({"replicas": 1}));
    it.wait_settled("v2", 1);

    it.wait("the others to say so", || are_readable(&it, "False"));
    assert_eq!(it.event_notes("Unreachable").len(), names.len());
    it.assert_no_session_timed_out();
    silent.freeze(false);
    it.wait("the others to recover", || are_readable(&it, "True"));
}
