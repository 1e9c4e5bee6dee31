//! A template's values, with as much of Go's types as a template can tell apart.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;
use smol_str::SmolStr;

use super::Result;
use super::functions::Version;
use crate::engine::model::budget::{Budget, MAP_BYTES, OverBudget};

/// Values are printed, compared and dropped by recursion.
pub const MOST_DEPTH: usize = 64;
/// No function is given more than Kubernetes would store, so none can return many megabytes.
const MOST_WEIGHT: usize = 1_500_000;

#[derive(Clone, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    /// Go converts no argument, so the `int64` that `add` gives is no `int` for `until`.
    Int(i64, &'static str),
    Float(f64),
    Text(Rc<str>),
    /// Go's nil slice is empty too, but its JSON is `null`.
    List(Option<Rc<[Value]>>, Entries),
    Map(Map, Entries),
    Version(Rc<Version>),
}

pub type Map = Rc<RefCell<BTreeMap<SmolStr, Value>>>;

/// Go's name for the type of a list's or a map's entries.
pub type Entries = &'static str;
pub const ANY: Entries = "interface {}";

impl Value {
    pub fn int(number: i64) -> Self {
        Self::Int(number, "int")
    }

    pub fn int64(number: i64) -> Self {
        Self::Int(number, "int64")
    }

    pub fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn list(entries: impl IntoIterator<Item = Self>) -> Self {
        Self::List(Some(entries.into_iter().collect()), ANY)
    }

    pub fn texts<T: Into<Rc<str>>>(texts: impl IntoIterator<Item = T>) -> Self {
        Self::List(Some(texts.into_iter().map(Self::text).collect()), "string")
    }

    pub fn map<K: Into<SmolStr>>(
        fields: impl IntoIterator<Item = (K, Self)>,
        entries: Entries,
    ) -> Self {
        // Collecting would first sort them in a list of their own.
        let mut map = BTreeMap::new();
        map.extend(fields.into_iter().map(|(key, field)| (key.into(), field)));
        Self::Map(Rc::new(RefCell::new(map)), entries)
    }

    /// Every number reaches a template as a float.
    pub fn from_json(value: &Json) -> Self {
        match value {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Float(number.as_f64().unwrap_or_default()),
            Json::String(text) => Self::text(text.as_str()),
            Json::Array(entries) => Self::list(entries.iter().map(Self::from_json)),
            Json::Object(fields) => Self::map(
                fields
                    .iter()
                    .map(|(key, field)| (key, Self::from_json(field))),
                ANY,
            ),
        }
    }

    /// A map with each value at its path, and nothing else.
    pub fn from_inputs(inputs: &[(&[SmolStr], &Json)], budget: &Budget) -> Result<Self> {
        let root = Map::default();
        for (path, value) in inputs {
            budget.hold(MAP_BYTES * path.len() + crate::engine::model::budget::footprint(value))?;
            let Some((last, parents)) = path.split_last() else {
                return Ok(Self::from_json(value));
            };
            let mut parent = root.clone();
            for name in parents {
                let empty = || Self::Map(Map::default(), ANY);
                let child = parent
                    .borrow_mut()
                    .entry(name.clone())
                    .or_insert_with(empty)
                    .clone();
                if let Self::Map(child, _) = child {
                    parent = child;
                }
            }
            parent
                .borrow_mut()
                .insert(last.clone(), Self::from_json(value));
        }
        Ok(Self::Map(root, ANY))
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        match self {
            Self::List(entries, _) => Some(entries.as_deref().unwrap_or_default()),
            _ => None,
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.len()),
            Self::Map(fields, _) => Some(fields.borrow().len()),
            _ => self.as_list().map(<[_]>::len),
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(flag) => *flag,
            Self::Int(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            _ => self.length() != Some(0),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, name) => name,
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(..) => "slice",
            Self::Map(..) => "map",
            Self::Version(_) => "ptr",
        }
    }

    pub fn type_name(&self) -> String {
        match self {
            Self::Nil => "<nil>".into(),
            Self::List(_, entries) => format!("[]{entries}"),
            Self::Map(_, entries) => format!("map[string]{entries}"),
            Self::Version(_) => "*semver.Version".into(),
            _ => self.kind().into(),
        }
    }

    /// The bytes that a function allocated to return it. Its entries may be shared with arguments.
    pub fn own_bytes(&self) -> usize {
        let length = self.length().unwrap_or(0);
        match self {
            Self::Map(..) => MAP_BYTES * (1 + length / 6),
            Self::List(..) => 16 + length * size_of::<Self>(),
            _ => 16 + length,
        }
    }
}

/// Pays for printing or comparing all of `values`, and returns what that cost. A map that holds
/// itself ends at the limit on depth.
pub fn weigh(values: &[Value], budget: &Budget) -> Result<usize> {
    fn add(value: &Value, depth: usize, weight: &mut usize) -> Option<()> {
        *weight += 8 + 2 * depth;
        match value {
            _ if depth > MOST_DEPTH || *weight > MOST_WEIGHT => return None,
            Value::Text(text) => *weight += text.len(),
            Value::Version(version) => *weight += version.original.len(),
            Value::List(Some(entries), _) => entries
                .iter()
                .try_for_each(|entry| add(entry, depth + 1, weight))?,
            Value::Map(fields, _) => fields.borrow().iter().try_for_each(|(key, field)| {
                *weight += 8 + key.len();
                add(field, depth + 1, weight)
            })?,
            _ => {}
        }
        (*weight <= MOST_WEIGHT).then_some(())
    }
    let mut weight = 0;
    let fits = values
        .iter()
        .try_for_each(|value| add(value, 0, &mut weight));
    budget.work(weight)?;
    fits.ok_or(OverBudget::Cap)?;
    Ok(weight)
}
