//! The transition rules of one kind, applied as the API server applies them.

use std::collections::{BTreeMap, HashMap};

use jiff::SignedDuration;
use serde_json::Value;
use smol_str::SmolStr;

use super::transition::Transition;
use super::{LIST_KEYS, LIST_TYPE, RULES};
use crate::engine::profile::{FieldPath, Step};

/// What of a schema bears on its transition rules.
#[derive(Debug, Default)]
pub struct Transitions {
    rules: Vec<Transition>,
    properties: BTreeMap<SmolStr, Transitions>,
    /// The schema of a list's entries, or of a map's values.
    each: Option<Box<Transitions>>,
    /// The fields by which a list's entries are paired. Without any, none is.
    keys: Vec<SmolStr>,
    /// A list whose order CEL ignores.
    unordered: bool,
    most_entries: Option<u64>,
    is_duration: bool,
}

/// A field whose change the API server would refuse.
#[derive(Debug)]
pub struct BrokenTransition {
    pub path: FieldPath,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// The CRD's own words.
    pub message: Option<SmolStr>,
}

impl Transitions {
    /// The keywords that say how a rule sees a value.
    pub const SHAPES: [&str; 4] = [LIST_TYPE, LIST_KEYS, "maxItems", "format"];

    /// From the schema of a whole object, if it has any such rule.
    pub fn read(schema: &Value) -> Option<Self> {
        Self::of_field(schema, false)
    }

    fn of_field(schema: &Value, under_rule: bool) -> Option<Self> {
        let entries = |keyword| schema[keyword].as_array().into_iter().flatten();
        let rules: Vec<_> = entries(RULES).filter_map(Transition::read).collect();
        let under_rule = under_rule || !rules.is_empty();
        let properties = schema["properties"].as_object().into_iter().flatten();
        let properties = properties
            .filter_map(|(name, own)| Some((name.into(), Self::of_field(own, under_rule)?)))
            .collect();
        let each = schema.get("items").or(schema.get("additionalProperties"));
        let field = Self {
            rules,
            properties,
            each: each
                .and_then(|own| Self::of_field(own, under_rule))
                .map(Box::new),
            keys: entries(LIST_KEYS)
                .filter_map(Value::as_str)
                .map(Into::into)
                .collect(),
            unordered: schema[LIST_TYPE] == "set" || schema[LIST_TYPE] == "map",
            most_entries: schema["maxItems"].as_u64(),
            is_duration: schema["format"] == "duration",
        };
        let shapes_a_value = field.unordered || field.most_entries.is_some() || field.is_duration;
        let leads_on = !field.properties.is_empty() || field.each.is_some();
        (!field.rules.is_empty() || leads_on || under_rule && shapes_a_value).then_some(field)
    }

    /// Whether a rule stands at the top, from where it can set the spec against the status.
    pub fn see_whole_object(&self) -> bool {
        !self.rules.is_empty()
    }

    /// The fields of the spec in which `new` breaks a rule. Both objects must have their defaults.
    pub fn broken(&self, old: &Value, new: &Value) -> Vec<BrokenTransition> {
        let mut found = Vec::new();
        self.compare(&mut FieldPath::default(), old, new, &mut found);
        found
    }

    fn compare(
        &self,
        place: &mut FieldPath,
        old: &Value,
        new: &Value,
        found: &mut Vec<BrokenTransition>,
    ) {
        if new.is_null() || old == new {
            return;
        }
        for rule in &self.rules {
            if rule.takes_absent || !old.is_null() {
                found.extend(self.apply(rule, place, old, new));
            }
        }
        let mut descend = |schema: &Self, step, old, new| {
            place.0.push(step);
            schema.compare(place, old, new, found);
            place.0.pop();
        };
        match (new, self.each.as_deref()) {
            (Value::Object(fields), each) => {
                for (name, new) in fields {
                    if let Some(schema) = self.properties.get(name.as_str()).or(each) {
                        descend(schema, Step::Field(name.into()), &old[name], new);
                    }
                }
            }
            (Value::Array(entries), Some(schema)) if !self.keys.is_empty() => {
                let key = |entry: &Value| -> Value {
                    self.keys
                        .iter()
                        .map(|key| entry[key.as_str()].clone())
                        .collect()
                };
                let before = old.as_array().into_iter().flatten();
                let before: HashMap<_, _> = before.map(|entry| (key(entry), entry)).collect();
                for (index, new) in entries.iter().enumerate() {
                    let old = before.get(&key(new)).copied().unwrap_or(&Value::Null);
                    descend(schema, Step::Entry { index, key: None }, old, new);
                }
            }
            _ => {}
        }
    }

    fn apply(
        &self,
        rule: &Transition,
        place: &FieldPath,
        old: &Value,
        new: &Value,
    ) -> Vec<BrokenTransition> {
        let changed = |names: &Vec<SmolStr>| {
            let [old, new] =
                [old, new].map(|root| names.iter().fold(root, |value, name| &value[name.as_str()]));
            let steps = place
                .0
                .iter()
                .cloned()
                .chain(names.iter().cloned().map(Step::Field));
            let path = FieldPath(steps.collect());
            let in_spec = path.0.first() == Some(&Step::Field("spec".into()));
            let present = |value: &Value| (!value.is_null()).then(|| value.clone());
            (in_spec && old != new).then(|| BrokenTransition {
                path,
                old: present(old),
                new: present(new),
                message: rule.message.clone(),
            })
        };
        let changed: Vec<_> = rule.subjects.iter().filter_map(changed).collect();
        let is_broken = || {
            let (mut old, mut new) = (old.clone(), new.clone());
            self.as_cel_sees(&mut old) && self.as_cel_sees(&mut new) && rule.is_broken(old, new)
        };
        match !changed.is_empty() && is_broken() {
            true => changed,
            false => Vec::new(),
        }
    }

