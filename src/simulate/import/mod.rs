//! Reads a load from a CSV file, as Grafana, Prometheus or a spreadsheet exports it.

mod numbers;
mod sheet;
mod times;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::trace::{Stretch, Trace};
use numbers::Decimal;
use sheet::Sheet;
use times::DateOrder;

// What a file cannot always say about itself. A doc comment would become the command's help.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading a CSV")]
pub struct CsvOptions {
    /// What the numbers are [default: count, or rate if the heading or the unit says so]
    #[arg(long, requires = "csv")]
    pub values: Option<Values>,
    /// The heading of the column to read, if there are several; repeat it to add columns up
    #[arg(long, value_name = "HEADING", requires = "csv")]
    pub column: Vec<String>,
    /// The decimal mark, where 1.234 or 1,234 could be read both ways
    #[arg(long, requires = "csv")]
    pub decimal: Option<Decimal>,
    /// Which comes first, where 01/02/2027 could be read both ways
    #[arg(long, requires = "csv")]
    pub dates: Option<DateOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Values {
    /// Messages in each row's interval
    Count,
    /// Messages per second
    Rate,
    /// A running total, such as an end offset or a Prometheus counter
    Total,
}

/// A trace, and a phrase that tells the user how the file was understood.
pub fn read_csv(path: &Path, options: &CsvOptions) -> Result<(Trace, String)> {
    let text = std::fs::read_to_string(path).map_err(anyhow::Error::from);
    let read = text.and_then(|text| parse(&text, options));
    read.with_context(|| format!("cannot read {}", path.display()))
}

fn parse(text: &str, options: &CsvOptions) -> Result<(Trace, String)> {
    let sheet = Sheet::parse(text)?;
    let time_column = sheet.time_column();
    let times = times::parse(
        &sheet.cells(time_column),
        sheet.heading(time_column),
        options.dates,
    )?;

    let mut sums = vec![None; times.len()];
    let mut says_rate = false;
    for column in sheet.value_columns(time_column, &options.column)? {
        let cells = sheet.cells(column);
        let mut texts = cells
            .iter()
            .map(|cell| cell.text)
            .chain([sheet.heading(column)]);
        says_rate |= texts.any(names_a_rate);
        let numbers = numbers::parse(&cells, options.decimal, sheet.delimiter)?;
        for (sum, number) in sums.iter_mut().zip(numbers) {
            *sum = number.map(|number| number + sum.unwrap_or(0.0)).or(*sum);
        }
    }

    let lines = sheet.cells(time_column).into_iter().map(|cell| cell.line);
    let mut rows: Vec<_> = times.into_iter().zip(sums).zip(lines).collect();
    rows.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    if let Some([(_, first), (_, second)]) = rows.array_windows().find(|[a, b]| a.0.0 == b.0.0) {
        bail!(
            "lines {first} and {second} have the same time; export one series, with times in UTC"
        );
    }
    let step = usual_step(rows.iter().map(|((time, _), _)| *time).collect());
    let points: Vec<_> = rows
        .iter()
        .filter_map(|&((time, value), _)| Some((time, value?)))
        .collect();
    ensure!(
        points.len() >= 2,
        "it needs at least two rows with a time and a number"
    );

    let values = match options.values {
        Some(values) => values,
        None if says_rate => Values::Rate,
        None if only_grows(&points) => bail!(
            "its numbers never fall, like a running total; pass --values total, count or rate"
        ),
        None => Values::Count,
    };
    let trace = to_trace(&points, values, step);
    let note = describe(&trace, values, step);
    Ok((trace, note))
}

fn names_a_rate(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|it: char| !it.is_alphabetic());
    words.any(|word| matches!(word, "rate" | "irate" | "rps" | "mps"))
        || ["/s", "/sec", "/s)", "per second", "per_second", "persec"]
            .iter()
            .any(|end| text.ends_with(end))
}

fn only_grows(points: &[(f64, f64)]) -> bool {
    let rises = points.array_windows().filter(|[a, b]| b.1 > a.1).count();
    rises >= 5 && points.is_sorted_by(|a, b| a.1 <= b.1)
}

fn usual_step(times: Vec<f64>) -> f64 {
    let mut steps: Vec<_> = times.array_windows().map(|[a, b]| b - a).collect();
    steps.sort_by(f64::total_cmp);
    steps
        .get(steps.len().saturating_sub(1) / 2)
        .copied()
        .unwrap_or(1.0)
}

fn to_trace(points: &[(f64, f64)], values: Values, step: f64) -> Trace {
    let origin = points[0].0;
    let stretch = |(index, &(time, value)): (usize, &(f64, f64))| {
        let next = points.get(index + 1);
        // Scrapes come a little early or late. A longer wait is a gap.
        let length = next
            .map(|next| next.0 - time)
            .filter(|&it| it < 1.5 * step)
            .unwrap_or(step);
        let (length, messages) = match values {
            Values::Count => (length, value),
            Values::Rate => (length, value * length),
            // A counter that falls has started again from zero.
            Values::Total => next.map(|&(until, total)| {
                (
                    until - time,
                    if total < value { total } else { total - value },
                )
            })?,
        };
        Some(Stretch {
            from: time - origin,
            until: time - origin + length,
            rate: messages / length,
        })
    };
    Trace(points.iter().enumerate().filter_map(stretch).collect())
}

fn describe(trace: &Trace, values: Values, step: f64) -> String {
    let meaning = match values {
        Values::Count => format!("messages per {} s", (step * 1e3).round() / 1e3),
        Values::Rate => "messages per second".to_owned(),
        Values::Total => "a running total".to_owned(),
    };
    let gaps: f64 = trace.0.array_windows().map(|[a, b]| b.from - a.until).sum();
    if gaps < step / 2.0 {
        return format!("read as {meaning}");
    }
    format!("read as {meaning}, with no messages in {gaps:.0} s of gaps")
}

#[cfg(test)]
mod tests;
