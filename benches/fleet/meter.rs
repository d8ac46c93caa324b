//! Measures the broker, the control plane and a contender over one span of time.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::harness::command;
use crate::processes::{Processes, machine_ticks};
use crate::traffic::Traffic;

/// The only requests that the benchmark makes while it measures.
const OWN_REQUESTS: [&str; 2] = ["Produce", "OffsetCommit"];
/// The controller's and the broker's own, and second counts of fetches.
const OTHER_COUNTS: [&str; 3] = ["BrokerHeartbeat", "FetchConsumer", "FetchFollower"];

/// CPU is in seconds a minute.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// The median resident size, and that of anonymous memory at the end.
    pub mebibytes: f64,
    pub anonymous_mebibytes: f64,
    pub cpu: f64,
    pub control_plane_cpu: f64,
    pub broker_cpu: f64,
    pub connections: usize,
    pub messages_per_second: f64,
    /// The part of all cores' time that was not idle.
    pub machine_busy: f64,
}

pub struct Meter {
    broker: Processes,
    control_plane: Processes,
    jmx_url: String,
}

impl Meter {
    pub fn new(traffic: &Traffic) -> Self {
        let broker = Processes::of_broker(traffic.broker.port);
        let jcmd = |order: &str| {
            command::run(Command::new("jcmd").args([&broker.0[0].to_string(), order]))
        };
        jcmd("ManagementAgent.start_local");
        let status = jcmd("ManagementAgent.status");
        let mut words = status.split_whitespace();
        let url = words.find(|word| word.starts_with("service:jmx:"));
        Self {
            jmx_url: url.expect("the broker's JVM gives no JMX address").into(),
            broker,
            control_plane: Processes::of_control_plane(),
        }
    }

    pub fn measure(&self, traffic: &Traffic, own: &Processes, span: Duration) -> Usage {
        let read = || {
            let [busy, all] = machine_ticks();
            let [own, control_plane, broker] =
                [own, &self.control_plane, &self.broker].map(Processes::cpu_seconds);
            [
                own,
                control_plane,
                broker,
                busy,
                all,
                traffic.messages() as f64,
            ]
        };
        let (before, began) = (read(), Instant::now());
        let mut sizes = vec![];
        while began.elapsed() < span {
            sleep(Duration::from_secs(1));
            sizes.push(own.mebibytes("VmRSS"));
        }
        let (after, seconds) = (read(), began.elapsed().as_secs_f64());
        traffic.assert_flowing();
        let [cpu, control_plane, broker, busy, all, messages] =
            std::array::from_fn(|index| (after[index] - before[index]) / seconds);
        sizes.sort_by(f64::total_cmp);
        Usage {
            mebibytes: sizes[sizes.len() / 2],
            anonymous_mebibytes: own.mebibytes("RssAnon"),
            cpu: 60.0 * cpu,
            control_plane_cpu: 60.0 * control_plane,
            broker_cpu: 60.0 * broker,
            connections: own.connections(traffic.broker.port),
            messages_per_second: messages,
            machine_busy: busy / all,
        }
    }

    /// How many requests the broker has had from contenders, by its own count, and when that was.
    pub fn requests(&self) -> (f64, Instant) {
        let sizes = "kafka.network:type=RequestMetrics,name=RequestBytes,request=*";
        let report = command::run(
            command::script("kafka.sh")
                .args([
                    "java",
                    "org.apache.kafka.tools.JmxTool",
                    "--one-time",
                    "true",
                ])
                .args(["--jmx-url", &self.jmx_url, "--object-name", sizes])
                .args(["--attributes", "Count", "--report-format", "tsv"]),
        );
        let count = |line: &str| {
            let (_, rest) = line.split_once(",request=")?;
            let kind = rest.split([',', ':']).next()?;
            let counts = !OWN_REQUESTS.contains(&kind) && !OTHER_COUNTS.contains(&kind);
            rest.rsplit('\t')
                .next()?
                .parse::<f64>()
                .ok()
                .filter(|_| counts)
        };
        let counts = report.lines().filter_map(count).reduce(|a, b| a + b);
        (counts.expect("JmxTool reported nothing"), Instant::now())
    }
}
