use std::collections::BTreeSet;

use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::change::Operation;
use crate::engine::findings::{Detail, Finding};
use crate::engine::model::text::{count, list};
use crate::engine::plan::{EditKind, PlanEntry};

pub static RULE: Rule = Rule {
    id: "deletes-machines",
    default: Action::Warn,
    sort: DenialSort::MustChange,
    summary: "An edit takes away all the machines of a pool, a control plane or a cluster.",
    page: "\
A prune, a chart that stops rendering a pool, or a renamed list entry can delete more machines than
any upgrade replaces. The rule counts the machines that go with any of these:

- Deleting a pool, a control plane, a cluster or a live cluster's infrastructure object.
- Deleting the Namespace or the CRD that holds them.
- Dropping or renaming a pool inside a cluster's spec.
- Setting a pool's size to zero, unless an autoscaler manages it or a ServiceAccount uses `/scale`.

A single Machine, an empty pool, `clusterctl move` and anything in a cluster that is being deleted pass
in silence. A policy with `rules: {deletes-machines: deny}` is deletion protection.

**What to do:** if you did not mean it, put the object or the entry back. Under protection, first
commit the override's annotations, and remove the object in a second commit.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let deleted = edit.under_own_policies(&RULE, |entry| entry.kind == EditKind::Delete);
    if deleted.is_empty() {
        return Vec::new();
    }
    let entries = || deleted.iter().map(|(entry, _)| *entry);
    let machines: u32 = entries().filter_map(|entry| entry.machines).sum();
    // A hosted control plane has no machines to count, and is named only if nothing else goes.
    let named = entries().filter(|entry| machines == 0 || entry.machines.is_some());
    let (id, names) = (&edit.object.id, list(named.map(PlanEntry::name), 2));
    let lost = match machines {
        0 => "the machines".to_owned(),
        _ => count(machines as usize, "machine"),
    };
    let causes = list(entries().flat_map(|entry| &entry.causes), 1);
    let situation = match edit.change.operation {
        Operation::Delete if names == id.to_string() => format!("This deletes {lost} of {id}"),
        Operation::Delete => format!("Deleting {id} deletes {lost} of {names}"),
        _ => format!("This edit deletes {lost} of {names}, as {causes}"),
    };
    let line = |entry: &PlanEntry| match entry.machines {
        Some(machines) => format!(
            "{} of {}",
            count(machines as usize, "machine"),
            entry.name()
        ),
        None => entry.name(),
    };
    let lines = entries().filter(|_| deleted.len() > 1).map(line);
    let protecting: BTreeSet<_> = (deleted.iter())
        .filter(|(_, settings)| settings.action(&RULE) == Some(Action::Deny))
        .filter_map(|(_, settings)| settings.policy_of(&RULE))
        .collect();
    let protecting = list(protecting, 2);
    let finding = edit
        .finding_for(
            &RULE,
            situation,
            deleted.iter().map(|(entry, settings)| (*entry, settings)),
        )
        .refusal(format!(
            "the deletion protection of GuardPolicy {protecting} refuses it"
        ))
        .caution("all that runs on them stops")
        .details(Detail::some_of("Deletes", lines, MOST_NAMED));
    vec![finding]
}
