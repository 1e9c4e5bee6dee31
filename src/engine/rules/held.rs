use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Action, DenialSort, EditContext, Rule, ScanContext, table};
use crate::engine::change::Operation;
use crate::engine::facts::Relation;
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::findings::{Detail, Finding, Remedy, fields};
use crate::engine::model::text;
use crate::engine::plan::{PlanEntry, fields_behind};

pub static RULE: Rule = Rule {
    id: "held",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "Somebody has declared an upgrade that runs outside Kubernetes.",
    page: "\
A playbook, a vendor's API or Juju can upgrade a cluster with no object showing it. `upgrade-guard hold`
declares such an upgrade as a Lease, on a pool, a cluster, a namespace or everything. Until the hold is
released or lapses, version, rollout and scale edits there are refused, and so is an edit of a cluster,
class or template that would roll what is held. That includes resuming a rollout that has moved no machine
yet, and creating or deleting a MachineConfig that a held pool selects. Repairs and the platforms' controllers pass.

A scan lists each hold as a warning, and `preflight` refuses to start under one that is not its own.

**What to do:** ask the holder, or wait. If the holder is gone, `upgrade-guard release` ends the hold.",
};

/// The scopes whose holds refuse this entry of the edit's plan.
pub fn scopes(edit: &EditContext, entry: &PlanEntry) -> Vec<Scope> {
    if !table::treatment(entry).is_held {
        return Vec::new();
    }
    let (id, edited) = (&entry.facts.id, &edit.object.id);
    // A class may serve other namespaces, which a tenant's hold must not freeze.
    if id.namespace != edited.namespace && edit.is_through_class(entry) {
        return vec![Scope::Everything, Scope::all_in(&edited.namespace)];
    }
    let cluster = entry.cluster.map(|cluster| &cluster.id);
    Scope::over(id, cluster.or(entry.facts.link(&Relation::Cluster)))
}

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let mut stopped: BTreeMap<_, (&Hold, Vec<_>)> = BTreeMap::new();
    for entry in &edit.plan.entries {
        for scope in scopes(edit, entry) {
            if let Some(hold) = edit.view.hold_on(&scope) {
                stopped
                    .entry(scope.lease())
                    .or_insert((hold, Vec::new()))
                    .1
                    .push(entry);
            }
        }
    }
    let finding = |(hold, entries): (&Hold, Vec<_>)| {
        let changed = fields_behind(edit.change, entries);
        let (names, id) = (fields::names(&changed), &edit.object.id);
        let (refusal, doing) = match edit.change.operation {
            Operation::Create => (format!("{id} cannot be created"), format!("creating {id}")),
            Operation::Delete => (format!("{id} cannot be deleted"), format!("deleting {id}")),
            _ if changed.is_empty() => (
                format!("a rollout of {id} cannot start"),
                format!("a rollout of {id}"),
            ),
            _ => (
                format!("{names} cannot change"),
                format!("changing {names}"),
            ),
        };
        Finding::new(&RULE, situation(hold))
            .refusal(refusal + " yet")
            .caution(doing + " may upset that work")
            .changed(&changed)
            .details(details(hold, edit.view.now))
    };
    stopped.into_values().map(finding).collect()
}

/// A hold is no fault, so a scan only warns. One on many things is shown on each cluster, or on
/// the pools where it does not cover theirs.
pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    let Some(state) = scan.state else {
        return Vec::new();
    };
    let id = &state.facts.id;
    let mut scopes = Scope::over(id, None);
    if let Some(cluster) = scan.cluster.filter(|cluster| cluster.whole.facts.id != *id) {
        let shown = Scope::over(&cluster.whole.facts.id, None);
        scopes.retain(|scope| !shown.contains(scope));
    }
    let holds = scopes.iter().filter_map(|scope| scan.view.hold_on(scope));
    let finding = |hold| {
        finding(hold, scan.view.now)
            .action(Action::Warn)
            .caution("risky edits are refused meanwhile")
    };
    holds.map(finding).collect()
}

/// A hold, with no edit in sight.
pub fn finding(hold: &Hold, now: Timestamp) -> Finding {
    Finding::new(&RULE, situation(hold)).details(details(hold, now))
}

fn situation(hold: &Hold) -> String {
    let holder = text::shorten(&hold.holder, 100);
    match hold.reason.as_str() {
        "" => format!("{holder} holds {}", hold.scope),
        reason => format!(
            "{holder} holds {} ({})",
            hold.scope,
            text::shorten(reason, 200)
        ),
    }
}

fn details(hold: &Hold, now: Timestamp) -> [Detail; 2] {
    let time = format!(
        "for {} so far; lapses in {}, at {:.0}, unless it is renewed",
        text::duration(now.duration_since(hold.since)),
        text::duration(hold.until.duration_since(now)),
        hold.until
    );
    [
        Detail::new("Held", time),
        Detail::Remedy(Remedy::Release(hold.scope.clone())),
    ]
}
