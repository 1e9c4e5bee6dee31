use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::facts::Relation;
use crate::engine::findings::{Detail, Finding, activity};
use crate::engine::model::text;
use crate::engine::plan::{EditKind, PlanEntry};

pub static RULE: Rule = Rule {
    id: "broken-topology",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "After the edit, Cluster API could no longer compute a cluster from its class.",
    page: "\
The API server accepts many such edits: a patch that fails for one cluster's variables, a variable
that is removed or narrowed while Clusters set it, a rebase to a class that lacks a variable or a
worker class, a selector that matches no template, or a list of versions that loses one that a
cluster needs. Cluster API then stops reconciling that cluster's topology, and an upgrade stays
where it is.

It denies while the cluster is upgrading, and for a rebase. Otherwise it warns, since the same
commit may fix the other object next. An edit that repairs a broken topology is compared with what the
machines were made from, and starts a rollout if it changes that.

**What to do:** correct what the message names. To remove or narrow a variable, change the Clusters
first and the class after them.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let mut broken: Vec<_> = (edit.plan.entries.iter())
        .filter(|entry| entry.kind == EditKind::Break)
        .filter_map(|entry| Some((entry, &entry.cluster_state.as_ref()?.whole)))
        .collect();
    broken.sort_by_key(|(_, rollout)| !rollout.activity.is_mid_upgrade());
    let Some((first, rollout)) = broken.first() else {
        return Vec::new();
    };
    let class = edit.object.link(&Relation::Class);
    let new_class = edit
        .after()
        .link(&Relation::Class)
        .filter(|new| Some(*new) != class);
    let rebases = new_class.is_some();
    let subject = new_class.map_or("The edit".to_owned(), |class| format!("Moving to {class}"));
    let upgrading = rollout.activity.is_mid_upgrade();
    let others = match broken.len() - 1 {
        0 => String::new(),
        others => format!(" and of {}", text::count(others, "other cluster")),
    };
    let cause = |entry: &PlanEntry| entry.causes.join("; ");
    let situation = format!(
        "{subject} breaks the topology of {}{others}: {}",
        first.facts.id,
        cause(first)
    );
    let rest = broken.iter().skip(1);
    let rest = rest.map(|(entry, _)| format!("{}: {}", entry.facts.id, cause(entry)));
    let finding = Finding::new(&RULE, situation)
        .action(if upgrading || rebases {
            Action::Deny
        } else {
            Action::Warn
        })
        .refusal(format!("{} cannot change like this", edit.object.id))
        .caution("Cluster API stops reconciling it until that is fixed")
        .details(upgrading.then(|| Detail::new("It would stop", activity::situation(rollout))))
        .details(Detail::some_of("It also breaks", rest, MOST_NAMED))
        .detail(
            "Why",
            "Cluster API changes nothing in a cluster whose topology it cannot compute",
        );
    vec![finding]
}
