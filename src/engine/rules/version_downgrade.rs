use std::fmt::Display;

use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::change::Meaning;
use crate::engine::findings::Finding;
use crate::engine::model::Version;
use crate::engine::plan::{EditKind, PlanEntry, VersionEdit};
use crate::engine::profile::Downgrade;

pub static RULE: Rule = Rule {
    id: "version-downgrade",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "The version would go back from the highest that runs.",
    page: "\
A manifest from before the last upgrade reads as a downgrade, and that is the usual cause. How far
back is safe depends on the platform:

| Kind | Only a warning |
|---|---|
| A Cluster API pool, a Rancher cluster | any version |
| A kubeadm or RKE2 control plane, a ClusterVersion | a patch of the same minor |
| An EKS control plane | the minor before |
| HyperShift, and other control planes | nothing |

Versions that are unknown, or builds with no order between them, give no finding.

**What to do:** take the version from the live object, and apply again.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let finding = |(entry, version, new): (&PlanEntry, &VersionEdit, _)| {
        let (group, id) = (&entry.state, &version.holder.id);
        let mut finding = look(id, &group.runs, new, group.platform().allows.downgrade)?;
        if let Some(asked) = group.to.as_ref().filter(|_| group.running_unknown) {
            finding.situation = format!("{id} asks for {asked}, and may run it already");
        }
        let finding = finding.changed(&entry.fields_meaning(Meaning::Version));
        Some(match entry.kind {
            EditKind::Rollback => finding.allowed_as_rollback(),
            _ if edit.change.after.is_none() => finding,
            _ => finding.detail(
                "Check",
                "this may be a manifest from before the last upgrade",
            ),
        })
    };
    edit.version_edits().filter_map(finding).collect()
}

/// Whether `new` is below the highest of `runs`. Going back as far as `safe` is only a warning.
pub fn look(
    subject: impl Display,
    runs: &[Version],
    new: &Version,
    safe: Downgrade,
) -> Option<Finding> {
    let highest = runs
        .last()
        .filter(|highest| new < highest && !new.is_met_by(highest))?;
    let distance = match highest.minors_ahead_of(new) {
        Some(0) => Downgrade::Patch,
        Some(1) => Downgrade::Minor,
        _ => Downgrade::Any,
    };
    let (action, why) = match distance <= safe {
        true => (
            Action::Warn,
            "going back brings back what the later version fixed",
        ),
        false => (
            Action::Deny,
            "its platform does not support going back so far",
        ),
    };
    let extent = if runs.len() > 1 { " in part" } else { "" };
    let finding = Finding::new(&RULE, format!("{subject} already runs {highest}{extent}"))
        .action(action)
        .refusal(format!("it cannot go back to {new}"))
        .caution(format!("{new} is a downgrade"));
    Some(
        finding
            .detail("Why", why)
            .detail("Next", format!("ask for {highest} or later")),
    )
}
