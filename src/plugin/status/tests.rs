use jiff::Timestamp;
use serde_json::{Value, json};

use super::{detail, overview};
use crate::fixtures::group_with;
use crate::plugin::group;
use crate::plugin::screen::Screen;

const NOW: &str = "2027-01-04T12:10:00Z";
const EARLIER: &str = "2027-01-04T12:07:30Z";

/// A stuck group, with `text` wherever a tenant or a broker has a say.
fn troubled(text: &str) -> Value {
    let condition = |kind, status, reason, message| json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": EARLIER});
    let mut object = json!(group_with(
        json!({"groupId": text, "autoscaling": {"maxReplicas": 12}})
    ));
    object["status"] = json!({
        "observedGeneration": 1, "replicas": 3, "readyReplicas": 2, "desiredReplicas": 3, "partitions": 6,
        "lag": 1200, "delaySeconds": 150, "arrivingPerSecond": 48.2, "committedPerSecond": 0.25, "health": "ERR",
        "conditions": [
            condition("Ready", "False", "WaitingForPods", text),
            condition("ScalingHelps", "False", "StuckPartition", "told by the finding"),
            condition("MemberRemoval", "False", "NotAuthorized", text),
            condition("KafkaReadable", "True", "NoFault", ""),
        ],
        "findings": [{"reason": "StuckPartition", "evidence": text, "fix": text, "since": EARLIER}],
        "caveats": [text],
        "pods": [
            {"name": text, "state": "Reading", "partitions": 6, "lag": 1200, "delaySeconds": 150, "health": "ERR"},
            {"name": "orders-1", "state": "Starting"},
        ],
        "worstPartitions": [
            {"topic": text, "partition": 4, "owner": text, "offset": 77, "lag": 1200, "delaySeconds": 150, "health": "STALL"},
            {"topic": "orders", "partition": 5, "health": "UNKNOWN"},
        ],
        "lastScaling": {"time": EARLIER, "from": 1, "to": 3, "reason": "Load", "message": text},
    });
    object
}

fn drawn(draw: impl FnOnce(&mut Screen, Timestamp)) -> String {
    let mut screen = Screen::new(Some(100));
    draw(&mut screen, NOW.parse().unwrap());
    anstream::adapter::strip_str(&screen.text()).to_string()
}

fn detail_of(object: &Value) -> String {
    drawn(|screen, now| detail::draw(screen, &group::parse(object).unwrap(), now))
}

#[test]
fn a_troubled_group_has_everything_on_one_screen() {
    insta::assert_snapshot!(detail_of(&troubled("text")));
}

#[test]
fn no_text_from_the_cluster_becomes_an_escape_sequence() {
    let places = detail_of(&troubled("marker")).matches("marker").count();

    let screen = detail_of(&troubled("\x1b]0;title\x07"));

    // Stripping the colours would have taken a live sequence away too.
    assert_eq!(screen.matches(r"\u{1b}]0;title\u{7}").count(), places);
}

#[test]
fn a_group_that_no_operator_has_seen_shows_no_figure_as_zero() {
    let screen = detail_of(&json!(group_with(json!({}))));

    assert!(
        screen.contains("Unseen: ") && screen.contains("Lag:      unknown"),
        "{screen}"
    );
}

#[test]
fn a_group_that_cannot_be_read_hides_no_other() {
    let (sound, mut newer) = (troubled("text"), troubled("text"));
    newer["status"]["health"] = "SPLENDID".into();

    let screen = drawn(|screen, now| overview::draw(screen, &[&newer, &sound], true, now));

    let expected = "\
NAMESPACE   NAME     STATUS           HEALTH   PODS   LAG    DELAY   AGE   FINDINGS
shop        orders   Unreadable
shop        orders   WaitingForPods   ERR      2/3    1200   2m30s   -     StuckPartition
";
    assert_eq!(screen, expected);
}
