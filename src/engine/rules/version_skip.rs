use std::fmt::Display;

use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::change::Meaning;
use crate::engine::facts::{Body, Facts, Relation};
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::{Version, text};
use crate::engine::plan::{PlanEntry, VersionEdit};
use crate::engine::rollout::Rollout;

pub static RULE: Rule = Rule {
    id: "version-skip",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "A control plane would go two or more minors past the lowest that it runs.",
    page: "\
A control plane migrates its data one minor at a time. One that skips a minor may not come up, and
its nodes can then be upgraded neither way. The step is measured from the lowest version that runs,
so a second bump in mid-upgrade counts too. OpenShift 5.0 is the minor after 4.22. OpenShift and OKD
3.7 go straight to 3.9, because their playbook steps through 3.8 by itself.

It does not apply to a cluster whose class or control plane upgrades in steps, nor to pools, which may
skip minors within the skew.

**What to do:** upgrade to each minor in turn, and let each step finish.",
};

/// OpenShift 3.8, which the upgrade from 3.7 passes through without stopping.
const PASSED_THROUGH: (u32, u32) = (3, 8);
/// Further than any real upgrade; it bounds the work on a mistyped version.
const MOST_MINORS: u32 = 100;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let finding = |(entry, version, new): (&PlanEntry, &VersionEdit, _)| {
        if entry.is_pool() || is_stepwise(edit.after(), &entry.state, &edit.view) {
            return None;
        }
        let finding = look(&version.holder.id, entry.state.runs.first()?, new)?;
        Some(finding.changed(&entry.fields_meaning(Meaning::Version)))
    };
    edit.version_edits().filter_map(finding).collect()
}

/// Whether the cluster's class, or its control plane, turns a jump into single steps.
pub fn is_stepwise(cluster: &Facts, control_plane: &Rollout, view: &View) -> bool {
    let class = cluster.link(&Relation::Class).and_then(|id| view.get(id));
    class.is_some_and(|class| matches!(class.body, Body::Class { stepwise: true }))
        || control_plane
            .facts
            .machine_group()
            .is_some_and(|group| group.stepwise)
}

/// The minors at which a control plane has to stop between `from` and `to`.
pub fn stops(from: &Version, to: &Version) -> impl Iterator<Item = Version> {
    let minors = to
        .minors_ahead_of(from)
        .and_then(|minors| u32::try_from(minors).ok());
    (1..minors.unwrap_or(0).min(MOST_MINORS))
        .filter_map(|step| Version::parse(&from.minor_after(step)))
        .filter(|stop| (stop.major(), stop.minor()) != PASSED_THROUGH)
}

/// The minors that would be skipped from `lowest`, the oldest version that `subject` runs.
pub fn look(subject: impl Display, lowest: &Version, new: &Version) -> Option<Finding> {
    let first = stops(lowest, new).next()?;
    let skipped = text::list(stops(lowest, new), 5);
    let finding = Finding::new(
        &RULE,
        format!("{subject} runs {lowest}, and {new} would skip {skipped}"),
    )
    .refusal("it cannot go there in one step")
    .caution("its control plane may not come up")
    .detail(
        "Why",
        "a control plane moves one minor at a time, and cannot go back afterwards",
    );
    Some(finding.detail(
        "Next",
        format!("upgrade to a {first} release, let that finish, and go on from there"),
    ))
}
