//! Findings about who is in the group.

use jiff::SignedDuration;

use super::tenures::{Lapse, run_of};
use super::wording::{printable, some_of, span};
use super::{Evidence, Suspicion};
use crate::api::{PodState, Profile};
use crate::lag::GroupState;
use crate::plan::{ignored_setting, impostor};
use crate::scaling::Hold;

/// Longer than the rounds of a cooperative rebalance, and than a process needs to start its consumers.
const SETTLING: SignedDuration = SignedDuration::from_secs(15);
const DEFAULT_POLL_INTERVAL: f64 = 300.0;
const DEFAULT_POLL_RECORDS: u32 = 500;
/// Seconds without a commit that two usual commit intervals would explain.
const LEAST_SILENCE: f64 = 10.0;
/// Seconds within which a static member that returns has restarted, rather than been scaled back in.
const RESTART: f64 = 120.0;
/// Seconds for which a restart is held against a group whose start time cannot be measured.
const RESTART_REMEMBERED: f64 = 600.0;

pub(super) fn suspicions(evidence: &Evidence) -> Vec<Suspicion> {
    // Seen from the broker alone, a poll that times out looks like both of the others.
    let returning = match evidence.poll_timeout_loop() {
        Some(suspicion) => [Some(suspicion), None],
        None => [evidence.contested_id(), evidence.expired_in_restart()],
    };
    let others = [
        evidence.fenced(),
        evidence.slow_start(),
        evidence.storm(),
        evidence.unassigned(),
        evidence.idle_pods(),
        evidence.foreign_members(),
        evidence.ignored_settings(),
    ];
    returning.into_iter().chain(others).flatten().collect()
}

