use super::{Action, EditContext, Rule};
use crate::engine::change::Operation;
use crate::engine::facts::Relation;
use crate::engine::findings::{Detail, Finding, activity, fields};
use crate::engine::impact::{AffectedGroup, Route, TemplateUser};
use crate::engine::model::text;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};

pub static RULE: Rule = Rule {
    id: "template-in-use",
    default: Action::Deny,
    summary: "A template that is in use is deleted, or edited where its kind allows that.",
    page: "\
New machines are made from the template. Without it an upgrade stops, and after an edit its machines
differ from one another. Where a class names the template, an edit replaces the machines of every
cluster that uses it, and that includes an edit of `spec.template.metadata`.

It denies only if an upgrading pool or control plane names the template, itself or through its
class. Otherwise it warns, since Argo CD prunes a renamed template before it applies the new one. An edit
of a class's template that changes no cluster's copy passes.

Machines follow an EC2NodeClass or a MachineConfig at once. An edit of one is denied while the cluster
upgrades, unless one of its pools reports a failure, which the edit may cure. It gets a warning then, or
while one of its pools is rolling, and otherwise passes.

**What to do:** wait for the upgrade. To change a template, `upgrade-guard rotate -f FILE` prints a
new one and the patches that point its users to it.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    if edit.object.role() != Role::Template {
        return Vec::new();
    }
    let users = &edit.impact.template_users;
    let through_class = users.iter().any(|user| user.facts.role() == Role::Class);
    let edited = edit.change.template_edits(through_class);
    let deletion = edit.change.operation == Operation::Delete;
    // Through a class, only what the edit does to the clusters' copies counts.
    let is_named_directly = users.iter().any(|user| user.facts.role() != Role::Class);
    let matters = !edited.is_empty() && (is_named_directly || !edit.impact.groups.is_empty());
    if edit.object.kind.effects.followed {
        return Vec::from_iter(followed(edit));
    }
    if users.is_empty() || !matters && !deletion {
        return Vec::new();
    }

    let names = fields::names(&edited);
    let (refusal, caution) = match deletion {
        true => (
            "it cannot be deleted yet".into(),
            "without it no machine can be made there".into(),
        ),
        false if edit.object.marked.generated => (
            format!("{names} cannot change yet"),
            format!(
                "its topology may undo the change to {names} with a new copy, which replaces the machines"
            ),
        ),
        false if through_class => (
            format!("{names} cannot change yet"),
            format!("changing {names} replaces the machines of every cluster that uses it"),
        ),
        false => (
            format!("{names} cannot change yet"),
            format!("changing {names} reaches only machines that are made from now on"),
        ),
    };
    let upgrading = edit
        .impact
        .by_cluster()
        .find_map(|groups| upgrading(edit, groups));
    let situation = match &upgrading {
        Some(user) => format!(
            "{} is used by {}, which {}",
            edit.object.id,
            user.facts.id,
            activity::doing(user)
        ),
        None => format!(
            "{} is used by {}",
            edit.object.id,
            text::list(users.iter().map(|user| &user.facts.id), 1)
        ),
    };
    let finding = Finding::new(&RULE, situation)
        .refusal(refusal)
        .caution(caution)
        .changed(&edited)
        .details(used_by(users))
        .details(
            source_of_copy(edit)
                .filter(|_| !deletion)
                .map(|advice| Detail::new("To change it", advice)),
        );
    vec![match upgrading {
        Some(user) => finding
            .details(activity::details(&user, edit.view.now))
            .detail(
                "Why",
                "the machines that it still has to replace are made from this template",
            )
            .remedy(activity::next_step(&user)),
        None => finding.action(Action::Warn),
    }]
}

