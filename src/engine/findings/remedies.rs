//! The last lines of a denial: what would pass, and how to override it.

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};

use super::fields;
use crate::engine::change::{Meaning, Operation};
use crate::engine::decide::{Detail, EditContext, Finding, Override, Waiver};
use crate::engine::facts::OverrideRequest;
use crate::engine::model::text::{list, target};

const SUGGESTED_LENGTH: SignedDuration = SignedDuration::from_hours(2);
const SUGGESTED_REASON: &str = "say why here";

/// `present` is the object's own override, or why it was ignored.
pub fn lines(
    case: &EditContext,
    findings: &[Finding],
    may_override: bool,
    present: Option<&Result<Override, String>>,
) -> Vec<Detail> {
    let mut lines = Vec::new();
    let repairs: Vec<_> = case
        .change
        .fields
        .iter()
        .filter(|field| field.meaning == Meaning::Repair && !field.immutable)
        .collect();
    if !repairs.is_empty() {
        lines.push(Detail::new(
            "Repairs",
            format!(
                "{} would pass alone: put the refused fields back and apply again",
                fields::names(&repairs)
            ),
        ));
    }
    match present {
        Some(Err(why)) => lines.push(Detail::new("Ignored", format!("its override, as {why}"))),
        Some(Ok(_)) => {
            let uncovered = list(
                rule_ids(findings.iter().filter(|finding| finding.denies())),
                usize::MAX,
            );
            lines.push(Detail::new(
                "Ignored",
                format!(
                    "its override, as {} does not name {uncovered}",
                    OverrideRequest::RULES
                ),
            ));
        }
        None => {}
    }
    if may_override {
        let needed = findings
            .iter()
            .filter(|finding| finding.denies() || finding.waiver == Some(Waiver::Override));
        lines.extend(how_to_override(case, &rule_ids(needed).join(",")));
    } else {
        lines.push(Detail::new(
            "Override",
            format!(
                "the GuardPolicy does not let {} override",
                case.change.user.username
            ),
        ));
    }
    lines.extend(
        case.settings
            .message
            .map(|message| Detail::new("Note", message.to_owned())),
    );
    lines
}

fn rule_ids<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<&'static str> {
    let mut ids: Vec<_> = findings.map(|finding| finding.rule.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn how_to_override(case: &EditContext, rules: &str) -> Vec<Detail> {
    let (reason_key, until_key, rules_key) = (
        OverrideRequest::REASON,
        OverrideRequest::UNTIL,
        OverrideRequest::RULES,
    );
    let until = suggested_end(case.view.now, case.settings.longest_override).to_string();
    let (label, lead) = match case.change.operation {
        Operation::Create => ("Override", "add these annotations:"),
        Operation::Delete => (
            "In Git",
            "restore the file, as this deletion fails every sync, or first commit these annotations:",
        ),
        Operation::Update | Operation::Scale => (
            "In Git",
            "revert the edit for now, as it fails every sync, or commit these annotations with it:",
        ),
    };
    let command = || {
        format!(
            "kubectl annotate --overwrite {} {reason_key}='{SUGGESTED_REASON}' {until_key}={until} {rules_key}={rules}",
            target(&case.object.id)
        )
    };
    let command =
        (case.change.operation != Operation::Create).then(|| Detail::new("Override", command()));
    let yaml = [
        format!("  {reason_key}: {SUGGESTED_REASON}"),
        format!("  {until_key}: \"{until}\""),
        format!("  {rules_key}: {rules}"),
    ];
    command
        .into_iter()
        .chain([Detail::new(label, lead)])
        .chain(yaml.map(|line| Detail::new(label, line)))
        .collect()
}

/// A round time, so that a denial that is retried reads the same for a while.
fn suggested_end(now: Timestamp, longest: SignedDuration) -> Timestamp {
    let unit = if longest >= SUGGESTED_LENGTH {
        Unit::Hour
    } else {
        Unit::Second
    };
    let end = now.checked_add(longest.min(SUGGESTED_LENGTH));
    end.and_then(|end| end.round(TimestampRound::new().smallest(unit).mode(RoundMode::Trunc)))
        .unwrap_or(now)
}
