//! The Java agent on each JVM and client version, in plain processes. `make clients` fetches those.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::harness::broker::Broker;
use crate::harness::command::run;
use crate::harness::membership::Protocol::{self, Classic, Consumer};
use crate::harness::scenario::Scenario;
use crate::setup::group_on;

macro_rules! matrix {
    ($($name:ident: $java:literal, $clients:literal, $protocol:expr $(, $traced:ident)?;)+) => {$(
        #[test]
        #[ignore = "make clients"]
        fn $name() {
            let traced = !stringify!($($traced)?).is_empty();
            keeps_ids_and_hands_off(Stage::new($java, $clients, $protocol, traced));
        }
    )+};
}

matrix! {
    java_8_clients_3_0: 8, "3.0.2", Classic;
    java_11_clients_3_0: 11, "3.0.2", Classic;
    java_11_clients_4_4: 11, "4.4.0", Classic;
    java_11_clients_4_0_kip_848: 11, "4.0.2", Consumer;
    java_17_clients_3_3: 17, "3.3.2", Classic;
    java_17_clients_3_7: 17, "3.7.2", Classic;
    java_21_clients_3_6: 21, "3.6.2", Classic;
    java_21_clients_3_9: 21, "3.9.2", Classic;
    java_21_clients_4_1_kip_848: 21, "4.1.2", Consumer;
    java_25_clients_3_0: 25, "3.0.2", Classic;
    java_25_clients_4_4_kip_848: 25, "4.4.0", Consumer;
    java_11_clients_3_6_beside_opentelemetry: 11, "3.6.2", Classic, traced;
    java_25_clients_4_4_beside_opentelemetry: 25, "4.4.0", Classic, traced;
}

fn keeps_ids_and_hands_off(stage: Stage) {
    let it = &stage.it;
    let mut first = stage.start(1, "", &stage.settings());
    stage.wait_reading(&first);
    let group = it.membership();
    assert_eq!(group.protocol, stage.protocol);
    assert!(group.protocol == Consumer || group.assignor == "cooperative-sticky");
    let (ids, rebalances) = (stage.instance_ids(), it.rebalances());
    assert_eq!(ids.iter().flatten().count(), 2);
    let other = it.broker.describe(&stage.other_group()).unwrap();
    assert_eq!(
        (&*other.assignor, &other.members[0].instance_id),
        ("range", &None)
    );

    writeln!(first.child.stdin.as_ref().unwrap(), "again").unwrap();
    it.wait("new consumers", || first.count("consumers made") == 2);
    stage.wait_reading(&first);

    let members = it.membership().members;
    let mut abandoned = stage.start(2, "600 127.0.0.1 pod-1", &stage.settings());
    stage.wait_for_answer(2);
    abandoned.stop(it);
    let successor = stage.start(3, "600 127.0.0.1 pod-1", &stage.settings());
    stage.wait_for_answer(3);
    assert_eq!(it.membership().members, members);
    assert_eq!(stage.own_records(&successor), [""; 0]);

    std::fs::write(stage.cue(1), "600").unwrap();
    first.stop(it);
    stage.wait_reading(&successor);

    assert_eq!(successor.count("the predecessor has left"), 1);
    assert_eq!((stage.instance_ids(), it.rebalances()), (ids, rebalances));
    let all = [&first, &abandoned, &successor]
        .map(|it| stage.own_records(it))
        .concat();
    assert_eq!(
        all.iter().collect::<BTreeSet<_>>().len(),
        all.len(),
        "duplicates"
    );
    assert!(
        !stage.traced || successor.count("CONSUMER [tracer") > 0,
        "no spans"
    );
    assert_eq!(successor.count("not fully warm"), 0);
}

#[test]
#[ignore = "make clients"]
fn an_agent_that_cannot_read_its_settings_leaves_the_application_as_it_was() {
    let stage = Stage::new(25, "4.4.0", Classic, false);

    let process = stage.start(1, "600", "group=\\uZZZZ");

    stage.wait_reading(&process);
    assert_eq!(process.count("evenkeel agent: not attached"), 1);
    assert_eq!(stage.it.membership().assignor, "range");
    assert_eq!(stage.instance_ids(), [None].into());
}

struct Stage {
    it: Scenario,
    java: u32,
    clients: &'static str,
    protocol: Protocol,
    traced: bool,
    port: u16,
}

impl Stage {
    fn new(java: u32, clients: &'static str, protocol: Protocol, traced: bool) -> Self {
        let it = group_on(Broker::shared(), 2, protocol);
        it.add_topic(&format!("{}-b", it.id), 2);
        it.add_topic(&format!("other-{}", it.id), 1);
        let free = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = free.local_addr().unwrap().port();
        Self {
            it,
            java,
            clients,
            protocol,
            traced,
            port,
        }
    }

