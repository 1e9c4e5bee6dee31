//! Judging one edit.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{Decision, Verdict, exemptions, fresh_reads, way_out};
use crate::engine::change::{Change, Operation};
use crate::engine::facts::Facts;
use crate::engine::findings::{Detail, Waiver};
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::Action;
use crate::engine::policy::{PolicySet, Settings};
use crate::engine::rules::pace::{self, Reservation, Slots};
use crate::engine::rules::{EditContext, Override, RULES};

pub fn decide(change: &Change, fleet: &Fleet, policy: &PolicySet, now: Timestamp) -> Decision {
    decide_among(change, View::new(fleet, policy, now), &Slots::default())
}

/// [`decide`], for an edit that competes for `slots` with others that are not stored yet.
pub fn decide_among(change: &Change, view: View, slots: &Slots) -> Decision {
    let unjudged = || Decision {
        mode: view.settings_in(&change.id.namespace).mode,
        ..Decision::default()
    };
    if !change.is_judged() || view.policy.exempts(&change.user) {
        return unjudged();
    }
    let mut fresh: Vec<&Facts> = change.before.iter().chain(&change.confirmed).collect();
    let view = view.with_fresh(&mut fresh);
    let stored = view
        .get(&change.id)
        .filter(|_| change.operation != Operation::Create);
    let Some(object) = stored.or(change.after.as_ref()) else {
        return Decision {
            confirm: vec![change.id.clone()],
            ..unjudged()
        };
    };

    if let Some(cause) = [Some(object), change.after.as_ref()]
        .into_iter()
        .flatten()
        .find_map(|facts| facts.unreadable.as_ref())
    {
        return Decision {
            unreadable: Some(format!("{} was not judged, as {cause}", change.id)),
            ..unjudged()
        };
    }

    let decision = judge(
        change,
        object,
        view,
        view.settings_for(
            object
                .machine()
                .map_or(object, |_| view.owning_group(object)),
        ),
        slots,
    );
    if change.operation != Operation::Create || object.labels.is_empty() {
        return decision;
    }
    // A new object's labels are its author's choice: they may bring it into a scope, but not out.
    let unlabelled = judge(
        change,
        object,
        view,
        view.settings_unlabelled(object),
        slots,
    );
    std::cmp::max_by_key(unlabelled, decision, |decision| {
        (decision.refuses(), decision.verdict(), decision.mode)
    })
}

pub(super) fn judge(
    change: &Change,
    object: &Facts,
    view: View,
    settings: Settings,
    slots: &Slots,
) -> Decision {
    let mut decision = Decision {
        mode: settings.mode,
        ..Decision::default()
    };
    if settings.exempts(&change.user) || exemptions::is_free(change, object, &view) {
        return decision;
    }
    let mut edit = EditContext::new(change, object, view, settings, slots);
    for at in 0..edit.edited.len() {
        edit.edited[at].waiver = exemptions::waiver(&edit, &edit.edited[at]);
    }
    edit.starts = pace::starts(&edit);
    decision.reservation = Reservation::of(&edit);
    for rule in RULES {
        let setting = rule
            .per_pool
            .then_some(rule.default)
            .or(edit.settings.action(rule));
        if let Some((judge, setting)) = rule.judge.zip(setting) {
            decision.findings.extend(
                judge(&edit)
                    .into_iter()
                    .map(|finding| finding.tuned(setting)),
            );
        }
    }
    if decision.verdict() == Verdict::Deny {
        apply_override(&edit, &mut decision);
    }
    if decision.verdict() != Verdict::Deny {
        decision.confirm = fresh_reads::dependencies(&edit);
    }
    decision
        .findings
        .sort_by_key(|finding| Reverse(finding.action));
    if change.dry_run && edit.settings.plan_on_dry_run {
        let total = Some(edit.impact.total(&view))
            .filter(|it| !it.is_empty() || change.operation == Operation::Update);
        decision.plan =
            total.map(|total| format!("upgrade-guard: the change to {} {total}.", change.id));
    }
    // With these in hand a denial may turn out to be needless.
    decision.confirm.extend(edit.impact.unread.iter().cloned());
    if decision.verdict() == Verdict::Deny {
        let total = Some(edit.impact.total(&view)).filter(|it| !it.is_empty());
        let details = &mut decision.findings[0].details;
        let at = details
            .iter()
            .take_while(|it| matches!(it, Detail::Changed(_)))
            .count();
        details.splice(
            at..at,
            total.map(|it| Detail::new("The edit", it.to_string())),
        );
    }
    decision
}

fn apply_override(edit: &EditContext, decision: &mut Decision) {
    let permitted = edit
        .settings
        .may_override
        .is_none_or(|subjects| subjects.include(&edit.change.user));
    let request = edit
        .change
        .after
        .as_ref()
        .unwrap_or(edit.object)
        .override_request
        .as_ref()
        .filter(|_| permitted);
    let granted = request.map(|request| Override::new(request, &edit.settings, edit.view.now));
    if let Some(Ok(granted)) = &granted {
        for finding in decision
            .findings
            .iter_mut()
            .filter(|finding| finding.denies() && granted.lifts(finding.rule))
        {
            (finding.action, finding.waiver) = (Action::Warn, Some(Waiver::Override));
            decision.overridden = Some(granted.clone());
        }
    }
    if decision.verdict() == Verdict::Deny {
        decision.overridden = None;
        decision.way_out = way_out::details(edit, &decision.findings, permitted, granted.as_ref());
    }
}
