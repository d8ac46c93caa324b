//! One contender at one size: what it costs at rest, and how soon it answers a burst.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use crate::contender::{Contender, restart_evenkeel};
use crate::harness::cluster::{DEPLOYMENT, OPERATOR_NAMESPACE, leader, name_of};
use crate::harness::{Millis, command, now};
use crate::meter::{Meter, Usage};
use crate::processes::Processes;
use crate::stage::{Stage, for_each_group, name, wait};
use crate::traffic::Traffic;
use crate::{Options, Size};

/// As in the chart.
const REPLICAS: u32 = 2;
const MOST_BURSTS: usize = 100;
/// The HPA's period, so that bursts meet it in every phase.
const BURSTS_BEGIN_WITHIN: Duration = Duration::from_secs(15);
const BURSTS_END_WITHIN: Duration = Duration::from_secs(60);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub size: Size,
    pub contender: Contender,
    /// With the traffic and the Deployments, and no contender at work.
    pub baseline: Usage,
    pub usage: Usage,
    pub requests_per_second: f64,
    pub peak_mebibytes: f64,
    /// From the first object's creation until every group was settled.
    pub settling_seconds: f64,
    /// From each burst to the change of its count, sorted. One that got none counts until it ended.
    pub reactions: Vec<Millis>,
    pub unanswered: usize,
    pub commands: Vec<Timing>,
}

#[derive(Serialize)]
pub struct Timing {
    pub what: &'static str,
    /// The median of three.
    pub seconds: f64,
    pub lines: usize,
}

/// The groups of one size, which the contenders take in turn.
pub struct Arena<'a> {
    stage: &'a Stage,
    size: Size,
    options: &'a Options,
    traffic: Traffic,
    meter: Meter,
    baseline: Usage,
}

fn say(size: Size, what: &str) {
    let time = jiff::Zoned::now().strftime("%T");
    eprintln!("{time} {}x{}: {what}", size.groups, size.partitions);
}

impl<'a> Arena<'a> {
    pub fn new(stage: &'a Stage, size: Size, options: &'a Options) -> Self {
        say(size, "creating topics");
        restart_evenkeel(0);
        let traffic = Traffic::start(size);
        if options.contenders != [Contender::Runs] {
            say(size, "creating Deployments");
            stage.deploy(size.groups);
            traffic.join(Contender::Scales.prefix(), &stage.start_pods(size.groups));
            wait_for_one_pod_each(stage, size);
        }
        say(size, "measuring the baseline");
        let meter = Meter::new(&traffic);
        Self {
            baseline: meter.measure(&traffic, &Processes(vec![]), options.window() / 2),
            stage,
            size,
            options,
            traffic,
            meter,
        }
    }

    pub fn try_out(&self, contender: Contender) -> Row {
        let (size, is_evenkeel) = (self.size, contender != Contender::Keda);
        self.restore(contender);
        restart_evenkeel(if is_evenkeel { REPLICAS } else { 0 });
        say(size, &format!("starting {contender:?}"));
        let settling_seconds = self.hand_over(contender).as_secs_f64();
        let own = Processes::of_pods_in(contender.namespace());
        sleep(Duration::from_secs(self.options.warm_up));

        say(size, "measuring");
        let before = self.meter.requests();
        let usage = (self.meter).measure(&self.traffic, &own, self.options.window());
        let after = self.meter.requests();
        let commands = if is_evenkeel {
            self.time_commands()
        } else {
            vec![]
        };
        say(size, "sending bursts");
        let (reactions, unanswered) = self.burst(contender);
        let peak_mebibytes = own.mebibytes("VmHWM");

        Row {
            size,
            contender,
            baseline: self.baseline,
            usage,
            requests_per_second: (after.0 - before.0) / (after.1 - before.1).as_secs_f64(),
            peak_mebibytes,
            settling_seconds,
            reactions,
            unanswered,
            commands,
        }
    }

    pub fn withdraw(&self, contender: Contender) {
        say(self.size, "withdrawing");
        if contender == Contender::Runs {
            self.traffic.stop_committing();
        }
        contender.withdraw(self.stage);
    }

    /// Undoes what the last contender did to the workloads.
    fn restore(&self, next: Contender) {
        if next == Contender::Runs {
            self.traffic.stop_committing();
            return self.stage.clear(&[DEPLOYMENT], "pods");
        }
        for group in self.bursting_groups() {
            let one = json!({"spec": {"replicas": 1}});
            (self.stage.objects(DEPLOYMENT).merge(&name(group), one)).unwrap();
        }
        wait_for_one_pod_each(self.stage, self.size);
    }

