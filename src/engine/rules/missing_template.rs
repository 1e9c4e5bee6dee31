use super::{Action, DenialSort, Rule, ScanContext};
use crate::engine::findings::Finding;
use crate::engine::model::ObjectId;
use crate::engine::profile::Role;

pub static RULE: Rule = Rule {
    id: "missing-template",
    default: Action::Warn,
    sort: DenialSort::MustChange,
    summary: "A pool, control plane or class names a template that does not exist.",
    page: "\
No machine can be made there, so the next scale-up, repair or upgrade will hang. Only scans report
this: for an edit it is normal that a template arrives a moment after its user. It is not reported
for a kind of which the scan read nothing.

**What to do:** create the template again, or point the reference to one that exists.",
};

pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    let view = &scan.view;
    let is_template = |id: &ObjectId| {
        view.policy
            .profiles()
            .kind(&id.kind.group, &id.kind.kind)
            .is_some_and(|kind| kind.role == Role::Template)
    };
    let named = scan.object.templates().map(|(id, _)| id);
    let mut missing: Vec<_> = named
        .filter(|id| view.get(id).is_none() && view.fleet.has_listed(&id.kind) && is_template(id))
        .collect();
    missing.sort();
    missing.dedup();
    let finding = |template| {
        Finding::new(
            &RULE,
            format!("{} names {template}, which does not exist", scan.object.id),
        )
        .caution("no machine can be made from it")
        .detail(
            "Next",
            "create the template again, or point the reference to one that exists",
        )
    };
    missing.into_iter().map(finding).collect()
}
