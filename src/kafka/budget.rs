//! Bounds the memory that decoding one answer can take.
//!
//! The protocol library holds an array's count only to the bytes that remain, and one byte on the
//! wire can become over a hundred in memory. So it reads through a buffer that charges for each
//! field, and seems to end when the budget is spent.

use std::ops::Range;

use bytes::{Buf, Bytes};
use kafka_protocol::protocol::buf::{ByteBuf, NotEnoughBytesError};

const BUDGET: usize = 48 << 20;
const NUMBER_COST: usize = 16;
/// Text costs less, but looks the same from here as an unknown tagged field, which takes a map's node.
const SLICE_COST: usize = 400;
/// The library reserves room for as many elements as an array claims, up to this.
const LONGEST_ARRAY: usize = 1 << 17;

pub struct Budgeted {
    bytes: Bytes,
    budget: usize,
}

impl Budgeted {
    pub fn new(bytes: Bytes) -> Self {
        Self {
            bytes,
            budget: BUDGET,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.budget == 0
    }
}

impl Buf for Budgeted {
    fn remaining(&self) -> usize {
        match self.is_spent() {
            true => 0,
            false => self.bytes.len().min(LONGEST_ARRAY),
        }
    }

    fn chunk(&self) -> &[u8] {
        &self.bytes[..self.remaining()]
    }

    fn advance(&mut self, count: usize) {
        self.budget = self.budget.saturating_sub(NUMBER_COST);
        self.bytes.advance(count);
    }
}

impl ByteBuf for Budgeted {
    fn peek_bytes(&mut self, range: Range<usize>) -> Bytes {
        self.bytes.peek_bytes(range)
    }

    fn get_bytes(&mut self, size: usize) -> Bytes {
        self.budget = self.budget.saturating_sub(SLICE_COST);
        self.bytes.get_bytes(size)
    }

    /// A slice shares the answer's own memory, so it may be of any length.
    fn try_get_bytes(&mut self, size: usize) -> Result<Bytes, NotEnoughBytesError> {
        match size <= self.bytes.len() {
            true => Ok(self.get_bytes(size)),
            false => Err(NotEnoughBytesError),
        }
    }
}
