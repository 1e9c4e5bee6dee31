use super::{Action, Rule, template_in_use};
use crate::engine::decide::{EditContext, Finding};
use crate::engine::findings::fields;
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

An override lifts this rule only if `upgrade-guard.dev/override-rules` names it, and the provider may
still refuse.

**What to do:** restore the old value. To change a template, `upgrade-guard rotate -f FILE` prints a
new one and the patches that point its users to it.",
    judge: Some(judge),
    inspect: None,
};

fn judge(case: &EditContext) -> Vec<Finding> {
    let fixed: Vec<_> = case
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
        case.object.id,
        fields::names(&fixed)
    );
    let finding = Finding::new(&RULE, situation).changed(&fixed);
    let source_of_copy = template_in_use::source_of_copy(case);
    let (finding, remedy) = match (case.object.role(), source_of_copy.as_deref()) {
        (Role::Template, Some(advice)) => (finding, advice),
        (Role::Template, None) => (
            finding.details(template_in_use::used_by(&template_in_use::users(case))),
            "upgrade-guard rotate -f FILE",
        ),
        (Role::Pool, _) => (
            finding,
            "create a pool with the new value, then delete this one",
        ),
        _ => (
            finding,
            "create a new cluster: an existing one keeps what it was created with",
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
            .detail("To change it", remedy.to_owned()),
    ]
}
