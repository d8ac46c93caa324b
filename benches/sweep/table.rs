//! The sweep's results, as Markdown.

use evenkeel::simulate::{Application, KedaSetting};

use crate::cases::Case;
use crate::verdict::{Scores, Verdict, best_single_setting};

pub fn print(cases: &[Case], scores: &[Scores]) {
    let single = best_single_setting(&scores.iter().collect::<Vec<_>>());
    println!(
        "| runs | count | met | p99, s | pods ÷ defaults | pods ÷ single | p99 ÷ tuned | pods ÷ tuned | rebalances ÷ tuned | pods ÷ fixed |"
    );
    println!("{}|", "| --- ".repeat(10));
    print_rows(cases, scores, single, |_| "all".to_owned());
    print_rows(cases, scores, single, |case| case.load.clone());
    print_rows(cases, scores, single, |case| {
        format!("{} min", case.scenario.load.0.len() / 60)
    });
    print_rows(cases, scores, single, |case| {
        match case.scenario.app.commit_seconds {
            0 => "commits per batch".to_owned(),
            seconds => format!("commits every {seconds:2} s"),
        }
    });
    print_rows(cases, scores, single, |case| {
        format!("pods start in {:2} s", case.scenario.app.start_seconds)
    });
    print_rows(cases, scores, single, |case| {
        let kind = if case.scenario.skew > 0.0 {
            "skewed"
        } else {
            "equal"
        };
        format!("{kind} partitions")
    });
    let setting = KedaSetting::candidates(Application::default().pod_rate)[single];
    println!("\nThe single setting is {setting}.");
}

fn print_rows(cases: &[Case], scores: &[Scores], single: usize, name_of: impl Fn(&Case) -> String) {
    let mut rows = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (case, scores) in cases.iter().zip(scores) {
        rows.entry(name_of(case)).or_default().push(scores);
    }
    for (name, runs) in rows {
        let it = Verdict::of(&runs, single);
        println!(
            "| {name} | {} | {:.1}% | {:.1} | {:.2} | {:.2} | {:.2} | {:.2} | {:.2} | {:.2} |",
            runs.len(),
            100.0 * it.met,
            it.p99,
            it.pods_to_default,
            it.pods_to_single,
            it.p99_to_tuned,
            it.pods_to_tuned,
            it.rebalances_to_tuned,
            it.pods_to_fixed,
        );
    }
}
