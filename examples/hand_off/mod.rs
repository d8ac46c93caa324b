//! The client's side of a hand-off, to copy. docs/hand-off.md has the contract.

use std::collections::VecDeque;
use std::io::ErrorKind::{NotFound, TimedOut, WouldBlock};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::Result;
use parking_lot::Mutex;

const LOOK_AGAIN: Duration = Duration::from_millis(50);
const MOST_CALLERS: usize = 16;

/// The right to read under this pod's instance id.
pub struct Turn {
    cue_file: String,
    port: u16,
    began: Instant,
    callers: Arc<Mutex<VecDeque<TcpStream>>>,
}

impl Turn {
    /// Returns when this process may subscribe: at once, unless another pod has its instance id.
    pub fn wait() -> Result<Option<Self>> {
        let variable = |name| env::var(format!("EVENKEEL_HAND_OFF_{name}"));
        let Ok(cue_file) = variable("FILE") else {
            return Ok(None);
        };
        let turn = Self {
            cue_file,
            port: variable("PORT")?.parse()?,
            began: Instant::now(),
            callers: Arc::default(),
        };
        let door = TcpListener::bind((variable("HOST")?, turn.port))?;
        let (greeting, callers) = (variable("ID")? + "\n", turn.callers.clone());
        spawn(move || {
            for mut caller in door.incoming().flatten() {
                let mut callers = callers.lock();
                let _ = caller.write_all(greeting.as_bytes());
                callers.push_front(caller);
                callers.truncate(MOST_CALLERS);
            }
        });
        while let Some(peer) = turn.awaited()? {
            if turn.hear_release(&peer).is_some() {
                break;
            }
            sleep(LOOK_AGAIN);
        }
        Ok(Some(turn))
    }

    /// Call it once the consumer has closed, as the last thing before the process ends.
    pub fn pass_on(self) -> Result<()> {
        // With no cue, this container could restart and read again at once.
        if !self.cue()?.is_empty() {
            for caller in self.callers.lock().iter_mut() {
                let _ = caller.write_all(b"released\n");
            }
        }
        Ok(())
    }

    fn cue(&self) -> Result<Vec<String>> {
        match fs::read_to_string(&self.cue_file) {
            Err(error) if error.kind() == NotFound => Ok(vec![]),
            text => Ok(text?.split_whitespace().map(String::from).collect()),
        }
    }

    /// While there is a pod to wait for: its host and id, or nothing if they are not known yet.
    fn awaited(&self) -> Result<Option<Vec<String>>> {
        let cue = self.cue()?;
        let Some((seconds, peer)) = cue.split_first() else {
            return Ok(None);
        };
        Ok((self.began.elapsed().as_secs() < seconds.parse()?).then(|| peer.to_vec()))
    }

    /// Only these very words count. A connection that breaks says nothing about its process.
    fn hear_release(&self, peer: &[String]) -> Option<()> {
        let [host, id] = peer else { return None };
        let address = std::net::SocketAddr::new(host.parse().ok()?, self.port);
        let mut connection = TcpStream::connect_timeout(&address, LOOK_AGAIN * 10).ok()?;
        connection.set_read_timeout(Some(LOOK_AGAIN)).ok()?;
        let (words, mut heard) = (format!("{id}\nreleased\n"), vec![]);
        while heard != words.as_bytes() {
            let missing = words.len().saturating_sub(heard.len()) as u64;
            match (&mut connection).take(missing).read_to_end(&mut heard) {
                Ok(_) if heard == words.as_bytes() => {}
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut) => {
                    self.awaited().ok()?.filter(|still| still == peer)?;
                }
                _ => return None,
            }
        }
        Some(())
    }
}
