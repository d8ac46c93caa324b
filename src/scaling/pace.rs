//! The least that a pod must be able to do, to have committed what it has.

use std::collections::VecDeque;

/// How many of the latest marks are kept. They reach back half a minute or more.
const MARKS: usize = 32;

#[derive(Clone, Copy, Debug)]
struct Mark {
    at: f64,
    /// Committed messages that were certainly processed after it. Negative while commits may only
    /// be catching up with earlier work.
    done: f64,
}

/// One commit is timed only to within a reading, so it proves little. A run of them proves nearly
/// the true rate, and so does one that takes in a surge.
#[derive(Clone, Debug, Default)]
pub(super) struct Pace {
    marks: VecDeque<Mark>,
    /// The highest rate that the latest reading proves, in messages per second.
    pub proven: f64,
}

impl Pace {
    pub fn saw_committed(&mut self, messages: f64, now: f64) {
        self.proven = 0.0;
        for mark in &mut self.marks {
            mark.done += messages;
            self.proven = self.proven.max(mark.done / (now - mark.at));
        }
    }

    /// Notes that at a time, at most `uncommitted` messages had been processed beyond the commits.
    pub fn mark(&mut self, at: f64, uncommitted: f64) {
        if self.marks.len() == MARKS {
            self.marks.pop_front();
        }
        let done = -uncommitted;
        self.marks.push_back(Mark { at, done });
    }
}
