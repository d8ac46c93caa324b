//! One partition of the simulated topic, as one group sees it.

use std::collections::VecDeque;

use super::outcome::Delays;

#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub end: u64,
    /// The next message to process.
    pub position: u64,
    pub committed: u64,
    /// The second from which its owner may read it.
    pub paused_until: u32,
    /// The unprocessed messages, as the second they came and how many.
    waiting: VecDeque<(u32, u64)>,
}

impl Partition {
    pub fn append(&mut self, now: u32, count: u64) {
        if count > 0 {
            self.end += count;
            self.waiting.push_back((now, count));
        }
    }

    pub fn readable(&self, now: u32) -> u64 {
        if now < self.paused_until {
            0
        } else {
            self.end - self.position
        }
    }

    pub fn process(&mut self, now: u32, mut count: u64, delays: &mut Delays) {
        self.position += count;
        while count > 0
            && let Some((came, left)) = self.waiting.front_mut()
        {
            let taken = count.min(*left);
            delays.record(now - *came, taken);
            count -= taken;
            *left -= taken;
            if *left == 0 {
                self.waiting.pop_front();
            }
        }
    }

    pub fn oldest_age(&self, now: u32) -> u32 {
        self.waiting.front().map_or(0, |(came, _)| now - came)
    }
}
