use foldhash::HashSet;

use super::{Action, DenialSort, EditContext, Rule, table};
use crate::engine::change::Operation;
use crate::engine::findings::{Detail, Finding, activity, fields};
use crate::engine::model::text;
use crate::engine::plan::fields_behind;
use crate::engine::rollout::Rollout;

pub static RULE: Rule = Rule {
    id: "class-in-use",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "A class edit would roll a cluster that is upgrading.",
    page: "\
Every cluster follows its class at once, so another template, patch or default starts a rollout on
top of the upgrade. An edit reaches only the pools and control planes whose machines it changes:
adding a worker class or a listed version reaches none. Each is judged as if it had been edited
itself. Where they are stalled, waiting or rolling, this rule only warns, so that a shared class never
freezes for good.

**What to do:** wait for the clusters that the message names. Or copy the class under a new name,
and move each cluster to the copy when it is ready.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let objections = table::objections(edit, &RULE);
    let Some(worst) = objections.first() else {
        return Vec::new();
    };
    let mut seen = HashSet::default();
    let clusters =
        (objections.iter()).filter_map(|objection| objection.entry.cluster_state.as_ref());
    let clusters: Vec<_> = clusters
        .map(|cluster| &cluster.whole)
        .filter(|cluster| seen.insert(&cluster.facts.id))
        .collect();
    let first = clusters.first().copied().unwrap_or(worst.in_the_way);
    let others = match clusters.len() {
        0 | 1 => String::new(),
        all => format!(
            ", and by {} in mid-rollout",
            text::count(all - 1, "other cluster")
        ),
    };
    let (class, doing) = (&edit.object.id, activity::doing(first));
    let situation = format!(
        "{class} is used by {}, which {doing}{others}",
        first.facts.id
    );
    let edited = fields_behind(
        edit.change,
        objections.iter().map(|objection| objection.entry),
    );
    let names = fields::names(&edited);
    let risk = format!("changing {names} may replace machines there too");
    let mut finding = worst.finding(&RULE, situation, &names, risk);
    if edit.change.operation == Operation::Delete {
        finding = finding
            .refusal("it cannot be deleted yet")
            .caution("that cannot go on without its class");
    }
    let line = |cluster: &Rollout| match activity::progress(cluster, edit.view.now) {
        Some(progress) => format!("{}: {progress}", activity::situation(cluster)),
        None => activity::situation(cluster),
    };
    let finding = finding
        .changed(&edited)
        .details(Detail::some_of(
            "It reaches",
            clusters.into_iter().map(line),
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
