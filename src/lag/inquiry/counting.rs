//! Counts messages by the headers of their batches. No record is decompressed or looked at.

use std::collections::HashSet;

use bytes::Buf;

use crate::lag::Census;

const HEADER_BYTES: usize = 61;
/// A batch's length leaves out itself and the base offset.
const BYTES_BEFORE_LENGTH_COUNTS: usize = 12;
const MAGIC: u8 = 2;
const TRANSACTIONAL: u16 = 1 << 4;
const CONTROL: u16 = 1 << 5;

/// What a fetch brought of one partition.
#[derive(Clone, Debug, Default)]
pub struct Batches {
    /// The last batch may be cut short.
    pub bytes: bytes::Bytes,
    /// The first offset and the producer of each aborted transaction. Empty for `read_uncommitted`.
    pub aborted: Vec<(i64, i64)>,
}

struct Header {
    base: i64,
    last: i64,
    length: usize,
    attributes: u16,
    producer: i64,
    records: u64,
}

impl Header {
    fn read(bytes: &[u8]) -> Option<Self> {
        let header = bytes.get(..HEADER_BYTES).filter(|it| it[16] == MAGIC)?;
        let at = |position: usize| &header[position..];
        let base = at(0).get_i64();
        let length = BYTES_BEFORE_LENGTH_COUNTS + at(8).get_u32() as usize;
        Some(Self {
            base,
            last: base.checked_add(at(23).get_u32().into())?,
            length: length.max(HEADER_BYTES),
            attributes: at(21).get_u16(),
            producer: at(43).get_i64(),
            records: at(57).get_u32().into(),
        })
    }
}

impl Census {
    /// Goes on through batches that were fetched from `self.to`, as far as `end`.
    pub(super) fn count(&mut self, batches: &Batches, end: i64) {
        let mut aborted = batches.aborted.clone();
        aborted.sort_unstable();
        let mut aborted = aborted.into_iter().peekable();
        let (mut aborting, mut rest) = (HashSet::new(), &batches.bytes[..]);
        while let Some(batch) = Header::read(rest) {
            rest = rest.get(batch.length..).unwrap_or_default();
            while let Some((_, producer)) = aborted.next_if(|(first, _)| *first <= batch.last) {
                aborting.insert(producer);
            }
            let is_control = batch.attributes & CONTROL != 0;
            if is_control {
                aborting.remove(&batch.producer);
            }
            let is_aborted =
                batch.attributes & TRANSACTIONAL != 0 && aborting.contains(&batch.producer);

            let within = |offset: i64| offset.min(end).max(self.to);
            let (from, to) = (within(batch.base), within(batch.last.saturating_add(1)));
            let messages = match is_control || is_aborted {
                true => 0,
                false => batch.records.min(to.abs_diff(from)),
            };
            if self.messages == 0 {
                self.first = if messages > 0 { from } else { to };
            }
            self.messages += messages;
            self.to = to;
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use bytes::BufMut;

    use super::*;

    pub const PLAIN: u16 = 0;
    pub const MARKER: u16 = TRANSACTIONAL | CONTROL;

    /// Each batch is its first offset, its offsets, its records and its attributes.
    pub fn log(batches: &[(i64, u32, u32, u16)]) -> Batches {
        let mut bytes = vec![];
        for &(base, offsets, records, attributes) in batches {
            bytes.put_i64(base);
            bytes.put_u32(49 + 10);
            bytes.put_slice(&[0, 0, 0, 0, MAGIC, 0, 0, 0, 0]);
            bytes.put_u16(attributes);
            bytes.put_u32(offsets - 1);
            bytes.put_bytes(0, 16);
            bytes.put_i64(7);
            bytes.put_bytes(0, 6);
            bytes.put_u32(records);
            bytes.put_bytes(0xff, 10);
        }
        Batches {
            bytes: bytes.into(),
            aborted: vec![],
        }
    }

    fn count(batches: &Batches, from: i64, end: i64) -> (i64, i64, u64) {
        let mut census = Census::empty(from);
        census.count(batches, end);
        (census.first, census.to, census.messages)
    }

    #[test]
    fn only_the_aborted_one_of_a_producers_transactions_is_left_out() {
        let mut batches = log(&[
            (1, 1, 1, MARKER),
            (2, 3, 3, TRANSACTIONAL),
            (5, 1, 1, MARKER),
            (6, 2, 2, TRANSACTIONAL),
            (8, 1, 1, MARKER),
        ]);
        assert_eq!(count(&batches, 1, 9), (2, 9, 5));

        batches.aborted = vec![(2, 7)];
        assert_eq!(count(&batches, 1, 9), (6, 9, 2));
    }

    #[test]
    fn gaps_and_what_lies_outside_the_range_are_not_counted() {
        let batches = log(&[(0, 10, 10, PLAIN), (50, 20, 2, PLAIN), (90, 5, 5, PLAIN)]);

        assert_eq!(count(&batches, 7, 80), (7, 80, 5));
        assert_eq!(count(&batches, 10, 95), (50, 95, 7));
    }

    #[test]
    fn a_batch_that_is_cut_short_counts_once_its_header_is_whole() {
        let whole = log(&[(0, 1, 1, MARKER), (1, 4, 4, PLAIN)]);
        for length in 0..=whole.bytes.len() {
            let (bytes, aborted) = (whole.bytes.slice(..length), vec![]);
            let expected = match length {
                ..61 => (0, 0, 0),
                61..132 => (1, 1, 0),
                _ => (1, 5, 4),
            };
            assert_eq!(count(&Batches { bytes, aborted }, 0, 5), expected);
        }
    }
}
