use super::{Action, DenialSort, EditContext, Rule, table};
use crate::engine::change::Operation;
use crate::engine::facts::Relation;
use crate::engine::findings::{Detail, Finding, activity, fields};
use crate::engine::model::text;
use crate::engine::plan::{TemplateUser, fields_behind};
use crate::engine::profile::Role;

pub static RULE: Rule = Rule {
    id: "template-in-use",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "A template that is in use is deleted, or edited where its kind allows that.",
    page: "\
New machines are made from the template. Without it an upgrade stops, and after an edit its machines
differ from one another. Where a class names the template, an edit replaces the machines of every
cluster that uses it, and that includes an edit of `spec.template.metadata`.

Argo CD prunes a renamed template before it applies the new one. So a template in use may be deleted,
with a warning, whenever pointing its users at another one would pass: not in their upgrade, a freeze
or a hold. Creating a template that a class already names is judged by how it differs from what the
machines were made from. An edit of a class's template that changes no cluster's copy passes.

Machines follow an EC2NodeClass or a MachineConfig at once, so an edit of one is judged as an edit of
each of its pools. It is denied in mid-upgrade, unless the pool has failed and the edit may be the fix.

**What to do:** wait for the upgrade. To change a template, `upgrade-guard rotate -f FILE` prints a
new one and the patches that point its users to it.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    if edit.object.role() != Role::Template {
        return Vec::new();
    }
    let (id, users) = (&edit.object.id, &edit.plan.template_users);
    let is_followed = edit.object.kind.effects.followed;
    let objections = table::objections(edit, &RULE);
    // Even at rest, a template's editor may not know whom it reaches.
    let is_worth_a_warning = match edit.change.operation {
        Operation::Create => false,
        Operation::Delete => users.iter().any(|user| !user.parts.is_empty()),
        _ => {
            !is_followed
                && !edit
                    .plan
                    .entries
                    .iter()
                    .all(|entry| entry.fields.is_empty())
        }
    };
    if objections.is_empty() && !is_worth_a_warning {
        return Vec::new();
    }
    let edited = fields_behind(edit.change, &edit.plan.entries);
    let names = fields::names(&edited);
    let named_users = text::list(users.iter().map(|user| &user.facts.id), 1);
    let risk = match edit.change.operation {
        Operation::Delete if !is_followed => "without it no machine can be made there".into(),
        Operation::Delete if is_worth_a_warning => "its machines still depend on it".into(),
        Operation::Create if !is_followed => {
            "it differs from what the machines were made from".into()
        }
        _ if is_followed => "its pools start another rollout".into(),
        _ if edit.object.marked.generated => format!(
            "its topology may undo the change to {names} with a new copy, which replaces the machines"
        ),
        _ if users.iter().any(|user| user.facts.role() == Role::Class) => {
            format!("changing {names} replaces the machines of every cluster that uses it")
        }
        _ => format!("changing {names} reaches only machines that are made from now on"),
    };
    let mut finding = match objections.first() {
        None => Finding::new(&RULE, format!("{id} is used by {named_users}")).warns(risk.clone()),
        Some(worst) => {
            let (user, busy) = (&worst.entry.facts.id, worst.in_the_way);
            let situation = match worst.entry.state.queued || *user == busy.facts.id {
                true => format!(
                    "{id} is used by {user}, which {}",
                    activity::doing(&worst.entry.state)
                ),
                false => format!("{id} is used by {user}, and {}", activity::situation(busy)),
            };
            worst.finding(&RULE, situation, &names, risk.clone())
        }
    };
    finding = match edit.change.operation {
        Operation::Create => finding.refusal("it cannot be created yet").caution(risk),
        Operation::Delete => finding.refusal("it cannot be deleted yet").caution(risk),
        _ => finding,
    };
    let source = source_of_copy(edit).filter(|_| edit.change.operation == Operation::Update);
    finding = finding
        .changed(&edited)
        .details(used_by(users))
        .details(source.map(|advice| Detail::new("To change it", advice)));
    if let Some(worst) = objections.first() {
        let why = "the machines that it still has to replace are made from this template";
        finding = finding
            .details(activity::details(worst.in_the_way, edit.view.now))
            .details((!is_followed).then(|| Detail::new("Why", why)))
            .remedy(activity::next_step(worst.in_the_way));
    }
    vec![finding]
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
        pools if user.facts.role() == Role::Cluster => format!("{} (pool {pools})", user.facts.id),
        classes => format!("{} (worker class {classes})", user.facts.id),
    };
    Detail::some_of("Used by", users.iter().map(line), MOST_NAMED)
}