/// Machines follow such a template at once, so its edit is a rollout edit of each of its pools.
fn followed(edit: &EditContext) -> Option<Finding> {
    let (id, deletion) = (&edit.object.id, edit.change.operation == Operation::Delete);
    let (obstacle, action) = edit
        .impact
        .groups
        .iter()
        .filter_map(|group| {
            let cluster = group.cluster.map(|it| edit.view.cluster(it));
            let own = edit.view.state_in(group.facts, cluster.as_ref());
            let is_rolling = own.activity == Activity::Rolling;
            let is_lost = deletion && group.effect.is_none();
            let upgrade = cluster.map(|it| it.whole).filter(Rollout::needs_protection);
            match upgrade {
                Some(upgrade) => Some((upgrade, Action::Deny)),
                None if is_lost && is_rolling => Some((own, Action::Deny)),
                None => (is_lost || is_rolling).then_some((own, Action::Warn)),
            }
        })
        .max_by_key(|(_, action)| *action)?;
    // The template may be what one of its pools has failed on, and the upgrade waits for that pool.
    let mut pools = edit.impact.groups.iter().filter(|it| it.effect.is_some());
    let may_cure = pools.any(|it| {
        it.facts
            .machine_group()
            .is_some_and(|it| it.failure.is_some())
    });
    let edited = edit.change.template_edits(false);
    let (refusal, caution) = match edit.change.operation {
        Operation::Create => (
            "it cannot be created yet".into(),
            "its pools start another rollout",
        ),
        Operation::Delete => (
            "it cannot be deleted yet".into(),
            "its machines still depend on it",
        ),
        _ => (
            format!("{} cannot change yet", fields::names(&edited)),
            "its pools start another rollout",
        ),
    };
    let users = &edit.impact.template_users;
    let names = text::list(users.iter().map(|user| &user.facts.id), 1);
    let situation = match obstacle.activity {
        Activity::Settled => format!("{id} is used by {names}"),
        _ => format!(
            "{id} is used by {names}, and {}",
            activity::situation(&obstacle)
        ),
    };
    let finding = Finding::new(&RULE, situation)
        .action(action)
        .refusal(refusal)
        .caution(caution)
        .changed(&edited);
    if may_cure {
        let cure = "a pool of it has failed, and the edit is let through, as it may be the fix";
        return Some(finding.warns(cure).details(used_by(users)));
    }
    Some(
        finding
            .details(used_by(users))
            .details(activity::details(&obstacle, edit.view.now))
            .remedy(activity::next_step(&obstacle)),
    )
}

/// What to edit in place of a copy that a topology has made.
pub(super) fn source_of_copy(edit: &EditContext) -> Option<String> {
    if !edit.object.marked.generated {
        return None;
    }
    let cluster = edit.view.cluster_of(edit.object);
    let class = cluster.and_then(|cluster| cluster.link(&Relation::Class));
    let source = match cluster.zip(class) {
        Some((cluster, class)) => format!("the variables of {}, or {class}", cluster.id),
        None => "the cluster's variables or its class".to_owned(),
    };
    Some(format!(
        "change {source}, from which its topology makes this copy"
    ))
}

pub(super) fn used_by(users: &[TemplateUser]) -> Vec<Detail> {
    let line = |user: &TemplateUser| match text::list(
        user.parts.iter().flatten().map(|part| &part.name),
        MOST_NAMED,
    ) {
        classes if classes.is_empty() => user.facts.id.to_string(),
        classes => format!("{} (worker class {classes})", user.facts.id),
    };
    Detail::some_of("Used by", users.iter().map(line), MOST_NAMED)
}

/// The first of one cluster's `groups` that needs the template to finish its upgrade.
fn upgrading<'a>(edit: &EditContext<'a>, groups: &[AffectedGroup<'a>]) -> Option<Rollout<'a>> {
    let is_moving = |rollout: &Rollout| rollout.needs_protection();
    let cluster = groups.first()?.cluster.map(|it| edit.view.cluster(it));
    // A shared class must stay open to the cure for a cluster that has stalled.
    let cluster_moves = cluster.as_ref().is_some_and(|it| is_moving(&it.whole));
    let exposed = groups
        .iter()
        .filter(|it| it.route != Route::Class || cluster_moves);
    exposed
        .map(|it| edit.view.state_in(it.facts, cluster.as_ref()))
        .find(is_moving)
}
