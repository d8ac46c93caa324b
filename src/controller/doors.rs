//! Calls the hand-off ports of both pods of each hand-off, to learn when a process has started.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::clock;
use crate::view::{Door, HandOff, PodView, Witness};
use crate::workload::hand_off::PORT;

const AGAIN: Duration = Duration::from_millis(100);
const SILENCE: Duration = Duration::from_secs(2);

/// By pod UID and restarts. A call goes on until the door opens, or its receiver is dropped.
#[derive(Default)]
pub struct Doors(HashMap<(String, i32), watch::Receiver<Option<Door>>>);

impl Doors {
    /// `pods` are sorted by slot.
    pub fn follow(&mut self, pods: &[PodView], witness: &mut Witness, wake: &Arc<Notify>) {
        let mut before = std::mem::take(&mut self.0);
        let involved = HandOff::all(pods).flat_map(HandOff::pods);
        for pod in involved.filter(|pod| pod.is_running() && pod.deleted.is_none()) {
            let Some(ip) = pod.ip.as_ref().and_then(|ip| ip.parse().ok()) else {
                continue;
            };
            let key = (pod.uid.clone(), pod.restarts());
            let call = (before.remove(&key)).unwrap_or_else(|| call(ip, pod, wake.clone()));
            if let Some(door) = *call.borrow() {
                witness.note_door(pod, door);
            }
            self.0.insert(key, call);
        }
    }
}

fn call(ip: IpAddr, pod: &PodView, wake: Arc<Notify>) -> watch::Receiver<Option<Door>> {
    let (outcome, receiver) = watch::channel(None);
    let (greeting, ports) = (format!("{}\n", pod.uid), (PORT..).take(pod.processes.len()));
    tokio::spawn(async move {
        let tell = |door| {
            if outcome.send_replace(Some(door)) != Some(door) {
                wake.notify_one();
            }
        };
        for port in ports {
            loop {
                match timeout(SILENCE, greets((ip, port).into(), &greeting)).await {
                    _ if outcome.is_closed() => return,
                    Ok(Ok(true)) => break,
                    Ok(_) => tell(Door::Refused),
                    Err(_) => tell(Door::Silent),
                }
                sleep(AGAIN).await;
            }
        }
        tell(Door::Open(clock::now()));
    });
    receiver
}

/// Connecting alone proves nothing, since a mesh's proxy accepts for a process that is not there.
async fn greets(address: SocketAddr, greeting: &str) -> io::Result<bool> {
    let mut heard = vec![0; greeting.len()];
    let mut connection = TcpStream::connect(address).await?;
    connection.read_exact(&mut heard).await?;
    Ok(heard == greeting.as_bytes())
}
