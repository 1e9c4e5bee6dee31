//! The fields that a kind does not let change.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use smol_str::SmolStr;

use super::{FieldPath, KindProfile, Paths, Source, has_same_entries, is_zero};
use crate::engine::model::GroupKind;

/// Fields that cannot change. Of the paths that fit a field, the longest decides.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Immutable {
    pub always: Paths,
    /// May be given a value while it has none.
    pub once_set: Paths,
    /// May come and go, but not change.
    pub while_set: Paths,
    /// May change, but not go.
    pub never_removed: Paths,
    /// May change, but neither come nor go.
    pub presence: Paths,
    /// May change after all.
    pub except: Paths,
    /// Read from the old object.
    pub when: Option<Source>,
    /// Read from the new object.
    pub unless: Source,
    /// For a map in the spec, the map in the status that says what exists. A field may return to
    /// that value, which repairs an edit that the platform accepted and could not carry out.
    pub observed: BTreeMap<SmolStr, SmolStr>,
    /// The platform accepts the edit and does nothing, so it is only a warning.
    pub ignored: bool,
    /// The platform accepts the edit and then stops working, in these words.
    pub stops: Option<SmolStr>,
    /// How to get the new value all the same.
    pub advice: Option<SmolStr>,
}

impl KindProfile {
    /// The rule that forbids the change of `field` between two whole objects.
    pub fn fixed(&self, field: &FieldPath, old: &Value, new: &Value) -> Option<&Immutable> {
        let version = GroupKind::version_of(new["apiVersion"].as_str().unwrap_or_default());
        let at = |object, depth| {
            field
                .ancestor_in(object, depth)
                .filter(|value| !value.is_null())
        };
        let is_there = |object, depth| at(object, depth).is_some();
        let is_set = |object, depth: usize| {
            let place = || FieldPath(field.0[..depth].to_vec());
            at(object, depth).is_some_and(|value| {
                !is_zero(value) || self.compare.counts_as_set(version, &place(), value)
            })
        };
        let forbids = |rule: &&Immutable| {
            let tests: [(&Paths, &dyn Fn(usize) -> bool); 6] = [
                (&rule.always, &|_| true),
                (&rule.once_set, &|depth| is_set(old, depth)),
                (&rule.while_set, &|depth| {
                    is_set(old, depth) && is_set(new, depth)
                }),
                (&rule.never_removed, &|depth| {
                    is_set(old, depth) && !is_set(new, depth)
                }),
                (&rule.presence, &|depth| {
                    is_there(old, depth) != is_there(new, depth)
                }),
                (&rule.except, &|_| false),
            ];
            let fitting = tests
                .into_iter()
                .filter_map(|(paths, test)| Some((paths.depth_in(field)?, test)));
            let longest = fitting.max_by_key(|(depth, _)| *depth);
            longest.is_some_and(|(depth, test)| test(depth))
                && rule
                    .when
                    .as_ref()
                    .is_none_or(|when| when.holds(old) == Ok(true))
                && rule.unless.holds_after(old, new) == Ok(false)
                && !rule.returns_to_observed(field, old, new)
        };
        self.immutable.iter().find(forbids)
    }
}

impl Immutable {
    /// The paths at which it may forbid something.
    pub fn paths(&self) -> [&Paths; 5] {
        [
            &self.always,
            &self.once_set,
            &self.while_set,
            &self.never_removed,
            &self.presence,
        ]
    }

    fn returns_to_observed(&self, field: &FieldPath, old: &Value, new: &Value) -> bool {
        let as_pointer = |path: &str| format!("/{}", path.replace('.', "/"));
        self.observed.iter().any(|(asked, observed)| {
            let pointer = field.pointer();
            let Some(rest) = pointer.strip_prefix(&as_pointer(asked)) else {
                return false;
            };
            let wanted = new.pointer(&pointer).filter(|value| !is_zero(value));
            let exists = old.pointer(&(as_pointer(observed) + rest));
            match (wanted, exists.filter(|value| !is_zero(value))) {
                // A cloud reports its sets in any order.
                (Some(Value::Array(wanted)), Some(Value::Array(exists))) => {
                    has_same_entries(wanted, exists)
                }
                (wanted, exists) => wanted == exists,
            }
        })
    }
}
