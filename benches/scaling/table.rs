//! The benchmark's results, as Markdown.

use clap::ValueEnum;

use crate::plan::Rival;
use crate::race::Row;
use crate::verdict::{Score, geometric_mean};

pub fn print(rows: &[Row]) {
    println!(
        "| load | commits | scaler | stands for | pod-seconds | p99, s | rebalances | lost | simulated |"
    );
    println!("{}|", "| --- ".repeat(9));
    for row in rows {
        let (real, simulated) = (row.real, row.simulated);
        let roles: Vec<_> = row.roles.iter().map(|role| format!("{role:?}")).collect();
        println!(
            "| {:?} | {} | {} | {} | {:.0} | {:.1} | {} | {} | {:.0} / {:.0} / {:.0} |",
            row.load,
            if row.commit_seconds == 0 {
                "batch".to_owned()
            } else {
                format!("{} s", row.commit_seconds)
            },
            row.scaler,
            roles.join(", "),
            real.pods,
            real.p99,
            real.rebalances,
            row.lost,
            simulated.pods,
            simulated.p99,
            simulated.rebalances,
        );
    }

    println!("\n| ratio | runs | both met | pod-seconds | p99 | rebalances |");
    println!("{}|", "| --- ".repeat(6));
    let (ours, theirs): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.roles.is_empty());
    for rival in Rival::value_variants() {
        let rivals = theirs.iter().filter(|row| row.roles.contains(rival));
        print_ratios(
            &format!("evenkeel ÷ {rival:?}"),
            ours.iter().zip(rivals).map(|(a, b)| (a.real, b.real)),
        );
    }
    for (name, rows) in [("evenkeel", ours), ("KEDA", theirs)] {
        print_ratios(
            &format!("{name}, real ÷ simulated"),
            rows.iter().map(|row| (row.real, row.simulated)),
        );
    }
}

/// As in the sweep, a p99 counts as at least a second, and one is added to each count of rebalances.
fn print_ratios(name: &str, pairs: impl Iterator<Item = (Score, Score)>) {
    let pairs: Vec<_> = pairs.collect();
    if pairs.is_empty() {
        return;
    }
    let mean = |figure: fn(&Score) -> f64| {
        geometric_mean(pairs.iter().map(|(a, b)| figure(a) / figure(b)))
    };
    println!(
        "| {name} | {} | {} | {:.2} | {:.2} | {:.2} |",
        pairs.len(),
        pairs
            .iter()
            .filter(|(a, b)| a.is_met() && b.is_met())
            .count(),
        mean(|it| it.pods),
        mean(|it| it.p99.max(1.0)),
        mean(|it| it.rebalances + 1.0),
    );
}
