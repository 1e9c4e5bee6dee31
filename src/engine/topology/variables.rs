//! A topology's variables: their defaults, their schemas, and what a patch sees of them.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use serde_json::{Map, Value};
use smol_str::SmolStr;

use super::class::Class;
use super::cluster::{Builtin, Topology};
use super::template::VariablePath;
use super::{Paid, TopologyChange, items, text};
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::profile::{FieldPath, Step};
use crate::engine::schema::{Checker, fill_in, has_digest};

/// A map of the values in a list of variables, with their nested defaults. With `whole`, the list
/// is the Cluster's own and gains the absent ones that have a default.
pub fn resolve(
    class: &Class,
    list: &Value,
    whole: bool,
    budget: &Budget,
) -> Result<Paid, OverBudget> {
    let (mut values, memory) = (Map::new(), budget.share());
    for variable in items(list) {
        values.insert(
            text(&variable["name"]).into(),
            memory.copy(&variable["value"])?,
        );
    }
    for (name, definition) in class.variables.iter().filter(|_| whole) {
        memory.work(10)?;
        if let Some(default) = definition["schema"]
            .get("default")
            .filter(|_| !values.contains_key(name))
        {
            values.insert(name.clone(), memory.copy(default)?);
        }
    }
    for (name, value) in &mut values {
        fill_in(&class.variable(name)["schema"], value, &memory)?;
    }
    Ok(Paid {
        value: values.into(),
        _memory: memory,
    })
}

/// A client-side apply of `manifest` replaces a Cluster's variables whole, and Cluster API then fills
/// in the defaults that `class` has now. They may not be those that `cluster` was given before.
pub fn default_again(class: &Value, manifest: &Value, cluster: &mut Value) {
    const VARIABLES: &str = "/spec/topology/variables";
    let named = |list: &Value| -> Map<String, Value> {
        let pair = |entry: &Value| (text(&entry["name"]).into(), entry.clone());
        items(list).iter().map(pair).collect()
    };
    let (Some(given), Some(Value::Array(stored))) =
        (manifest.pointer(VARIABLES), cluster.pointer_mut(VARIABLES))
    else {
        return;
    };
    let (given, defined, budget) = (
        named(given),
        named(&class["spec"]["variables"]),
        Budget::for_review(),
    );
    for variable in stored {
        let name = text(&variable["name"]);
        let Some(schema) = defined
            .get(name)
            .map(|own| &own["schema"]["openAPIV3Schema"])
        else {
            continue;
        };
        let mut value = given
            .get(name)
            .map_or(&schema["default"], |own| &own["value"])
            .clone();
        if !value.is_null() && fill_in(schema, &mut value, &budget).is_ok() {
            variable["value"] = value;
        }
    }
}

/// The variables that do not fit, before and after an edit. Those that it leaves alone are left out.
pub fn faults(
    classes: [&Class; 2],
    values: [&Value; 2],
    whole: bool,
    checker: &Checker,
    budget: &Budget,
) -> Result<[BTreeSet<String>; 2], OverBudget> {
    let mut faults = [BTreeSet::new(), BTreeSet::new()];
    let set = values
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys);
    let defined = classes
        .into_iter()
        .filter(|_| whole)
        .flat_map(|class| class.variables.keys());
    for name in set.chain(defined).collect::<BTreeSet<_>>() {
        let definitions = classes.map(|class| class.variable(name));
        let given = values.map(|values| values.get(name));
        budget.read(definitions[0])?;
        let is_redefined = definitions[0] != definitions[1];
        if !is_redefined
            && given[0] == given[1]
            && classes[0].has_discovery == classes[1].has_discovery
        {
            continue;
        }
        for (side, faults) in faults.iter_mut().enumerate() {
            match (definitions[side], given[side]) {
                // An extension may define more by the time that the controller looks.
                (Value::Null, Some(_)) if !classes[side].has_discovery => {
                    faults.extend([undefined(name)])
                }
                (definition, None) if whole && definition["required"] == true => {
                    faults.insert(format!("variable {name} is required, and not set"));
                }
                (definition, Some(value)) => {
                    let other = given[1 - side]
                        .filter(|_| !is_redefined)
                        .unwrap_or(&Value::Null);
                    let path = FieldPath(vec![Step::Field(name.into())]);
                    let misfits =
                        checker.misfits(&definition["schema"], path, [value, other], budget)?;
                    faults.extend(misfits.iter().map(|misfit| format!("variable {misfit}")));
                }
                _ => {}
            }
        }
    }
    Ok(faults)
}

/// Why nothing can be said: the edit changes a variable that was and stays undefined, or the schema
/// of one whose value a snapshot hides.
pub fn unknowable(classes: [&Class; 2], [old, new]: [&Value; 2]) -> Option<String> {
    new.as_object()?.iter().find_map(|(name, value)| {
        let [before, after] = classes.map(|class| class.variable(name));
        if after.is_null() && !classes[1].has_discovery && old.get(name) != Some(value) {
            return Some(undefined(name));
        }
        (has_digest(value) && !only_widens(&before["schema"], &after["schema"])).then(|| {
            format!(
                "{} the value of {name}, whose schema changes",
                TopologyChange::HIDDEN
            )
        })
    })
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
            "enum" => {
                new.is_null()
                    || old.is_array()
                        && items(old)
                            .iter()
                            .all(|allowed| items(new).contains(allowed))
            }
            "items" | "additionalProperties" => only_widens(old, new),
            "properties" => (old.as_object().zip(new.as_object())).is_some_and(|(old, new)| {
                old.keys().eq(new.keys())
                    && old
                        .values()
                        .zip(new.values())
                        .all(|(old, new)| only_widens(old, new))
            }),
            _ => false,
        }
    })
}

fn undefined(name: &str) -> String {
    format!("variable {name} is set, but the class does not define it")
}

/// The variables as one member's templates see them.
pub struct Visible<'a> {
    pub class: &'a Class,
    pub topology: &'a Topology<'a>,
    pub cluster: &'a Value,
    /// Each takes the place of the Cluster's value as a whole.
    pub overrides: &'a Value,
    pub member: Builtin<'a>,
    /// Most templates read little of it, so it is made when first needed.
    pub builtin: OnceCell<Value>,
}

impl Visible<'_> {
    /// The value at `path` or, if the path leads into what is no map, that value and its own path.
    pub fn reach<'p>(&self, path: &'p [SmolStr]) -> Option<(&'p [SmolStr], &Value)> {
        let (mut depth, mut value) = match path {
            [first, second, ..] if first == "builtin" && second == "cluster" => {
                (2, self.topology.builtin())
            }
            [first, ..] if first == "builtin" => (
                1,
                self.builtin
                    .get_or_init(|| self.member.value(self.topology)),
            ),
            [name, ..] => (
                1,
                self.overrides
                    .get(name.as_str())
                    .or(self.cluster.get(name.as_str()))?,
            ),
            [] => return None,
        };
        while let (Some(name), Value::Object(fields)) = (path.get(depth), value) {
            (depth, value) = (depth + 1, fields.get(name.as_str())?);
        }
        Some((&path[..depth], value))
    }

    /// A path for each variable.
    pub fn all(&self) -> Vec<VariablePath> {
        let names = [self.cluster, self.overrides]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(Map::keys);
        let names: BTreeSet<_> = names.map(String::as_str).chain(["builtin"]).collect();
        names.into_iter().map(|name| vec![name.into()]).collect()
    }
}
