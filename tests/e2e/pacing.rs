//! Lets tests in one by one, as the machine has time for them. On a saturated machine pods start
//! slowly, and the operator is then right to treat them as slow starters.

use std::thread::sleep;
use std::time::Duration;

use parking_lot::Mutex;

use crate::harness::cpu::CpuTicks;

/// Long enough for the last test's pods to show in it.
const SAMPLE: Duration = Duration::from_secs(2);
const WANTED_IDLE: f64 = 0.25;
/// The machine may be busy with something else that never ends.
const MOST_SAMPLES: usize = 10;

pub fn wait_for_spare_cpu() {
    static TURNSTILE: Mutex<()> = Mutex::new(());
    let _turn = TURNSTILE.lock();
    for _ in 0..MOST_SAMPLES {
        let before = CpuTicks::read();
        sleep(SAMPLE);
        if CpuTicks::read().idle_since(before) >= WANTED_IDLE {
            return;
        }
    }
}
