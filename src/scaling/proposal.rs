//! What the law answers, in words that a user reads.

use std::fmt;

use crate::lag::PartitionId;

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub replicas: u32,
    pub reason: Reason,
    /// The decision with its numbers, in one sentence.
    pub message: String,
    pub(super) from: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Messages wait and there is no pod.
    MessagesWaiting,
    /// Nothing arrives, nothing waits, and the minimum is zero.
    Idle,
    /// More arrives than the busiest pod can handle.
    ArrivalRate,
    /// The pods keep up with arrivals, but would take too long over what is waiting.
    Backlog,
    SpareCapacity,
    /// The pods keep up and their limit is not known, so fewer are tried.
    Probe,
    /// A scale-out bought no throughput and is undone.
    NoGain,
    /// Throughput fell when a scale-out was undone, so it is made again.
    ThroughputFell,
}

impl Reason {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::MessagesWaiting => "MessagesWaiting",
            Self::Idle => "Idle",
            Self::ArrivalRate => "ArrivalRate",
            Self::Backlog => "Backlog",
            Self::SpareCapacity => "SpareCapacity",
            Self::Probe => "Probe",
            Self::NoGain => "NoGain",
            Self::ThroughputFell => "ThroughputFell",
        }
    }
}

impl Proposal {
    pub(super) fn new(from: u32, replicas: u32, reason: Reason, why: fmt::Arguments) -> Self {
        Self {
            replicas,
            reason,
            message: format!("{from} to {replicas}: {why}"),
            from,
        }
    }
}

/// Why more pods would not help a group that is behind.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    StuckPartition {
        partition: PartitionId,
        offset: i64,
        others: usize,
    },
    HotPartition {
        partition: PartitionId,
        rate: f64,
        capacity: f64,
    },
    SharedLimit {
        tried: u32,
        throughput: f64,
    },
    AtMaximum {
        replicas: u32,
    },
    Rebalancing,
}

impl Hold {
    pub fn reason(&self) -> &'static str {
        match self {
            Self::StuckPartition { .. } => "StuckPartition",
            Self::HotPartition { .. } => "HotPartition",
            Self::SharedLimit { .. } => "SharedLimit",
            Self::AtMaximum { .. } => "AtMaximum",
            Self::Rebalancing => "Rebalancing",
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StuckPartition {
                partition,
                offset,
                others,
            } => {
                write!(f, "{partition} is stuck at offset {offset}")?;
                if *others > 0 {
                    write!(f, ", and {others} more commit nothing either")?;
                }
                write!(f, "; more pods would not help")
            }
            Self::HotPartition {
                partition,
                rate,
                capacity,
            } => write!(
                f,
                "{partition} alone gets {} msg/s and a pod does {}; a partition cannot be split",
                Figure(*rate),
                Figure(*capacity),
            ),
            Self::SharedLimit { tried, throughput } => write!(
                f,
                "{tried} pods did no more than fewer do, {} msg/s; something they share is the limit",
                Figure(*throughput),
            ),
            Self::AtMaximum { replicas } => write!(
                f,
                "the group is behind at {replicas} pods, the most that maxReplicas and its partitions allow"
            ),
            Self::Rebalancing => {
                f.write_str("the group keeps rebalancing; another pod would add one more rebalance")
            }
        }
    }
}

/// A number to three significant digits or fewer, with its thousands marked.
#[derive(Clone, Copy)]
pub(crate) struct Figure(pub f64);

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = significant(self.0, if self.0 < 10.0 { 2 } else { 3 });
        if value < 10.0 {
            return write!(f, "{}", (value * 100.0).round() / 100.0);
        }
        let digits = format!("{value:.0}");
        for (index, digit) in digits.char_indices() {
            if index > 0 && (digits.len() - index).is_multiple_of(3) {
                f.write_str(",")?;
            }
            write!(f, "{digit}")?;
        }
        Ok(())
    }
}

/// Rounds in decimal, so that the result prints short.
pub(super) fn significant(value: f64, digits: usize) -> f64 {
    let text = format!("{value:.*e}", digits - 1);
    text.parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short() {
        let shown =
            [0.0, 0.254, 3.26, 42.4, 310.2, 1904.0, 1_234_567.0].map(|x| Figure(x).to_string());

        assert_eq!(
            shown,
            ["0", "0.25", "3.3", "42", "310", "1,900", "1,230,000"]
        );
    }
}
