//! Figures and names as findings give them.

use std::fmt::Display;

const MOST_NAMED: usize = 3;
const MAX_NAME_CHARS: usize = 100;

/// A span of time in its largest unit that leaves two or more.
pub(super) fn span(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3600.0, "h"), (60.0, "min")];
    let fitting = units.into_iter().find(|(size, _)| seconds >= 2.0 * size);
    let (size, unit) = fitting.unwrap_or((1.0, "s"));
    format!("{:.0} {unit}", seconds / size)
}

/// The first few, and how many more there are.
pub(super) fn some_of(names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(MOST_NAMED);
    let listed = first.map(|name| name.to_string()).collect::<Vec<_>>();
    match names.count() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// A name that a Kafka client chose, made fit for a status and a terminal.
pub(super) fn printable(name: &str) -> String {
    let shown = name.chars().filter(|it| !it.is_control());
    shown.take(MAX_NAME_CHARS).collect()
}
