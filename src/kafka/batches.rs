//! Merges the questions that many groups ask at about the same time into one request.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

use super::Error;

/// The least time between two requests of a lane, unless one is full. A lone question never waits.
const SPACING: Duration = Duration::from_millis(50);

type Outcome<Answer> = Result<Arc<Answer>, Error>;

struct Batch<Key, Answer> {
    keys: BTreeSet<Key>,
    askers: Vec<oneshot::Sender<Outcome<Answer>>>,
}

struct Latest<Key, Answer> {
    leaves: Instant,
    /// `None` once it has left.
    batch: Arc<Mutex<Option<Batch<Key, Answer>>>>,
}

/// Only questions of one `Lane` can share a request, such as those for one broker.
pub struct Batches<Lane, Key, Answer> {
    most_keys: usize,
    lanes: Mutex<HashMap<Lane, Latest<Key, Answer>>>,
}

impl<Lane, Key, Answer> Batches<Lane, Key, Answer>
where
    Lane: Eq + Hash,
    Key: Ord + Clone + Send + 'static,
    Answer: Send + Sync + 'static,
{
    pub fn new(most_keys: usize) -> Self {
        Self {
            most_keys,
            lanes: Mutex::default(),
        }
    }

    /// The answer to a request that covers `keys` and was sent after this call began.
    pub async fn ask<Sent>(
        &self,
        lane: Lane,
        keys: &[Key],
        send: impl FnOnce(BTreeSet<Key>) -> Sent + Clone + Send + 'static,
    ) -> Outcome<Answer>
    where
        Sent: Future<Output = Result<Answer, Error>> + Send,
    {
        match self.join(lane, keys, send.clone()).await {
            Ok(outcome) => outcome,
            Err(_) => send(keys.iter().cloned().collect()).await.map(Arc::new),
        }
    }

    /// The channel closes if the asker has to ask alone.
    fn join<Sent>(
        &self,
        lane: Lane,
        keys: &[Key],
        send: impl FnOnce(BTreeSet<Key>) -> Sent + Send + 'static,
    ) -> oneshot::Receiver<Outcome<Answer>>
    where
        Sent: Future<Output = Result<Answer, Error>> + Send,
    {
        let (asker, outcome) = oneshot::channel();
        let now = Instant::now();
        let mut leaves = now;
        let mut lanes = self.lanes.lock();
        if let Some(latest) = lanes.get(&lane) {
            match &mut *latest.batch.lock() {
                Some(batch) if batch.keys.len() + keys.len() <= self.most_keys => {
                    batch.keys.extend(keys.iter().cloned());
                    batch.askers.push(asker);
                    return outcome;
                }
                Some(_) => leaves = latest.leaves,
                None => leaves = now.max(latest.leaves + SPACING),
            }
        }
        let batch = Arc::new(Mutex::new(Some(Batch {
            keys: keys.iter().cloned().collect(),
            askers: vec![asker],
        })));
        lanes.retain(|_, latest| latest.leaves + SPACING > now);
        let latest = Latest {
            leaves,
            batch: batch.clone(),
        };
        lanes.insert(lane, latest);
        tokio::spawn(async move {
            sleep_until(leaves).await;
            let Some(Batch { keys, askers }) = batch.lock().take() else {
                return;
            };
            let outcome = send(keys).await.map(Arc::new);
            // That may be one group's doing.
            if matches!(outcome, Err(Error::TooLarge(_))) && askers.len() > 1 {
                return;
            }
            for asker in askers {
                let _ = asker.send(outcome.clone());
            }
        });
        outcome
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    /// Each asker's outcome, and the size of each request. A request with key 13 is refused.
    async fn ask_at_once(keys: std::ops::Range<u32>) -> (Vec<bool>, Vec<usize>) {
        let batches = Batches::new(100);
        let sizes = Arc::new(Mutex::new(vec![]));
        let ask = async |key| {
            let sizes = sizes.clone();
            let send = move |keys: BTreeSet<u32>| async move {
                sizes.lock().push(keys.len());
                match keys.contains(&13) {
                    true => Err(Error::TooLarge("too large".into())),
                    false => Ok(keys),
                }
            };
            let answer = batches.ask((), &[key], send).await;
            answer.is_ok_and(|answer| answer.contains(&key))
        };
        let outcomes = join_all(keys.map(ask)).await;
        (outcomes, sizes.lock().clone())
    }

    #[tokio::test]
    async fn questions_asked_together_share_requests_of_bounded_size() {
        let (outcomes, sizes) = ask_at_once(100..1100).await;

        assert_eq!(outcomes, [true; 1000]);
        assert!(
            sizes.len() < 50 && sizes.iter().all(|size| *size <= 100),
            "{sizes:?}"
        );
    }

    #[tokio::test]
    async fn a_question_that_spoils_a_request_fails_alone() {
        let (outcomes, _) = ask_at_once(12..15).await;

        assert_eq!(outcomes, [true, false, true]);
    }
}
