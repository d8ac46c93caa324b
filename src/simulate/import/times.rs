//! Times as people and dashboards write them, turned into seconds.

use anyhow::{Result, bail};
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::numbers::{Decimal, number};
use super::sheet::Cell;
use crate::lag::seconds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

const CLOCKS: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""];

pub(super) fn parse(cells: &[Cell], heading: &str, order: Option<DateOrder>) -> Result<Vec<f64>> {
    for decimal in [Decimal::Point, Decimal::Comma] {
        if let Ok(numbers) = column(cells, |text| number(text, decimal)) {
            return Ok(in_seconds(numbers, heading));
        }
    }
    if cells
        .iter()
        .take(2)
        .any(|cell| number(cell.text, Decimal::Point).is_some())
    {
        return column(cells, |text| number(text, Decimal::Point));
    }
    let read = |order| column(cells, |text| date_time(text, order));
    if let Some(order) = order {
        return read(order);
    }
    match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
        (Ok(day_first), Ok(month_first)) => {
            let differs = |&index: &usize| {
                day_first[index] - day_first[0] != month_first[index] - month_first[0]
            };
            let Some(index) = (0..cells.len()).find(differs) else {
                return Ok(day_first);
            };
            let Cell { line, text } = cells[index];
            bail!(
                "line {line}: {text:?} can be read two ways; pass --dates day-first or month-first"
            )
        }
        (Err(_), Ok(month_first)) => Ok(month_first),
        (day_first, _) => day_first,
    }
}

fn column(cells: &[Cell], read: impl Fn(&str) -> Option<f64>) -> Result<Vec<f64>> {
    let cell = |&Cell { line, text }: &Cell| match read(text).filter(|time| time.is_finite()) {
        Some(time) => Ok(time),
        None => bail!(
            "line {line}: {text:?} is not a time such as 90, 1798761600 or 2027-01-01 12:00:00"
        ),
    };
    cells.iter().map(cell).collect()
}

/// The unit is in the heading, or else in the size: as seconds, Unix milliseconds would be thousands
/// of years away, and a spreadsheet's days since 1900 would be a recording of moments.
fn in_seconds(numbers: Vec<f64>, heading: &str) -> Vec<f64> {
    let heading = heading.to_lowercase();
    let named = heading
        .split(|it: char| !it.is_alphabetic())
        .find_map(|word| match word {
            "ms" | "millis" | "milliseconds" => Some(1e-3),
            "s" | "sec" | "second" | "seconds" => Some(1.0),
            "min" | "minute" | "minutes" => Some(60.0),
            "h" | "hour" | "hours" => Some(3600.0),
            "day" | "days" => Some(86_400.0),
            _ => None,
        });
    let are_days = numbers.iter().all(|it| (36_526.0..73_051.0).contains(it))
        && numbers.iter().any(|it| it.fract() != 0.0);
    let unit = named.unwrap_or(match numbers[0] {
        1e17.. => 1e-9,
        1e14.. => 1e-6,
        1e11.. => 1e-3,
        _ if are_days => 86_400.0,
        _ => 1.0,
    });
    let to_millisecond = |number: &f64| ((number - numbers[0]) * unit * 1e3).round() / 1e3;
    numbers.iter().map(to_millisecond).collect()
}

/// Only differences matter, so a time without a zone counts as UTC.
fn date_time(text: &str, order: DateOrder) -> Option<f64> {
    if let Ok(timestamp) = text.parse::<Timestamp>() {
        return Some(seconds(timestamp));
    }
    let text = text.trim_end_matches(" UTC");
    let civil = text
        .parse::<DateTime>()
        .ok()
        .or_else(|| local_date_time(text, order));
    if let Some(civil) = civil {
        return Offset::UTC.to_timestamp(civil).ok().map(seconds);
    }
    let clock = CLOCKS
        .iter()
        .find_map(|clock| Time::strptime(clock.trim(), text).ok());
    let since_midnight: SignedDuration = clock?.duration_since(Time::midnight());
    Some(since_midnight.as_secs_f64())
}

fn local_date_time(text: &str, order: DateOrder) -> Option<DateTime> {
    let month_first = order == DateOrder::MonthFirst && !text.chars().take(3).any(|it| it == '.');
    let numeric = match text.find(['/', '.', '-']) {
        Some(4) => ["%Y/%m/%d"; 2],
        _ if month_first => ["%m/%d/%y", "%m/%d/%Y"],
        _ => ["%d/%m/%y", "%d/%m/%Y"],
    };
    let named = [
        "%d/%b/%y", "%d/%b/%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
    ];
    let text = text.replace(char::is_whitespace, " ").replace(',', "");
    let (date, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
    let text = date.replace(['.', '-'], "/") + rest;
    let dates = numeric.into_iter().chain(named);
    let mut formats = dates.flat_map(|date| CLOCKS.map(|clock| format!("{date}{clock}")));
    formats.find_map(|format| DateTime::strptime(format, &text).ok())
}
