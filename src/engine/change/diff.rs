//! The fields in which two objects differ, as their provider would see it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::field::{Meaning, meaning};
use crate::engine::model::GroupKind;
use crate::engine::profile::{FieldPath, KindProfile, LIST_KEYS, Step, has_same_entries, is_zero};

pub struct Difference {
    pub path: FieldPath,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

/// Compares the specs, the annotations that are judged, and the labels by which pools select it.
pub fn differences(kind: &KindProfile, old: &Value, new: &Value) -> Vec<Difference> {
    let api_version = GroupKind::version_of(new["apiVersion"].as_str().unwrap_or_default());
    let mut walk = Walk {
        kind,
        api_version,
        objects: [old, new],
        path: FieldPath::default(),
        found: Vec::new(),
    };
    if kind.has_no_spec() {
        let [old, new] = [old, new].map(|object| {
            let mut settings = object.as_object().cloned().unwrap_or_default();
            settings
                .retain(|key, _| !["apiVersion", "kind", "metadata", "status"].contains(&&**key));
            settings
        });
        walk.maps(&old, &new);
    } else {
        walk.descend(Step::Field("spec".into()), &old["spec"], &new["spec"]);
    }
    walk.path.0 = vec![Step::Field("metadata".into())];
    if kind.effects.selected {
        let [old, new] = [old, new].map(|object| &object["metadata"]["labels"]);
        walk.descend(Step::Field("labels".into()), old, new);
    }
    walk.path.0.push(Step::Field("annotations".into()));
    for key in kind.judged_annotations() {
        walk.descend(
            Step::Field(key.into()),
            &old["metadata"]["annotations"][key],
            &new["metadata"]["annotations"][key],
        );
    }
    walk.found
}

struct Walk<'a> {
    kind: &'a KindProfile,
    api_version: &'a str,
    /// The old and the new one, whole.
    objects: [&'a Value; 2],
    path: FieldPath,
    found: Vec<Difference>,
}

impl Walk<'_> {
    /// `null` stands for absent throughout.
    fn descend(&mut self, step: Step, old: &Value, new: &Value) {
        if old == new {
            return;
        }
        let is_entry = matches!(step, Step::Entry { .. });
        self.path.0.push(step);
        let (no_fields, no_entries) = (Map::new(), Vec::new());
        let found_before = self.found.len();
        let comes_or_goes = old.is_null() || new.is_null();
        match (old, new) {
            _ if comes_or_goes && is_entry => self.report(old, new),
            // A map that comes or goes is taken apart, since its fields mean different things.
            (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => self.maps(
                old.as_object().unwrap_or(&no_fields),
                new.as_object().unwrap_or(&no_fields),
            ),
            (Value::Array(_) | Value::Null, Value::Array(_) | Value::Null) => self.lists(
                old.as_array().unwrap_or(&no_entries),
                new.as_array().unwrap_or(&no_entries),
            ),
            _ if self.kind.compare.is_respelled(&self.path, old, new)
                || self.has_moved(old, new) => {}
            _ if self.is_as_absent(old) && self.is_as_absent(new) => {}
            _ => self.report(old, new),
        }
        // Nothing in it differs, but that it is there at all may.
        let present = if old.is_null() { new } else { old };
        if comes_or_goes
            && (present.is_object() || present.is_array())
            && self.found.len() == found_before
            && self
                .kind
                .compare
                .counts_as_set(self.api_version, &self.path, present)
        {
            self.report(old, new);
        }
        self.path.0.pop();
    }

    fn maps(&mut self, old: &Map<String, Value>, new: &Map<String, Value>) {
        let changed = old.iter().filter(|(name, old)| new.get(*name) != Some(old));
        let added = new.iter().filter(|(name, _)| !old.contains_key(*name));
        let mut names: Vec<_> = changed.chain(added).map(|(name, _)| name).collect();
        names.sort_unstable();
        for name in names {
            self.descend(
                Step::Field(name.into()),
                old.get(name).unwrap_or(&Value::Null),
                new.get(name).unwrap_or(&Value::Null),
            );
        }
    }

    fn lists(&mut self, old: &[Value], new: &[Value]) {
        if let Some((field, before, after)) = LIST_KEYS
            .into_iter()
            .find_map(|field| Some((field, by_key(old, field)?, by_key(new, field)?)))
        {
            return self.keyed_lists(field, (old, &before), (new, &after));
        }
        if self.kind.compare.unordered.end_at(&self.path) && has_same_entries(old, new) {
            return;
        }
        // With no keys, entries are told apart only where none can have moved.
        let only_the_end_differs =
            || !old.is_empty() && !new.is_empty() && (old.starts_with(new) || new.starts_with(old));
        if (old.len() == new.len() || only_the_end_differs())
            && old.iter().chain(new).all(Value::is_object)
        {
            for index in 0..old.len().max(new.len()) {
                let [old, new] = [old, new].map(|list| list.get(index).unwrap_or(&Value::Null));
                self.descend(Step::Entry { index, key: None }, old, new);
            }
        } else {
            let whole = |list: &[Value]| {
                if list.is_empty() {
                    Value::Null
                } else {
                    list.into()
                }
            };
            self.report(&whole(old), &whole(new));
        }
    }

    fn keyed_lists(
        &mut self,
        field: &'static str,
        (old, before): (&[Value], &Keys),
        (new, after): (&[Value], &Keys),
    ) {
        let removed = before.iter().filter(|(key, _)| !after.contains_key(*key));
        for (key, index) in after.iter().chain(removed) {
            let (old, new) = (
                before.get(key).map_or(&Value::Null, |at| &old[*at]),
                after.get(key).map_or(&Value::Null, |at| &new[*at]),
            );
            self.descend(
                Step::Entry {
                    index: *index,
                    key: Some((field, (*key).into())),
                },
                old,
                new,
            );
        }
        let order = |list: &[Value], other: &Keys| {
            list.iter()
                .filter_map(|entry| entry[field].as_str())
                .filter(|key| other.contains_key(key))
                .collect::<Value>()
        };
        let (old_order, new_order) = (order(old, after), order(new, before));
        if old_order != new_order && !self.kind.compare.unordered.end_at(&self.path) {
            self.report(&old_order, &new_order);
        }
    }

    /// Whether the value leaves or enters this field only for, or from, its other spelling.
    fn has_moved(&self, old: &Value, new: &Value) -> bool {
        let (value, other) = match (old, new) {
            (value, Value::Null) => (value, self.objects[1]),
            (Value::Null, value) => (value, self.objects[0]),
            _ => return false,
        };
        let mut spellings = self.kind.compare.aliases.iter();
        spellings.any(|paths| paths.end_at(&self.path) && paths.select(other).contains(&value))
    }

    fn is_as_absent(&self, value: &Value) -> bool {
        let compare = &self.kind.compare;
        // A link with no namespace points into its object's own.
        let spells_out_link = || {
            *value == self.objects[0]["metadata"]["namespace"]
                && self
                    .kind
                    .links
                    .ways()
                    .any(|link| link.namespace.reads(&self.path))
        };
        value.is_null()
            || is_zero(value) && !self.zero_may_count(value)
            || spells_out_link()
            || compare
                .defaults
                .iter()
                .any(|default| default.value == *value && default.path.cover(&self.path))
    }

    /// Many platforms hash their settings, so a zero may roll machines unless the profile knows that
    /// it does not. A fixed field is refused only on evidence.
    fn zero_may_count(&self, zero: &Value) -> bool {
        let (kind, path, [old, new]) = (self.kind, &self.path, self.objects);
        kind.compare.counts_as_set(self.api_version, path, zero)
            || !kind.compare.zero_is_absent.cover(path)
                && matches!(meaning(kind, path), Meaning::Rollout | Meaning::Unknown)
                && kind.fixed(path, old, new).is_none()
    }

    fn report(&mut self, old: &Value, new: &Value) {
        let present = |value: &Value| (!value.is_null()).then(|| value.clone());
        self.found.push(Difference {
            path: self.path.clone(),
            old: present(old),
            new: present(new),
        });
    }
}

type Keys<'v> = BTreeMap<&'v str, usize>;

fn by_key<'v>(list: &'v [Value], field: &str) -> Option<Keys<'v>> {
    let keys: Keys = list
        .iter()
        .enumerate()
        .map(|(index, entry)| Some((entry[field].as_str()?, index)))
        .collect::<Option<_>>()?;
    (keys.len() == list.len()).then_some(keys)
}
