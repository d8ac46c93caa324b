//! Other programs: kubectl, helm and the project's scripts.

use std::io::Write;
use std::process::{Command, Stdio};

pub fn script(name: &str) -> Command {
    Command::new(format!("{}/scripts/{name}", env!("CARGO_MANIFEST_DIR")))
}

/// What the command printed, or what it complained of.
pub fn attempt(command: &mut Command, input: &str) -> Result<String, String> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}

pub fn run(command: &mut Command) -> String {
    attempt(command, "").unwrap_or_else(|error| panic!("{command:?} failed: {error}"))
}

/// `arguments` is split at spaces.
pub fn kubectl(arguments: &str) -> Command {
    let mut command = Command::new("kubectl");
    command.args(arguments.split(' '));
    command
}

pub fn signal(pid: u32, name: &str) {
    run(Command::new("bash").args(["-c", &format!("kill -{name} {pid}")]));
}
