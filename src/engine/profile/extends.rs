//! `extends`: a kind that is written as its difference from a base or from another kind.

use serde_json::{Map, Value};

/// In a list, it stands for the entries of the list that is extended.
pub const INHERITED: &str = "inherited";
const LONGEST_CHAIN: usize = 10;

/// A kind or a base as it is written, with the profile that holds it.
#[derive(Clone, Copy)]
pub struct Written<'p> {
    pub entry: &'p Value,
    pub profile: &'p Value,
}

impl<'p> Written<'p> {
    /// The entry with all that it inherits. A name is looked for in its own profile, and then in
    /// `built_in`, which is called only for an entry that extends something.
    pub fn resolve(self, built_in: &dyn Fn() -> &'p [Value]) -> Result<Value, String> {
        let mut chain = vec![self];
        while let Some(parent) = chain[chain.len() - 1].parent(built_in)? {
            if chain.len() > LONGEST_CHAIN {
                return Err(format!(
                    "leads in a circle, or through more than {LONGEST_CHAIN} steps"
                ));
            }
            chain.push(parent);
        }
        let mut resolved = Value::Null;
        for Self { entry, profile } in chain.into_iter().rev() {
            if !entry.is_object() {
                return Ok(entry.clone());
            }
            // A plural belongs to one kind.
            if entry
                .get("kind")
                .is_some_and(|kind| *kind != resolved["kind"])
            {
                resolved["resource"] = Value::Null;
            }
            if let Some(marks) = profile.get("marks") {
                lay_over(&mut resolved["marks"], marks);
            }
            lay_over(&mut resolved, entry);
        }
        if let Some(keys) = resolved.as_object_mut() {
            keys.retain(|key, value| key != "extends" && !value.is_null());
        }
        Ok(resolved)
    }

    fn parent(self, built_in: &dyn Fn() -> &'p [Value]) -> Result<Option<Self>, String> {
        let name = match &self.entry["extends"] {
            Value::Null => return Ok(None),
            Value::String(name) => name,
            _ => return Err("expected the name of one base or kind".into()),
        };
        let others = |profiles| {
            let mut found = named(name, profiles);
            found.retain(|found| !std::ptr::eq(found.entry, self.entry));
            found
        };
        let mut found = others(std::slice::from_ref(self.profile));
        if found.is_empty() {
            found = others(built_in());
        }
        if let Some((_, group)) = name.split_once('.') {
            found.retain(|found| found.group(built_in) == Some(group));
        }
        match found[..] {
            [parent] => Ok(Some(parent)),
            [] => Err(format!("no base or kind is named {name:?}")),
            _ => Err(format!(
                "several kinds are named {name:?}: write it as KIND.GROUP"
            )),
        }
    }

    /// Its group, which may itself be inherited. To stay clear of circles, it follows only names
    /// that need no group to be told apart.
    fn group(mut self, built_in: &dyn Fn() -> &'p [Value]) -> Option<&'p str> {
        for _ in 0..LONGEST_CHAIN {
            if let Some(group) = self.entry["group"].as_str() {
                return Some(group);
            }
            if let Some((_, group)) = self.entry["extends"].as_str()?.split_once('.') {
                return Some(group);
            }
            self = self.parent(built_in).ok()??;
        }
        None
    }
}

/// The bases and kinds that `name`, less any group, stands for.
fn named<'p>(name: &str, profiles: &'p [Value]) -> Vec<Written<'p>> {
    let kind = name.split('.').next().unwrap_or(name);
    let of_profile = |profile: &'p Value| {
        let kinds = profile["kinds"].as_array().into_iter().flatten();
        let kinds = kinds.filter(|entry| entry["kind"] == kind);
        let entries = kinds.chain(profile["bases"].get(name));
        entries.map(move |entry| Written { entry, profile })
    };
    profiles.iter().flat_map(of_profile).collect()
}

/// As a JSON merge patch does, but for [`INHERITED`].
fn lay_over(base: &mut Value, own: &Value) {
    match own {
        Value::Object(keys) => {
            let mut merged = match base.take() {
                Value::Object(inherited) => inherited,
                _ => Map::new(),
            };
            for (key, value) in keys {
                if value.is_null() {
                    merged.remove(key);
                } else {
                    lay_over(merged.entry(key).or_insert(Value::Null), value);
                }
            }
            *base = merged.into();
        }
        Value::Array(entries) if entries.iter().any(|entry| entry == INHERITED) => {
            let mut inherited = match base.take() {
                Value::Array(inherited) => inherited,
                Value::Null => Vec::new(),
                one => vec![one],
            };
            let expand = |entry: &Value| match entry == INHERITED {
                true => std::mem::take(&mut inherited),
                false => vec![entry.clone()],
            };
            *base = entries.iter().flat_map(expand).collect();
        }
        _ => *base = own.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resolve(entry: Value) -> Result<Value, String> {
        let built_in = [json!({
            "marks": {"restoreLabel": "restored"},
            "bases": {"pool": {"group": "a.io", "edits": {"scale": "spec.n", "repair": "spec.r"}}},
            "kinds": [
                {"kind": "Class", "resource": "classes", "extends": "pool"},
                {"kind": "Twin", "extends": "pool"},
                {"kind": "Twin", "group": "b.io"},
            ],
        })];
        let profile =
            json!({"bases": {"x": {"extends": "y"}, "y": {"extends": "x"}}, "kinds": [entry]});
        let (entry, profile) = (&profile["kinds"][0], &profile);
        Written { entry, profile }.resolve(&|| &built_in)
    }

    #[test]
    fn maps_merge_null_removes_and_a_list_may_keep_what_it_inherits() {
        let edits = json!({"scale": ["inherited", "spec.m"], "repair": null});
        assert_eq!(
            resolve(json!({"kind": "Mine", "extends": "Class", "edits": edits})),
            Ok(json!({
                "kind": "Mine",
                "group": "a.io",
                "marks": {"restoreLabel": "restored"},
                "edits": {"scale": ["spec.n", "spec.m"]},
            }))
        );
    }

    #[test]
    fn a_kind_may_extend_the_built_in_one_that_it_replaces() {
        let resolved = resolve(json!({"kind": "Class", "extends": "Class"})).unwrap();
        assert_eq!(resolved["resource"], "classes");
    }

    #[test]
    fn a_name_must_stand_for_one_entry() {
        for group in ["a.io", "b.io"] {
            let resolved = resolve(json!({"extends": format!("Twin.{group}")}));
            assert_eq!(resolved.unwrap()["group"], group);
        }
        for (name, cause) in [
            ("Twin", "several"),
            ("Twin.c.io", "no base"),
            ("x", "circle"),
        ] {
            let refusal = resolve(json!({"extends": name})).unwrap_err();
            assert!(refusal.contains(cause), "{name}: {refusal}");
        }
    }
}
