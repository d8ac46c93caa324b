//! Turns what each reading suggests into findings that do not flicker.

use jiff::{SignedDuration, Timestamp};

use crate::api::Finding;

/// How long a finding outlasts its evidence.
const LINGER: SignedDuration = SignedDuration::from_secs(15);
/// Time for an operator that has just started to find again what its predecessor had.
const WARM_UP: SignedDuration = SignedDuration::from_secs(90);
const MAX_TEXT_BYTES: usize = 600;

pub(super) struct Suspicion {
    reason: &'static str,
    evidence: String,
    fix: String,
    must_last: SignedDuration,
}

impl Suspicion {
    pub fn new(reason: &'static str, evidence: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            reason,
            evidence: evidence.into(),
            fix: fix.into(),
            must_last: SignedDuration::ZERO,
        }
    }

    /// For what is normal for a moment.
    pub fn lasting(self, must_last: SignedDuration) -> Self {
        Self { must_last, ..self }
    }
}

struct Entry {
    finding: Finding,
    /// `None` until the suspicion has lasted long enough.
    shown_until: Option<Timestamp>,
}

pub(super) struct Docket(Vec<Entry>);

impl Docket {
    pub fn restore(findings: &[Finding], now: Timestamp) -> Self {
        let entry = |finding: &Finding| Entry {
            finding: finding.clone(),
            shown_until: Some(now + WARM_UP),
        };
        Self(findings.iter().map(entry).collect())
    }

    /// The findings, oldest first. There is at most one for each reason.
    pub fn review(&mut self, suspicions: Vec<Suspicion>, now: Timestamp) -> Vec<Finding> {
        let mut before = std::mem::take(&mut self.0);
        for suspicion in suspicions {
            let mut same = before.extract_if(.., |old| old.finding.reason == suspicion.reason);
            let old = same.next();
            let since = old.as_ref().map_or_else(
                || Timestamp::from_second(now.as_second()).unwrap_or(now),
                |old| old.finding.since,
            );
            let shown = old.is_some_and(|old| old.shown_until.is_some())
                || now.duration_since(since) >= suspicion.must_last;
            self.0.push(Entry {
                finding: Finding {
                    reason: suspicion.reason.into(),
                    evidence: bounded(suspicion.evidence),
                    fix: bounded(suspicion.fix),
                    since,
                },
                shown_until: shown.then_some(now + LINGER),
            });
        }
        before.retain(|old| old.shown_until.is_some_and(|until| now < until));
        self.0.append(&mut before);
        self.0
            .sort_by_cached_key(|entry| (entry.finding.since, entry.finding.reason.clone()));
        let shown = self.0.iter().filter(|entry| entry.shown_until.is_some());
        shown.map(|entry| entry.finding.clone()).collect()
    }
}

fn bounded(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}
