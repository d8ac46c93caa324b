//! The limit on the partitions of all groups together, each of which costs memory for its history.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Error;

pub struct Allowance {
    most: usize,
    used: Mutex<usize>,
}

impl Allowance {
    pub fn new(most: usize) -> Self {
        Self {
            most,
            used: Mutex::default(),
        }
    }
}

/// One group's part. What it holds is never taken away, and goes back when it is dropped.
pub struct Share {
    allowance: Arc<Allowance>,
    held: Mutex<usize>,
}

impl Share {
    /// Starts with what the group had under the last operator, ahead of those that were refused.
    pub fn restore(allowance: Arc<Allowance>, partitions: usize) -> Self {
        let share = Self {
            allowance,
            held: Mutex::default(),
        };
        let _ = share.resize(partitions);
        share
    }

    pub fn resize(&self, partitions: usize) -> Result<(), Error> {
        let (mut held, mut used) = (self.held.lock(), self.allowance.used.lock());
        let (others, most) = (*used - *held, self.allowance.most);
        if others + partitions > most {
            return Err(too_many_partitions(format!(
                "the group's topics have {partitions} partitions, and the operator follows at most {most} for all groups together; \
                 raise --max-partitions (the chart's limits.partitions)"
            )));
        }
        (*held, *used) = (partitions, others + partitions);
        Ok(())
    }

    pub fn give_back(&self) {
        let held = std::mem::take(&mut *self.held.lock());
        *self.allowance.used.lock() -= held;
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.give_back();
    }
}

pub(super) fn too_many_partitions(message: String) -> Error {
    Error::misconfigured("TooManyPartitions", message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_that_does_not_fit_takes_nothing_and_fits_once_another_has_gone() {
        let allowance = Arc::new(Allowance::new(100));
        let [old, new] = [60, 0].map(|partitions| Share::restore(allowance.clone(), partitions));

        assert_eq!(new.resize(41).unwrap_err().reason(), "TooManyPartitions");
        assert_eq!(old.resize(100), Ok(()));
        assert!(old.resize(101).is_err() && new.resize(1).is_err());
        drop(old);
        assert_eq!(new.resize(100), Ok(()));
    }
}
