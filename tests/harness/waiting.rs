//! Waiting for a scenario to reach a state, and checking that it stays in one.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::cluster::condition;
use super::measures;
use super::scenario::{NAME, Scenario};

const LOOK_EVERY: Duration = Duration::from_millis(200);

impl Scenario {
    /// Whether it came true within the scenario's patience.
    pub fn eventually(&self, mut done: impl FnMut() -> bool) -> bool {
        let deadline = Instant::now() + self.patience;
        while !done() {
            if Instant::now() > deadline {
                return false;
            }
            sleep(LOOK_EVERY);
        }
        true
    }

    #[track_caller]
    pub fn wait(&self, what: &str, done: impl FnMut() -> bool) {
        assert!(self.eventually(done), "timed out waiting for {what}");
    }

    /// For claims that something does not happen, which only time can back.
    #[track_caller]
    pub fn assert_holds(&self, seconds: u64, what: &str, mut holds: impl FnMut() -> bool) {
        let end = Instant::now() + Duration::from_secs(seconds);
        while Instant::now() < end {
            assert!(holds(), "no longer true: {what}");
            sleep(LOOK_EVERY);
        }
    }

    /// Whether `count` processes of this release share the partitions evenly and are reading them
    /// all, and the broker lists as many members and no more.
    pub fn is_reading(&self, release: &str, count: usize) -> bool {
        let partitions = self.load.partitions();
        let shares: Vec<_> = (self.journal.runs().iter())
            .filter(|run| run.is_live() && run.release == release && run.said("\"assigned\""))
            .map(|run| run.reading.len())
            .filter(|share| *share >= partitions / count)
            .collect();
        let owners = shares.iter().filter(|share| **share > 0).count();
        owners == count.min(partitions)
            && shares.iter().sum::<usize>() == partitions
            && self.broker.describe(&self.id).is_ok_and(|group| {
                let owned: usize = group.members.iter().map(|member| member.partitions).sum();
                group.state == "Stable" && group.members.len() == count && owned == partitions
            })
    }

    #[track_caller]
    pub fn wait_reading(&self, release: &str, count: usize) {
        let what = format!("{count} consumers of {release} to read every partition");
        self.wait(&what, || self.is_reading(release, count));
    }

    /// Like `is_reading`, and there is no pod but theirs.
    pub fn is_whole(&self, release: &str, count: usize) -> bool {
        let pods = self.pods.current();
        let stays = |metadata: &serde_json::Value| {
            metadata["labels"]["release"] == release
                && metadata["labels"]["evenkeel.dev/role"] != "relief"
                && metadata["deletionTimestamp"].is_null()
        };
        pods.len() == count
            && pods.iter().all(|pod| stays(&pod["metadata"]))
            && self.is_reading(release, count)
    }

    #[track_caller]
    pub fn wait_whole(&self, release: &str, count: usize) {
        let what = format!("just {count} pods, all of {release}, reading every partition");
        self.wait(&what, || self.is_whole(release, count));
    }

    /// Like `wait_whole`, and the operator agrees that there is nothing left to do.
    #[track_caller]
    pub fn wait_settled(&self, release: &str, count: usize) {
        let what =
            format!("just {count} pods, all of {release}, reading every partition and Ready");
        self.wait(&what, || {
            let group = self.groups.get(NAME);
            group["status"]["observedGeneration"] == group["metadata"]["generation"]
                && group["status"]["readyReplicas"] == count
                && condition(&group, "Ready")["status"] == "True"
                && condition(&group, "Reconciling")["status"] != "True"
                && self.is_whole(release, count)
        });
    }

    /// Returns the condition's message.
    #[track_caller]
    pub fn wait_condition(&self, kind: &str, status: &str, reason: &str) -> String {
        let mut found = serde_json::Value::Null;
        self.wait(&format!("{kind}={status} ({reason})"), || {
            found = condition(&self.groups.get(NAME), kind).clone();
            found["status"] == status && found["reason"] == reason
        });
        found["message"].as_str().unwrap().to_owned()
    }

    /// Returns the event's note.
    #[track_caller]
    pub fn wait_event(&self, reason: &str) -> String {
        self.wait(&format!("the event {reason}"), || {
            !self.event_notes(reason).is_empty()
        });
        self.event_notes(reason).remove(0)
    }

    /// Stops the load, lets the consumers finish, and counts the messages that none processed.
    pub fn count_lost(&self) -> usize {
        let in_broker = self.load.finish();
        assert!(in_broker > 0, "nothing was produced");
        let missing = || measures::unprocessed(&self.journal.runs(), in_broker);
        self.eventually(|| missing() == 0);
        missing()
    }

    #[track_caller]
    pub fn assert_nothing_lost(&self) {
        assert_eq!(self.count_lost(), 0, "messages lost");
    }

    #[track_caller]
    pub fn assert_each_message_processed_once(&self) {
        self.assert_nothing_lost();
        assert_eq!(measures::duplicates(&self.journal.runs()), 0, "duplicates");
    }

    #[track_caller]
    pub fn assert_no_session_timed_out(&self) {
        assert_eq!(
            self.broker.expired_members(&self.id),
            0,
            "members left to time out"
        );
    }
}
