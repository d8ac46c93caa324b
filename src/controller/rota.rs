//! Shares out the requests that can wait, so that their rate does not grow with the number of groups.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A rota that has been idle lets this much of its time be used at once. Groups are read together,
/// so in a small fleet nobody then waits.
const SAVED_UP: Duration = Duration::from_secs(2);

pub struct Rotas {
    /// For status writes that only refresh figures.
    pub figures: Rota,
    /// The same for groups that are behind, whose figures somebody may be watching.
    pub figures_when_behind: Rota,
    /// For looks at a scaled workload whose members have not changed.
    pub looks: Rota,
}

impl Default for Rotas {
    fn default() -> Self {
        Self {
            // Each write costs the control plane about 10 ms of CPU, and these never end.
            figures: Rota::per_second(7),
            figures_when_behind: Rota::per_second(10),
            looks: Rota::per_second(10),
        }
    }
}

/// Gives out evenly spaced turns, in the order in which they are asked for.
pub struct Rota {
    spacing: Duration,
    booked_until: Mutex<Option<Instant>>,
}

impl Rota {
    fn per_second(turns: u32) -> Self {
        Self {
            spacing: Duration::from_secs(1) / turns,
            booked_until: Mutex::default(),
        }
    }
}

/// One group's place in a rota.
#[derive(Default)]
pub struct Turn(Option<Instant>);

impl Turn {
    /// Books a turn if there is none, and uses it up once it has come.
    pub fn has_come(&mut self, rota: &Rota, now: Instant) -> bool {
        self.0.get_or_insert_with(|| {
            let mut booked_until = rota.booked_until.lock();
            let begins = booked_until.map_or(now, |until| until.max(now));
            *booked_until = Some(begins + rota.spacing);
            begins
        });
        self.0.take_if(|at| *at <= now + SAVED_UP).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many turns each group gets if it asks every two seconds for ten minutes.
    fn turns_taken(groups: usize) -> Vec<u32> {
        let (rota, began) = (Rota::per_second(10), Instant::now());
        let mut groups: Vec<(Turn, u32)> = (0..groups).map(|_| Default::default()).collect();
        for second in (0..600).step_by(2) {
            for (turn, taken) in &mut groups {
                *taken += u32::from(turn.has_come(&rota, began + Duration::from_secs(second)));
            }
        }
        groups.into_iter().map(|(_, taken)| taken).collect()
    }

    #[test]
    fn in_a_small_fleet_nobody_waits() {
        assert_eq!(turns_taken(20), [300; 20]);
    }

    #[test]
    fn a_large_fleet_shares_the_same_rate_evenly() {
        let taken = turns_taken(1000);

        assert!(taken.iter().all(|turns| (6..=7).contains(turns)));
        assert!(taken.iter().sum::<u32>() <= 6020);
    }
}
