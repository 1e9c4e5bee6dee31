use super::{Action, EditContext, Rule};
use crate::engine::change::Operation;
use crate::engine::findings::{Detail, Finding, activity, fields};
use crate::engine::impact::{AffectedGroup, fields_of};
use crate::engine::model::text;
use crate::engine::profile::Role;
use crate::engine::rollout::Rollout;

pub static RULE: Rule = Rule {
    id: "class-in-use",
    default: Action::Deny,
    summary: "A class edit would roll a cluster that is upgrading.",
    page: "\
Every cluster follows its class at once, so another template, patch or default starts a rollout on
top of the upgrade. An edit reaches only the clusters that use the part edited: adding a worker
class or a listed version reaches none. If all the clusters that it reaches are stalled or waiting,
this rule only warns, so that a shared class never freezes for good.

**What to do:** wait for the clusters that the message names. Or copy the class under a new name,
and move each cluster to the copy when it is ready.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    if edit.object.role() != Role::Class {
        return Vec::new();
    }
    let deletion = edit.change.operation == Operation::Delete;
    let mut reached = Vec::new();
    for groups in edit.impact.by_cluster() {
        let rollout = groups[0].cluster.map(|it| edit.view.cluster(it).whole);
        let rollout = rollout.filter(|it| it.activity.is_between_versions());
        reached.extend(rollout.map(|rollout| (rollout, groups)));
    }
    // A field that no profile knows is at most a warning.
    let is_harmed = |(rollout, groups): &(Rollout, &[AffectedGroup])| {
        rollout.needs_protection() && (deletion || groups.iter().any(|it| it.effect.is_some()))
    };
    reached.sort_by_key(|it| !is_harmed(it));
    let Some(worst @ (first, _)) = reached.first() else {
        return Vec::new();
    };
    let action = if is_harmed(worst) {
        Action::Deny
    } else {
        Action::Warn
    };
    let edited = fields_of(edit.change, reached.iter().flat_map(|(_, groups)| *groups));
    let total = reached.len();

    let others = if total > 1 {
        format!(
            ", and by {} between versions",
            text::count(total - 1, "other cluster")
        )
    } else {
        String::new()
    };
    let situation = format!(
        "{} is used by {}, which {}{others}",
        edit.object.id,
        first.facts.id,
        activity::doing(first)
    );
    let names = fields::names(&edited);
    let (refusal, caution) = match deletion {
        true => (
            "it cannot be deleted yet".into(),
            "that cannot go on without its class".into(),
        ),
        false => (
            format!("{names} cannot change yet"),
            format!("changing {names} may replace machines there too"),
        ),
    };
    let line = |(cluster, _): &(Rollout, _)| {
        let progress = activity::progress(cluster, edit.view.now)
            .map(|progress| format!(": {progress}"))
            .unwrap_or_default();
        activity::situation(cluster) + &progress
    };
    let finding = Finding::new(&RULE, situation)
        .action(action)
        .refusal(refusal)
        .caution(caution)
        .changed(&edited)
        .details(Detail::some_of(
            "It reaches",
            reached.iter().map(line),
            MOST_NAMED,
        ))
        .detail(
            "Why",
            "every cluster follows its class at once, on top of its upgrade",
        )
        .remedy(activity::next_step(first))
        .detail(
            "Or",
            "copy the class under a new name, and move each cluster to it when it is ready",
        );
    vec![finding]
}
