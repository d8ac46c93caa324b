//! The real clients under `examples/`, each with the `client` of its own manifest.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::harness::app::App;
use crate::harness::cluster::{condition, name_of};
use crate::harness::membership::Protocol::{self, Classic, Consumer};
use crate::harness::scenario::{NAME, Scenario};
use crate::harness::{Millis, measures, now};
use crate::setup::{PARTITIONS, assert_mentions, group, strategy};

/// A third of the session timeout, which is how long a stall lasts.
const NO_STALL: Millis = 15_000;

#[derive(Clone, Copy)]
struct Example {
    directory: &'static str,
    image: &'static str,
    members_per_pod: usize,
    /// What is added to the first topic's name for each further topic of the group.
    topics: &'static [&'static str],
    assignor: &'static str,
}

const fn example(name: &'static str, members_per_pod: usize) -> Example {
    Example {
        directory: name,
        image: name,
        members_per_pod,
        topics: &[],
        assignor: "cooperative-sticky",
    }
}

/// Three for orders, three for payments with their retries, and one from the own factory.
const SPRING: Example = Example {
    topics: &["-payments", "-refunds"],
    ..example("spring", 7)
};
const SPRING_3: Example = Example {
    image: "spring3",
    ..SPRING
};
const QUARKUS: Example = Example {
    topics: &["-payments"],
    ..example("quarkus", 2)
};
const STREAMS: Example = Example {
    assignor: "stream",
    ..example("streams", 2)
};
const CONSOLE: Example = example("console", 1);
const PYTHON: Example = example("python", 1);
const GO: Example = example("go", 1);

macro_rules! cases {
    ($($(#[$attribute:meta])* $name:ident: $test:ident($example:expr, $protocol:expr);)+) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            $test($example, $protocol);
        }
    )+};
}

cases! {
    spring_restarts_in_place: restarts_in_place_and_scales_in(SPRING, Classic);
    spring_hands_off_under_kip_848: hands_off(SPRING, Consumer);
    python_restarts_in_place: restarts_in_place_and_scales_in(PYTHON, Classic);
    python_hands_off: hands_off(PYTHON, Classic);

    #[ignore = "make clients"] spring_hands_off: hands_off(SPRING, Classic);
    #[ignore = "make clients"] spring_restarts_in_place_under_kip_848: restarts_in_place_and_scales_in(SPRING, Consumer);
    #[ignore = "make clients"] spring_3_restarts_in_place: restarts_in_place_and_scales_in(SPRING_3, Classic);
    #[ignore = "make clients"] spring_3_hands_off: hands_off(SPRING_3, Classic);
    #[ignore = "make clients"] quarkus_restarts_in_place: restarts_in_place_and_scales_in(QUARKUS, Classic);
    #[ignore = "make clients"] quarkus_hands_off: hands_off(QUARKUS, Classic);
    #[ignore = "make clients"] streams_restarts_in_place: restarts_in_place_and_scales_in(STREAMS, Classic);
    #[ignore = "make clients"] console_restarts_in_place: restarts_in_place_and_scales_in(CONSOLE, Classic);
    #[ignore = "make clients"] console_hands_off: hands_off(CONSOLE, Classic);
    #[ignore = "make clients"] go_restarts_in_place: restarts_in_place_and_scales_in(GO, Classic);
}

fn restarts_in_place_and_scales_in(example: Example, protocol: Protocol) {
    let mut trial = Trial::start(example, protocol, 2);
    trial.it.edit(strategy("InPlace"));

    trial.roll_unnoticed(2);

    let began = now();
    trial.it.change(json!({"replicas": 1}));
    trial.wait_consuming("v2", 1);
    trial.it.assert_nothing_lost();
    let delays = measures::delays(&trial.it.journal.runs(), began..);
    assert!(measures::percentile(&delays, 100) < NO_STALL, "{delays:?}");
    trial.it.assert_no_session_timed_out();
    trial.assert_no_new_duplicates();
}

fn hands_off(example: Example, protocol: Protocol) {
    let mut trial = Trial::start(example, protocol, 1);

    trial.roll_unnoticed(1);

    let it = &trial.it;
    assert_eq!(it.status()["rollout"]["strategy"], "HandOff");
    it.assert_nothing_lost();
    trial.assert_no_new_duplicates();
    let runs = it.journal.runs();
    let reading = runs.iter().filter_map(|run| {
        let mut own = run
            .processed
            .iter()
            .filter(|it| !it.topic.ends_with("-audit"));
        let first = own.next()?.at;
        Some((first, own.next_back()?.at, run.began))
    });
    let turns: Vec<_> = reading.collect();
    drop(runs);
    assert_eq!(turns.len(), 3, "the old pod, its stand-in and the new pod");
    for ((_, last, _), (first, _, began)) in turns.iter().zip(&turns[1..]) {
        assert!(began < last && last <= first, "{turns:?}");
    }
}

