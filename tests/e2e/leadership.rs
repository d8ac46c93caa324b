//! Two operators and one Lease. These need the chart to be uninstalled.

use serde_json::json;

use crate::harness::membership::Protocol;
use crate::harness::operator::Operator;
use crate::harness::scenario::Scenario;
use crate::harness::{Millis, now};
use crate::setup::group;

/// The leader first. The group has scaled out to two pods, which the spec alone would not tell.
fn pair_with_a_group() -> (Scenario, [Operator; 2]) {
    let autoscaling = json!({"maxReplicas": 2, "cooldown": {"down": "1h"}});
    let mut it = group(Protocol::Classic).with(json!({"replicas": 2, "autoscaling": autoscaling}));
    let mut pair = Operator::pair(&it.id);
    it = it.started();
    it.change(json!({"replicas": 1}));
    it.wait_settled("v1", 2);
    pair.sort_by_key(|operator| !operator.leads());
    assert_eq!(pair.each_ref().map(Operator::leads), [true, false]);
    assert!(pair[1].logged("wrote").is_empty());
    (it, pair)
}

fn time_of(operator: &Operator, message: &str) -> Millis {
    let at = operator.logged(message)[0]["timestamp"]
        .as_str()
        .unwrap()
        .parse::<jiff::Timestamp>();
    at.unwrap().as_millisecond()
}

/// Returns how long the standby took to have its watches up.
fn hand_over(it: &Scenario, standby: &Operator, end_the_leader: impl FnOnce()) -> Millis {
    let (began, rebalances) = (now(), it.rebalances());
    end_the_leader();
    it.wait("the standby to take over", || {
        !standby.logged("watching").is_empty()
    });
    it.assert_holds(6, "the pods read on", || it.is_whole("v1", 2));
    assert_eq!(
        (it.counts(), it.journal.runs().len(), it.rebalances()),
        (vec![2], 2, rebalances)
    );
    let took = time_of(standby, "watching") - began;
    println!("the standby had its watches up after {took} ms");
    took
}

#[test]
fn a_leader_that_is_stopped_frees_the_lease_and_the_group_does_not_notice() {
    let (mut it, [leader, standby]) = pair_with_a_group();

    let took = hand_over(&it, &standby, || leader.signal("TERM"));

    assert!(took < 10_000, "the lease was waited out: {took} ms");
    assert_eq!(leader.exit().unwrap().code(), Some(0));
    it.deploy(it.app("v2"));
    it.wait_settled("v2", 2);
}

#[test]
fn a_frozen_leader_is_replaced_and_writes_nothing_when_it_thaws() {
    let (mut it, [leader, standby]) = pair_with_a_group();

    let took = hand_over(&it, &standby, || leader.signal("STOP"));
    let writes = leader.logged("wrote").len();
    it.deploy(it.app("v2"));
    leader.signal("CONT");

    assert!(
        took > 10_000,
        "it took over while the leader could still act: {took} ms"
    );
    it.wait_settled("v2", 2);
    assert!(!leader.leads());
    assert_eq!(leader.logged("wrote").len(), writes);

    standby.signal("TERM");
    it.wait("the first to lead again", || leader.leads());
    it.deploy(it.app("v3"));
    it.wait_settled("v3", 2);
    it.assert_each_message_processed_once();
}
