//! The benchmark's results, as Markdown.

use crate::contender::Contender;
use crate::harness::measures::percentile;
use crate::harness::seconds;
use crate::trial::Row;

impl Row {
    fn label(&self) -> String {
        let contender = match self.contender {
            Contender::Scales => "evenkeel",
            Contender::Keda => "KEDA",
            Contender::Runs => "evenkeel, templates",
        };
        format!(
            "{} × {} | {contender}",
            self.size.groups, self.size.partitions
        )
    }

    fn added_to_control_plane(&self) -> f64 {
        self.usage.control_plane_cpu - self.baseline.control_plane_cpu
    }

    fn reaction(&self, percent: usize) -> f64 {
        seconds(percentile(&self.reactions, percent))
    }
}

fn head(columns: &str) {
    println!("\n| groups × partitions | scaler | {columns} |");
    println!("{}|", "| --- ".repeat(columns.split('|').count() + 2));
}

pub fn print(rows: &[Row]) {
    head(
        "memory (peak), MiB | own CPU | control plane CPU | broker CPU | connections | requests/s \
         | reaction p50 / p99, s | unanswered | machine busy",
    );
    for row in rows {
        let (usage, baseline) = (row.usage, row.baseline);
        println!(
            "| {} | {:.0} ({:.0}) | {:.2} | {:+.1} | {:+.1} | {} | {:.0} | {:.1} / {:.1} | {} | {:.0}% |",
            row.label(),
            usage.mebibytes,
            row.peak_mebibytes,
            usage.cpu,
            row.added_to_control_plane(),
            usage.broker_cpu - baseline.broker_cpu,
            usage.connections,
            row.requests_per_second,
            row.reaction(50),
            row.reaction(99),
            row.unanswered,
            100.0 * usage.machine_busy,
        );
    }

    head("memory ÷ KEDA's | own CPU | control plane CPU | reaction p99");
    let (theirs, ours): (Vec<_>, Vec<_>) = rows
        .iter()
        .partition(|row| row.contender == Contender::Keda);
    for row in &ours {
        if let Some(keda) = theirs.iter().find(|keda| keda.size == row.size) {
            let ratio = |figure: fn(&Row) -> f64| figure(row) / figure(keda);
            println!(
                "| {} | {:.3} | {:.2} | {:.2} | {:.2} |",
                row.label(),
                ratio(|it| it.usage.mebibytes),
                ratio(|it| it.usage.cpu),
                ratio(Row::added_to_control_plane),
                ratio(|it| it.reaction(99)),
            );
        }
    }

    head("command | seconds | lines");
    for row in ours {
        for it in &row.commands {
            let label = row.label();
            println!(
                "| {label} | `{}` | {:.2} | {} |",
                it.what, it.seconds, it.lines
            );
        }
    }
}