struct Trial {
    it: Scenario,
    example: Example,
    mounts: Value,
    /// From while the group first formed.
    early_duplicates: usize,
}

impl Trial {
    fn start(example: Example, protocol: Protocol, pods: usize) -> Self {
        let root = env!("CARGO_MANIFEST_DIR");
        let path = format!("{root}/examples/{}/consumergroup.yaml", example.directory);
        let manifest: Value =
            yaml_serde::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let spec = &manifest["spec"];
        let mut it = group(protocol).with(json!({
            "replicas": pods,
            "client": spec["client"],
            "volumeClaimTemplates": spec["volumeClaimTemplates"],
        }));
        let mut topics = vec![it.id.clone()];
        for suffix in example.topics {
            topics.push(format!("{}{suffix}", it.id));
            it.add_topic(&topics[topics.len() - 1], PARTITIONS);
        }
        it.edit(json!({"topics": topics}));
        if example.directory == "spring" {
            it.add_topic(&format!("{}-audit", it.id), 1);
        }
        let restricted = "pod-security.kubernetes.io/enforce=restricted";
        it.kubectl(&format!("label namespace {} {restricted}", it.id));
        it.kubectl("create configmap jvm --from-literal=JAVA_TOOL_OPTIONS=-Dfrom=envFrom");

        let mut trial = Self {
            it,
            example,
            mounts: spec["template"]["spec"]["containers"][0]["volumeMounts"].clone(),
            early_duplicates: 0,
        };
        trial.it.deploy(trial.app("v1"));
        trial.wait_consuming("v1", pods);
        trial.early_duplicates = measures::duplicates(&trial.it.journal.runs());
        trial.assert_settings(protocol);
        trial
    }

    fn other_group(&self) -> String {
        self.it.id.replace('-', "_")
    }

