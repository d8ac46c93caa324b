//! The results, as Markdown on the terminal and as JSON and timelines in `target/bench`.

use std::path::Path;

use crate::trial::Row;

const COLUMNS: [&str; 13] = [
    "app",
    "start s",
    "way",
    "rebalances",
    "moved",
    "partition-s unread",
    "p99 delay s",
    "worst delay s",
    "duplicates",
    "lost",
    "duration s",
    "after the first pod s",
    "CPU busy %",
];

pub fn publish(mut rows: Vec<Row>) -> anyhow::Result<()> {
    rows.sort_by_key(|row| (row.trial.app, row.trial.start_seconds, row.trial.way));
    println!("| {} |", COLUMNS.join(" | "));
    println!("{}|", "| --- ".repeat(COLUMNS.len()));
    rows.iter().for_each(|row| println!("{}", line(row)));

    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
    std::fs::create_dir_all(&directory)?;
    for Row {
        trial, timeline, ..
    } in &rows
    {
        let name = format!(
            "rollout-{:?}-{}-{:?}.log",
            trial.app, trial.start_seconds, trial.way
        );
        std::fs::write(directory.join(name), timeline)?;
    }
    let json = serde_json::to_string_pretty(&rows)?;
    Ok(std::fs::write(directory.join("rollout.json"), json)?)
}

pub fn line(row: &Row) -> String {
    format!(
        "| {:?} | {} | {:?} | {} | {} | {:.1} | {:.2} | {:.2} | {} | {} | {:.1} | {:.1} | {:.0} |",
        row.trial.app,
        row.trial.start_seconds,
        row.trial.way,
        row.rebalances,
        row.partitions_moved,
        row.partition_seconds_unread,
        row.p99_delay_seconds,
        row.worst_delay_seconds,
        row.duplicates,
        row.lost,
        row.duration_seconds,
        row.duration_after_first_pod_seconds,
        row.cpu_busy_percent,
    )
}
