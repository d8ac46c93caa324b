//! Tables and wrapped text. All text passes through [`harmless`] here.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use super::output::harmless;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

const GAP: usize = 3;
/// On a narrower terminal, lines run over.
const NARROWEST_COLUMN: usize = 30;

pub struct Cell(String, Style);

impl Cell {
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        Self(harmless(text.as_ref()), style)
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::new(text, PLAIN)
    }
}

pub fn header(titles: &[&str]) -> Vec<Cell> {
    titles
        .iter()
        .map(|title| Cell::new(title, STRONG))
        .collect()
}

pub struct Screen {
    /// `None` in a pipe, where a line stays whole for grep.
    width: Option<usize>,
    pub lines: Vec<String>,
}

impl Screen {
    pub fn new(width: Option<usize>) -> Self {
        Self {
            width,
            lines: vec![],
        }
    }

    /// Adds aligned rows after an empty line. The last column wraps.
    pub fn table(&mut self, rows: Vec<Vec<Cell>>) {
        let mut widths = vec![];
        for row in &rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = (display_width(&cell.0) + GAP).max(*width);
            }
        }
        if !self.lines.is_empty() && !rows.is_empty() {
            self.lines.push(String::new());
        }
        for row in &rows {
            self.row(row, &widths);
        }
    }

    fn row(&mut self, row: &[Cell], widths: &[usize]) {
        let Some((Cell(last, style), leading)) = row.split_last() else {
            return;
        };
        let mut start = String::new();
        for (Cell(text, style), width) in leading.iter().zip(widths) {
            start += &format!(
                "{style}{text}{style:#}{}",
                " ".repeat(width - display_width(text))
            );
        }
        let indent: usize = widths[..leading.len()].iter().sum();
        let room = self.width.map_or(usize::MAX, |width| {
            width.saturating_sub(indent).max(NARROWEST_COLUMN)
        });
        // Names and commands stay whole, so that they can be copied.
        let options = textwrap::Options::new(room)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for part in textwrap::wrap(last, options) {
            let line = format!("{start}{style}{part}{style:#}");
            self.lines.push(line.trim_end().to_owned());
            start = " ".repeat(indent);
        }
    }

    /// Keeps the top, which matters most, in view on a terminal of this height.
    pub fn fit(&mut self, rows: usize) {
        if self.lines.len() >= rows {
            let hidden = self.lines.split_off(rows.saturating_sub(2)).len();
            self.lines.push(format!("({hidden} more lines)"));
        }
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }
}

/// A span of time in at most two units, as kubectl writes ages.
pub fn span(seconds: u64) -> String {
    let pair = |unit: u64, name: char, part: u64, part_name: char| match (
        seconds / unit,
        seconds % unit / part,
    ) {
        (whole @ ..10, rest @ 1..) => format!("{whole}{name}{rest}{part_name}"),
        (whole, _) => format!("{whole}{name}"),
    };
    match seconds {
        ..120 => format!("{seconds}s"),
        120..7200 => pair(60, 'm', 1, 's'),
        7200..172_800 => pair(3600, 'h', 60, 'm'),
        _ => pair(86_400, 'd', 3600, 'h'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_and_the_last_wraps_under_itself() {
        let mut screen = Screen::new(Some(38));
        screen.table(vec![
            vec!["é".into(), "one two three four five six seven eight".into()],
            vec!["a\x1b".into(), "".into()],
        ]);

        let expected = [
            "é         one two three four five six",
            "          seven eight",
            r"a\u{1b}",
        ];
        assert_eq!(screen.lines, expected);
    }

    #[test]
    fn spans_have_two_units_only_while_the_second_matters() {
        let spans = [0, 119, 125, 180, 754, 7260, 40_000, 180_000, 9_000_000].map(span);

        assert_eq!(
            spans,
            [
                "0s", "119s", "2m5s", "3m", "12m", "2h1m", "11h", "2d2h", "104d"
            ]
        );
    }
}
