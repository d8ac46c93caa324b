//! What the kernel says of processes. The cluster's are all on this machine.

use std::fs::{read_dir, read_to_string};

use crate::harness::cluster::{Objects, POD};

const CONTROL_PLANE: [&str; 4] = [
    "kube-apiserver",
    "etcd",
    "kube-controller",
    "kube-scheduler",
];
/// The unit of times in `/proc`, on every architecture that Kubernetes runs on.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Processes(pub Vec<u32>);

fn read(pid: u32, file: &str) -> String {
    read_to_string(format!("/proc/{pid}/{file}"))
        .unwrap_or_else(|error| panic!("process {pid} has ended: {error}"))
}

fn number(word: &str) -> f64 {
    word.parse().unwrap()
}

impl Processes {
    fn whose(file: &str, holds: impl Fn(&str) -> bool) -> Self {
        let entries = read_dir("/proc").unwrap().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let is_wanted =
            |pid: &u32| read_to_string(format!("/proc/{pid}/{file}")).is_ok_and(|it| holds(&it));
        let found: Vec<_> = pids.filter(is_wanted).collect();
        assert!(!found.is_empty(), "the cluster does not run on this kernel");
        Self(found)
    }

    pub fn of_control_plane() -> Self {
        Self::whose("comm", |name| CONTROL_PLANE.contains(&name.trim()))
    }

    pub fn of_broker(port: u16) -> Self {
        let settings = format!("-{port}/1/server.properties");
        Self::whose("cmdline", |line| line.contains(&settings))
    }

    pub fn of_pods_in(namespace: &str) -> Self {
        let pods = Objects::new(POD, Some(namespace)).list();
        let ids: Vec<_> = (pods.iter())
            .filter_map(|pod| pod["status"]["containerStatuses"][0]["containerID"].as_str())
            .filter_map(|url| url.rsplit('/').next())
            .collect();
        Self::whose("cgroup", |groups| ids.iter().any(|id| groups.contains(id)))
    }

    pub fn cpu_seconds(&self) -> f64 {
        let ticks = |pid: &u32| {
            let stat = read(*pid, "stat");
            let after_name = stat.rsplit_once(") ").unwrap().1.split(' ');
            after_name.skip(11).take(2).map(number).sum::<f64>()
        };
        self.0.iter().map(ticks).sum::<f64>() / TICKS_PER_SECOND
    }

    /// The sum of a field such as `VmRSS`.
    pub fn mebibytes(&self, field: &str) -> f64 {
        let kibibytes = |pid: &u32| {
            let status = read(*pid, "status");
            let rest = status.split_once(&format!("{field}:")).unwrap().1;
            number(rest.split_whitespace().next().unwrap())
        };
        self.0.iter().map(kibibytes).sum::<f64>() / 1024.0
    }

    /// The connections to a port from the processes' networks, of which each must have its own. The
    /// broker's end would also count those of pods that are gone.
    pub fn connections(&self, port: u16) -> usize {
        let (remote, established) = (format!(":{port:04X}"), "01");
        let is_one = |line: &&str| {
            let words: Vec<_> = line.split_whitespace().take(4).collect();
            words[2].ends_with(&remote) && words[3] == established
        };
        let count = |pid: &u32| {
            let sockets = ["net/tcp", "net/tcp6"].map(|file| read(*pid, file));
            sockets.concat().lines().filter(is_one).count()
        };
        self.0.iter().map(count).sum()
    }
}

/// The machine's CPU time so far: the part that was not idle, and all.
pub fn machine_ticks() -> [f64; 2] {
    let stat = read_to_string("/proc/stat").unwrap();
    let ticks: Vec<_> = stat
        .split_whitespace()
        .skip(1)
        .take(8)
        .map(number)
        .collect();
    let (all, idle) = (ticks.iter().sum::<f64>(), ticks[3] + ticks[4]);
    [all - idle, all]
}