    fn hand_over(&self, contender: Contender) -> Duration {
        let (began, groups) = (Instant::now(), self.size.groups);
        let broker = self.traffic.broker.address();
        for_each_group(groups, |group| {
            let (name, objects) = (name(group), self.stage.objects(contender.kind()));
            objects.apply(
                &name,
                json!({"spec": contender.spec(&name, &broker, self.size)}),
            );
        });
        if contender == Contender::Runs {
            let pods = self.stage.start_pods(groups);
            self.traffic.join(contender.prefix(), &pods);
        }
        wait("every group", || contender.settled(self.stage) == groups);
        began.elapsed()
    }

    fn time_commands(&self) -> Vec<Timing> {
        let plugin = |arguments: &[&str]| {
            let mut plugin = Command::new(&self.options.plugin);
            plugin.args(arguments).args(["-n", &self.stage.namespace]);
            plugin
        };
        let pod = leader().expect("no operator leads");
        let metrics =
            format!("/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{pod}:8080/proxy/metrics");
        let table = format!("get kcg -n {}", self.stage.namespace);
        let commands = [
            (
                "kubectl evenkeel status NAME",
                plugin(&["status", &name(0)]),
            ),
            ("kubectl evenkeel status", plugin(&["status"])),
            ("kubectl get kcg", command::kubectl(&table)),
            (
                "/metrics",
                command::kubectl(&format!("get --raw {metrics}")),
            ),
        ];
        let time = |(what, mut command): (_, Command)| {
            let mut runs = [(); 3].map(|()| {
                let began = Instant::now();
                let lines = command::run(&mut command).lines().count();
                (began.elapsed(), lines)
            });
            runs.sort();
            let (seconds, lines) = (runs[1].0.as_secs_f64(), runs[1].1);
            Timing {
                what,
                seconds,
                lines,
            }
        };
        commands.map(time).into()
    }

    fn bursting_groups(&self) -> Vec<usize> {
        let (groups, bursts) = (self.size.groups, self.size.groups.min(MOST_BURSTS));
        (0..bursts).map(|burst| burst * groups / bursts).collect()
    }

    /// Each burst lasts until the group's count changes. Also gives how many never saw that.
    fn burst(&self, contender: Contender) -> (Vec<Millis>, usize) {
        let workloads = self.stage.objects(contender.workload()).watch();
        wait("the workloads", || {
            workloads.current().len() == self.size.groups
        });
        let is_scaled = |workload: &Value| workload["spec"]["replicas"] != 1;
        let is_early = workloads.current().iter().any(|it| is_scaled(it));
        assert!(!is_early, "a group was scaled before its burst");

        let (groups, began) = (self.bursting_groups(), Instant::now());
        let spacing = BURSTS_BEGIN_WITHIN / groups.len() as u32;
        let is_answered = |group: &usize| is_scaled(&workloads.get(&name(*group)));
        while !groups.iter().all(is_answered) && began.elapsed() < BURSTS_END_WITHIN {
            for (turn, group) in (0..).zip(&groups) {
                let is_on = began.elapsed() >= spacing * turn && !is_answered(group);
                self.traffic.set_bursting(*group, is_on);
            }
            sleep(Duration::from_millis(100));
        }
        self.traffic.assert_flowing();

        let (history, ended) = (workloads.history(), now());
        let reaction = |group: &usize| {
            self.traffic.set_bursting(*group, false);
            let name = name(*group);
            let change = (history.iter()).find(|(_, it)| name_of(it) == name && is_scaled(it));
            change.map_or(ended, |(at, _)| *at) - self.traffic.take_burst_start(*group)
        };
        let mut reactions: Vec<_> = groups.iter().map(reaction).collect();
        reactions.sort_unstable();
        (
            reactions,
            groups.iter().filter(|it| !is_answered(it)).count(),
        )
    }
}

fn wait_for_one_pod_each(stage: &Stage, size: Size) {
    wait("the Deployments to settle", || {
        let rows = stage.rows("deployments");
        rows.iter().filter(|row| row.contains(" 1/1 ")).count() == size.groups
    });
}

impl Drop for Arena<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.stage.clear(&[DEPLOYMENT], "pods");
            restart_evenkeel(REPLICAS);
        }
    }
}
