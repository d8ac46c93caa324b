//! Bounds how much work is under way at once, without letting slow work hold up the rest.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

/// Slower work gives up its lane, so that one namespace's webhook holds up no other.
const SLOW: Duration = Duration::from_secs(1);

pub struct Lanes(Semaphore);

#[derive(Default)]
pub struct Lane<'a>(Option<SemaphorePermit<'a>>);

impl Lanes {
    pub const fn new(count: usize) -> Self {
        Self(Semaphore::const_new(count))
    }

    pub async fn enter(&self) -> Lane<'_> {
        Lane(self.0.acquire().await.ok())
    }
}

impl Lane<'_> {
    pub async fn carry<T>(self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if let Ok(outcome) = timeout(SLOW, &mut work).await {
            return outcome;
        }
        drop(self.0);
        work.await
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn work_waits_for_a_lane_but_not_for_the_end_of_slow_work() {
        let lanes = Lanes::new(1);
        let endless = lanes.enter().await.carry(pending::<()>());
        assert!(lanes.enter().now_or_never().is_none());

        tokio::select! {
            () = endless => unreachable!(),
            _ = lanes.enter() => {}
        }
    }
}
