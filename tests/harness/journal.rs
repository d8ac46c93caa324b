//! What the consumers themselves did. Each container sends its output here (see `pod.sh`), so the
//! record is whole even for pods long deleted, and the connection's end marks the process's.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::spawn;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::Deserialize;

use super::examples::translate;
use super::{Millis, Partition, host, now};

/// One run of one container.
pub struct Run {
    pub pod: String,
    pub release: String,
    /// The instance id of a static member, otherwise the pod's name.
    pub identity: String,
    pub began: Millis,
    pub ended: Option<Millis>,
    /// When it was handed partitions, and when it let them go by a revoke or by stopping.
    pub assigned: Vec<(Millis, Partition)>,
    pub released: Vec<(Millis, Partition)>,
    pub owned: BTreeSet<Partition>,
    /// The owned partitions that it has processed a message from.
    pub reading: BTreeSet<Partition>,
    pub processed: Vec<Processed>,
    /// Every line of output but those for processed messages.
    pub output: Vec<(Millis, String)>,
    connection: TcpStream,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Processed {
    pub at: Millis,
    pub produced_at: Millis,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
}

impl Processed {
    pub fn source(&self) -> Partition {
        (self.topic.clone(), self.partition)
    }
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "camelCase")]
enum Line {
    Processed(Processed),
    Assigned {
        at: Millis,
        partitions: Vec<Partition>,
    },
    Revoked {
        at: Millis,
        partitions: Vec<Partition>,
    },
    Stopping {
        at: Millis,
    },
}

impl Run {
    pub fn is_live(&self) -> bool {
        self.ended.is_none()
    }

    pub fn said(&self, phrase: &str) -> bool {
        self.output.iter().any(|(_, line)| line.contains(phrase))
    }

    pub fn signal(&self, signal: &str) {
        writeln!(&self.connection, "{signal}").unwrap();
    }

    fn record(&mut self, line: String) {
        let line = translate(&line).map_or(line, |event| event.to_string());
        match serde_json::from_str(&line) {
            Ok(Line::Processed(message)) => {
                self.reading.insert(message.source());
                return self.processed.push(message);
            }
            Ok(Line::Assigned { at, partitions }) => {
                self.assigned
                    .extend(partitions.iter().map(|it| (at, it.clone())));
                self.owned.extend(partitions);
            }
            Ok(Line::Revoked { at, partitions }) => self.let_go(at, partitions),
            Ok(Line::Stopping { at }) => self.let_go(at, self.owned.clone()),
            Err(_) => {}
        }
        self.output.push((now(), line));
    }

    fn let_go(&mut self, at: Millis, partitions: impl IntoIterator<Item = Partition>) {
        for partition in partitions {
            self.reading.remove(&partition);
            if self.owned.remove(&partition) {
                self.released.push((at, partition));
            }
        }
    }
}

#[derive(Default)]
struct State {
    runs: Vec<Run>,
    crashing: BTreeSet<String>,
}

pub struct Journal {
    /// `HOST/PORT`, as bash spells a socket.
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Journal {
    pub fn open() -> Self {
        let listener = TcpListener::bind((host(), 0)).unwrap();
        let address = format!("{}/{}", host(), listener.local_addr().unwrap().port());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        spawn(move || {
            for connection in listener.incoming().flatten() {
                let state = shared.clone();
                spawn(move || follow(&connection, &state));
            }
        });
        Self { address, state }
    }

    /// Every run so far, in the order they began. Recording pauses while this is held.
    pub fn runs(&self) -> MappedMutexGuard<'_, [Run]> {
        MutexGuard::map(self.state.lock(), |state| &mut state.runs[..])
    }

    pub fn count(&self, wanted: impl Fn(&Run) -> bool) -> usize {
        self.runs().iter().filter(|run| wanted(run)).count()
    }

    /// Whether this pod's containers exit with an error as they start, whatever their release.
    pub fn set_crashing(&self, pod: &str, crashing: bool) {
        let pods = &mut self.state.lock().crashing;
        let _ = if crashing {
            pods.insert(pod.into())
        } else {
            pods.remove(pod)
        };
    }

    /// Sends SIGKILL to the pod's consumer.
    pub fn kill(&self, pod: &str) {
        self.signal(pod, "KILL");
    }

    pub fn signal(&self, pod: &str, signal: &str) {
        let runs = self.runs();
        let run = runs
            .iter()
            .rfind(|run| run.pod == pod && run.is_live())
            .expect("no such run");
        run.signal(signal);
    }

    /// For when a topic has been recreated, and its offsets name other messages.
    pub fn forget_messages(&self) {
        self.runs().iter_mut().for_each(|run| run.processed.clear());
    }
}

fn follow(mut connection: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut lines = BufReader::new(connection).lines().map_while(Result::ok);
    let greeting = lines.next()?;
    let mut words = greeting.split(' ').map(String::from);
    let run = Run {
        pod: words.next()?,
        release: words.next()?,
        identity: words.next()?,
        began: now(),
        ended: None,
        assigned: Vec::new(),
        released: Vec::new(),
        owned: BTreeSet::new(),
        reading: BTreeSet::new(),
        processed: Vec::new(),
        output: Vec::new(),
        connection: connection.try_clone().ok()?,
    };
    let (index, crash) = {
        let mut state = state.lock();
        let crash = state.crashing.contains(&run.pod);
        state.runs.push(run);
        (state.runs.len() - 1, crash)
    };
    // If the pod is gone already, its output ends too.
    let _ = connection.write_all(if crash { b"crash\n" } else { b"start\n" });
    lines.for_each(|line| state.lock().runs[index].record(line));

    let run = &mut state.lock().runs[index];
    run.ended = Some(now());
    run.let_go(now(), run.owned.clone());
    Some(())
}
