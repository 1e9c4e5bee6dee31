//! The last lines of a denial: what would pass, and how to override it.

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};

use crate::engine::change::{FieldChange, Meaning};
use crate::engine::facts::OverrideRequest;
use crate::engine::findings::{Detail, Finding, Remedy, Waiver, fields};
use crate::engine::model::text::list;
use crate::engine::rules::{EditContext, Override, immutable_change};

const SUGGESTED_LENGTH: SignedDuration = SignedDuration::from_hours(2);

/// `present` is the object's own override, or why it was ignored.
pub fn details(
    edit: &EditContext,
    findings: &[Finding],
    may_override: bool,
    present: Option<&Result<Override, String>>,
) -> Vec<Detail> {
    let mut details = Vec::new();
    let is_repair = |field: &&FieldChange| field.meaning == Meaning::Repair && !field.immutable;
    let repairs: Vec<_> = edit.change.fields.iter().filter(is_repair).collect();
    if !repairs.is_empty() {
        let names = fields::names(&repairs);
        let advice =
            format!("{names} would pass alone: put the refused fields back and apply again");
        details.push(Detail::new("Repairs", advice));
    }
    let denied = rule_ids(findings.iter().filter(|finding| finding.denies()));
    if denied.contains(&immutable_change::RULE.id) {
        let futile = "would not help, as the platform does not let these fields change either";
        details.push(Detail::new("Override", futile));
    } else if may_override {
        details.extend(present.map(|present| {
            let why = present.as_ref().err().cloned().unwrap_or_else(|| {
                format!(
                    "{} does not name {}",
                    OverrideRequest::RULES,
                    list(&denied, usize::MAX)
                )
            });
            Detail::new("Ignored", format!("its override, as {why}"))
        }));
        let needs_it = |it: &&Finding| it.denies() || it.waiver == Some(Waiver::Override);
        details.push(Detail::Remedy(Remedy::Override {
            object: edit.object.id.clone(),
            operation: edit.change.operation,
            rules: rule_ids(findings.iter().filter(needs_it)),
            until: suggested_end(edit.view.now, edit.settings.longest_override),
        }));
    } else {
        let user = &edit.change.user.username;
        details.push(Detail::new(
            "Override",
            format!("the GuardPolicy does not let {user} override"),
        ));
    }
    details.extend((edit.settings.message).map(|message| Detail::new("Note", message.to_owned())));
    details
}

fn rule_ids<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<&'static str> {
    let mut ids: Vec<_> = findings.map(|finding| finding.rule.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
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