    /// As released pod templates have them, which later agents must still understand.
    fn settings(&self) -> String {
        let by_protocol = match self.protocol {
            Classic => {
                "unset=group.remote.assignor\nset.group.protocol=classic\n\
                set.partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
            }
            Consumer => {
                "unset=partition.assignment.strategy,heartbeat.interval.ms\nset.group.protocol=consumer"
            }
        };
        let group = &self.it.id;
        format!("group={group}\nleftToStreams=\nset.group.instance.id=app-0.token\n{by_protocol}")
    }

    fn other_group(&self) -> String {
        self.it.id.replace('-', "_")
    }

    fn cue(&self, pod: u8) -> PathBuf {
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("cue-{}-{pod}", self.it.id))
    }

    /// Process N listens at 127.0.0.N, as pods share a port and differ in address.
    fn start(&self, pod: u8, cue: &str, settings: &str) -> Process {
        let (id, cache) = (&self.it.id, std::env::var("EVENKEEL_CACHE").unwrap());
        let tools = format!("{cache}/tools");
        let agent = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/agent/target/evenkeel-agent.jar"
        );
        std::fs::write(self.cue(pod), cue).unwrap();
        let (output, writer) = std::io::pipe().unwrap();
        let mut java = Command::new(format!("{tools}/conda/openjdk-{}/bin/java", self.java));
        if self.traced {
            java.env(
                "JAVA_TOOL_OPTIONS",
                format!("\"-javaagent:{tools}/opentelemetry/opentelemetry-javaagent-2.34.0.jar\""),
            )
            .env("OTEL_TRACES_EXPORTER", "console")
            .envs(["METRICS", "LOGS"].map(|kind| (format!("OTEL_{kind}_EXPORTER"), "none")));
        }
        let child = java
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"])
            .arg(format!(
                "{tools}/probe:{tools}/kafka-clients-{}/*",
                self.clients
            ))
            .args([
                "probe.Probe",
                &format!("{id}:{id}"),
                &format!("{id}:{id}-b"),
            ])
            .arg(format!("{}:other-{id}", self.other_group()))
            .env("BROKERS", self.it.broker.address())
            .env("_JAVA_OPTIONS", format!("\"-javaagent:{agent}\""))
            .env("EVENKEEL_AGENT", settings)
            .env("EVENKEEL_HAND_OFF_FILE", self.cue(pod))
            .env("EVENKEEL_HAND_OFF_HOST", format!("127.0.0.{pod}"))
            .env("EVENKEEL_HAND_OFF_PORT", self.port.to_string())
            .env("EVENKEEL_HAND_OFF_ID", format!("pod-{pod}"))
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .expect("this JDK is missing: run scripts/clients.sh install");
        let lines = Arc::<Mutex<Vec<String>>>::default();
        let shared = lines.clone();
        std::thread::spawn(move || {
            let output = BufReader::new(output).lines().map_while(Result::ok);
            output.for_each(|line| shared.lock().push(line));
        });
        Process { child, lines }
    }

    fn wait_for_answer(&self, pod: u8) {
        self.it.wait("an answer on the hand-off port", || {
            TcpStream::connect((format!("127.0.0.{pod}"), self.port)).is_ok_and(|door| {
                let greeting = BufReader::new(door).lines().next();
                greeting.is_some_and(|line| line.is_ok_and(|line| line == format!("pod-{pod}")))
            })
        });
    }

    #[track_caller]
    fn wait_reading(&self, process: &Process) {
        let id = &self.it.id;
        for topic in [id.clone(), format!("{id}-b"), format!("other-{id}")] {
            let line = format!("processed {topic} 0 ");
            let before = process.count(&line);
            self.it.wait(&line, || process.count(&line) > before);
        }
        self.it
            .wait("a stable group", || self.it.membership().state == "Stable");
    }

    fn own_records(&self, process: &Process) -> Vec<String> {
        let (lines, start) = (process.lines.lock(), format!("processed {}", self.it.id));
        lines
            .iter()
            .filter(|it| it.starts_with(&start))
            .cloned()
            .collect()
    }

    fn instance_ids(&self) -> BTreeSet<Option<String>> {
        let members = self.it.membership().members;
        members.into_iter().map(|it| it.instance_id).collect()
    }
}

struct Process {
    child: Child,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Process {
    fn count(&self, phrase: &str) -> usize {
        self.lines
            .lock()
            .iter()
            .filter(|it| it.contains(phrase))
            .count()
    }

    #[track_caller]
    fn stop(&mut self, it: &Scenario) {
        run(Command::new("bash").args(["-c", &format!("kill {}", self.child.id())]));
        it.wait("an exit on SIGTERM", || {
            self.child.try_wait().unwrap().is_some()
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let lines = self.lines.lock();
            let notable = lines.iter().filter(|it| !it.starts_with("processed"));
            notable.take(60).for_each(|line| eprintln!("{line}"));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
