//! The time for which this process may act.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use parking_lot::Mutex;

/// Once over, it stays over. The default has no end until it is given one.
#[derive(Clone, Default)]
pub struct Tenure(Arc<Mutex<Option<Instant>>>);

impl Tenure {
    pub fn is_over(&self) -> bool {
        self.0.lock().is_some_and(|end| end <= Instant::now())
    }

    pub fn last_until(&self, end: Instant) {
        let mut current = self.0.lock();
        if current.is_none_or(|current| current > Instant::now()) {
            *current = Some(end);
        }
    }

    pub fn end(&self) {
        self.last_until(Instant::now());
    }

    /// Runs `work` no further once the tenure is over. The clock is read before every step, because
    /// a process that was frozen would otherwise act once more before any timer told it to stop.
    pub async fn confine(self, work: impl Future<Output = ()>) {
        let mut work = pin!(work);
        poll_fn(|context| match self.is_over() {
            true => Poll::Ready(()),
            false => work.as_mut().poll(context),
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn work_that_wakes_after_the_end_takes_no_further_step() {
        let tenure = Tenure::default();
        let mut steps = 0;

        let work = async {
            steps += 1;
            tenure.end();
            tokio::task::yield_now().await;
            steps += 1;
        };
        tenure.clone().confine(work).await;

        assert_eq!(steps, 1);
    }

    #[test]
    fn a_renewal_that_comes_too_late_revives_nothing() {
        let tenure = Tenure::default();
        tenure.end();

        tenure.last_until(Instant::now() + Duration::from_secs(10));

        assert!(tenure.is_over());
    }
}
