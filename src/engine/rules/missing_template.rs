use super::{Action, DenialSort, Rule, ScanContext};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::ObjectId;
use crate::engine::profile::Role;

pub static RULE: Rule = Rule {
    id: "missing-template",
    default: Action::Warn,
    sort: DenialSort::MustChange,
    summary: "A pool, control plane or class names a template that does not exist.",
    page: "\
No machine can be made there, so the next scale-up, repair or upgrade will hang. Scans report this,
and so does `check`, which sees a whole commit. The webhook does not, since a template may arrive a
moment after its user. It is not reported for a kind of which nothing was read.

**What to do:** create the template again, or point the reference to one that exists.",
};

pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    look(
        scan.object,
        scan.object.templates().map(|(id, _)| id),
        &scan.view,
    )
}

/// A finding for each of the templates that `object` has `named` and that does not exist.
pub fn look<'a>(
    object: &Facts,
    named: impl Iterator<Item = &'a ObjectId>,
    view: &View,
) -> Vec<Finding> {
    let is_template = |id: &ObjectId| {
        view.policy
            .profiles()
            .kind(&id.kind.group, &id.kind.kind)
            .is_some_and(|kind| kind.role == Role::Template)
    };
    let mut missing: Vec<_> = named
        .filter(|id| view.get(id).is_none() && view.fleet.has_listed(&id.kind) && is_template(id))
        .collect();
    missing.sort();
    missing.dedup();
    let finding = |template| {
        Finding::new(
            &RULE,
            format!("{} names {template}, which does not exist", object.id),
        )
        .refusal("no machine can be made from it")
        .caution("no machine can be made from it")
        .detail(
            "Next",
            "create the template again, or point the reference to one that exists",
        )
    };
    missing.into_iter().map(finding).collect()
}
