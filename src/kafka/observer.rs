//! Reads one group over and over, so that its worker never waits for a broker.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};

use super::inspector::{Inspector, Scene};
use super::layout::Layout;
use super::topics::Topics;
use super::{Cluster, Share};
use crate::lag::{Details, KafkaError, POLL_INTERVAL, Reading};

/// While pods come and go, each wait for a reading is added to a rollout.
const CLOSE_INTERVAL: Duration = Duration::from_millis(500);

/// A coordinator that is moving or loading is no outage yet.
const COORDINATOR_MOVE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    pub group: String,
    pub topics: Vec<String>,
    /// With neither this nor `topics`, the topics are those that the members read.
    pub pattern: Option<String>,
    pub read_committed: bool,
}

pub struct Observer {
    readings: watch::Receiver<Option<Arc<Reading>>>,
    closely: watch::Sender<bool>,
    task: JoinHandle<()>,
}

impl Observer {
    /// `learned` are the topics that the members last read. `wake` is notified of each reading.
    pub fn start(
        cluster: Arc<Cluster>,
        subscription: Subscription,
        learned: Vec<String>,
        share: Arc<Share>,
        wake: Arc<Notify>,
    ) -> Self {
        let (publish, readings) = watch::channel(None);
        let (closely, mut wanted) = watch::channel(false);
        let task = tokio::spawn(async move {
            let _interest = cluster.coordinators.interest_in(&subscription.group);
            let mut topics = Topics::new(&subscription, learned);
            let mut inspector = Inspector::default();
            loop {
                let began = Instant::now();

                publish.send_replace(Some(Arc::new(
                    read(&cluster, &subscription, &share, &mut topics, &mut inspector).await,
                )));
                wake.notify_one();
                sleep_until(began + CLOSE_INTERVAL).await;
                tokio::select! {
                    () = sleep_until(began + POLL_INTERVAL) => {}
                    _ = wanted.wait_for(|closely| *closely) => {}
                }
            }
        });
        Self {
            readings,
            closely,
            task,
        }
    }

    pub fn latest(&self) -> Option<Arc<Reading>> {
        self.readings.borrow().clone()
    }

    /// False after a panic, which must not leave the group unread for good.
    pub fn is_running(&self) -> bool {
        !self.task.is_finished()
    }

    pub fn watch_closely(&self, closely: bool) {
        self.closely.send_replace(closely);
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn read(
    cluster: &Cluster,
    subscription: &Subscription,
    share: &Share,
    topics: &mut Topics,
    inspector: &mut Inspector,
) -> Reading {
    let began = Instant::now();
    let membership = loop {
        match cluster.membership(&subscription.group).await {
            Err(KafkaError::Unreachable(_)) if began.elapsed() < COORDINATOR_MOVE => {
                sleep(CLOSE_INTERVAL).await
            }
            outcome => break outcome,
        }
    };
    let layout = async {
        if let Err(KafkaError::NotAuthorized { .. }) = membership {
            // A KIP-848 coordinator does not say which topic it hides. The metadata does.
            cluster.layout(&subscription.topics).await?;
        }
        let group = membership.as_ref().map_err(Clone::clone)?;
        let topics = topics.resolve(cluster, subscription, group).await?;
        let layout = cluster.layout(&topics).await?;
        share.resize(layout.partitions.len()).map(|()| layout)
    };
    let (outcome, mut layout) = match layout.await {
        Ok(layout) => (cluster.offsets(subscription, &layout).await, layout),
        Err(error) => (Err(error), Layout::default()),
    };
    layout
        .missing
        .retain(|topic| subscription.topics.contains(topic));
    let scene = Scene {
        cluster,
        layout: &layout,
        read_committed: subscription.read_committed,
        group_is_empty: membership
            .as_ref()
            .is_ok_and(|group| group.members.is_empty()),
    };
    let details = match &outcome {
        Ok((offsets, _)) => inspector.inspect(scene, offsets).await,
        Err(_) => Details::default(),
    };
    Reading {
        membership,
        leader_fault: outcome.as_ref().ok().and_then(|(_, fault)| fault.clone()),
        offsets: outcome.map(|(offsets, _)| offsets),
        missing_topics: layout.missing,
        cluster_id: layout.cluster_id,
        details,
    }
}