    fn app(&self, release: &str) -> App {
        let security = json!({
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            // RocksDB and Vert.x write to /tmp.
            "readOnlyRootFilesystem": !["streams", "quarkus"].contains(&self.example.directory),
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        (self.it.example_app(self.example.image, release))
            .env("AUDIT_GROUP", self.other_group())
            .container(json!({
                "securityContext": security,
                "envFrom": [{"configMapRef": {"name": "jvm"}}],
                "volumeMounts": self.mounts,
            }))
    }

    fn assert_settings(&self, protocol: Protocol) {
        let (it, group) = (&self.it, self.it.membership());
        assert_eq!(group.protocol, protocol);
        if protocol == Classic {
            assert_eq!(group.assignor, self.example.assignor);
        }
        let is_ours = |id: &Option<String>| id.as_ref().is_some_and(|id| id.starts_with("app-"));
        assert!(group.members.iter().all(|it| is_ours(&it.instance_id)));

        if it.spec["client"]["profile"] == "Jvm" {
            assert_eq!(it.journal.count(|run| !run.said("-Dfrom=envFrom")), 0);
        }
        if self.example.directory == "spring" {
            let other = it.broker.describe(&self.other_group()).unwrap();
            assert_eq!((other.protocol, &*other.assignor), (Classic, "range"));
            assert!(other.members.iter().all(|it| it.instance_id.is_none()));
        }
    }

    /// Until there are only these pods, and they have since read from every partition.
    #[track_caller]
    fn wait_consuming(&self, release: &str, pods: usize) {
        let it = &self.it;
        it.wait(&format!("{pods} pods of {release} to settle"), || {
            let (object, present) = (it.groups.get(NAME), it.pods.current());
            let is_wanted = |pod: &Arc<Value>| pod["metadata"]["labels"]["release"] == release;
            object["status"]["observedGeneration"] == object["metadata"]["generation"]
                && condition(&object, "Ready")["status"] == "True"
                && condition(&object, "Reconciling")["status"] != "True"
                && (present.len(), present.iter().all(is_wanted)) == (pods, true)
                && it.broker.describe(&it.id).is_ok_and(|group| {
                    group.state == "Stable"
                        && group.members.len() == pods * self.example.members_per_pod
                })
        });
        let settled = now();
        it.wait("every pod to read, and every partition to be read", || {
            let runs = it.journal.runs();
            let messages = runs.iter().flat_map(|run| {
                let fresh = run.processed.iter().filter(|it| it.produced_at > settled);
                fresh.map(|message| (&run.pod, message.source()))
            });
            let (readers, partitions): (BTreeSet<_>, BTreeSet<_>) = messages.unzip();
            (readers.len(), partitions.len()) == (pods, it.load.partitions())
        });
        // The second round of a cooperative rebalance may have been under way.
        it.wait("a stable group", || it.membership().state == "Stable");
    }

    fn instance_ids(&self) -> BTreeSet<Option<String>> {
        let members = self.it.membership().members;
        members.into_iter().map(|it| it.instance_id).collect()
    }

    fn roll_unnoticed(&mut self, pods: usize) {
        let (rebalances, ids) = (self.it.rebalances(), self.instance_ids());

        self.it.deploy(self.app("v2"));

        self.wait_consuming("v2", pods);
        assert_eq!(self.instance_ids(), ids);
        assert_eq!(self.it.rebalances(), rebalances);
        self.assert_no_new_duplicates();
    }

    #[track_caller]
    fn assert_no_new_duplicates(&self) {
        let duplicates = measures::duplicates(&self.it.journal.runs());
        assert_eq!(duplicates, self.early_duplicates, "duplicates");
    }
}

#[test]
#[ignore = "make clients"]
fn a_killed_dynamic_member_is_known_by_its_client_id_and_removed() {
    let client = json!({"profile": "Jvm", "staticMembership": false});
    let mut it = group(Classic).with(json!({"replicas": 1, "client": client}));
    it.deploy(
        it.spring_app("v1")
            .env(
                "SPRING_KAFKA_CONSUMER_PROPERTIES_GROUP_INSTANCE_ID",
                "theirs",
            )
            .with_readiness_probe(),
    );
    it.wait_settled("v1", 1);
    assert_eq!(it.membership().members[0].instance_id, None);

    it.journal.kill("app-0");

    assert_mentions(&it.wait_event("MembersRemoved"), "app-0.");
    it.wait_settled("v1", 1);
    it.assert_no_session_timed_out();
}

/// Its consumer joins under a new instance id, so the old one must not be waited for.
#[test]
#[ignore = "make clients"]
fn a_release_that_adds_a_topic_to_a_listener_reads_it() {
    let mut it = group(Classic).with(json!({"replicas": 1, "client": {"profile": "Jvm"}}));
    it.deploy(it.spring_app("v1"));
    it.wait_settled("v1", 1);
    let added = format!("{}-added", it.id);
    it.add_topic(&added, 2);

    it.edit(json!({"topics": [it.id, added]}));
    it.deploy(
        it.spring_app("v2")
            .env("TOPICS", format!("#{{{{'{}', '{added}'}}}}", it.id)),
    );

    it.wait_settled("v2", 1);
    it.assert_no_session_timed_out();
    it.assert_each_message_processed_once();
}

/// The example consumer is no JVM, so this is the agent at its most absent.
#[test]
fn an_application_that_the_agent_cannot_reach_runs_rolls_and_is_named() {
    let mut it = group(Classic).with(json!({"replicas": 1, "client": {"profile": "Jvm"}}));
    it.deploy(it.unmanaged_app("v1"));
    it.wait_whole("v1", 1);

    assert_mentions(&it.wait_event("AgentNotAttached"), "group.instance.id");

    it.deploy(it.unmanaged_app("v2"));
    it.wait_whole("v2", 1);
    it.assert_nothing_lost();
}

#[test]
fn a_pod_starts_although_the_image_of_an_earlier_operator_is_gone() {
    let client = json!({"profile": "Jvm", "staticMembership": false});
    let mut it = group(Classic).with(json!({"replicas": 1, "client": client}));
    it.edit(strategy("InPlace"));
    it.deploy(it.unmanaged_app("v1"));
    it.wait_whole("v1", 1);
    let helper_of = |spec: &Value| spec["initContainers"][0]["image"].clone();
    let present = helper_of(&it.pods.get("app-0")["spec"]);

    let gone =
        json!({"name": "evenkeel-agent", "image": "evenkeel:gone", "imagePullPolicy": "Never"});
    let patch = json!({"spec": {"template": {"spec": {"initContainers": [gone]}}}});
    it.kubectl(&format!("patch statefulset/app -p {patch}"));

    it.wait("a second pod", || it.journal.runs().len() == 2);
    it.wait_whole("v1", 1);
    let pod = it.pods.current().remove(0);
    assert_eq!((name_of(&pod), helper_of(&pod["spec"])), ("app-0", present));
    let template = &it.stateful_sets.get(NAME)["spec"]["template"];
    assert_eq!(helper_of(&template["spec"]), "evenkeel:gone");
    it.assert_holds(3, "no other restart", || it.pods_created("v1").len() == 2);
}
