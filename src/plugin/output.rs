//! Everything that is printed. Text from a cluster or a file never acts on the terminal.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::Value;

use super::cluster::Refusal;

/// What a shell reports for kubectl, which a closed pipe kills with SIGPIPE.
const CLOSED_PIPE: u8 = 141;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Json,
    Yaml,
}

/// Controls, and the marks that reorder the text around them.
fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with whatever would act on a terminal spelled out.
pub fn harmless(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => line.push(' '),
            c if acts_on_terminal(c) => line.extend(c.escape_default()),
            c => line.push(c),
        }
    }
    line
}

pub fn encode(format: Format, object: &Value) -> Result<String> {
    if format == Format::Yaml {
        // Block scalars have no escapes, and would bring controls through as they are.
        let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
        return Ok(serde_saphyr::to_string_with_options(object, options)?);
    }
    let mut text = String::new();
    for c in serde_json::to_string_pretty(object)?.chars() {
        // serde_json escapes only the controls below a space.
        if c > ' ' && acts_on_terminal(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(text + "\n")
}

/// Several objects are a `List`, which `kubectl apply` takes too.
pub fn list(items: Vec<Value>) -> Value {
    serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items})
}

/// For text that is harmless already. Its colours stay only on a terminal without `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}

pub fn say(line: &str) -> Result<()> {
    print(&(harmless(line) + "\n"))
}

/// A line on standard error. Nothing is left to complain to if that fails.
pub fn remark(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(line));
}

pub fn warn(line: &str) {
    remark(&format!("Warning: {line}"));
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    let io = error.downcast_ref::<std::io::Error>();
    if io.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::from(CLOSED_PIPE);
    }
    remark(&match error.downcast_ref::<Refusal>() {
        Some(refusal) => format!("Error from server ({}): {error:#}", refusal.reason),
        None => format!("error: {error:#}"),
    });
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}31m\x07\r\x7f\u{85}\nb";

    #[test]
    fn controls_are_spelled_out_and_other_text_is_kept() {
        assert_eq!(harmless("a\x1b[2J\r\n\u{202e}é"), r"a\u{1b}[2J\r \u{202e}é");
    }

    #[test]
    fn json_and_yaml_carry_controls_only_as_escapes() {
        let object = json!({"message": HOSTILE, HOSTILE: HOSTILE.repeat(20)});
        for format in [Format::Json, Format::Yaml] {
            let text = encode(format, &object).unwrap();

            assert!(
                !text.replace('\n', "").contains(char::is_control),
                "{text:?}"
            );
            assert_eq!(yaml_serde::from_str::<Value>(&text).unwrap(), object);
        }
    }

    #[test]
    fn words_that_kubectl_would_read_as_other_types_are_quoted() {
        for word in ["yes", "off", "n", "0755", "1_000", "1e3", "~", ""] {
            let text = encode(Format::Yaml, &json!({"value": word})).unwrap();

            assert!(text.trim_end().ends_with(['"', '\'']), "{text}");
        }
    }
}
