//! An object whose fields are taken out as they are understood, so that none is dropped unsaid.

use anyhow::{Context, Result, bail};
use serde_json::Value;

pub type Notes = Vec<String>;

pub fn not_carried(what: &str, why: &str) -> String {
    format!("{what} is not carried over: {why}")
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub struct Fields {
    /// Such as `ScaledObject orders: spec`.
    pub place: String,
    rest: Value,
}

impl Fields {
    pub fn new(place: String, rest: Value) -> Self {
        Self { place, rest }
    }

    pub fn name(&self, path: &str) -> String {
        format!("{}.{path}", self.place)
    }

    fn at(&mut self, path: &str) -> Option<&mut Value> {
        path.split('.')
            .try_fold(&mut self.rest, |value, key| value.get_mut(key))
    }

    /// Null if there is none.
    pub fn take(&mut self, path: &str) -> Value {
        self.at(path).map(Value::take).unwrap_or_default()
    }

    /// Takes a field that says no more than its absence would.
    pub fn ignore(&mut self, path: &str, default: impl Into<Value>) {
        if self.at(path).is_some_and(|value| *value == default.into()) {
            self.take(path);
        }
    }

    /// As KEDA reads it: trimmed, and absent if empty. An unquoted `007` has become 7 by now.
    pub fn text(&mut self, path: &str) -> Result<Option<String>> {
        match self.take(path) {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
            _ => bail!("{} must be text; put it in quotes", self.name(path)),
        }
    }

    pub fn count(&mut self, path: &str) -> Result<Option<u32>> {
        let text = match self.take(path) {
            Value::Null => return Ok(None),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let count = text.trim().trim_end_matches(".0").parse().ok();
        count
            .map(Some)
            .with_context(|| format!("{} must be a whole number, 0 or more", self.name(path)))
    }

    /// Names each field that is left, never its value, with the reason that `reasons` has for it.
    pub fn finish(mut self, reasons: &[(&str, &str)], notes: &mut Notes) {
        for (path, why) in reasons {
            if !leaves(String::new(), &self.take(path)).is_empty() {
                notes.push(not_carried(&self.name(path), why));
            }
        }
        let rest = leaves(self.place, &self.rest);
        notes.extend(
            rest.iter()
                .map(|path| not_carried(path, "evenkeel has no such setting")),
        );
    }
}

fn leaves(path: String, value: &Value) -> Vec<String> {
    match value {
        Value::Null => vec![],
        Value::Array(items) if items.is_empty() => vec![],
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| leaves(format!("{path}.{key}"), value))
            .collect(),
        _ => vec![path],
    }
}
