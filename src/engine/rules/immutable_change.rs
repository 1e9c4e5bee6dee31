mod topology;

use std::collections::BTreeSet;

use super::{
    Action, DenialSort, EditContext, Rule, cluster_upgrading, template_in_use, version_skip,
};
use crate::engine::change::{Change, FieldChange};
use crate::engine::findings::{Detail, Finding, Remedy, fields};
use crate::engine::model::text::shorten;
use crate::engine::profile::Role;

const MOST_QUOTES: usize = 3;
const LONGEST_QUOTE: usize = 200;

pub static RULE: Rule = Rule {
    id: "immutable-change",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "A field is changed that its kind does not let change.",
    page: "\
Most providers refuse such an edit too, but name no field, and with a status that makes
`kubectl apply --force` and Flux delete the object and create it again. This rule answers first, with
each field's old and new value. It knows the fields from the built-in lists, and from the transition
rules of the installed CRD. It compares as the provider does: in most fields an empty text, `0`
or `false` is the same as no value. A few HostedCluster fields are documented as fixed yet accepted
by the CRD; it refuses those as well. It knows Cluster API's rules for a topology too: its version
neither goes down nor changes while a member is behind, and a class's templates keep their kinds.

Where a provider accepts an edit and then ignores it, this rule only warns. So it does where the
provider would stop working, as over a MachineConfig that cannot be applied, but in mid-upgrade it
refuses that.

A denial offers no override, since the provider would then refuse the edit with the very status that
this rule prevents. Where you know that it will not, name this rule in
`upgrade-guard.dev/override-rules`.

**What to do:** restore the old value. To change a template, `upgrade-guard rotate -f FILE` prints a
new one and the patches that point its users to it.",
};

/// Whether the platform may refuse `change` itself, so that the guard has to answer before it does.
pub fn may_be_refused(change: &Change) -> bool {
    change.fields.iter().any(|field| field.immutable) || topology::is_checked(change)
}

/// Whether a finding about such a change is of a fault for which the platform would answer 422.
/// Cluster API does so too for a version that skips a minor, or lands on an upgrade.
pub fn platform_refuses_too(finding: &Finding) -> bool {
    finding.denies()
        && [&RULE, &version_skip::RULE, &cluster_upgrading::RULE].contains(&finding.rule)
}

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let those = |test: fn(&FieldChange) -> bool| {
        let fields: Vec<_> = edit
            .change
            .fields
            .iter()
            .filter(|field| test(field))
            .collect();
        (!fields.is_empty()).then_some(fields)
    };
    let refused = those(|field| field.immutable).map(|fields| refused(edit, &fields));
    let ignored = those(|field| field.ignored && field.stops.is_none());
    let ignored = ignored.map(|fields| self::ignored(edit, &fields));
    let stops = those(|field| field.stops.is_some()).map(|fields| stops(edit, &fields));
    let findings = [refused, topology::refusal(edit), stops, ignored];
    findings.into_iter().flatten().collect()
}

fn stops(edit: &EditContext, fields: &[&FieldChange]) -> Finding {
    let harm = fields.iter().find_map(|field| field.stops.as_deref());
    let situation = format!(
        "{} of {} cannot be applied: {}",
        fields::names(fields),
        edit.object.id,
        harm.unwrap_or_default()
    );
    let mut clusters = (edit.plan.entries.iter()).filter_map(|entry| entry.cluster_state.as_ref());
    let action = match clusters.any(|cluster| cluster.whole.activity.is_mid_upgrade()) {
        true => Action::Deny,
        false => Action::Warn,
    };
    Finding::new(&RULE, situation)
        .action(action)
        .caution("this edit changes no machine")
        .changed(fields)
        .details([how_to_change(edit, fields)])
}

fn ignored(edit: &EditContext, ignored: &[&FieldChange]) -> Finding {
    let situation = format!(
        "the provider of {} reads {} only at creation",
        edit.object.id,
        fields::names(ignored)
    );
    Finding::new(&RULE, situation)
        .action(Action::Warn)
        .caution("this edit changes no machine")
        .changed(ignored)
        .details([how_to_change(edit, ignored)])
}

fn refused(edit: &EditContext, fixed: &[&FieldChange]) -> Finding {
    let (verb, values) = if fixed.len() == 1 {
        ("differs", "value")
    } else {
        ("differ", "values")
    };
    let situation = format!(
        "{} cannot be edited in place: {} {verb}",
        edit.object.id,
        fields::names(fixed)
    );
    let mut finding = Finding::new(&RULE, situation).changed(fixed);
    let messages: BTreeSet<_> = fixed
        .iter()
        .filter_map(|field| field.crd_message.as_ref())
        .collect();
    let quotes = messages
        .into_iter()
        .map(|message| shorten(message, LONGEST_QUOTE).to_string());
    finding = finding.details(Detail::some_of("Its CRD says", quotes, MOST_QUOTES));
    let remedy = how_to_change(edit, fixed);
    if matches!(remedy, Detail::Remedy(Remedy::Rotate(_))) {
        finding = finding.details(template_in_use::used_by(&edit.plan.template_users));
    }
    let source = if fixed.iter().any(|field| field.hint.is_some()) {
        ", here and where it is set"
    } else {
        ""
    };
    finding
        .detail("To keep it", format!("restore the old {values}{source}"))
        .details([remedy])
}

fn how_to_change(edit: &EditContext, fields: &[&FieldChange]) -> Detail {
    let own = fields.iter().find_map(|field| field.advice.as_ref());
    let advice = match (own, edit.object.role()) {
        (Some(advice), _) => advice.to_string(),
        (None, Role::Template) => match template_in_use::source_of_copy(edit) {
            Some(advice) => advice,
            None => return Detail::Remedy(Remedy::Rotate(edit.object.id.clone())),
        },
        (None, Role::Pool) => "create a pool with the new value, then delete this one".into(),
        (None, _) => "create a new cluster: an existing one keeps what it was created with".into(),
    };
    Detail::new("To change it", advice)
}
