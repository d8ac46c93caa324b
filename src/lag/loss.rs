//! Messages that retention deleted before the group had committed them.

/// Seconds for which a loss is still reported once the group has moved past it.
const REMEMBERED: f64 = 3600.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Loss {
    /// It may yet shrink, as a consumer works through what it had fetched.
    open: u64,
    passed: u64,
    seen_at: f64,
}

impl Loss {
    /// `gap` is the number of offsets from the commit to the start of the log.
    pub fn record(&mut self, at: f64, gap: i64) {
        // One alone is what a transaction's marker leaves when a quiet topic expires.
        if gap > 1 {
            (self.open, self.seen_at) = (gap.unsigned_abs(), at);
        } else if at - self.seen_at > REMEMBERED {
            *self = Self::default();
        } else {
            self.passed += std::mem::take(&mut self.open);
        }
    }

    pub fn messages(&self) -> u64 {
        self.open + self.passed
    }
}
