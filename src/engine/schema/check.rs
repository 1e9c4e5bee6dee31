//! Whether a value fits its schema, as the API server and Cluster API decide that.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;

use super::rule::CelRule;
use super::{
    LIST_KEYS, LIST_TYPE, Patterns, RULES, formats, has_digest, is_closed, is_digest, schema_of,
    text,
};
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::profile::{FieldPath, Step};

type Result<T> = std::result::Result<T, OverBudget>;

/// More tell nobody anything new.
const MOST_MISFITS: usize = 32;

/// One way in which a value does not fit. It quotes no value, and no key of a map.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub path: FieldPath,
    /// They follow the path in a sentence.
    pub words: String,
}

impl Misfit {
    /// Whether the two are one fault, wherever in a list the entry now stands.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|misfit| {
            misfit
                .path
                .0
                .iter()
                .filter(|step| matches!(step, Step::Field(_)))
        });
        self.words == other.words && own.eq(others)
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.path, self.words)
    }
}

/// Keeps the patterns and the CEL rules that one review has compiled.
#[derive(Default)]
pub struct Checker {
    pub patterns: Patterns,
    rules: RefCell<HashMap<String, Option<Rc<CelRule>>>>,
}

impl Checker {
    /// What is wrong with `value`, which stands at `path`. The parts in which it equals `other` are
    /// left out, as are digests.
    pub fn misfits(
        &self,
        schema: &Value,
        path: FieldPath,
        [value, other]: [&Value; 2],
        budget: &Budget,
    ) -> Result<Vec<Misfit>> {
        let mut walk = Walk::new(self, budget, path);
        walk.value(schema, value, other)?;
        Ok(walk.found)
    }

    fn rule(&self, source: &str, budget: &Budget) -> Result<Option<Rc<CelRule>>> {
        let mut rules = self.rules.borrow_mut();
        if !rules.contains_key(source) {
            rules.insert(
                source.into(),
                CelRule::compile(source, budget)?.map(Rc::new),
            );
        }
        Ok(rules[source].clone())
    }
}

struct Walk<'a> {
    checker: &'a Checker,
    budget: &'a Budget,
    path: FieldPath,
    found: Vec<Misfit>,
    /// Under `anyOf` and its like, a schema names only the fields that it has something to say of.
    in_alternative: bool,
}

impl<'a> Walk<'a> {
    fn new(checker: &'a Checker, budget: &'a Budget, path: FieldPath) -> Self {
        Self {
            checker,
            budget,
            path,
            found: Vec::new(),
            in_alternative: false,
        }
    }

    fn report(&mut self, step: Option<Step>, words: impl Into<String>) {
        let path = FieldPath(self.path.0.iter().cloned().chain(step).collect());
        let misfit = Misfit {
            path,
            words: words.into(),
        };
        if self.found.len() < MOST_MISFITS && !self.found.iter().any(|known| known.is_like(&misfit))
        {
            self.found.push(misfit);
        }
    }

    fn value(&mut self, schema: &Value, value: &Value, other: &Value) -> Result<()> {
        if schema.is_null() {
            return Ok(());
        }
        self.budget.read(value)?;
        // The API server drops a field that is null, but not an entry of a list.
        let is_entry = matches!(self.path.0.last(), Some(Step::Entry { .. }));
        let is_absent = value.is_null() && (!is_entry || schema["nullable"] == true);
        if is_absent || value == other && !value.is_null() || is_digest(value) {
            return Ok(());
        }
        let known = self.found.len();
        for (keyword, wanted) in schema.as_object().into_iter().flatten() {
            self.budget.work(4)?;
            if !self.meets(schema, keyword, wanted, value)? {
                self.report(None, format!("does not meet its schema's {keyword}"));
            }
        }
        match value {
            Value::Array(entries) => self.entries(schema, entries, other)?,
            Value::Object(_) => self.fields(schema, value, other)?,
            _ => {}
        }
        if self.found.len() == known {
            self.rules(schema, value)?;
        }
        Ok(())
    }

    fn descend(&mut self, step: Step, schema: &Value, value: &Value, other: &Value) -> Result<()> {
        self.path.0.push(step);
        self.value(schema, value, other)?;
        self.path.0.pop();
        Ok(())
    }

