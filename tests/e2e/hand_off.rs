//! Rollouts by hand-off, undisturbed and with a fault at each step.

use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::json;

use crate::harness::app::App;
use crate::harness::cluster::SERVICE;
use crate::harness::journal::Run;
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::harness::{measures, now};
use crate::setup::{assert_mentions, handing_off};

/// A partition that has waited this long has waited for a pod to start.
const START: u64 = 6;

under_both_protocols!(
    slow_starters_roll_with_no_rebalance_and_no_wait,
    a_killed_predecessor_and_a_killed_stand_in_are_both_succeeded,
    when_packets_between_pods_are_dropped_the_operator_passes_each_turn_on,
);

fn slow(app: App) -> App {
    app.starting_in(START)
}

fn lone(protocol: Protocol) -> Scenario {
    handing_off(protocol).with(json!({"replicas": 1}))
}

fn is_stand_in(run: &Run) -> bool {
    run.pod.contains("relief")
}

impl Scenario {
    /// The name of the pod, once one has a live process like that.
    #[track_caller]
    fn wait_run(&self, what: &str, wanted: impl Fn(&Run) -> bool) -> String {
        let find = || {
            let runs = self.journal.runs();
            let found = runs.iter().find(|run| run.is_live() && wanted(run));
            found.map(|run| run.pod.clone())
        };
        self.wait(what, || find().is_some());
        find().unwrap()
    }
}

fn slow_starters_roll_with_no_rebalance_and_no_wait(protocol: Protocol) {
    let mut it = handing_off(protocol).started();
    let (began, rebalances) = (now(), it.rebalances());

    it.deploy(slow(it.app("v2")));

    it.wait_settled("v2", 3);
    assert_eq!(it.status()["rollout"]["strategy"], "HandOff");
    assert_eq!(it.rebalances(), rebalances);
    assert_eq!(measures::moves(&it.journal.runs(), began..), 0);
    assert!(it.longest_gap(began) < START as f64);
    it.assert_one_reader_for_each_id();
    it.assert_each_message_processed_once();
}

fn a_killed_predecessor_and_a_killed_stand_in_are_both_succeeded(protocol: Protocol) {
    // The shell outlasts its grace period and passes no signal on, so the consumer reads until it is killed.
    let deaf = |app: App| {
        app.after("trap '' TERM; consumer & wait; exit")
            .pod(json!({"terminationGracePeriodSeconds": 4}))
    };
    let mut it = lone(protocol).started_as(deaf);

    it.deploy(it.app("v2"));
    let stand_in = it.wait_run("the stand-in to read", |run| {
        is_stand_in(run) && !run.reading.is_empty()
    });
    it.journal.kill(&stand_in);

    it.wait_settled("v2", 1);
    it.assert_one_reader_for_each_id();
    it.assert_no_session_timed_out();
    it.assert_nothing_lost();
}

#[test]
fn a_predecessor_that_restarts_while_its_stand_in_waits_does_not_read_beside_it() {
    // Never ready, so the operator does not stop the predecessor itself.
    let probe = json!({"readinessProbe": {"tcpSocket": {"port": 1}}});
    let mut it = lone(Protocol::Classic).started();
    it.deploy(it.app("v2").container(probe));
    it.wait_run("the stand-in to wait", |run| {
        is_stand_in(run) && run.said("\"started\"")
    });
    it.assert_holds(2, "the old pod reads", || it.is_reading("v1", 1));

    it.journal.signal("app-0", "TERM");

    it.wait("its next process to read", || {
        it.journal
            .count(|run| run.pod == "app-0" && !run.processed.is_empty())
            == 2
    });
    it.assert_one_reader_for_each_id();
    it.assert_each_message_processed_once();
}

fn when_packets_between_pods_are_dropped_the_operator_passes_each_turn_on(protocol: Protocol) {
    roll_with_no_way_between_pods(protocol, |app| {
        app.after("ip rule add sport $EVENKEEL_HAND_OFF_PORT blackhole || exit")
            .container(json!({"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}, "runAsUser": 0}}))
    });
}

#[test]
fn when_connections_between_pods_are_refused_the_operator_passes_each_turn_on() {
    roll_with_no_way_between_pods(Protocol::Classic, |app| {
        app.after("export EVENKEEL_HAND_OFF_HOST=127.0.0.1")
    });
}

fn roll_with_no_way_between_pods(protocol: Protocol, cut_off: fn(App) -> App) {
    let unreachable = |app| cut_off(app).with_readiness_probe();

    let mut it = lone(protocol).started_as(unreachable);
    let rebalances = it.rebalances();

    it.deploy(unreachable(it.app("v2")));

    it.wait_settled("v2", 1);
    assert_mentions(&it.wait_event("HandOffBlocked"), "network policies");
    assert_eq!(it.rebalances(), rebalances);
    it.assert_one_reader_for_each_id();
    it.assert_each_message_processed_once();
}

#[test]
fn a_release_that_crashes_or_finds_no_room_takes_no_partition() {
    let it = lone(Protocol::Classic).with(json!({"rollout": {"progressDeadline": "40s"}}));
    let id = it.id.clone();
    let mut it = it.started();
    let began = now();

    it.deploy(it.app("bad").crashing());
    let cause = it.wait_condition("Stalled", "True", "BadRelease");
    it.wait_whole("v1", 1);
    assert_mentions(&cause, "exit code 1");
    assert_eq!(it.longest_gap(began), 0.0);

    it.deploy(it.app("v2").needing_room(&id));
    it.wait_event("NoRoomToSurge");
    assert_eq!(it.journal.count(|run| run.release == "v2"), 0);
    it.set_room(1);
    it.wait_settled("v2", 1);
    it.assert_one_reader_for_each_id();
    it.assert_each_message_processed_once();
}

#[test]
fn a_new_spec_and_a_scale_out_take_over_in_mid_hand_off() {
    let mut it = handing_off(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .started();
    it.deploy(it.app("v2"));
    it.wait_run("the stand-in to read", |run| {
        is_stand_in(run) && !run.reading.is_empty()
    });

    it.edit(json!({"replicas": 3}));
    it.roll_to("v3");
    // The cue that this pod last waited for must not hold up its next process.
    it.journal.signal("app-0", "TERM");
    it.wait("its next process to read", || {
        it.journal
            .count(|run| run.pod == "app-0" && run.release == "v3" && !run.processed.is_empty())
            == 2
    });

    it.assert_one_reader_for_each_id();
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

#[test]
fn a_lone_pod_stays_reachable_through_its_service() {
    // As under a Deployment, a server has to outlast the news that it is going.
    let server = |app: App| {
        let linger = json!({"lifecycle": {"preStop": {"sleep": {"seconds": 3}}}});
        app.with_readiness_probe().container(linger)
    };
    let mut it = lone(Protocol::Classic)
        .with(json!({"readinessGate": true}))
        .started_as(server);
    let spec = json!({"selector": {"app": "consumer"}, "ports": [{"port": 8080}]});
    let service = it.objects(SERVICE).apply("web", json!({"spec": spec}));
    let ip = service["spec"]["clusterIP"].as_str().unwrap();
    let address = SocketAddr::new(ip.parse().unwrap(), 8080);
    let is_reachable = || TcpStream::connect_timeout(&address, Duration::from_secs(5)).is_ok();
    it.wait("the Service", is_reachable);

    it.deploy(server(it.app("v2").starting_in(3)));

    it.wait("the rollout", || {
        assert!(is_reachable(), "the Service refused a connection");
        it.is_whole("v2", 1)
    });
    it.assert_each_message_processed_once();
}
