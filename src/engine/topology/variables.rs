//! A topology's variables: their defaults, their schemas, and what a patch sees of them.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value};

use super::class::Class;
use super::input::digests;
use super::template::regex;
use super::{DIGEST_PREFIX, items, text};

pub type Values = Map<String, Value>;

/// The values in a list of variables, with their nested defaults. With `whole`, the list is the
/// Cluster's own and gains the absent ones that have a default. What does not fit goes to `faults`.
pub fn resolve(class: &Class, list: &Value, whole: bool, faults: &mut BTreeSet<String>) -> Values {
    let pair = |it: &Value| (text(&it["name"]).to_owned(), it["value"].clone());
    let mut values: Values = items(list).iter().map(pair).collect();
    let mut defined = HashSet::new();
    for definition in class.variables.iter().chain(&class.discovered) {
        let (name, schema) = (text(&definition["name"]), &definition["schema"]);
        defined.insert(name);
        if whole && !values.contains_key(name) && !schema["default"].is_null() {
            values.insert(name.into(), schema["default"].clone());
        }
        let fault = match values.get_mut(name) {
            Some(value) => {
                fill_in(schema, value);
                misfit(schema, value)
            }
            None => (whole && definition["required"] == true)
                .then(|| " is required, and not set".into()),
        };
        faults.extend(fault.map(|fault| format!("variable {name}{fault}")));
    }
    // An extension may define more by the time that the controller looks.
    if !class
        .patches
        .iter()
        .any(|patch| patch.discovers_variables())
    {
        let others = values
            .keys()
            .filter(|name| !defined.contains(name.as_str()));
        faults.extend(others.map(|name| undefined(name)));
    }
    values
}

/// A variable whose value cannot be held against its new schema, since a snapshot hides it.
pub fn hidden_and_redefined<'v>(classes: [&Class; 2], values: &'v Values) -> Option<&'v String> {
    let is_redefined = |name: &String| {
        let [old, new] =
            classes.map(|class| class.variables.iter().find(|it| it["name"] == **name));
        old != new
            && (old.zip(new)).is_none_or(|(old, new)| !only_widens(&old["schema"], &new["schema"]))
    };
    let mut hidden = values
        .iter()
        .filter(|(_, value)| !digests(value).is_empty());
    hidden
        .find(|(name, _)| is_redefined(name))
        .map(|(name, _)| name)
}

/// Whether all that fits the `old` schema plainly fits the `new` one, and is given the same defaults.
fn only_widens(old: &Value, new: &Value) -> bool {
    let Some((before, after)) = old.as_object().zip(new.as_object()) else {
        return old == new;
    };
    before.keys().chain(after.keys()).all(|keyword| {
        let (old, new) = (&old[keyword], &new[keyword]);
        match keyword.as_str() {
            _ if old == new => true,
            "description" | "example" | "x-metadata" => true,
            "enum" => {
                new.is_null()
                    || old.is_array() && items(old).iter().all(|it| items(new).contains(it))
            }
            "items" | "additionalProperties" => only_widens(old, new),
            "properties" => (old.as_object().zip(new.as_object())).is_some_and(|(old, new)| {
                old.keys().eq(new.keys())
                    && old
                        .values()
                        .zip(new.values())
                        .all(|(a, b)| only_widens(a, b))
            }),
            _ => false,
        }
    })
}

pub fn undefined(name: &str) -> String {
    format!("variable {name} is set, but the class does not define it")
}

fn fill_in(schema: &Value, value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                if !property["default"].is_null() && fields.get(name).is_none_or(Value::is_null) {
                    fields.insert(name.clone(), property["default"].clone());
                }
            }
            for (name, field) in fields {
                fill_in(schema_of(schema, name), field);
            }
        }
        Value::Array(entries) => entries
            .iter_mut()
            .for_each(|it| fill_in(&schema["items"], it)),
        _ => {}
    }
}

fn schema_of<'s>(object: &'s Value, field: &str) -> &'s Value {
    object["properties"]
        .get(field)
        .unwrap_or(&object["additionalProperties"])
}