    /// Returns false for a list that is too long: the API server then runs no rule, as it could
    /// not bound the cost.
    fn as_cel_sees(&self, value: &mut Value) -> bool {
        let each = self.each.as_deref();
        match value {
            Value::Object(fields) => fields.iter_mut().all(|(name, field)| {
                let schema = self.properties.get(name.as_str()).or(each);
                schema.is_none_or(|schema| schema.as_cel_sees(field))
            }),
            Value::Array(entries) => {
                let fits = self
                    .most_entries
                    .is_none_or(|most| entries.len() as u64 <= most)
                    && each
                        .is_none_or(|each| entries.iter_mut().all(|entry| each.as_cel_sees(entry)));
                if self.unordered {
                    entries.sort_by_cached_key(Value::to_string);
                }
                fits
            }
            Value::String(text) if self.is_duration => {
                let duration = text.parse::<SignedDuration>();
                duration
                    .map(|length| *value = length.as_secs_f64().into())
                    .is_ok()
            }
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn broken(spec: &Value, old: &Value, new: &Value) -> String {
        let rules = Transitions::read(&json!({"properties": {"spec": spec}})).unwrap();
        let found = rules.broken(&json!({"spec": old}), &json!({"spec": new}));
        let paths: Vec<_> = found.iter().map(|broken| broken.path.to_string()).collect();
        paths.join(" ")
    }

    fn rule(rule: &str) -> Value {
        json!({RULES: [{"rule": rule}]})
    }

    #[test]
    fn a_rule_on_a_field_applies_only_where_both_sides_have_it() {
        let spec = json!({"properties": {"zone": rule("self == oldSelf")}});
        let (a, b, none) = (json!({"zone": "a"}), json!({"zone": "b"}), json!({}));
        assert_eq!(broken(&spec, &a, &b), "spec.zone");
        assert_eq!(broken(&spec, &a, &none), "");
        assert_eq!(broken(&spec, &none, &a), "");
    }

    #[test]
    fn a_rule_on_a_map_blames_only_the_field_that_it_reads() {
        let old = json!({"a": {"b": 1}, "dash-ed": 1, "namespace": "x", "n": 2, "other": 1});
        for (source, new, expected) in [
            (
                "!has(oldSelf.a) || !has(oldSelf.a.b) || has(self.a.b)",
                json!({"a": {}}),
                "spec.a.b",
            ),
            (
                "self.?a.?b == oldSelf.?a.?b",
                json!({"a": {"b": 2}}),
                "spec.a.b",
            ),
            ("self.n >= oldSelf.n", json!({"n": 1}), "spec.n"),
            ("self.n >= oldSelf.n", json!({"n": 3}), ""),
            // The API server refuses on an error too.
            ("self.n >= oldSelf.n", json!({}), "spec.n"),
            (
                "self.dash__dash__ed <= oldSelf.dash__dash__ed",
                json!({"dash-ed": 0}),
                "",
            ),
            (
                "self.__namespace__ == oldSelf.__namespace__",
                json!({"namespace": "y"}),
                "spec.namespace",
            ),
            (
                "quantity(self.n).compareTo(quantity(oldSelf.n)) >= 0",
                json!({"n": 1}),
                "",
            ),
        ] {
            assert_eq!(broken(&rule(source), &old, &new), expected, "{source}");
        }
    }

    #[test]
    fn entries_are_paired_by_key_and_sets_have_no_order() {
        let fixed = rule("self == oldSelf");
        let spec = json!({"properties": {
            "disks": {LIST_TYPE: "map", LIST_KEYS: ["id"], "items": {"properties": {"size": fixed}}},
            "zones": {LIST_TYPE: "set", "maxItems": 2, RULES: fixed[RULES]},
        }});
        let disks = |first, second| json!({"disks": [first, second]});
        let disk = |id, size| json!({"id": id, "size": size});
        let old = disks(disk(1, 10), disk(2, 20));
        assert_eq!(broken(&spec, &old, &disks(disk(2, 20), disk(1, 10))), "");
        assert_eq!(
            broken(&spec, &old, &disks(disk(3, 30), disk(1, 11))),
            "spec.disks[1].size"
        );
        let zones = |zones: &[&str]| json!({"zones": zones});
        assert_eq!(broken(&spec, &zones(&["a", "b"]), &zones(&["b", "a"])), "");
        assert_eq!(
            broken(&spec, &zones(&["a", "b"]), &zones(&["a"])),
            "spec.zones"
        );
        assert_eq!(broken(&spec, &zones(&["a"]), &zones(&["a", "b", "c"])), "");
    }

    #[test]
    fn an_optional_old_value_may_be_absent() {
        let only_at_creation = json!({"rule": "oldSelf.hasValue()", "optionalOldSelf": true});
        let spec = json!({"properties": {"seed": {RULES: [only_at_creation]}}});
        assert_eq!(broken(&spec, &json!({}), &json!({"seed": 1})), "spec.seed");
        assert_eq!(broken(&spec, &json!({"seed": 1}), &json!({"seed": 2})), "");
    }
}
