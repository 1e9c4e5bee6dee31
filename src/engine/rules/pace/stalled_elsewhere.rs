use super::not_proven::doing;
use super::proof::{Target, summaries};
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::{Detail, Finding};
use crate::engine::fleet::{ClusterSummary, Phase};
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::plan::fields_behind;
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "stalled-elsewhere",
    default: Action::Warn,
    sort: DenialSort::WillWait,
    summary: "An edit would start on a version or a class on which a similar cluster has stalled.",
    page: "\
Another cluster in the same namespace, of the same class or in the same policy's scope has stalled on
its way to this version or class. The same may happen here. Set the rule to `deny` in a policy to stop
a rollout at its first stall.

**What to do:** find out why the other cluster has stalled before you go on.",
};

const MOST_CLUSTERS: usize = 3;

pub fn judge(edit: &EditContext) -> Vec<Finding> {
    let (mut findings, mut judged) = (Vec::new(), Vec::new());
    for entry in &edit.plan.entries {
        let own = entry.cluster.unwrap_or(entry.facts);
        for target in Target::of(edit, entry) {
            // The entries of one cluster have the same targets.
            let key = (&own.id, target.to_string());
            if judged.iter().rev().take(2).any(|known| *known == key) {
                continue;
            }
            judged.push(key);
            let summaries = summaries(&edit.view);
            let others = summaries.unsettled().filter(|other| other.id != own.id);
            let stalled = others.filter_map(|other| {
                let mut stalled = other
                    .groups
                    .iter()
                    .filter(|group| group.phase == Phase::Stalled);
                let group = stalled.find(|group| target.is_asked_by((other, group)))?;
                is_similar(edit, own, other).then_some((other, group))
            });
            let stalled: Vec<_> = stalled.take(MOST_CLUSTERS).collect();
            let Some((first, _)) = stalled.first() else {
                continue;
            };
            let details =
                (stalled.iter()).map(|member| Detail::new("Stalled", doing(&edit.view, *member)));
            findings.push(
                Finding::new(&RULE, format!("{} has stalled on {target}", first.id))
                    .refusal(format!("a rollout of it in {} cannot start yet", own.id))
                    .caution(format!("this edit takes {} there too", own.id))
                    .details(details)
                    .changed(&fields_behind(edit.change, [entry])),
            );
        }
    }
    findings
}

fn is_similar(edit: &EditContext, own: &Facts, other: &ClusterSummary) -> bool {
    let class = other.class.as_ref().map(|class| &class.id);
    let shares_scope = |other: &Facts| {
        let theirs = edit.view.settings_for(other);
        let mut scoped = edit
            .settings
            .policies()
            .filter(|policy| policy.spec.scope.is_some());
        scoped.any(|policy| theirs.policies().any(|theirs| theirs.name == policy.name))
    };
    own.id.namespace == other.id.namespace
        || class.is_some() && class == own.link(&Relation::Class)
        || edit.view.get(&other.id).is_some_and(shares_scope)
}