/// The first way in which `value` does not fit: its place within the value, then the words.
/// Formats and CEL rules are not checked.
fn misfit(schema: &Value, value: &Value) -> Option<String> {
    if schema.is_null() || value.is_null() || text(value).starts_with(DIGEST_PREFIX) {
        return None;
    }
    if let Some(keyword) = unmet(schema, value) {
        return Some(format!(" does not meet its schema's {keyword}"));
    }
    match value {
        Value::Array(entries) => entries.iter().enumerate().find_map(|(index, entry)| {
            Some(format!("[{index}]{}", misfit(&schema["items"], entry)?))
        }),
        Value::Object(fields) => {
            let is_closed = schema["properties"]
                .as_object()
                .is_some_and(|it| !it.is_empty())
                && schema["x-kubernetes-preserve-unknown-fields"] != true;
            let mut required = items(&schema["required"]).iter().map(text);
            let missing = required.find(|name| !fields.contains_key(*name));
            let missing = missing.map(|name| format!(".{name} is required, and not set"));
            missing.or_else(|| {
                fields
                    .iter()
                    .find_map(|(name, field)| match schema_of(schema, name) {
                        Value::Null if is_closed => Some(format!(".{name} is not in its schema")),
                        // The keys of a map are the user's data.
                        own if schema["properties"].get(name).is_none() => {
                            Some(format!(".*{}", misfit(own, field)?))
                        }
                        own => Some(format!(".{name}{}", misfit(own, field)?)),
                    })
            })
        }
        _ => None,
    }
}

/// The first of the schema's own keywords that `value` does not meet.
fn unmet<'s>(schema: &'s Value, value: &Value) -> Option<&'s str> {
    let meets = |(keyword, wanted): &(&String, &Value)| {
        let fitting = || {
            items(wanted)
                .iter()
                .filter(|it| misfit(it, value).is_none())
                .count()
        };
        let size = match (keyword.get(3..), value) {
            (Some("imum"), Value::Number(number)) => number.as_f64(),
            (Some("Length"), Value::String(text)) => Some(text.chars().count() as f64),
            (Some("Items"), Value::Array(entries)) => Some(entries.len() as f64),
            (Some("Properties"), Value::Object(fields)) => Some(fields.len() as f64),
            _ => None,
        };
        if let Some((size, bound)) = size.zip(wanted.as_f64()) {
            let (inside, exclusive) = match keyword.starts_with("min") {
                true => (size > bound, "exclusiveMinimum"),
                false => (size < bound, "exclusiveMaximum"),
            };
            return inside || size == bound && schema[exclusive] != true;
        }
        match (keyword.as_str(), value) {
            ("type", _) => is_of_type(value, text(wanted)),
            ("enum", _) => items(wanted)
                .iter()
                .any(|it| it == value || text(it).starts_with(DIGEST_PREFIX)),
            ("pattern", _) if text(wanted).starts_with(DIGEST_PREFIX) => true,
            ("pattern", Value::String(it)) => {
                regex(text(wanted)).is_none_or(|pattern| pattern.is_match(it))
            }
            ("uniqueItems", Value::Array(entries)) if **wanted == true => {
                entries.iter().collect::<HashSet<_>>().len() == entries.len()
            }
            ("allOf", _) => fitting() == items(wanted).len(),
            ("anyOf", _) => fitting() > 0,
            ("oneOf", _) => fitting() == 1,
            ("not", _) => misfit(wanted, value).is_some(),
            _ => true,
        }
    };
    let (keyword, _) = schema.as_object()?.iter().find(|keyword| !meets(keyword))?;
    Some(keyword)
}

fn is_of_type(value: &Value, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}

/// The variables as one member's templates see them.
pub struct Visible<'a> {
    pub cluster: &'a Values,
    /// Each takes the place of the Cluster's value as a whole.
    pub overrides: Values,
    pub builtin: Value,
}

impl Visible<'_> {
    pub fn get(&self, name: &str) -> Option<&Value> {
        match name {
            "builtin" => Some(&self.builtin),
            _ => self.overrides.get(name).or_else(|| self.cluster.get(name)),
        }
    }

    pub fn names(&self) -> BTreeSet<&str> {
        let names = self.cluster.keys().chain(self.overrides.keys());
        names.map(String::as_str).chain(["builtin"]).collect()
    }

    /// The value at a path such as `a.b[0].c`.
    pub fn at(&self, path: &str) -> Option<&Value> {
        let mut steps = path.split(['.', '[']);
        let variable = self.get(steps.next()?)?;
        steps.try_fold(variable, |value, step| match step.strip_suffix(']') {
            Some(index) => value.get(index.parse::<usize>().ok()?),
            None => value.get(step),
        })
    }
}
