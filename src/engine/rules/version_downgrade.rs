use super::{Action, EditContext, EditedGroup, Rule};
use crate::engine::change::Meaning;
use crate::engine::findings::{Finding, Waiver};
use crate::engine::model::Version;
use crate::engine::profile::Downgrade;

pub static RULE: Rule = Rule {
    id: "version-downgrade",
    default: Action::Deny,
    summary: "The version would go back from the highest that runs.",
    page: "\
A manifest from before the last upgrade reads as a downgrade, and that is the usual cause. How far
back is safe depends on the platform:

| Kind | Only a warning |
|---|---|
| A Cluster API pool | any version |
| A kubeadm or RKE2 control plane, a ClusterVersion | a patch of the same minor |
| An EKS control plane | the minor before |
| HyperShift, and other control planes | nothing |

Versions that are unknown, or builds with no order between them, give no finding.

**What to do:** take the version from the live object, and apply again.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    edit.version_edits()
        .filter_map(|(target, new)| finding(edit, target, new))
        .collect()
}

fn finding(edit: &EditContext, target: &EditedGroup, new: &Version) -> Option<Finding> {
    let runner = edit.runner(target);
    let highest = runner
        .runs
        .last()
        .filter(|highest| new < highest && !new.is_met_by(highest))?;
    let distance = match highest.minors_ahead_of(new) {
        Some(0) => Downgrade::Patch,
        Some(1) => Downgrade::Minor,
        _ => Downgrade::Any,
    };
    let extent = if runner.runs.len() > 1 {
        " in part"
    } else {
        ""
    };
    let safe = distance <= runner.facts.kind.allows.downgrade;
    let finding = Finding::new(&RULE, format!("{} already runs {highest}{extent}", target.state.facts.id))
        .action(if safe { Action::Warn } else { Action::Deny })
        .refusal(format!("it cannot go back to {new}"))
        .caution(format!("{new} is a downgrade"))
        .changed(&target.fields_meaning(Meaning::Version))
        .detail("Why", if safe { "a downgrade is often a manifest from before the last upgrade" } else { "its platform does not support going back so far, and this may be a manifest from before the last upgrade" })
        .detail("Next", format!("ask for {highest} or later"));
    Some(finding.waived(target.waiver.filter(|waiver| *waiver == Waiver::Rollback)))
}
