use super::{Action, Rule};
use crate::engine::change::{Meaning, Operation};
use crate::engine::decide::{Detail, EditContext, Finding};
use crate::engine::facts::{Facts, PartName, Relation};
use crate::engine::findings::{fields, state};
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
class. Otherwise it warns, since Argo CD prunes a renamed template before it applies the new one.

**What to do:** wait for the upgrade. To change a template, `upgrade-guard rotate -f FILE` prints a
new one and the patches that point its users to it.",
    judge: Some(judge),
    inspect: None,
};

const MOST_NAMED: usize = 5;

fn judge(case: &EditContext) -> Vec<Finding> {
    if case.object.role() != Role::Template {
        return Vec::new();
    }
    let users = users(case);
    let through_class = users.iter().any(|user| user.facts.role() == Role::Class);
    let rolls =
        |meaning| meaning == Meaning::Rollout || meaning == Meaning::ClassRollout && through_class;
    let edited: Vec<_> = case
        .change
        .fields
        .iter()
        .filter(|field| rolls(field.meaning) && !field.immutable)
        .collect();
    let deletion = case.change.operation == Operation::Delete;
    if users.is_empty() || edited.is_empty() && !deletion {
        return Vec::new();
    }

    let names = fields::names(&edited);
    let (refusal, caution) = match deletion {
        true => (
            "it cannot be deleted yet".into(),
            "without it no machine can be made there".into(),
        ),
        false if case.object.marked.generated => (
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
    let upgrading = users.iter().find_map(|user| upgrading(case, user));
    let situation = match &upgrading {
        Some(user) => format!(
            "{} is used by {}, which {}",
            case.object.id,
            user.facts.id,
            state::doing(user)
        ),
        None => format!(
            "{} is used by {}",
            case.object.id,
            text::list(users.iter().map(|user| &user.facts.id), 1)
        ),
    };
    let finding = Finding::new(&RULE, situation)
        .refusal(refusal)
        .caution(caution)
        .changed(&edited)
        .details(used_by(&users))
        .details(
            source_of_copy(case)
                .filter(|_| !deletion)
                .map(|advice| Detail::new("To change it", advice)),
        );
    vec![match upgrading {
        Some(user) => finding
            .details(state::details(&user, case.view.now))
            .detail(
                "Why",
                "the machines that it still has to replace are made from this template",
            )
            .details([state::next_step(&user)]),
        None => finding.action(Action::Warn),
    }]
}

/// What to edit in place of a copy that a topology has made.
pub(super) fn source_of_copy(case: &EditContext) -> Option<String> {
    if !case.object.marked.generated {
        return None;
    }
    let cluster = case.view.cluster_of(case.object);
    let class = cluster.and_then(|cluster| cluster.link(&Relation::Class));
    let source = match cluster.zip(class) {
        Some((cluster, class)) => format!("the variables of {}, or {class}", cluster.id),
        None => "the cluster's variables or its class".to_owned(),
    };
    Some(format!(
        "change {source}, from which its topology makes this copy"
    ))
}

/// Something that names the template.
pub(super) struct User<'a> {
    facts: &'a Facts,
    /// The worker classes that a class names it for; `None` stands for the control plane.
    parts: Vec<Option<&'a PartName>>,
}

pub(super) fn users<'a>(case: &EditContext<'a>) -> Vec<User<'a>> {
    let (view, template) = (&case.view, &case.object.id);
    let is_active = |facts: &&Facts| {
        let principal = view.principal(facts);
        // A deployment's set is no user of its own once it is empty, or while both name the template.
        let superfluous = principal.id != facts.id
            && (facts.group().is_some_and(|set| set.replicas == Some(0))
                || principal.templates().any(|(id, _)| id == template));
        !facts.marked.deleting
            && !superfluous
            && !view
                .cluster_of(facts)
                .is_some_and(|cluster| case.is_leaving(cluster))
    };
    let user = |facts: &'a Facts| User {
        facts,
        parts: facts
            .templates()
            .filter(|(id, _)| *id == template)
            .map(|(_, part)| part)
            .collect(),
    };
    view.referrers(template)
        .filter(is_active)
        .map(user)
        .collect()
}

pub(super) fn used_by(users: &[User]) -> Vec<Detail> {
    let line = |user: &User| match text::list(
        user.parts.iter().flatten().map(|part| &part.name),
        MOST_NAMED,
    ) {
        classes if classes.is_empty() => user.facts.id.to_string(),
        classes => format!("{} (worker class {classes})", user.facts.id),
    };
    let more = (users.len() > MOST_NAMED).then(|| format!("and {} more", users.len() - MOST_NAMED));
    users
        .iter()
        .take(MOST_NAMED)
        .map(line)
        .chain(more)
        .map(|line| Detail::new("Used by", line))
        .collect()
}

/// A pool or control plane that needs the template to finish its upgrade.
fn upgrading<'a>(case: &EditContext<'a>, user: &User<'a>) -> Option<Rollout<'a>> {
    let is_moving = |state: &Rollout| state.activity == Activity::Upgrading;
    if user.facts.role() != Role::Class {
        // An outgoing set makes no more machines.
        return Some(case.view.state(user.facts))
            .filter(|state| state.facts.id == user.facts.id && is_moving(state));
    }
    let clusters = case
        .view
        .between_versions(&user.facts.id)
        .filter(|cluster| !case.is_leaving(cluster));
    clusters
        .map(|cluster| case.view.cluster(cluster))
        .filter(|cluster| is_moving(&cluster.whole))
        .find_map(|cluster| {
            let made_from_it = |member: &&Rollout| match cluster.entry_of(member.facts) {
                Some(entry) => user.parts.iter().flatten().any(|class| entry.is_of(class)),
                None => member.facts.role() != Role::Pool && user.parts.contains(&None),
            };
            cluster
                .members()
                .filter(made_from_it)
                .find(|member| is_moving(member))
                .cloned()
        })
}
