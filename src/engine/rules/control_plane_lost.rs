use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::change::Operation;
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::model::text::target;
use crate::engine::plan::PlanEntry;
use crate::engine::rollout::Activity;

pub static RULE: Rule = Rule {
    id: "control-plane-lost",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "An edit deletes all the control plane or etcd machines of a cluster that stays.",
    page: "\
The cluster's data goes with its last etcd member, and no controller can bring it back. The rule finds
a control plane that is deleted or scaled to zero, the deletion of its CRD, and a Rancher cluster whose
last pool with the etcd or control plane role is dropped, renamed or scaled to zero. A control plane
that has never come up may be deleted.

**What to do:** to tear the cluster down, delete the Cluster first, and its control plane goes with it.
To replace a Rancher pool, add the new one, let it join, and then drop the old one.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let is_lost =
        |entry: &PlanEntry| entry.loss.is_some() && entry.state.activity != Activity::Provisioning;
    let finding = |(entry, settings): (&PlanEntry, _)| {
        let (cluster, role) = (&entry.cluster?.id, &entry.loss.as_ref()?.0);
        let situation = format!(
            "{cluster} would lose its last {role} machine with {}",
            entry.name()
        );
        let (refusal, advice) = match edit.change.operation {
            Operation::Delete => {
                let (label, arguments) = ("To tear down", format!("delete {}", target(cluster)));
                (
                    "delete the Cluster first",
                    Detail::Remedy(Remedy::Kubectl { label, arguments }),
                )
            }
            _ => {
                let advice = format!(
                    "leave one {role} machine, or let a new pool with that role join first"
                );
                (
                    "this edit would destroy it",
                    Detail::new("To keep it", advice),
                )
            }
        };
        let why =
            "a cluster's data goes with its last etcd member, and no controller can bring it back";
        let finding = edit.finding_for(&RULE, situation, [(entry, &settings)]);
        let finding = finding
            .refusal(refusal)
            .caution("the cluster's data is lost with it");
        Some(finding.detail("Why", why).details([advice]))
    };
    edit.under_own_policies(&RULE, is_lost)
        .into_iter()
        .filter_map(finding)
        .collect()
}
