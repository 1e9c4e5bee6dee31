//! Which pools take up a template that is tied to them by labels, as OpenShift's configs are.

use serde_json::{Value, json};

use super::requirements::selects;
use crate::engine::facts::{Body, Facts};
use crate::engine::fleet::View;
use crate::engine::model::Labels;

/// Either the pool selects the template, or the template picks the pool.
pub fn is_selected(template: &Facts, pool: &Facts, view: &View) -> bool {
    if refers_to_kind(pool, template) {
        return selector_of(pool).is_some_and(|selector| selects(selector, &template.labels));
    }
    let picks = template.kind.effects.selects.as_ref();
    let Some(picks) = picks.filter(|_| refers_to_kind(template, pool)) else {
        return false;
    };
    if picks.selector.is_empty() {
        return true;
    }
    // The Machine Config Operator takes an empty selector to match nothing.
    let is_picked = |pool: &Facts| {
        let selector = selector_of(template).filter(|selector| **selector != json!({}));
        refers_to_kind(template, pool)
            && selector.is_some_and(|selector| selects(selector, &pool.labels))
    };
    let builds_on_picked = || {
        let (label, selector) = (picks.via.as_ref()?, selector_of(pool)?);
        let made_for = |picked: &Facts| Labels::read(&json!({label.as_str(): picked.id.name}));
        let picked = view.sorted(is_picked);
        Some(
            picked
                .iter()
                .any(|picked| selects(selector, &made_for(picked))),
        )
    };
    is_picked(pool) || builds_on_picked() == Some(true)
}

fn refers_to_kind(selecting: &Facts, other: &Facts) -> bool {
    let (selects, kind) = (&selecting.kind.effects.selects, &other.id.kind);
    (selects.as_ref())
        .is_some_and(|selects| selects.group == kind.group && selects.kind == kind.kind)
}

fn selector_of(facts: &Facts) -> Option<&Value> {
    match &facts.body {
        Body::MachineGroup(group) => group.selector.as_deref(),
        Body::Template(selector) => selector.as_deref(),
        _ => None,
    }
}
