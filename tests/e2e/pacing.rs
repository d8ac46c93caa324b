//! Lets tests in one by one, as the machine has time for them. On a saturated machine pods start
//! slowly, and the operator is then right to treat them as slow starters.

use std::thread::sleep;
use std::time::Duration;

use parking_lot::Mutex;

/// Long enough for the last test's pods to show in it.
const SAMPLE: Duration = Duration::from_secs(2);
const WANTED_IDLE: f64 = 0.25;
/// The machine may be busy with something else that never ends.
const MOST_SAMPLES: usize = 10;

pub fn wait_for_spare_cpu() {
    static TURNSTILE: Mutex<()> = Mutex::new(());
    let _turn = TURNSTILE.lock();
    for _ in 0..MOST_SAMPLES {
        let before = idle_and_total_ticks();
        sleep(SAMPLE);
        let after = idle_and_total_ticks();
        if after.0 - before.0 >= WANTED_IDLE * (after.1 - before.1) {
            return;
        }
    }
}

/// Niced work gives way, so it counts as idle.
fn idle_and_total_ticks() -> (f64, f64) {
    let stat = std::fs::read_to_string("/proc/stat").unwrap();
    let fields = stat.split_whitespace().skip(1).take(8);
    let ticks: Vec<f64> = fields.map(|field| field.parse().unwrap()).collect();
    let (nice, idle, iowait) = (ticks[1], ticks[3], ticks[4]);
    (nice + idle + iowait, ticks.iter().sum())
}
