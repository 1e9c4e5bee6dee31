//! Findings as `check`, `audit` and `preflight` print them.

mod github;
mod markdown;
mod plan;
mod sarif;
mod text;

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::Outcome;
use crate::engine::decide::Verdict;
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::model::{DenialSort, ObjectId};
use crate::engine::plan::PlanLine;
use crate::files::Place;
pub use github::github;
pub use markdown::markdown;
pub use plan::{PlanLength, add_impact, deletions, plans, total};
pub use sarif::sarif;
pub use text::text;

/// One object, and what was found about it.
pub struct Judged {
    pub object: Subject,
    pub findings: Vec<Finding>,
    /// For a manifest: the places that each finding is about, in the findings' order.
    pub places: Vec<Vec<Place>>,
    /// For a manifest that changes something: what that does to machines.
    pub plan: Option<Vec<PlanLine>>,
    /// Another edit of the commit, whose plan lists machines that this one takes too.
    pub listed_under: Option<ObjectId>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Judged {
    pub fn new(object: Subject, findings: Vec<Finding>) -> Self {
        let places = Vec::new();
        Self {
            object,
            findings,
            places,
            plan: None,
            listed_under: None,
        }
    }

    pub fn entries(&self) -> &[PlanLine] {
        self.plan.as_deref().unwrap_or_default()
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }

    /// The weightiest sort of its denials.
    pub fn denial(&self) -> Option<DenialSort> {
        self.findings.iter().filter_map(denial).max()
    }

    fn placed(&self) -> impl Iterator<Item = (&Finding, &[Place])> {
        let places = |index| self.places.get(index).map_or(&[][..], Vec::as_slice);
        self.findings
            .iter()
            .enumerate()
            .map(move |(index, finding)| (finding, places(index)))
    }
}

impl Subject {
    pub fn new(api_version: &str, id: &ObjectId) -> Self {
        Self {
            api_version: api_version.to_owned(),
            kind: id.kind.kind.to_string(),
            namespace: id.namespace.to_string(),
            name: id.name.to_string(),
        }
    }

    pub fn of(facts: &Facts) -> Self {
        Self::new(&facts.api_version(), &facts.id)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

fn denial(finding: &Finding) -> Option<DenialSort> {
    finding.denies().then_some(finding.sort)
}

pub fn outcome(results: &[Judged]) -> Outcome {
    if results
        .iter()
        .any(|judged| judged.verdict() == Verdict::Deny)
    {
        Outcome::Refused
    } else {
        Outcome::Clear
    }
}

pub fn json(results: &[Judged]) -> Value {
    let place =
        |place: &Place| json!({"file": place.file, "line": place.line, "column": place.column});
    let finding = |(finding, places): (&Finding, &[Place])| {
        let mut entry = json!({
            "rule": finding.rule.id,
            "action": finding.action,
            "message": finding.message(),
        });
        if let Some(sort) = denial(finding) {
            entry["denial"] = json!(sort);
        }
        if finding.fields().next().is_some() {
            entry["fields"] = finding.fields().map(ToString::to_string).collect();
        }
        if !places.is_empty() {
            entry["locations"] = places.iter().map(place).collect();
        }
        entry
    };
    let result = |judged: &Judged| {
        let findings: Value = judged.placed().map(finding).collect();
        json!({"object": judged.object, "verdict": judged.verdict(), "findings": findings})
    };
    json!({"results": results.iter().map(result).collect::<Value>()})
}