    fn entries(&mut self, schema: &Value, entries: &[Value], other: &Value) -> Result<()> {
        let keys: Vec<_> = list(&schema[LIST_KEYS]).iter().map(text).collect();
        let is_set = schema[LIST_TYPE] == "set" || schema["uniqueItems"] == true;
        let mut seen = HashSet::new();
        for (index, entry) in entries.iter().enumerate() {
            self.budget.work(4 * keys.len())?;
            let identity: Vec<_> = match is_set {
                true => vec![entry],
                false => keys.iter().map(|key| &entry[key]).collect(),
            };
            if identity
                .iter()
                .any(|part| !part.is_null() && !is_digest(part))
                && !seen.insert(identity)
            {
                let what = if is_set {
                    "value".into()
                } else {
                    keys.join(" and ")
                };
                self.report(None, format!("has two entries with the same {what}"));
            }
            self.descend(
                Step::Entry { index, key: None },
                &schema["items"],
                entry,
                &other[index],
            )?;
        }
        Ok(())
    }

    fn fields(&mut self, schema: &Value, value: &Value, other: &Value) -> Result<()> {
        self.budget.read(&schema["required"])?;
        for name in list(&schema["required"]).iter().map(text) {
            if value[name].is_null() {
                self.report(Some(Step::Field(name.into())), "is required, and not set");
            }
        }
        for (name, field) in value.as_object().into_iter().flatten() {
            match schema_of(schema, name) {
                Value::Null if is_closed(schema) && !self.in_alternative => {
                    self.report(Some(Step::Field(name.into())), "is not in its schema");
                }
                Value::Null => {}
                own => {
                    // The keys of a map are the user's data.
                    let shown = schema["properties"].get(name).map_or("*", |_| name);
                    self.descend(Step::Field(shown.into()), own, field, &other[name])?;
                }
            }
        }
        Ok(())
    }

    fn rules(&mut self, schema: &Value, value: &Value) -> Result<()> {
        for entry in list(&schema[RULES]) {
            let source = text(&entry["rule"]);
            self.budget.read(value)?;
            self.budget.read(schema)?;
            // With an old value, a rule is a transition rule.
            if !source.contains("oldSelf")
                && !has_digest(value)
                && !formats::changes_type(schema)
                && let Some(rule) = self.checker.rule(source, self.budget)?
                && rule.refuses(value, &self.checker.patterns, self.budget)?
            {
                self.report(
                    None,
                    format!("does not meet its schema's rule `{}`", source.trim()),
                );
            }
        }
        Ok(())
    }

    fn meets(&self, schema: &Value, keyword: &str, wanted: &Value, value: &Value) -> Result<bool> {
        let size = match (keyword.get(3..), value) {
            (Some("imum"), Value::Number(number)) => number.as_f64(),
            (Some("Length"), Value::String(text)) => Some(text.chars().count() as f64),
            (Some("Items"), Value::Array(entries)) => Some(entries.len() as f64),
            (Some("Properties"), Value::Object(fields)) => {
                Some(fields.values().filter(|field| !field.is_null()).count() as f64)
            }
            _ => None,
        };
        if let Some((size, bound)) = size.zip(wanted.as_f64()) {
            let (inside, exclusive) = match keyword.starts_with("min") {
                true => (size > bound, "exclusiveMinimum"),
                false => (size < bound, "exclusiveMaximum"),
            };
            return Ok(inside || size == bound && schema[exclusive] != true);
        }
        Ok(match (keyword, value) {
            ("type", _) => is_of_type(value, text(wanted)),
            ("x-kubernetes-int-or-string", _) => {
                *wanted != true || value.is_string() || is_of_type(value, "integer")
            }
            ("format", _) => {
                self.budget.work(text(value).len())?;
                formats::fits(text(wanted), value)
            }
            ("enum", _) => {
                self.budget.read(wanted)?;
                list(wanted)
                    .iter()
                    .any(|allowed| allowed == value || is_digest(allowed))
            }
            ("pattern", Value::String(given)) if !is_digest(wanted) => {
                match self.checker.patterns.get(text(wanted), self.budget)? {
                    Ok(pattern) => pattern.is_match(given, self.budget)?,
                    Err(_) => true,
                }
            }
            ("allOf" | "anyOf" | "oneOf" | "not", _) if has_digest(value) => true,
            ("allOf", _) => self.fitting(list(wanted), value)? == list(wanted).len(),
            ("anyOf", _) => self.fitting(list(wanted), value)? > 0,
            ("oneOf", _) => self.fitting(list(wanted), value)? == 1,
            ("not", _) => self.fitting(std::slice::from_ref(wanted), value)? == 0,
            _ => true,
        })
    }

    fn fitting(&self, alternatives: &[Value], value: &Value) -> Result<usize> {
        alternatives.iter().try_fold(0, |count, schema| {
            self.budget.work(50)?;
            let mut walk = Walk::new(self.checker, self.budget, FieldPath::default());
            walk.in_alternative = true;
            walk.value(schema, value, &Value::Null)?;
            Ok(count + usize::from(walk.found.is_empty()))
        })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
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
