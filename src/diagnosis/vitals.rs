//! Each partition's health. Committed lag is a sawtooth, so a trend is read only as commits land.

use super::Sample;
use super::report::LEAST_GAIN;
use crate::api::{Health, PartitionStatus};
use crate::lag::Track;

/// The fewest seconds without a commit that are more than a slow application's habit.
const SILENCE: f64 = 60.0;
/// Seconds without an owner that are more than a hand-over.
const DESERTED: f64 = 15.0;
/// The fewest seconds over which a trend is read.
const TREND: f64 = 20.0;
/// Seconds between readings that are an outage, in which consumers may not have been able to commit.
const OUTAGE: f64 = 10.0;
/// Seconds after which a rewind is a replay like any other.
const REWIND_LASTS: f64 = 300.0;

#[derive(Clone, Copy, Debug, Default)]
struct Pulse {
    /// When it last advanced, or had nothing waiting.
    moved_at: f64,
    /// How long its last commit was in coming.
    commit_gap: f64,
    owned_at: f64,
    /// When it got an owner after having been deserted.
    adopted_at: f64,
    committed: Option<i64>,
    /// The commit that it went back from, and when.
    rewound: Option<(i64, f64)>,
    trend: Option<Trend>,
    /// Whether its commits leave messages overdue, and gain nothing on them.
    losing: bool,
    /// What the last operator said, until the partition moves or can be judged afresh.
    inherited: Option<(Health, f64)>,
}

#[derive(Clone, Copy, Debug)]
struct Trend {
    since: f64,
    lag: f64,
    committed: f64,
}

#[derive(Default)]
pub(super) struct Vitals {
    pulses: Vec<Pulse>,
    generation: Option<u64>,
    /// When any partition last advanced.
    committed_at: f64,
    restored: Vec<PartitionStatus>,
}

impl Vitals {
    pub fn restore(partitions: &[PartitionStatus]) -> Self {
        Self {
            restored: partitions.to_vec(),
            ..Self::default()
        }
    }

    /// The health of each track. `gaining` says whether the group as a whole is catching up.
    pub fn observe(&mut self, sample: &Sample, gaining: bool) -> Vec<Health> {
        let (now, tracks) = (sample.history.now(), sample.history.tracks());
        let generation = Some(sample.history.generation());
        if std::mem::replace(&mut self.generation, generation) != generation {
            let restored = std::mem::take(&mut self.restored);
            let pulse = |track| Pulse::new(track, &restored, now);
            (self.pulses, self.committed_at) = (tracks.iter().map(pulse).collect(), now);
        }
        let elapsed = sample.history.elapsed();
        let outage = if elapsed > OUTAGE { elapsed } else { 0.0 };
        self.committed_at = now.min(self.committed_at + outage);
        if tracks.iter().any(|track| track.advanced > 0.0) {
            self.committed_at = now;
        }
        let starting = 2.0 * sample.fleet.start_seconds.unwrap_or(0.0);
        let usual = 3.0 * sample.law.commit_interval().as_secs_f64();

        let judge = |(index, (pulse, track)): (usize, (&mut Pulse, &Track))| {
            let unseen = if track.known { outage } else { elapsed };
            pulse.moved_at = now.min(pulse.moved_at + unseen);
            pulse.owned_at = now.min(pulse.owned_at + unseen);
            if !track.known {
                return Health::Unknown;
            }
            let overdue = track.delay_at(now) > sample.target_delay();
            // A classic group shows no owners while it rebalances.
            let owned = sample.fleet.owners[index].is_some() || !sample.fleet.stable;
            pulse.record(track, now, overdue, owned);
            let patience = SILENCE.max(usual).max(2.0 * pulse.commit_gap);
            let silent = now - pulse.moved_at > patience;
            let deserted = now - pulse.owned_at > DESERTED;
            match pulse.inherited {
                _ if !track.is_waiting() => Health::Ok,
                _ if pulse.rewound.is_some() => Health::Rewind,
                _ if !overdue => Health::Ok,
                _ if silent && deserted && now - pulse.moved_at > starting => Health::Stop,
                _ if silent && (deserted || now - pulse.adopted_at <= patience) => Health::Warn,
                _ if silent
                    && (sample.law.is_stuck(index) || now - self.committed_at > patience) =>
                {
                    Health::Stall
                }
                Some((health, _)) => health,
                // A client that works through one partition at a time starves the others meanwhile.
                None if pulse.losing || (silent && !gaining) => Health::Warn,
                None => Health::Ok,
            }
        };
        let pairs = self.pulses.iter_mut().zip(tracks);
        pairs.enumerate().map(judge).collect()
    }
}

impl Pulse {
    fn new(track: &Track, restored: &[PartitionStatus], now: f64) -> Self {
        let same = |row: &&PartitionStatus| {
            (&*row.topic, row.partition) == (&*track.id.topic, track.id.index)
                && row.offset == Some(track.next_offset())
                && matches!(row.health, Health::Stop | Health::Stall)
        };
        Self {
            moved_at: now,
            owned_at: now,
            inherited: (restored.iter().find(same)).map(|row| (row.health, now + 2.0 * SILENCE)),
            ..Self::default()
        }
    }

    fn record(&mut self, track: &Track, now: f64, overdue: bool, owned: bool) {
        let committed = track.position().and_then(|position| position.committed);
        if let Some((before, committed)) = self.committed.zip(committed) {
            if committed < before {
                (self.rewound, self.trend) = (Some((before, now)), None);
                (self.moved_at, self.losing) = (now, false);
            }
            self.rewound
                .take_if(|(from, at)| committed >= *from || now - *at > REWIND_LASTS);
        }
        self.committed = committed.or(self.committed);
        if owned {
            // Once until it moves, or a pod that keeps crashing on one message would never stall.
            if now - self.owned_at > DESERTED && self.adopted_at <= self.moved_at {
                self.adopted_at = now;
            }
            self.owned_at = now;
        }
        if track.advanced > 0.0 {
            self.commit_gap = now - self.moved_at;
            self.follow_trend(track, now, overdue);
        }
        if track.advanced > 0.0 || !track.is_waiting() {
            self.moved_at = now;
        }
        self.losing &= overdue;
        self.inherited
            .take_if(|(_, until)| track.advanced > 0.0 || now > *until);
    }

    fn follow_trend(&mut self, track: &Track, now: f64, overdue: bool) {
        let lag = track.lag() as f64;
        if let Some(trend) = &mut self.trend {
            trend.committed += track.advanced;
            if now - trend.since < TREND {
                return;
            }
            self.losing = overdue && trend.lag - lag < LEAST_GAIN * trend.committed;
        }
        self.trend = Some(Trend {
            since: now,
            lag,
            committed: 0.0,
        });
    }
}
