//! How busy the machine is.

#[derive(Clone, Copy)]
pub struct CpuTicks {
    idle: f64,
    total: f64,
}

impl CpuTicks {
    /// Niced work gives way, so it counts as idle.
    pub fn read() -> Self {
        let stat = std::fs::read_to_string("/proc/stat").unwrap();
        let fields = stat.split_whitespace().skip(1).take(8);
        let ticks: Vec<f64> = fields.map(|field| field.parse().unwrap()).collect();
        let (nice, idle, iowait) = (ticks[1], ticks[3], ticks[4]);
        Self {
            idle: nice + idle + iowait,
            total: ticks.iter().sum(),
        }
    }

    /// From 0 to 1.
    pub fn idle_since(self, before: Self) -> f64 {
        (self.idle - before.idle) / (self.total - before.total)
    }
}
