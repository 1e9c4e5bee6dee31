//! Findings as SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Judged;
use crate::engine::findings::Finding;
use crate::engine::model::{Action, Rule};
use crate::files::Place;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn sarif(results: &[Judged]) -> Value {
    let findings = results.iter().flat_map(|judged| &judged.findings);
    let mut rules: Vec<_> = findings.map(|finding| finding.rule).collect();
    rules.sort_by_key(|rule| rule.id);
    rules.dedup();
    let results = results.iter().flat_map(|judged| {
        judged
            .placed()
            .map(move |(finding, places)| result(judged, finding, places))
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "upgrade-guard",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(rule).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": literal(rule.summary)},
        "help": {"text": literal(rule.page), "markdown": literal(rule.page)},
        "defaultConfiguration": {"level": level(rule.default)},
    })
}

fn result(judged: &Judged, finding: &Finding, places: &[Place]) -> Value {
    let object = json!({"fullyQualifiedName": judged.object.to_string(), "kind": "resource"});
    let mut physical = places
        .iter()
        .filter_map(Place::in_repository)
        .map(physical_location);
    // GitHub refuses a whole upload in which one result names no file, so the object stands in.
    let in_no_file = || physical_location((judged.object.to_string().replace(' ', "/"), 1, 1));
    let first = physical.next().unwrap_or_else(in_no_file);
    let location = json!({"logicalLocations": [object], "physicalLocation": first});
    let related: Value = physical
        .map(|place| json!({"physicalLocation": place}))
        .collect();
    // A viewer takes `[text](target)` for a link, and the text quotes users' values.
    let message = literal(&finding.message()).replace("](", "\\](");
    json!({
        "ruleId": finding.rule.id,
        "level": level(finding.action),
        "message": {"text": message},
        "locations": [location],
        "relatedLocations": related,
    })
}

/// In a SARIF message `{0}` is a placeholder, so a brace of the text's own is written twice.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn physical_location((file, line, column): (String, usize, usize)) -> Value {
    json!({
        "artifactLocation": {"uri": uri(&file)},
        "region": {"startLine": line, "startColumn": column},
    })
}

fn uri(path: &str) -> String {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path, ESCAPED_IN_PATH))
}

fn level(action: Action) -> &'static str {
    match action {
        Action::Deny => "error",
        Action::Warn => "warning",
    }
}
