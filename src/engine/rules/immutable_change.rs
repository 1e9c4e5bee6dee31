use super::{Action, EditContext, Rule, template_in_use};
use crate::engine::findings::{Detail, Finding, Remedy, fields};
use crate::engine::profile::Role;

pub static RULE: Rule = Rule {
    id: "immutable-change",
    default: Action::Deny,
    summary: "A field is changed that its kind does not let change.",
    page: "\
Most providers refuse such an edit too, but name no field, and with a status that makes
`kubectl apply --force` and Flux delete the object and create it again. This rule answers first, with
each field's old and new value. It compares as the provider does: in most fields an empty text, `0`
or `false` is the same as no value. A few HostedCluster fields are documented as fixed yet accepted
by the CRD; it refuses those as well.

A denial offers no override, since the provider would then refuse the edit with the very status that
this rule prevents. Where you know that it will not, name this rule in
`upgrade-guard.dev/override-rules`.

**What to do:** restore the old value. To change a template, `upgrade-guard rotate -f FILE` prints a
new one and the patches that point its users to it.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let fixed: Vec<_> = edit
        .change
        .fields
        .iter()
        .filter(|field| field.immutable)
        .collect();
    if fixed.is_empty() {
        return Vec::new();
    }
    let (verb, values) = if fixed.len() == 1 {
        ("differs", "value")
    } else {
        ("differ", "values")
    };
    let situation = format!(
        "{} cannot be edited in place: {} {verb}",
        edit.object.id,
        fields::names(&fixed)
    );
    let finding = Finding::new(&RULE, situation).changed(&fixed);
    let source_of_copy = template_in_use::source_of_copy(edit);
    let change_it = |advice: String| Detail::new("To change it", advice);
    let (finding, remedy) = match (edit.object.role(), source_of_copy) {
        (Role::Template, Some(advice)) => (finding, change_it(advice)),
        (Role::Template, None) => (
            finding.details(template_in_use::used_by(&edit.impact.template_users)),
            Detail::Remedy(Remedy::Rotate(edit.object.id.clone())),
        ),
        (Role::Pool, _) => (
            finding,
            change_it("add a second pool with the new value, then delete this one".into()),
        ),
        _ => (
            finding,
            change_it(
                "create a new cluster: an existing one keeps what it was created with".into(),
            ),
        ),
    };
    let source = if fixed.iter().any(|field| field.hint.is_some()) {
        ", here and where it is set"
    } else {
        ""
    };
    vec![
        finding
            .detail("To keep it", format!("restore the old {values}{source}"))
            .details([remedy]),
    ]
}
