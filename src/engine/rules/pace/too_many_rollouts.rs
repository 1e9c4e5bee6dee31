use super::slots::limits;
use super::{by_policy, clusters, finding, wait, wide_rollout};
use crate::engine::findings::{Detail, Finding};
use crate::engine::model::text::count;
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::plan::EditKind;
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "too-many-rollouts",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "An edit would have more clusters upgrading or rolling at once than a policy allows.",
    page: "\
A policy's `limits.clustersAtOnce` gives its scope that many slots. A cluster takes one while it is
upgrading or replacing machines, and keeps it if it stalls. An edit that would start a rollout in
another cluster is refused while no slot is free, even if many edits arrive together.

Scaling, repairs, rollbacks, the fix of a stalled upgrade and the rest of an upgrade that has begun
all pass, and so does a second rollout in a cluster that has a slot.

**What to do:** apply again when one of the clusters that the message names is done.
`upgrade-guard wait --to-start` waits for that. Flux retries by itself.",
};

const MOST_CLUSTERS: usize = 10;

pub fn judge(edit: &EditContext) -> Vec<Finding> {
    let (slots, view) = (edit.slots, &edit.view);
    let mut findings = Vec::new();
    for (policy, (limit, mut starts)) in by_policy(&RULE, edit, |paced| limits(&paced.settings)) {
        let allows = format!(
            "GuardPolicy {policy} lets {} roll out at once",
            count(limit, "cluster")
        );
        let taken = slots.taken(policy, view);
        starts.retain(|start| start.entry(edit).kind != EditKind::Delete);
        starts.retain(|start| !taken.contains_key(start.cluster.as_str()));
        let wanted = clusters(&starts).len();
        let holders = taken
            .iter()
            .map(|(cluster, doing)| format!("{cluster} {doing}"));
        let holders = Detail::some_of("Slots", holders, MOST_CLUSTERS);
        let finding = if wanted == 0 {
            continue;
        } else if wanted > limit {
            finding(&RULE, edit, &starts, allows)
                .refusal(format!(
                    "one edit cannot start rollouts in {wanted} clusters"
                ))
                .must_change()
                .details(holders)
        } else if taken.len() + wanted > limit {
            let situation = format!("{allows} and has {} in progress", taken.len());
            finding(&RULE, edit, &starts, situation)
                .details(holders)
                .details(wait(&starts))
        } else if let Some(cause) = &slots.failure {
            let situation = format!("{allows}, and the guard could not reserve a slot ({cause})");
            finding(&RULE, edit, &starts, situation).detail("Try again", "in a few seconds")
        } else {
            continue;
        };
        findings.push(finding.details(wide_rollout::in_batches(edit).filter(|_| wanted > 1)));
    }
    findings
}
