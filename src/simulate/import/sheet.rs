//! Finds the table in a CSV file: its delimiter, its headings and its rows.

use anyhow::{Context, Result, bail, ensure};

pub(super) struct Sheet {
    pub delimiter: u8,
    headings: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

pub(super) struct Cell<'a> {
    pub line: u64,
    pub text: &'a str,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// Series may be named by numbers, so a row of headings counts as having none.
    fn numbers(&self) -> usize {
        if self.filled().next().is_some_and(|first| names_time(first)) {
            return 0;
        }
        self.filled()
            .filter(|cell| starts_like_a_number(cell))
            .count()
    }

    fn is_data(&self) -> bool {
        self.numbers() >= 2
    }
}

fn starts_like_a_number(text: &str) -> bool {
    starts_with_a_month(text)
        || text
            .trim_start_matches(['-', '+', '.'])
            .starts_with(|it: char| it.is_ascii_digit())
}

fn starts_with_a_month(text: &str) -> bool {
    let month = text
        .get(..3)
        .is_some_and(|name| jiff::fmt::strtime::parse("%b", name).is_ok());
    month && text.contains(|it: char| it.is_ascii_digit()) && text.contains(',')
}

fn names_time(heading: &str) -> bool {
    let heading = heading.to_lowercase().replace(['_', '-', ' '], "");
    heading.starts_with("time")
        || heading.starts_with("date")
        || ["t", "ts", "tseconds", "seconds"].contains(&&*heading)
}

impl Sheet {
    pub fn parse(text: &str) -> Result<Self> {
        // Commas also occur inside numbers, so they win only where they split more rows.
        let splits = [b',', b'|', b';', b'\t'].map(|delimiter| (delimiter, split(text, delimiter)));
        let (delimiter, mut rows) = splits
            .into_iter()
            .max_by_key(|(_, rows)| rows.iter().filter(|row| row.is_data()).count())
            .unwrap_or_default();

        let first = rows.iter().position(Row::is_data);
        let mut first = first.context("no row has both a time and a number")?;
        // The first rows may lack a value or have a faulty time.
        while first > 0 && rows[first - 1].numbers() > 0 {
            first -= 1;
        }
        let above = rows.drain(..first).next_back();
        let headings = above
            .filter(|row| row.filled().count() >= 2)
            .map(|row| row.cells)
            .unwrap_or_default();
        rows.retain(|row| row.cells != headings);
        let last = rows.iter().rposition(|row| {
            row.filled()
                .next()
                .is_some_and(|it| starts_like_a_number(it))
                || row.is_data()
        });
        rows.truncate(last.map_or(0, |last| last + 1));

        let too_wide = |row: &&Row| {
            !headings.is_empty()
                && row
                    .cells
                    .iter()
                    .skip(headings.len())
                    .any(|it| !it.is_empty())
        };
        if let Some(row) = rows.iter().find(too_wide) {
            bail!(
                "line {} has more cells than there are headings; quote numbers that contain a comma",
                row.line
            );
        }
        Ok(Self {
            delimiter,
            headings,
            rows,
        })
    }

    pub fn heading(&self, column: usize) -> &str {
        self.headings.get(column).map_or("", String::as_str)
    }

    pub fn cells(&self, column: usize) -> Vec<Cell<'_>> {
        let cells = self.rows.iter().map(|row| Cell {
            line: row.line,
            text: row.cells.get(column).map_or("", String::as_str),
        });
        cells.collect()
    }

    /// Leaves out labels, and the unnamed row numbers that data frames write.
    fn numeric_columns(&self) -> Vec<usize> {
        let width = self
            .rows
            .iter()
            .map(|row| row.cells.len())
            .max()
            .unwrap_or(0);
        let numeric = |&column: &usize| {
            self.cells(column)
                .iter()
                .any(|it| starts_like_a_number(it.text))
        };
        let mut columns: Vec<_> = (0..width).filter(numeric).collect();
        if columns.len() > 2 && !self.headings.is_empty() {
            columns.retain(|&column| column > 0 || !self.heading(column).is_empty());
        }
        columns
    }

    /// The first column whose heading speaks of time, or else the first.
    pub fn time_column(&self) -> usize {
        let columns = self.numeric_columns();
        columns
            .iter()
            .copied()
            .find(|&column| names_time(self.heading(column)))
            .unwrap_or(columns[0])
    }

    pub fn value_columns(&self, time_column: usize, wanted: &[String]) -> Result<Vec<usize>> {
        let mut columns = self.numeric_columns();
        columns.retain(|&column| column != time_column);
        let headings: Vec<_> = columns.iter().map(|&column| self.heading(column)).collect();
        if wanted.is_empty() {
            ensure!(
                columns.len() == 1 || !self.headings.is_empty(),
                "it has several columns of numbers and no headings to choose by"
            );
            ensure!(
                columns.len() == 1,
                "it has several columns of numbers; choose among {headings:?} with --column"
            );
            return Ok(columns);
        }
        let find = |name: &String| {
            let index = headings.iter().position(|heading| heading == name);
            index
                .map(|index| columns[index])
                .with_context(|| format!("--column {name:?} is not among {headings:?}"))
        };
        wanted.iter().map(find).collect()
    }
}

/// A spreadsheet's errors, such as #N/A and #REF!, start alike.
fn is_comment(text: &str) -> bool {
    text.starts_with('#') && text != "#N/A" && !text.ends_with(['!', '?'])
}

fn split(text: &str, delimiter: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text in memory with rows of any length cannot fail to split.
    let records = reader.records().flatten();
    let rows = records.map(|record| Row {
        line: record.position().map_or(0, csv::Position::line),
        cells: record
            .iter()
            .map(|cell| cell.trim().trim_matches('"').to_owned())
            .collect(),
    });
    rows.filter(|row| row.filled().next().is_some_and(|it| !is_comment(it)))
        .collect()
}
