//! Each fault is over, though not its consequences, when its function returns.

use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use kafka_protocol::messages::create_partitions_request::CreatePartitionsTopic;
use kafka_protocol::messages::{
    ApiKey, CreatePartitionsRequest, CreatePartitionsResponse, TopicName,
};

use crate::harness::broker::text;
use crate::harness::cluster::main_and_spare_node;
use crate::harness::command::{run, script};
use crate::harness::load::Load;
use crate::harness::operator::Operator;
use crate::harness::scenario::Scenario;

pub struct Stage<'a> {
    pub it: &'a mut Scenario,
    pub operators: &'a [Operator; 2],
    pub rng: &'a mut Rng,
    pub lasting: Duration,
}

type Fault = (&'static str, fn(Stage));

pub const FAULTS: [Fault; 8] = [
    ("kill the operator", kill_the_operator),
    ("freeze the operator", freeze_the_operator),
    ("restart the API server", restart_the_api_server),
    ("black-hole the broker", black_hole_the_broker),
    ("stop a node", stop_a_node),
    ("kill consumers", kill_consumers),
    ("add partitions", add_partitions),
    ("recreate the topic", recreate_the_topic),
];

impl Stage<'_> {
    fn leader(&self) -> &Operator {
        let mut leader = None;
        self.it.wait("a leader", || {
            leader = self.operators.iter().find(|operator| operator.leads());
            leader.is_some()
        });
        leader.unwrap()
    }

    fn produce_to(&mut self, partitions: i32) {
        self.it.load = Load::new(&self.it.broker.address());
        self.it.load.add_topic(&self.it.id, partitions);
        self.it.load.set_rate(2.0);
    }
}

fn kill_the_operator(stage: Stage) {
    stage.leader().kill();
    sleep(stage.lasting);
}

fn freeze_the_operator(stage: Stage) {
    let leader = stage.leader();
    leader.signal("STOP");
    sleep(stage.lasting);
    leader.signal("CONT");
}

fn restart_the_api_server(_: Stage) {
    run(script("cluster.sh").arg("api-restart"));
}

/// The kernel still accepts its connections, and nothing answers on them.
fn black_hole_the_broker(stage: Stage) {
    stage.it.broker.freeze(true);
    sleep(stage.lasting);
    stage.it.broker.freeze(false);
}

fn stop_a_node(stage: Stage) {
    let power =
        |command: &str| run(script("cluster.sh").args([command, &main_and_spare_node()[1]]));
    power("node-stop");
    sleep(stage.lasting);
    power("node-start");
}

fn kill_consumers(stage: Stage) {
    let journal = &stage.it.journal;
    stage
        .it
        .wait("a consumer", || journal.count(|run| run.is_live()) > 0);
    let mut spare = false;
    for run in journal.runs().iter().filter(|run| run.is_live()) {
        if !spare {
            run.signal("KILL");
        }
        spare = stage.rng.bool();
    }
    sleep(stage.lasting);
}

fn add_partitions(mut stage: Stage) {
    let count = stage.it.load.partitions() as i32 + 2;
    let topic = CreatePartitionsTopic::default().with_name(TopicName(text(&stage.it.id)));
    let topics = vec![topic.with_count(count).with_assignments(None)];
    let request = CreatePartitionsRequest::default()
        .with_topics(topics)
        .with_timeout_ms(60_000);
    let reply: CreatePartitionsResponse = stage
        .it
        .broker
        .ask(ApiKey::CreatePartitions, 2, request)
        .unwrap();
    assert_eq!(reply.results[0].error_code, 0, "{reply:?}");
    stage.it.load.finish();
    stage.produce_to(count);
    sleep(stage.lasting);
}

/// What a deleted topic held cannot be consumed later, so it is accounted for first.
fn recreate_the_topic(mut stage: Stage) {
    let (it, count) = (&stage.it, stage.it.load.partitions() as i32);
    it.assert_nothing_lost();
    it.broker.delete_topic(&it.id);
    it.broker.create_topic(&it.id, count);
    it.journal.forget_messages();
    stage.produce_to(count);
    sleep(stage.lasting);
}
