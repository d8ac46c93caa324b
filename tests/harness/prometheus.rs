//! A real Prometheus, which scrapes the operator as the chart's ServiceMonitor says.

use std::fs::{File, read_to_string, write};
use std::path::Path;
use std::process::{Child, Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::cluster::{OPERATOR_NAMESPACE, name_of};
use super::command::{kubectl, run};
use super::scenario::Scenario;

/// The chart's monitoring object of this kind.
pub fn from_chart(kind: &str) -> Value {
    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/charts/evenkeel");
    let switches = ["serviceMonitor", "prometheusRule", "dashboard"]
        .map(|it| format!("--set=metrics.{it}.enabled=true"));
    let only = "--show-only=templates/monitoring.yaml";
    let text = run(Command::new("helm")
        .args(["template", "evenkeel", chart, only])
        .args(switches));
    let objects: Vec<Value> = serde_saphyr::from_multiple(&text).unwrap();
    objects
        .into_iter()
        .find(|object| object["kind"] == kind)
        .expect(kind)
}

pub fn write_rules(directory: &Path) {
    write(
        directory.join("rules.yaml"),
        from_chart("PrometheusRule")["spec"].to_string(),
    )
    .unwrap();
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    /// Its address is the word that follows `before` in its output.
    fn start(it: &Scenario, command: &mut Command, log: &Path, before: &str) -> Self {
        let file = File::create(log).unwrap();
        let process = command
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn();
        let process =
            process.unwrap_or_else(|error| panic!("{command:?}: {error}; see scripts/testbed.sh"));
        let mut server = Self {
            process,
            address: String::new(),
        };
        it.wait(&format!("{command:?} to listen"), || {
            let output = read_to_string(log).unwrap();
            assert!(server.process.try_wait().unwrap().is_none(), "{output}");
            let address = output
                .split_once(before)
                .and_then(|(_, rest)| rest.split_once(char::is_whitespace));
            address
                .map(|(address, _)| server.address = address.into())
                .is_some()
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub struct Prometheus {
    server: Server,
    /// Under kind, only the API server reaches a pod from here.
    _proxy: Server,
    _directory: TempDir,
}

/// The pods that the ServiceMonitor selects, labelled as the Prometheus operator labels them.
fn targets(monitor: &Value, proxy: &str) -> Vec<Value> {
    let selected = |kind: &str, labels: &Value| -> Vec<Value> {
        let pairs = labels.as_object().unwrap().iter();
        let pairs: Vec<_> = pairs
            .map(|(key, value)| format!("{key}={}", value.as_str().unwrap()))
            .collect();
        let list = run(&mut kubectl(&format!(
            "-n {OPERATOR_NAMESPACE} get {kind} -o json -l {}",
            pairs.join(",")
        )));
        serde_json::from_value(serde_json::from_str::<Value>(&list).unwrap()["items"].take())
            .unwrap()
    };
    let endpoint = &monitor["endpoints"][0];
    let service = &selected("services", &monitor["selector"]["matchLabels"])[0];
    let mut ports = service["spec"]["ports"].as_array().unwrap().iter();
    let port = &ports.find(|port| port["name"] == endpoint["port"]).unwrap()["port"];
    let target = |pod: &Value| {
        let (pod, path) = (name_of(pod), endpoint["path"].as_str().unwrap());
        let path = format!("/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{pod}:{port}/proxy{path}");
        json!({"targets": [proxy], "labels": {"__metrics_path__": path, "namespace": OPERATOR_NAMESPACE, "pod": pod}})
    };
    selected("pods", &service["spec"]["selector"])
        .iter()
        .map(target)
        .collect()
}

impl Prometheus {
    pub fn start(it: &Scenario) -> Self {
        let directory = TempDir::new().unwrap();
        let at = |name: &str| directory.path().join(name);
        let proxy = Server::start(
            it,
            &mut kubectl("proxy --port=0"),
            &at("proxy.log"),
            "serve on ",
        );
        let monitor = &from_chart("ServiceMonitor")["spec"];
        let scrape = json!({
            "job_name": "evenkeel",
            "honor_labels": monitor["endpoints"][0]["honorLabels"] == true,
            "static_configs": targets(monitor, &proxy.address),
        });
        let config = json!({
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [scrape],
        });
        write(at("config.yaml"), config.to_string()).unwrap();
        write_rules(directory.path());
        let mut command = Command::new("prometheus");
        command.current_dir(&directory).args([
            "--config.file=config.yaml",
            "--storage.tsdb.path=data",
            "--web.listen-address=127.0.0.1:0",
        ]);
        let server = Server::start(it, &mut command, &at("log"), "\"Listening on\" address=");
        it.wait("Prometheus", || {
            read_to_string(at("log"))
                .unwrap()
                .contains("Server is ready")
        });
        Self {
            server,
            _proxy: proxy,
            _directory: directory,
        }
    }

    fn ask(&self, how: &[&str], query: &str) -> Value {
        let url = format!("http://{}", self.server.address);
        let answer = run(Command::new("promtool")
            .args(["query", "--format=json"])
            .args(how)
            .args([&url, query]));
        serde_json::from_str(&answer).unwrap()
    }

    /// The series that the query has now.
    pub fn now(&self, query: &str) -> Vec<Value> {
        serde_json::from_value(self.ask(&["instant"], query)).unwrap()
    }

    /// Those that it has had in the last five minutes.
    pub fn lately(&self, query: &str) -> Vec<Value> {
        serde_json::from_value(self.ask(&["range", "--step=1s"], query)).unwrap()
    }
}
