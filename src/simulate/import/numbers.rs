//! Numbers as people and dashboards write them.

use anyhow::{Result, bail};

use super::sheet::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

const MISSING: [&str; 9] = [
    "",
    "-",
    "null",
    "nan",
    "na",
    "n/a",
    "#n/a",
    "none",
    "undefined",
];
const UNITS: [&str; 11] = [
    "", "/s", "msg", "msg/s", "msgs/s", "ops/s", "req/s", "c/s", "ops", "mps", "rps",
];

/// Reads a column by one convention. A missing value is `None`.
pub(super) fn parse(
    cells: &[Cell],
    decimal: Option<Decimal>,
    delimiter: u8,
) -> Result<Vec<Option<f64>>> {
    if let Some(decimal) = decimal {
        return column(cells, decimal);
    }
    match (column(cells, Decimal::Point), column(cells, Decimal::Comma)) {
        // Where the comma is the decimal mark, spreadsheets do not also separate cells with it.
        (Ok(point), Ok(comma)) if delimiter != b',' => {
            let Some(index) = (0..cells.len()).find(|&index| point[index] != comma[index]) else {
                return Ok(point);
            };
            let Cell { line, text } = cells[index];
            bail!("line {line}: {text:?} can be read two ways; pass --decimal point or comma")
        }
        (Err(_), Ok(comma)) => Ok(comma),
        (point, _) => point,
    }
}

fn column(cells: &[Cell], decimal: Decimal) -> Result<Vec<Option<f64>>> {
    let read = |&Cell { line, text }: &Cell| {
        if MISSING
            .iter()
            .any(|missing| text.eq_ignore_ascii_case(missing))
        {
            return Ok(None);
        }
        match number(text, decimal) {
            Some(number) if number >= 0.0 && number.is_finite() => Ok(Some(number)),
            _ => bail!("line {line}: {text:?} is not a number of messages"),
        }
    };
    cells.iter().map(read).collect()
}

pub(super) fn number(text: &str, decimal: Decimal) -> Option<f64> {
    let (digits, unit) = text.split_at(text.rfind(|it: char| it.is_ascii_digit())? + 1);
    let (mark, separator) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<_> = whole
        .split(|it: char| it == separator || it.is_whitespace() || "'’".contains(it))
        .collect();
    let in_thousands = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !in_thousands {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let plain: f64 = format!("{}{point}{fraction}", groups.concat())
        .parse()
        .ok()?;
    Some(plain * scale(unit.trim())?)
}

/// Grafana's formatted export writes 1200 as "1.20 K" or "1.20K ops/s".
fn scale(suffix: &str) -> Option<f64> {
    let prefixes = [("", 1.0), ("K", 1e3), ("k", 1e3), ("Mil", 1e6), ("M", 1e6)];
    prefixes.into_iter().find_map(|(prefix, factor)| {
        UNITS
            .contains(&suffix.strip_prefix(prefix)?.trim())
            .then_some(factor)
    })
}
