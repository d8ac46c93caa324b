//! Which groups are served when there are more than the limit: the oldest. So a newcomer displaces
//! nobody, and a restart of the operator changes nothing.

use std::sync::Arc;

use kube::Resource;
use parking_lot::Mutex;

use super::cache::Cache;
use crate::plan::Fault;
use crate::plan::claim::{Seniority, seniority};

pub struct Roll {
    caches: Vec<Arc<Cache>>,
    most: usize,
    /// The first group that is refused, as of a sum of the caches' editions.
    first_refused: Mutex<(u64, Option<Seniority>)>,
}

impl Roll {
    pub fn new(caches: Vec<Arc<Cache>>, most: usize) -> Self {
        Self {
            caches,
            most,
            first_refused: Mutex::default(),
        }
    }

    pub fn refusal(&self, group: &impl Resource) -> Option<Fault> {
        let indexes = || self.caches.iter().map(|cache| &cache.groups);
        if indexes().map(|groups| groups.keys()).sum::<usize>() <= self.most {
            return None;
        }
        let edition = indexes().map(|groups| groups.edition()).sum();
        let mut first_refused = self.first_refused.lock();
        if first_refused.0 != edition {
            let groups = indexes().flat_map(|groups| groups.everything());
            let mut ranks: Vec<_> = groups.map(|group| seniority(&*group)).collect();
            ranks.sort_unstable();
            *first_refused = (edition, ranks.into_iter().nth(self.most));
        }
        (seniority(group) >= *first_refused.1.as_ref()?).then(|| {
            let message = format!(
                "the operator serves at most {} ConsumerGroups, the oldest; delete one, or raise --max-groups (the chart's limits.groups)",
                self.most
            );
            Fault::new("TooManyGroups", message)
        })
    }
}
