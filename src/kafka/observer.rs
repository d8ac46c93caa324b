//! Reads one group over and over, so that its worker never waits for a broker.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::Cluster;
use super::topics::Topics;
use crate::lag::{POLL_INTERVAL, Reading};

/// While pods come and go, each wait for a reading is added to a rollout.
const CLOSE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    pub group: String,
    pub topics: Vec<String>,
    /// With neither this nor `topics`, the topics are those that the members read.
    pub pattern: Option<String>,
    pub read_committed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Attention {
    close: bool,
    subscriptions: bool,
}

pub struct Observer {
    readings: watch::Receiver<Option<Arc<Reading>>>,
    attention: watch::Sender<Attention>,
    task: JoinHandle<()>,
}

impl Observer {
    /// `learned` are the topics that the members last read. `wake` is notified of each reading.
    pub fn start(
        cluster: Arc<Cluster>,
        subscription: Subscription,
        learned: Vec<String>,
        wake: Arc<Notify>,
    ) -> Self {
        let (publish, readings) = watch::channel(None);
        let (attention, mut wanted) = watch::channel(Attention::default());
        let task = tokio::spawn(async move {
            let mut topics = Topics::new(&subscription, learned);
            loop {
                let began = Instant::now();
                let with_subscriptions = wanted.borrow().subscriptions;
                publish.send_replace(Some(Arc::new(
                    read(&cluster, &subscription, &mut topics, with_subscriptions).await,
                )));
                wake.notify_one();
                sleep_until(began + CLOSE_INTERVAL).await;
                tokio::select! {
                    () = sleep_until(began + POLL_INTERVAL) => {}
                    _ = wanted.wait_for(|attention| attention.close) => {}
                }
            }
        });
        Self {
            readings,
            attention,
            task,
        }
    }

    pub fn latest(&self) -> Option<Arc<Reading>> {
        self.readings.borrow().clone()
    }

    /// Says whether to read more often, and whether to read what each member subscribes to.
    pub fn attend(&self, close: bool, subscriptions: bool) {
        self.attention.send_replace(Attention {
            close,
            subscriptions,
        });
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
    topics: &mut Topics,
    with_subscriptions: bool,
) -> Reading {
    let mut membership = match cluster.membership(&subscription.group).await {
        Ok(membership) => membership,
        Err(error) => {
            return Reading {
                membership: Err(error.clone()),
                offsets: Err(error),
                missing_topics: vec![],
            };
        }
    };
    if with_subscriptions {
        match cluster
            .subscriptions(&subscription.group, membership.consumer_protocol)
            .await
        {
            Ok(mut topics) => membership
                .members
                .iter_mut()
                .for_each(|member| member.subscription = topics.remove(&member.id)),
            Err(error) => tracing::debug!(%error, "cannot read subscriptions"),
        }
    }
    let offsets = async {
        cluster
            .offsets(
                subscription,
                &topics.resolve(cluster, subscription, &membership).await?,
            )
            .await
    };
    let (offsets, missing_topics) = match offsets.await {
        Ok((offsets, missing_topics)) => (Ok(offsets), missing_topics),
        Err(error) => (Err(error), vec![]),
    };
    Reading {
        membership: Ok(membership),
        offsets,
        missing_topics,
    }
}