impl Evidence<'_> {
    fn poll_timeout_loop(&self) -> Option<Suspicion> {
        let (client, now) = (&self.sample.view.spec.client, self.sample.history.now());
        let stated = client.max_poll_interval.map(|it| it.0.as_secs_f64());
        let silence = |lapse: &Lapse| lapse.ended - lapse.tenure.worked_at;
        let timed_out = |lapse: &&Lapse| {
            let half_its_time = (lapse.ended - lapse.tenure.began) / 2.0;
            let unstated = half_its_time.clamp(LEAST_SILENCE, 0.6 * DEFAULT_POLL_INTERVAL);
            lapse.returned.is_some()
                && lapse.tenure.waiting > 0
                && silence(lapse) >= stated.map_or(unstated, |interval| 0.6 * interval)
                && self.outlived(lapse)
        };
        let lapses: Vec<_> = self.tenures.lapses.iter().filter(timed_out).collect();
        let last = *lapses.last()?;
        let same = |lapse: &&&Lapse| lapse.tenure.process == last.tenure.process;
        let (times, returned) = (lapses.iter().filter(same).count(), last.returned?);
        let batch_took = returned - last.tenure.worked_at;
        if times < 2 || now - returned > 3.0 * batch_took {
            return None;
        }

        let interval = stated.unwrap_or(silence(last)).min(batch_took);
        let records = client.max_poll_records.unwrap_or(DEFAULT_POLL_RECORDS);
        let batch = last.tenure.waiting.min(records.into()) as f64;
        let fitting = (batch * interval / batch_took / 2.0).floor().max(1.0);
        let fewer = self.setting("maxPollRecords", "max.poll.records");
        let longer = self.setting("maxPollInterval", "max.poll.interval.ms");
        let longer = format!("{longer} to {:.0} s", 2.0 * batch_took);
        let fix = match client.profile() == Profile::Librdkafka || fitting >= batch {
            true => format!("Raise {longer}, or do less between polls"),
            false => format!("Lower {fewer} to {fitting}, or raise {longer}"),
        };
        let evidence = format!(
            "{} has lost its place {times} times, last after {} without a commit while {} messages waited, and came back {} after it began: a batch outlasts the poll interval{}",
            last.tenure.reader,
            span(silence(last)),
            last.tenure.waiting,
            span(batch_took),
            if last.tenure.run.is_some() {
                ""
            } else {
                ", unless the process is crashing"
            },
        );
        Some(Suspicion::new("PollTimeoutLoop", evidence, fix))
    }

    /// Whether the process still ran after it had lost its place, as far as can be told.
    fn outlived(&self, lapse: &Lapse) -> bool {
        let view = self.sample.view;
        let Some(run) = &lapse.tenure.run else {
            return view.spec.template.is_none();
        };
        let mut pods = view.pods.iter().filter(|pod| pod.uid == run.0);
        pods.any(|pod| run_of(pod) == *run && pod.is_running())
    }

    /// The place to change a consumer setting.
    fn setting(&self, field: &str, property: &str) -> String {
        match self.sample.view.spec.template {
            Some(_) => format!("spec.client.{field}"),
            None => format!("the application's {property}"),
        }
    }

    fn fenced(&self) -> Option<Suspicion> {
        impostor(self.sample.view).map(fencing)
    }

    /// The static members of pods that are not ours that came back lately, the latest first.
    fn static_returns(&self, within: f64) -> impl Iterator<Item = (&Lapse, f64)> {
        let (now, ours) = (
            self.sample.history.now(),
            self.sample.view.spec.template.is_some(),
        );
        let lapses = self.tenures.lapses.iter().rev();
        lapses
            .filter(move |lapse| !ours && lapse.tenure.is_static && now - lapse.ended < within)
            .filter_map(|lapse| Some((lapse, lapse.returned? - lapse.ended)))
    }

    fn contested_id(&self) -> Option<Suspicion> {
        let takeovers = || {
            self.static_returns(RESTART)
                .filter(|(_, away)| *away == 0.0)
        };
        let (process, times) = takeovers().find_map(|(lapse, _)| {
            let process = &lapse.tenure.process;
            let times = takeovers()
                .filter(|it| it.0.tenure.process == *process)
                .count();
            (times >= 3).then_some((process, times))
        })?;
        Some(fencing(format!(
            "Instance id {} has changed hands {times} times in {}: two processes fence each other, unless one keeps crashing",
            printable(process),
            span(RESTART),
        )))
    }

    fn slow_start(&self) -> Option<Suspicion> {
        let view = self.sample.view;
        let (start, session) = (view.start_time()?, view.spec.client.session_timeout.0);
        let is_static = (view.membership()?.members.iter()).any(|it| it.instance_id.is_some());
        (is_static && start > session && !view.spec.is_watched()).then(|| {
            let (start, session) = (start.as_secs_f64(), span(session.as_secs_f64()));
            let took = span(start);
            self.slow_restart(
                format!("A pod takes {took} to join and the session timeout is {session}"),
                start,
            )
        })
    }

    fn expired_in_restart(&self) -> Option<Suspicion> {
        let spec = self.sample.view.spec;
        let mut returns = self.static_returns(RESTART_REMEMBERED);
        let (lapse, away) = returns.find(|(_, away)| *away > 0.0 && *away <= RESTART)?;
        spec.is_watched().then(|| {
            let id = printable(&lapse.tenure.process);
            self.slow_restart(
                format!(
                    "Static member {id} came back {} after its session had expired",
                    span(away)
                ),
                spec.client.session_timeout.0.as_secs_f64() + away,
            )
        })
    }

    fn slow_restart(&self, seen: String, restart: f64) -> Suspicion {
        Suspicion::new(
            "SlowRestart",
            format!("{seen}, so a restart costs two rebalances in spite of static membership"),
            format!(
                "Raise {} to {:.0} s, or make the application start sooner",
                self.setting("sessionTimeout", "session timeout"),
                1.5 * restart,
            ),
        )
    }

    fn storm(&self) -> Option<Suspicion> {
        // The law also counts as unsettled the time in which it could not see.
        let is_restless = self.sample.view.since(self.rebalances.unrest_at) < SETTLING;
        let are_frequent = self.rebalances.are_frequent(self.sample.view.now)
            && !self.sample.fleet.planned_restart;
        if !(is_restless && (are_frequent || self.holds.contains(&Hold::Rebalancing))) {
            return None;
        }
        let now = self.sample.history.now();
        let lapses = self.tenures.lapses.iter().rev();
        let mut leavers: Vec<_> = (lapses.take_while(|lapse| now - lapse.ended < RESTART))
            .map(|lapse| &lapse.tenure.reader)
            .collect();
        leavers.sort();
        leavers.dedup();
        let (cause, fix) = match leavers.is_empty() {
            true => (
                "no member has left".to_owned(),
                "Look for a member that is slow to rejoin, or whose subscription keeps changing"
                    .to_owned(),
            ),
            false => (
                format!("members keep leaving: {}", some_of(leavers)),
                format!(
                    "Read their logs for crashes and timeouts. With {}, a quick restart causes no rebalance",
                    self.setting("staticMembership: true", "group.instance.id"),
                ),
            ),
        };
        let evidence = format!(
            "The group does not settle, with {} unplanned rebalances in 10 min, and {cause}",
            self.rebalances.recent(),
        );
        Some(Suspicion::new("RebalanceStorm", evidence, fix).lasting(SETTLING))
    }

    /// Whether the assignment is one that the group means to keep.
    fn is_at_rest(&self) -> bool {
        let group = self.sample.view.membership();
        group.is_some_and(|group| group.state == GroupState::Stable)
            && !self.sample.fleet.planned_restart
    }

    fn unassigned(&self) -> Option<Suspicion> {
        let view = self.sample.view;
        let unowned = view.witness.unowned();
        let topic = &unowned.first().filter(|_| self.is_at_rest())?.topic;
        let mut assigned = view
            .membership()?
            .members
            .iter()
            .flat_map(|it| &it.partitions);
        let fix = match assigned.any(|id| id.topic == *topic) {
            true => "Consumers notice new partitions within their metadata.max.age.ms; restart one to have them assigned now".to_owned(),
            false => format!(
                "Subscribe the application to {topic}, or take it out of spec.topics. If it does subscribe, check that no two consumers share an instance id, and add or remove a pod to force a rebalance"
            ),
        };
        let evidence = format!(
            "The group is stable, and no member reads {}",
            some_of(unowned)
        );
        Some(Suspicion::new("UnassignedPartitions", evidence, fix).lasting(SETTLING))
    }

    fn idle_pods(&self) -> Option<Suspicion> {
        let idle: Vec<_> = self.readers.in_state(PodState::Idle).collect();
        let (pods, partitions) = (self.readers.joined.len(), self.report.partitions.len());
        if idle.is_empty() || idle.len() == pods || !self.is_at_rest() {
            return None;
        }
        let members = self.sample.view.membership()?.members.len();
        let fix = match members > partitions {
            true => format!(
                "Lower {} to {}, or add partitions",
                self.count(),
                pods - idle.len()
            ),
            false => format!(
                "Set {} to one that balances across topics, such as CooperativeSticky",
                self.setting("assignor", "assignor"),
            ),
        };
        let evidence = format!(
            "{pods} pods share {partitions} partitions, and none is left for {}",
            some_of(idle.iter().map(|reader| &reader.name)),
        );
        Some(Suspicion::new("IdlePods", evidence, fix).lasting(SETTLING))
    }

    fn foreign_members(&self) -> Option<Suspicion> {
        let view = self.sample.view;
        let foreign: Vec<_> = self.readers.in_state(PodState::Foreign).collect();
        let members = foreign.iter().flat_map(|reader| &reader.members);
        let evidence = format!(
            "{} of the partitions belong to members that are in none of the group's pods: {}",
            members.map(|member| member.partitions.len()).sum::<usize>(),
            some_of(foreign.iter().map(|reader| &reader.name)),
        );
        let fix = "Stop those consumers, or give them a group.id of their own";
        // Nobody removes the member of a workload's pod that has gone.
        let leaving = view.guest.map(|_| view.spec.client.session_timeout.0 * 2);
        let suspicion = Suspicion::new("ForeignMembers", evidence, fix);
        (!foreign.is_empty()).then(|| suspicion.lasting(SETTLING + leaving.unwrap_or_default()))
    }

    fn ignored_settings(&self) -> Option<Suspicion> {
        let view = self.sample.view;
        view.spec.template.as_ref()?;
        let rolling = (view.status.rollout.as_ref()).is_none_or(|it| !it.phase.is_over());
        let evidence = ignored_setting(view, rolling)?;
        // The agent gives every consumer that it reaches one of our ids.
        let mut members = view.witness.roster.entries().filter(|it| it.is_live());
        if view.spec.client.profile() == Profile::Jvm && members.any(|it| !it.is_named()) {
            let fix = "Search the pod's log for \"evenkeel agent\". It needs a JVM that gets its option variables, and Kafka's own client, unshaded; otherwise choose another spec.client.profile";
            return Some(Suspicion::new("AgentNotAttached", evidence, fix).lasting(SETTLING));
        }
        let fix = "Set spec.client.profile to the one that the application reads, or pass the setting through spec.client.env, and take it out of the application's own configuration";
        Some(Suspicion::new("SettingsIgnored", evidence, fix).lasting(SETTLING))
    }
}

fn fencing(evidence: String) -> Suspicion {
    let fix = "Stop the other process, or give it a group.instance.id of its own";
    Suspicion::new("Fenced", evidence, fix)
}
