//! What each partition's present owner has done with it.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::lag::{Membership, Offsets, PartitionId, Position};

/// Covers a commit interval and a slow start.
const HAND_OVER: SignedDuration = SignedDuration::from_mins(3);

#[derive(Clone, Debug)]
pub struct Track {
    owner: String,
    /// Since when this member has owned it.
    pub since: Timestamp,
    /// When this member last moved the commit.
    pub advanced: Option<Timestamp>,
    /// Whether the member before it was committing up to the hand-over.
    pub inherited_moving: bool,
    first: Position,
    last: Position,
}

impl Track {
    pub fn has_waiting(&self) -> bool {
        let grown = self.last.end > self.first.end;
        match self.last.committed {
            // A lag of one that stays can be a transaction marker, which nobody consumes.
            Some(committed) => self.last.end - committed.max(self.last.start) > i64::from(!grown),
            // Whether older messages are to be read depends on `auto.offset.reset`.
            None => grown,
        }
    }
}

#[derive(Debug, Default)]
pub struct Progress(HashMap<PartitionId, Track>);

impl Progress {
    pub fn of(&self, partition: &PartitionId) -> Option<&Track> {
        self.0.get(partition)
    }

    pub fn record(&mut self, group: &Membership, offsets: &Offsets) {
        // A classic group shows no assignment while it rebalances, though members keep theirs.
        let owners: HashMap<&PartitionId, &String> = group
            .members
            .iter()
            .flat_map(|member| member.partitions.iter().map(move |id| (id, &member.id)))
            .collect();
        self.0.retain(|id, _| {
            offsets
                .partitions
                .binary_search_by(|partition| partition.id.cmp(id))
                .is_ok()
        });
        for partition in &offsets.partitions {
            let Some((&owner, position)) = owners.get(&partition.id).zip(partition.position) else {
                continue;
            };
            match self
                .0
                .get_mut(&partition.id)
                .filter(|track| track.owner == *owner)
            {
                Some(track) => {
                    if position.committed > track.last.committed {
                        track.advanced = Some(offsets.at);
                    }
                    track.last = position;
                }
                None => {
                    let advanced = self.0.get(&partition.id).and_then(|before| before.advanced);
                    let track = Track {
                        inherited_moving: advanced
                            .is_some_and(|at| offsets.at.duration_since(at) < HAND_OVER),
                        owner: owner.clone(),
                        since: offsets.at,
                        advanced: None,
                        first: position,
                        last: position,
                    };
                    self.0.insert(partition.id.clone(), track);
                }
            }
        }
    }
}
