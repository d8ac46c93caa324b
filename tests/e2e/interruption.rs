//! `evenkeel run` as a process with a kubeconfig, killed after each of its writes.
//! These need the chart to be uninstalled.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::Arc;
use std::thread::spawn;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::harness::command::run;
use crate::harness::membership::Protocol;
use crate::harness::scenario::Scenario;
use crate::harness::{measures, now};
use crate::setup::{group, strategy};

under_both_protocols!(
    an_in_place_rollout_finishes_the_same_way,
    a_surge_finishes_the_same_way,
    a_scale_in_finishes_the_same_way,
    a_bad_release_is_still_taken_back,
);

/// An operator for one namespace, started again whenever it has been killed.
struct Operator(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    process: Option<Child>,
    kill_after_writes: bool,
    killed_after: Vec<String>,
    log: Vec<String>,
    retired: bool,
}

impl Operator {
    fn start(namespace: &str) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let (shared, namespace) = (state.clone(), namespace.to_owned());
        spawn(move || while run_until_killed(&namespace, &shared) {});
        Self(state)
    }

    fn kill_after_each_write(&self) {
        self.0.lock().kill_after_writes = true;
    }

    #[track_caller]
    fn assert_was_killed_after(&self, steps: &[&str]) {
        let killed_after = self.0.lock().killed_after.clone();
        for step in steps {
            assert!(
                killed_after.iter().any(|it| it == step),
                "no {step:?} in {killed_after:?}"
            );
        }
    }
}

/// Returns whether the process was killed on purpose, and should be started again.
fn run_until_killed(namespace: &str, shared: &Mutex<State>) -> bool {
    let (output, sink) = std::io::pipe().unwrap();
    {
        let mut state = shared.lock();
        if state.retired {
            return false;
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command.args([
            "run",
            "--namespace",
            namespace,
            "--listen=127.0.0.1:0",
            "--log-format=json",
        ]);
        command
            .env("RUST_LOG", "info")
            .stdout(sink.try_clone().unwrap())
            .stderr(sink);
        state.process = Some(command.spawn().unwrap());
    }
    for line in BufReader::new(output).lines().map_while(Result::ok) {
        let entry: Value = serde_json::from_str(&line).unwrap_or_default();
        let mut state = shared.lock();
        state.log.push(line);
        if state.kill_after_writes && entry["fields"]["message"] == "wrote" {
            state.kill();
            state
                .killed_after
                .push(entry["fields"]["step"].as_str().unwrap().to_owned());
            return true;
        }
    }
    false
}

impl State {
    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.retired = true;
        state.kill();
        if std::thread::panicking() {
            let recent = &state.log[state.log.len().saturating_sub(30)..];
            eprintln!(
                "killed after: {:?}\n{}",
                state.killed_after,
                recent.join("\n")
            );
        }
    }
}

fn started(it: Scenario) -> (Scenario, Operator) {
    let operator = Operator::start(&it.id);
    (it.started(), operator)
}

/// Rolls once undisturbed and once with the operator being killed, and compares the pods made.
fn roll_twice(it: &mut Scenario, operator: &Operator) {
    it.roll_to("v2");
    operator.kill_after_each_write();
    it.roll_to("v3");

    let (undisturbed, disturbed) = (it.pods_created("v2"), it.pods_created("v3"));
    assert_eq!(
        disturbed.len(),
        undisturbed.len(),
        "{disturbed:?}, not {undisturbed:?}"
    );
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

fn an_in_place_rollout_finishes_the_same_way(protocol: Protocol) {
    let (mut it, operator) = started(group(protocol));
    let (began, rebalances) = (now(), it.rebalances());

    roll_twice(&mut it, &operator);

    operator.assert_was_killed_after(&["status", "StatefulSet", "delete pod"]);
    assert_eq!(it.rebalances(), rebalances);
    assert_eq!(measures::moves(&it.journal.runs(), began..), 0);
}

fn a_surge_finishes_the_same_way(protocol: Protocol) {
    let it = group(protocol)
        .with(json!({"replicas": 2}))
        .with(strategy("Surge"));
    let (mut it, operator) = started(it);

    roll_twice(&mut it, &operator);

    operator.assert_was_killed_after(&["create pod", "delete pod", "remove members"]);
}

fn a_scale_in_finishes_the_same_way(protocol: Protocol) {
    let (mut it, operator) = started(group(protocol));
    operator.kill_after_each_write();

    it.change(json!({"replicas": 1}));

    it.wait_settled("v1", 1);
    operator.assert_was_killed_after(&["StatefulSet", "remove members"]);
    assert_eq!(it.pods_created("v1").len(), 3);
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

fn a_bad_release_is_still_taken_back(protocol: Protocol) {
    let (mut it, operator) = started(group(protocol));
    operator.kill_after_each_write();

    it.deploy(it.app("bad").crashing());

    it.wait_condition("Stalled", "True", "BadRelease");
    it.wait_whole("v1", 3);
    assert_eq!(
        (it.pods_created("bad").len(), it.pods_created("v1").len()),
        (1, 4)
    );
    it.assert_each_message_processed_once();
}

#[test]
fn sigterm_ends_the_operator_cleanly() {
    let (it, operator) = started(group(Protocol::Classic).with(json!({"replicas": 1})));
    let pid = operator.0.lock().process.as_ref().unwrap().id();

    run(Command::new("bash").args(["-c", &format!("kill -TERM {pid}")]));

    let exit = || {
        operator
            .0
            .lock()
            .process
            .as_mut()
            .unwrap()
            .try_wait()
            .unwrap()
    };
    it.wait("the operator to exit", || exit().is_some());
    assert_eq!(exit().unwrap().code(), Some(0));
}
