//! The fields in which two results of one template differ.

use serde_json::Value;

use super::class::{Slot, TemplateRef};
use super::{Kinds, TopologyChange, items};
use crate::engine::model::GroupKind;
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::profile::{FieldPath, KindProfile, Step};
use crate::engine::schema::{Schema, is_digest};

pub const ABSENT: &str = "(none)";
/// One cause needs no more.
const MOST_FIELDS: usize = 64;
const STEPS_PER_FIELD: usize = 200;

/// Finds the fields that replace machines or cannot change, given a kind and two objects of it.
pub type Differ<'a> = &'a dyn Fn(&GroupKind, &Value, &Value) -> Vec<ChangedField>;

#[derive(Default)]
pub struct ChangedField {
    pub path: FieldPath,
    /// The API server or the provider refuses the change.
    pub is_fixed: bool,
    /// Why it may replace no machine after all.
    pub uncertain_because: Option<String>,
    /// Before and after, where both are numbers or short texts.
    pub values: Option<[String; 2]>,
}

pub fn between(
    template: &TemplateRef,
    [old, new]: [&Value; 2],
    schema: Option<&Schema>,
    kinds: &Kinds,
    budget: &Budget,
) -> Result<Vec<ChangedField>, OverBudget> {
    let kind = GroupKind {
        group: template.id.kind.group.clone(),
        kind: template.generated_kind().into(),
    };
    let mut fields = if template.is_edited_in_place() {
        budget.work(STEPS_PER_FIELD * distance(old, new))?;
        let mut fields = (kinds.differ)(&kind, old, new);
        fields.retain(|field| field.is_fixed || template.slot == Slot::ControlPlane);
        let rules = schema.and_then(Schema::transitions);
        let forbidden = rules.into_iter().flat_map(|rules| rules.broken(old, new));
        fields.extend(forbidden.map(|broken| ChangedField {
            path: broken.path,
            is_fixed: true,
            ..ChangedField::default()
        }));
        fields
    } else {
        let profile = kinds.profiles.kind(&kind.group, &kind.kind);
        let mut walk = Walk {
            profile: profile.map(|profile| &**profile),
            path: FieldPath::default(),
            found: Vec::new(),
        };
        walk.descend(Step::Field("spec".into()), &old["spec"], &new["spec"]);
        walk.found
    };
    fields.sort_by_key(|field| !field.is_fixed);
    fields.truncate(MOST_FIELDS);
    for field in &mut fields {
        let [before, after] = [old, new].map(|object| digests(nearest(&field.path, object)));
        if before != after {
            field.uncertain_because = Some(format!("{} its value", TopologyChange::HIDDEN));
        }
    }
    Ok(fields)
}

/// How many values a comparison may have to look up in a profile.
fn distance(old: &Value, new: &Value) -> usize {
    let names = |side| {
        Value::as_object(side)
            .into_iter()
            .flat_map(|fields| fields.keys())
    };
    let names = names(new).chain(names(old).filter(|name| new.get(name).is_none()));
    let fields = names.map(|name| distance(&old[name], &new[name]));
    let entries =
        (0..items(old).len().max(items(new).len())).map(|at| distance(&old[at], &new[at]));
    match old == new {
        true => 0,
        false => 1 + fields.chain(entries).sum::<usize>(),
    }
}

/// The value at `path`, or the digest that stands for all around it.
pub fn nearest<'v>(path: &FieldPath, object: &'v Value) -> &'v Value {
    let mut ancestors = (0..path.0.len()).filter_map(|depth| path.ancestor_in(object, depth));
    let found = ancestors.find(|ancestor| is_digest(ancestor));
    found
        .or_else(|| path.ancestor_in(object, usize::MAX))
        .unwrap_or(&Value::Null)
}

/// The digests that stand in `value`, in order.
fn digests(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => fields.values().flat_map(digests).collect(),
        _ if is_digest(value) => vec![value],
        _ => items(value).iter().flat_map(digests).collect(),
    }
}

/// Cluster API replaces a copy if the API server would store anything else, so `false` differs from
/// no value, and so does a list's order. Only what the provider's own defaulting evens out does not.
struct Walk<'a> {
    profile: Option<&'a KindProfile>,
    path: FieldPath,
    found: Vec<ChangedField>,
}

impl Walk<'_> {
    /// `null` stands for absent.
    fn descend(&mut self, step: Step, old: &Value, new: &Value) {
        if old == new || self.found.len() == MOST_FIELDS {
            return;
        }
        self.path.0.push(step);
        match (old, new) {
            (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
                let known = self.found.len();
                let names = |side| {
                    Value::as_object(side)
                        .into_iter()
                        .flat_map(|fields| fields.keys())
                };
                for name in names(new).chain(names(old).filter(|name| new.get(name).is_none())) {
                    self.descend(Step::Field(name.into()), &old[name], &new[name]);
                }
                let is_metadata = self.path.0.contains(&Step::Field("metadata".into()));
                if (old.is_null() || new.is_null()) && self.found.len() == known && !is_metadata {
                    self.report(
                        old,
                        new,
                        Some("only the API server can tell whether the result differs"),
                    );
                }
            }
            (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
                for (index, (old, new)) in before.iter().zip(after).enumerate() {
                    self.descend(Step::Entry { index, key: None }, old, new);
                }
            }
            _ if self
                .profile
                .is_some_and(|profile| self.is_evened_out(profile, old, new)) => {}
            _ => self.report(old, new, None),
        }
        self.path.0.pop();
    }

    fn is_evened_out(&self, profile: &KindProfile, old: &Value, new: &Value) -> bool {
        let compare = &profile.compare;
        let is_default = |value: &Value| {
            let mut defaults = compare.defaults.iter();
            value.is_null()
                || defaults.any(|default| default.value == *value && default.path.cover(&self.path))
        };
        is_default(old) && is_default(new) || compare.is_respelled(&self.path, old, new)
    }

    fn report(&mut self, old: &Value, new: &Value, uncertain_because: Option<&str>) {
        let is_name = |text: &str| {
            text.len() <= 100
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_./+".contains(c))
        };
        let shown = |value: &Value| match value {
            Value::Null => Some(ABSENT.into()),
            Value::Number(number) => Some(number.to_string()),
            Value::String(text) if is_name(&text.replacen(':', "", 1)) && !is_digest(value) => {
                Some(text.clone())
            }
            _ => None,
        };
        self.found.push(ChangedField {
            path: self.path.clone(),
            is_fixed: false,
            uncertain_because: uncertain_because.map(Into::into),
            values: shown(old).zip(shown(new)).map(Into::into),
        });
    }
}
