use super::{Action, EditContext, Rule};
use crate::engine::change::Meaning;
use crate::engine::facts::{Body, Relation};
use crate::engine::findings::Finding;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "version-skip",
    default: Action::Deny,
    summary: "A control plane would go two or more minors past the lowest that it runs.",
    page: "\
A control plane migrates its data one minor at a time. One that skips a minor may not come up, and
its nodes can then be upgraded neither way. The step is measured from the lowest version that runs,
so a second bump in mid-upgrade counts too. OpenShift 5.0 is the minor after 4.22.

It does not apply to a cluster whose class upgrades in steps, nor to pools, which may skip minors
within the skew.

**What to do:** upgrade to each minor in turn, and let each step finish.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let class = edit
        .change
        .after
        .as_ref()
        .and_then(|after| edit.view.get(after.link(&Relation::Class)?));
    if class.is_some_and(|class| matches!(class.body, Body::Class { stepwise: true })) {
        return Vec::new();
    }
    let skips = edit
        .version_edits()
        .filter(|(target, _)| !target.is_pool())
        .filter_map(|(target, new)| {
            let lowest = edit.runner(target).runs.first()?;
            let steps = u32::try_from(new.minors_ahead_of(lowest)?)
                .ok()
                .filter(|steps| *steps > 1)?;
            let skipped = text::list((1..steps.min(100)).map(|step| lowest.minor_after(step)), 5);
            let finding = Finding::new(
                &RULE,
                format!(
                    "{} runs {lowest}, and {new} would skip {skipped}",
                    target.state.facts.id
                ),
            )
            .refusal("it cannot go there in one step")
            .caution("its control plane may not come up")
            .changed(&target.fields_meaning(Meaning::Version))
            .detail(
                "Why",
                "a control plane moves one minor at a time, and cannot go back afterwards",
            )
            .detail(
                "Next",
                format!(
                    "upgrade to a {} release, let that finish, and go on from there",
                    lowest.minor_after(1)
                ),
            );
            Some(finding)
        });
    skips.collect()
}
