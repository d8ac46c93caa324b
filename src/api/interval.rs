//! Durations as people write them in a manifest.

use std::borrow::Cow;

use jiff::SignedDuration;
use jiff::fmt::friendly::{Spacing, SpanPrinter};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// The spellings that both CEL's `duration()` and jiff read, and read alike.
const PATTERN: &str =
    "^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Interval(pub SignedDuration);

impl Interval {
    pub const fn seconds(seconds: i64) -> Self {
        Self(SignedDuration::from_secs(seconds))
    }
}

impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let printer = SpanPrinter::new().spacing(Spacing::None);
        serializer.serialize_str(&printer.duration_to_string(&self.0))
    }
}

impl JsonSchema for Interval {
    fn schema_name() -> Cow<'static, str> {
        "Interval".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "maxLength": 32,
            "x-kubernetes-validations": [{
                "rule": format!("self != '' && self.matches('{PATTERN}')"),
                "message": "must be a duration such as 30s, 1m30s or 500ms",
            }],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_that_the_schema_admits_is_read_and_written_back_in_one() {
        let admitted = regex::Regex::new(PATTERN).unwrap();
        let spellings = [
            ("0s", 0),
            ("500ms", 500),
            ("90s", 90_000),
            ("1m30s", 90_000),
            ("1.5m", 90_000),
            ("007s", 7_000),
            ("1h2m3s4ms", 3_723_004),
        ];
        for (text, millis) in spellings {
            assert!(admitted.is_match(text), "{text}");
            let interval: Interval = serde_json::from_value(text.into()).unwrap();
            assert_eq!(interval.0.as_millis(), millis);
            let written = serde_json::to_value(interval).unwrap();
            assert!(admitted.is_match(written.as_str().unwrap()), "{written}");
        }
        for text in ["30", "30 s", "30sec", "-1s", "1d", "30s1m"] {
            assert!(!admitted.is_match(text), "{text}");
        }
    }
}
