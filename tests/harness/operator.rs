//! `evenkeel run` as a process with a kubeconfig, for one namespace. The chart's operator must be gone.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::thread::spawn;

use parking_lot::Mutex;
use serde_json::Value;

use super::command;

/// It is started again whenever it has been killed.
pub struct Operator(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    process: Option<Child>,
    kill_after_writes: bool,
    killed_after: Vec<String>,
    /// Of every run.
    log: Vec<Value>,
    /// Where the present run's part of it begins.
    run_began: usize,
    retired: bool,
}

impl Operator {
    pub fn alone(namespace: &str) -> Self {
        Self::alone_with(namespace, &[])
    }

    pub fn alone_with(namespace: &str, flags: &[&str]) -> Self {
        let flags = flags.iter().map(ToString::to_string);
        Self::start(flags.chain([format!("--namespace={namespace}")]).collect())
    }

    /// A leader and a standby.
    pub fn pair(namespace: &str) -> [Self; 2] {
        [(); 2].map(|()| {
            Self::start(vec![
                format!("--namespace={namespace}"),
                format!("--lease={namespace}"),
            ])
        })
    }

    fn start(arguments: Vec<String>) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        spawn(move || while run_until_killed(&arguments, &shared) {});
        Self(state)
    }

    pub fn kill_after_each_write(&self) {
        self.0.lock().kill_after_writes = true;
    }

    /// Which writes the kills follow is a race: the next write can land, unlogged, before the signal
    /// does. Only the first write after each wait for a pod is sure to be caught, so count those.
    #[track_caller]
    pub fn assert_was_killed_at_least(&self, times: usize) {
        let killed_after = self.0.lock().killed_after.clone();
        assert!(killed_after.len() >= times, "only after {killed_after:?}");
    }

    pub fn kill(&self) {
        self.0.lock().kill();
    }

    pub fn pid(&self) -> u32 {
        self.0.lock().process.as_ref().unwrap().id()
    }

    pub fn signal(&self, name: &str) {
        command::signal(self.pid(), name);
    }

    /// How it ended, if it did so by itself.
    pub fn exit(&self) -> Option<ExitStatus> {
        self.0.lock().process.as_mut()?.try_wait().unwrap()
    }

    /// The present run's entries with this message.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        let state = self.0.lock();
        let entries = state.log[state.run_began..].iter();
        entries
            .filter(|entry| entry["fields"]["message"] == message)
            .cloned()
            .collect()
    }

    /// As far as its log tells.
    pub fn leads(&self) -> bool {
        self.logged("leading").len()
            > self.logged("lost the lease; standing by").len() + self.logged("stopping").len()
    }
}

/// Returns whether the process was killed on purpose, and should be started again.
fn run_until_killed(arguments: &[String], shared: &Mutex<State>) -> bool {
    let (output, sink) = std::io::pipe().unwrap();
    {
        let mut state = shared.lock();
        if state.retired {
            return false;
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command
            .args(["run", "--listen=127.0.0.1:0", "--log-format=json"])
            .args(arguments);
        command
            .env("RUST_LOG", "info")
            .stdout(sink.try_clone().unwrap())
            .stderr(sink);
        state.process = Some(command.spawn().unwrap());
    }
    for line in BufReader::new(output).lines().map_while(Result::ok) {
        let entry = serde_json::from_str(&line).unwrap_or(Value::String(line));
        let mut state = shared.lock();
        if state.kill_after_writes && entry["fields"]["message"] == "wrote" {
            state
                .killed_after
                .push(entry["fields"]["step"].as_str().unwrap().to_owned());
            state.kill();
        }
        if state.process.is_none() {
            break;
        }
        state.log.push(entry);
    }
    shared.lock().process.is_none()
}

impl State {
    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
        self.run_began = self.log.len();
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.retired = true;
        state.kill();
        if std::thread::panicking() {
            eprintln!("killed after: {:?}", state.killed_after);
            let recent = &state.log[state.log.len().saturating_sub(30)..];
            recent.iter().for_each(|entry| eprintln!("{entry}"));
        }
    }
}
