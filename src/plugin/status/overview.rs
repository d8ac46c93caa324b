//! Many groups, a line each.

use jiff::Timestamp;
use serde_json::Value;

use super::words::{self, or_dash};
use crate::api::ConsumerGroup;
use crate::plugin::cluster::{name_of, namespace_of};
use crate::plugin::group;
use crate::plugin::screen::{BAD, Cell, Screen, header};

const TITLES: [&str; 9] = [
    "NAMESPACE",
    "NAME",
    "STATUS",
    "HEALTH",
    "PODS",
    "LAG",
    "DELAY",
    "AGE",
    "FINDINGS",
];

pub fn draw(screen: &mut Screen, objects: &[&Value], with_namespace: bool, now: Timestamp) {
    let mut rows = vec![header(&TITLES)];
    for object in objects {
        let mut row = vec![or_dash(namespace_of(object)).into(), name_of(object).into()];
        match group::parse(object) {
            Ok(group) => row.extend(figures(&group, now)),
            // One group that cannot be read hides no other.
            Err(_) => row.push(Cell::new("Unreadable", BAD)),
        }
        rows.push(row);
    }
    if !with_namespace {
        rows.iter_mut().for_each(|row| drop(row.remove(0)));
    }
    screen.table(rows);
}

fn figures(group: &ConsumerGroup, now: Timestamp) -> [Cell; 7] {
    let status = group.status.clone().unwrap_or_default();
    let (state, _, style) = words::state(group);
    let created = group.metadata.creation_timestamp.as_ref();
    let findings: Vec<_> = status
        .findings
        .iter()
        .map(|it| it.reason.as_str())
        .collect();
    [
        Cell::new(state, style),
        words::health(status.health),
        format!(
            "{}/{}",
            status.ready_replicas,
            or_dash(status.desired_replicas)
        )
        .into(),
        or_dash(status.lag).into(),
        words::delay(group, status.delay_seconds),
        or_dash(created.map(|time| words::age(time.0, now))).into(),
        if findings.is_empty() {
            "<none>".into()
        } else {
            Cell::new(findings.join(","), BAD)
        },
    ]
}
