//! Judging one edit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Decision, Start, Verdict, exemptions, fresh_reads, overrides};
use crate::engine::change::{Change, Operation};
use crate::engine::facts::Facts;
use crate::engine::findings::{Detail, Finding};
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::ObjectId;
use crate::engine::model::text::list;
use crate::engine::plan::{EditKind, Plan, PlanEntry};
use crate::engine::policy::{PolicySet, Settings};
use crate::engine::profile::Role;
use crate::engine::rules::pace::{Reservation, Slots, Target};
use crate::engine::rules::{EditContext, RULES, RuleEntry, held, immutable_change, table};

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
            to_read: vec![change.id.clone()],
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
        match object.role() {
            Role::Machine => view.settings_for(view.owning_group(object)),
            // A Namespace is judged as what it holds.
            Role::Evidence if object.id.kind.group.is_empty() => view.settings_in(&object.id.name),
            _ => view.settings_for(object),
        },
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

fn judge(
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
    let plan = Plan::of(change, object, &view);
    let edit = EditContext::new(change, object, plan, view, settings, slots);
    decision.reservation = Reservation::of(&edit);
    decision.starts = starts(&edit);
    decision.findings = findings_of(&edit, |_| true);
    let ahead = control_plane_denials(&edit);
    if decision.verdict() == Verdict::Deny || ahead.is_some() {
        overrides::apply(&edit, ahead, &mut decision);
    }
    // What the platform refuses is no way out.
    let is_fixed = |finding: &Finding| finding.denies() && *finding.rule == immutable_change::RULE;
    if decision.findings.iter().any(is_fixed) {
        (decision.findings).retain(|finding| !finding.is_allowed_rollback());
    }
    (decision.findings).sort_by_key(|finding| Reverse(finding.action));
    let total = || Some(edit.plan.total(&view));
    let mut entries = edit.plan.entries.iter();
    let is_cut_short = entries.any(|entry| entry.uncertain_because.is_some())
        && total().is_some_and(|total| total.cut_short.is_some());
    if change.dry_run && edit.settings.plan_on_dry_run || is_cut_short {
        let total =
            total().filter(|total| !total.is_empty() || change.operation == Operation::Update);
        decision.plan =
            total.map(|total| format!("upgrade-guard: the change to {} {total}.", change.id));
    }
    if decision.verdict() == Verdict::Deny {
        let details = &mut decision.findings[0].details;
        let changed = details
            .iter()
            .take_while(|detail| matches!(detail, Detail::Changed(_)));
        let (at, total) = (changed.count(), total().filter(|total| !total.is_empty()));
        let values: BTreeSet<_> = edit
            .plan
            .entries
            .iter()
            .flat_map(|entry| &entry.values)
            .collect();
        let words = |total| match values.is_empty() {
            true => format!("{total}"),
            false => format!("{total} ({})", list(&values, 3)),
        };
        details.splice(
            at..at,
            total.map(|total| Detail::new("The edit", words(total))),
        );
    } else {
        decision.to_read = fresh_reads::dependencies(&edit);
    }
    // A teardown deletes the Cluster a moment before its members.
    let cluster = view
        .cluster_of(object)
        .filter(|_| change.operation == Operation::Delete);
    let cluster =
        cluster.filter(|cluster| cluster.id != object.id && decision.verdict() == Verdict::Deny);
    decision
        .to_read
        .extend(cluster.map(|cluster| cluster.id.clone()));
    // With these in hand a denial may turn out to be needless.
    decision.to_read.extend(edit.plan.unread.iter().cloned());
    decision
}

fn starts(edit: &EditContext) -> BTreeMap<ObjectId, String> {
    let mut starts = BTreeMap::new();
    let is_start =
        |entry: &&PlanEntry| table::treatment(entry).is_paced && entry.kind != EditKind::Delete;
    for entry in edit.plan.entries.iter().filter(is_start) {
        let asks = || match Target::of(edit, entry).as_slice() {
            [] => "new machines".to_owned(),
            targets => list(targets, 2),
        };
        let cluster = entry.cluster.unwrap_or(entry.facts);
        starts.entry(cluster.id.clone()).or_insert_with(asks);
    }
    starts
}

/// What the `wanted` rules find, as the policy tunes it.
pub(super) fn findings_of(edit: &EditContext, wanted: impl Fn(&RuleEntry) -> bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES.iter().filter(|rule| wanted(rule)) {
        let setting = edit.settings.action(rule);
        let Some(judge) = rule.judge.filter(|_| rule.is_pace || setting.is_some()) else {
            continue;
        };
        for finding in judge(edit) {
            // A rule that reads each entry's own policy has applied that already.
            let setting = setting.filter(|_| !rule.is_pace).unwrap_or(finding.action);
            findings.push(finding.tuned(setting));
        }
    }
    findings
}

/// A pool may ask for more than its control plane only if that could start now. Otherwise the pool
/// would be left asking for machines that cannot be made. Gives the control plane and its denials.
fn control_plane_denials<'a>(edit: &EditContext<'a>) -> Option<(&'a Facts, Vec<Finding>)> {
    let (entry, _, new) = edit.version_edits().find(|(entry, ..)| entry.is_pool())?;
    let control_plane = entry.control_plane()?;
    let ceiling = control_plane.ceiling()?;
    let is_ahead = new > ceiling && !ceiling.is_met_by(new);
    let settings = edit.view.settings_for(control_plane.facts);
    if !is_ahead || !table::treatment(entry).is_paced || settings.exempts(&edit.change.user) {
        return None;
    }
    let start = Start {
        of: control_plane.facts,
        from: None,
        to: Some(new),
        class: None,
        by: Some(&edit.change.user),
        slots: edit.slots,
    };
    let mut findings = start.findings(edit.view, |rule| rule.is_pace || **rule == held::RULE);
    findings.retain(Finding::denies);
    let why = format!(
        "{} asks for {new}, which {} must reach first",
        entry.facts.id, control_plane.facts.id
    );
    let explained = findings
        .into_iter()
        .map(|finding| finding.detail("Why", why.clone()));
    Some((control_plane.facts, Vec::from_iter(explained)))
        .filter(|(_, findings)| !findings.is_empty())
}
