//! Puts an inquiry's questions to the brokers. A failure costs only the precision that the answer
//! would have added.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::layout::Layout;
use super::offsets::Bound;
use super::{Cluster, Error};
use crate::lag::{Details, Inquiry, Offsets};

/// The reading waits for the answers, and must not go stale meanwhile.
const DEADLINE: Duration = Duration::from_secs(2);
/// Searches that take longer go on at the next reading.
const DATING_TIME: Duration = Duration::from_secs(1);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Inspector {
    inquiry: Inquiry,
    failed_at: Option<Instant>,
}

/// What a reading has found so far.
pub(super) struct Scene<'a> {
    pub cluster: &'a Cluster,
    pub layout: &'a Layout,
    pub read_committed: bool,
    pub group_is_empty: bool,
}

impl Inspector {
    pub async fn inspect(&mut self, scene: Scene<'_>, offsets: &Offsets) -> Details {
        self.inquiry
            .follow(offsets, &scene.layout.topic_ids, scene.group_is_empty);
        if (self.failed_at).is_none_or(|at| at.elapsed() > REST_AFTER_FAILURE) {
            let outcome = timeout(DEADLINE, self.ask(&scene)).await;
            if !matches!(outcome, Ok(Ok(()))) {
                tracing::debug!(?outcome, "cannot take a closer look");
                self.failed_at = Some(Instant::now());
            }
        }
        self.inquiry.details()
    }

    async fn ask(&mut self, scene: &Scene<'_>) -> Result<(), Error> {
        let (inquiry, began) = (&mut self.inquiry, Instant::now());
        let (layout, read_committed) = (scene.layout, scene.read_committed);
        let fetches = inquiry.fetches();
        for (id, fetched) in layout.fetch(fetches, read_committed).await {
            inquiry.take_fetched(&id, fetched);
        }

        inquiry.begin_dating();
        while began.elapsed() < DATING_TIME {
            let answers = layout.look_up(inquiry.lookups()).await;
            if answers.is_empty() {
                break;
            }
            for (id, found) in answers {
                inquiry.take_lookup(&id, found);
            }
        }

        if inquiry.suspects_transactions(read_committed) {
            let other = Bound::End {
                read_committed: !read_committed,
            };
            let ends = scene.cluster.log_offsets(layout, other).await?;
            let open = inquiry.take_other_ends(&ends.known, read_committed);
            layout.name_transactions(open).await;
        }
        let topics = inquiry.topics_to_describe();
        for (topic, retention) in scene.cluster.retention(&topics).await? {
            inquiry.take_retention(&topic, retention);
        }
        Ok(())
    }
}
