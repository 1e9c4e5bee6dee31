use std::num::NonZeroU32;

use super::{Paced, by_policy, clusters, finding};
use crate::engine::change::Operation;
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::model::text::{count, list, target};
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::plan::{EditKind, PlanEntry};
use crate::engine::policy::Limits;
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "wide-rollout",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "One edit replaces the machines of many clusters, or more than a policy allows.",
    page: "\
One line in a ClusterClass can replace every machine of every cluster that uses it. A policy's
`limits.machinesPerEdit` and `limits.clustersPerEdit` bound what one edit may roll or delete. Where neither is
set, an edit that rolls more than one cluster gets a warning.

**What to do:** roll it out in batches. `upgrade-guard rotate -f FILE -l SELECTOR` prints a copy of
the class with your edit, and a patch that moves each selected cluster to the copy. Within one cluster,
edit one pool at a time. Scale a pool down before you delete it.",
};

const MOST_CLUSTERS: usize = 5;
const MOST_POOLS: usize = 3;

pub fn judge(edit: &EditContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (policy, (limits, starts)) in by_policy(&RULE, edit, limits_per_edit) {
        let entries = || starts.iter().map(|paced| paced.entry(edit));
        let machines = entries()
            .map(|entry| entry.machines.unwrap_or(0) as usize)
            .sum();
        let (clusters, is_pruned) = (
            clusters(&starts),
            entries().all(|entry| entry.loses_template()),
        );
        let passed = |limit: Option<NonZeroU32>, size: usize, noun: &str| {
            let limit = limit?.get() as usize;
            (size > limit).then(|| count(limit, noun))
        };
        let passed = [
            passed(limits.machines_per_edit, machines, "machine"),
            passed(limits.clusters_per_edit, clusters.len(), "cluster"),
        ];
        let deleted: Vec<_> = entries()
            .filter(|entry| entry.kind == EditKind::Delete)
            .collect();
        let verb = match deleted.len() {
            0 => "rolls",
            all if all == starts.len() => "deletes",
            _ => "rolls or deletes",
        };
        let subject = match edit.change.operation {
            Operation::Delete if is_pruned => "Replacing",
            Operation::Delete => "Deleting",
            _ => "This edit of",
        };
        let (id, place) = (&edit.object.id, count(clusters.len(), "cluster"));
        let rolls = format!(
            "{subject} {id} {verb} {} in {place}",
            count(machines, "machine")
        );
        let finding = if passed.iter().any(Option::is_some) {
            let allowed = list(passed.iter().flatten(), 2);
            let situation =
                format!("{rolls}, where GuardPolicy {policy} allows {allowed} for each edit");
            finding(&RULE, edit, &starts, situation)
        } else if limits == Limits::default()
            && clusters.len() > 1
            && !is_pruned
            && deleted.is_empty()
        {
            let finding = finding(&RULE, edit, &starts, rolls);
            finding.action(Action::Warn).waived(None)
        } else {
            continue;
        };
        let advice = in_batches(edit);
        let caution = match advice {
            Some(_) => "upgrade-guard rotate -f FILE -l SELECTOR does it in batches",
            None => "they all start at once",
        };
        let steps = (limits.machines_per_edit).map(|limit| take_apart(&deleted, limit.get()));
        let steps = steps.filter(|steps| !steps.is_empty() && advice.is_none());
        let general = match entries().all(|entry| entry.resume.is_some()) {
            true => "first pause or defer some of its pools, or take the pending edit back",
            false => {
                "edit one pool at a time; in a topology, first defer the other pools' upgrades"
            }
        };
        let advice = steps
            .unwrap_or_else(|| vec![advice.unwrap_or_else(|| Detail::new("In batches", general))]);
        let finding = finding
            .refusal("it must be done in batches")
            .caution(caution);
        let finding = finding
            .detail("Clusters", list(clusters, MOST_CLUSTERS))
            .details(advice);
        findings.push(finding);
    }
    findings
}

/// The steps that delete all of `deleted`, each of which takes no more than `limit` machines.
fn take_apart(deleted: &[&PlanEntry], limit: u32) -> Vec<Detail> {
    let (pools, control_planes): (Vec<&PlanEntry>, Vec<_>) =
        (deleted.iter()).partition(|entry| entry.is_pool() || !entry.inline_pools.is_empty());
    let is_too_large = |entry: &&&PlanEntry| entry.machines > Some(limit);
    let scale_down = |pool: &&PlanEntry| {
        let has_size = (pool.facts.machine_group()).is_some_and(|group| group.replicas.is_some());
        if pool.is_pool() && has_size && pool.facts.kind.scale && !pool.facts.marked.generated {
            let arguments = format!("scale {} --replicas={limit}", target(&pool.facts.id));
            let label = "First";
            return Detail::Remedy(Remedy::Kubectl { label, arguments });
        }
        let name = pool.name();
        let advice = format!("bring {name} down to {limit} in its manifest, and let that finish");
        Detail::new("First", advice)
    };
    let too_large = pools.iter().filter(is_too_large).take(MOST_POOLS);
    let mut steps: Vec<_> = too_large.map(scale_down).collect();
    if deleted.len() > 1 && !pools.is_empty() {
        let advice = format!("delete the pools one at a time, each at a size of {limit} or less");
        steps.push(Detail::new("In batches", advice));
    }
    if let Some(entry) = control_planes.iter().find(is_too_large) {
        let advice = format!("{} is past the limit alone, so override", entry.name());
        steps.push(Detail::new("Last", advice));
    }
    steps
}

/// The policies that bound one edit of `start`, or a nameless one with no limits if none does.
fn limits_per_edit<'a>(start: &Paced<'a>) -> Vec<(&'a str, Limits)> {
    let all = start
        .settings
        .pacing()
        .map(|policy| (policy.name.as_str(), policy.spec.limits));
    let mut bounding: Vec<_> = all
        .filter(|(_, limits)| {
            limits
                .machines_per_edit
                .or(limits.clusters_per_edit)
                .is_some()
        })
        .collect();
    if bounding.is_empty() {
        bounding.push(Default::default());
    }
    bounding
}

/// How to take the edit to a few clusters at a time, if it reaches them through a class.
pub(super) fn in_batches(edit: &EditContext) -> Option<Detail> {
    let by_class = edit
        .plan
        .entries
        .iter()
        .any(|entry| edit.is_through_class(entry));
    by_class.then(|| Detail::Remedy(Remedy::Batches(edit.object.id.clone())))
}
