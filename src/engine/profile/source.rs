//! Where a profile says that a value comes from.

use std::borrow::Cow;

use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

use super::cel::Cel;
use super::{FieldPath, Paths, is_true};

/// A path, `{cel: EXPRESSION}`, or a list of either, of which the first that gives a value counts.
#[derive(Debug, Default)]
pub struct Source(Vec<Alternative>);

#[derive(Debug)]
enum Alternative {
    Path(Paths),
    Cel(Cel),
}

impl Alternative {
    fn values<'v>(&self, object: &'v Value, old: &Value) -> Result<Vec<Cow<'v, Value>>, String> {
        match self {
            Self::Path(paths) => Ok(paths
                .select(object)
                .into_iter()
                .map(Cow::Borrowed)
                .collect()),
            Self::Cel(cel) => Ok(match cel.evaluate(object, old)? {
                Value::Null => Vec::new(),
                Value::Array(entries) => entries.into_iter().map(Cow::Owned).collect(),
                one => vec![Cow::Owned(one)],
            }),
        }
    }
}

impl Source {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether one of its paths leads to `field`.
    pub fn reads(&self, field: &FieldPath) -> bool {
        self.0.iter().any(
            |alternative| matches!(alternative, Alternative::Path(paths) if paths.cover(field)),
        )
    }

    /// The first text that one of its paths finds, and where.
    pub fn locate<'v>(&self, object: &'v Value) -> Option<(FieldPath, &'v Value)> {
        self.0.iter().find_map(|alternative| match alternative {
            Alternative::Path(paths) => paths
                .locate(object)
                .into_iter()
                .find(|(_, text)| **text != ""),
            Alternative::Cel(_) => None,
        })
    }

    /// The values of the first alternative that has any. An empty text is no value.
    pub fn values<'v>(&self, object: &'v Value) -> Result<Vec<Cow<'v, Value>>, String> {
        for alternative in &self.0 {
            let mut values = alternative.values(object, &Value::Null)?;
            values.retain(|value| **value != "");
            if !values.is_empty() {
                return Ok(values);
            }
        }
        Ok(Vec::new())
    }

    /// Whether any alternative gives a value that is true, or finds a label or annotation.
    pub fn holds(&self, object: &Value) -> Result<bool, String> {
        self.holds_after(&Value::Null, object)
    }

    /// The same for an edited object, whose CEL may read the spec of `old` too.
    pub fn holds_after(&self, old: &Value, object: &Value) -> Result<bool, String> {
        for alternative in &self.0 {
            let presence_counts =
                matches!(alternative, Alternative::Path(paths) if paths.end_in_keys());
            if alternative
                .values(object, old)?
                .iter()
                .any(|value| presence_counts && value.is_string() || is_true(value))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether Go, which the providers are written in, would take this value for "not set".
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(entries) => entries.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = match Value::deserialize(deserializer)? {
            Value::Array(alternatives) => alternatives,
            one => vec![one],
        };
        let alternative = |written: &Value| match (written, &written["cel"]) {
            (Value::String(path), _) => Paths::parse(path).map(Alternative::Path),
            (Value::Object(keys), Value::String(source)) if keys.len() == 1 => {
                Cel::compile(source).map(Alternative::Cel)
            }
            _ => Err("expected a path, {cel: EXPRESSION} or a list of them".into()),
        };
        written
            .iter()
            .map(alternative)
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(D::Error::custom)
    }
}
