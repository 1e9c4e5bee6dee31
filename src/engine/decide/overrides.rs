//! Applying an override, and the last lines of a denial: what would pass, and how to override it.

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};

use super::{Decision, Verdict};
use crate::engine::change::{FieldChange, Meaning};
use crate::engine::facts::{Facts, OverrideRequest};
use crate::engine::findings::{Detail, Finding, Remedy, Waiver, fields};
use crate::engine::model::text::list;
use crate::engine::model::{Action, DenialSort};
use crate::engine::plan::Resume;
use crate::engine::rules::{EditContext, Override, by_id, immutable_change};

const SUGGESTED_LENGTH: SignedDuration = SignedDuration::from_hours(2);

/// Lifts the denials that an override names, and words the way out of the others. `ahead` is a
/// control plane with the denials of its own start, which the edited pool's override cannot lift.
pub fn apply(edit: &EditContext, ahead: Option<(&Facts, Vec<Finding>)>, decision: &mut Decision) {
    let allowed = edit.settings.may_override;
    let may_override = allowed.is_none_or(|subjects| subjects.include(&edit.change.user));
    let mut lift = |subject: &Facts, findings: &mut [Finding]| {
        let cluster = edit
            .view
            .cluster_of(subject)
            .filter(|cluster| cluster.id != subject.id);
        let requests = [subject]
            .into_iter()
            .chain(cluster)
            .filter(|_| may_override);
        let overrides: Vec<_> = requests
            .filter_map(|facts| facts.override_request.as_ref())
            .map(|request| Override::new(request, &edit.settings, edit.view.now))
            .collect();
        for finding in findings.iter_mut().filter(|finding| finding.denies()) {
            if let Some(granted) = overrides
                .iter()
                .flatten()
                .find(|granted| granted.lifts(finding.rule))
            {
                (finding.action, finding.waiver) = (Action::Warn, Some(Waiver::Override));
                decision.overridden = Some(granted.clone());
            }
        }
        overrides.into_iter().next()
    };
    let mut present = lift(edit.after(), &mut decision.findings);
    let mut subject = edit.object;
    if let Some((control_plane, mut findings)) = ahead {
        let own = lift(control_plane, &mut findings);
        // One override on the cluster covers both the pool and its control plane.
        if findings.iter().any(Finding::denies) {
            (subject, present) = (
                edit.view.cluster_of(control_plane).unwrap_or(control_plane),
                own,
            );
        }
        let is_said = |new: &Finding| {
            let mut known = decision.findings.iter();
            known.any(|known| known.rule == new.rule && known.action >= new.action)
        };
        findings.retain(|finding| !is_said(finding));
        decision.findings.append(&mut findings);
    }
    if decision.verdict() == Verdict::Deny {
        decision.overridden = None;
        decision.way_out = way_out(
            edit,
            subject,
            &decision.findings,
            may_override,
            present.as_ref(),
        );
    }
}

/// `subject` is the object to annotate, and `present` its override, or why that was ignored.
fn way_out(
    edit: &EditContext,
    subject: &Facts,
    findings: &[Finding],
    may_override: bool,
    present: Option<&Result<Override, String>>,
) -> Vec<Detail> {
    let mut details = Vec::new();
    let is_repair = |field: &&FieldChange| field.meaning == Meaning::Repair && !field.immutable;
    let repairs: Vec<_> = edit.change.fields.iter().filter(is_repair).collect();
    let resumes = (edit.plan.entries.iter()).any(|entry| entry.resume == Some(Resume::Pending));
    if !repairs.is_empty() && !resumes {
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
        let needs_it =
            |finding: &&Finding| finding.denies() || finding.waiver == Some(Waiver::Override);
        details.push(Detail::Remedy(Remedy::Override {
            object: subject.id.clone(),
            operation: edit.change.operation,
            is_in_git: subject.marked.in_git,
            is_queued: findings
                .iter()
                .filter(|finding| finding.denies())
                .all(awaits_turn),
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

fn awaits_turn(finding: &Finding) -> bool {
    finding.sort == DenialSort::WillWait && by_id(finding.rule.id).is_some_and(|rule| rule.is_pace)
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
