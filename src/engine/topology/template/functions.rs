//! The functions that a template can call: Go's own, and those of Sprig that need no clock, no
//! random numbers and no cryptography, and that change no map in place.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use gotmpl::{Result, Template, TemplateError, Value};

use super::{budget, collections, format, semver, strings};

pub const SHOW: &str = "\0show";
pub const SPEND: &str = "\0spend";
pub const NOTHING: &str = "\0nothing";

/// A name, the number of arguments if that is fixed, and the code.
pub type Function = (&'static str, Option<usize>, fn(Arguments) -> Result<Value>);

/// An empty template that knows them all.
pub fn template() -> Template {
    static EMPTY: LazyLock<Template> = LazyLock::new(|| {
        let all = [
            GENERAL,
            format::FUNCTIONS,
            strings::FUNCTIONS,
            collections::FUNCTIONS,
            semver::FUNCTIONS,
        ];
        all.into_iter()
            .flatten()
            .fold(Template::new(""), |template, function| {
                template.func(function.0, move |arguments| paid(function, arguments))
            })
    });
    EMPTY.clone()
}

fn paid((_, count, code): &Function, arguments: &[Value]) -> Result<Value> {
    if count.is_some_and(|count| count != arguments.len()) {
        return Err(failure());
    }
    arguments
        .iter()
        .try_for_each(|it| budget::spend_on(it, 0))?;
    let result = code(Arguments(arguments))?;
    budget::spend_on(&result, 0).map(|()| result)
}

/// Go fails here too.
pub fn failure() -> TemplateError {
    TemplateError::Exec(String::new())
}

/// Go has an answer here that this code lacks.
pub fn unsupported(what: &str) -> TemplateError {
    TemplateError::UndefinedFunction(what.into())
}

pub fn string(text: impl Into<Arc<str>>) -> Result<Value> {
    Ok(Value::String(text.into()))
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Result<Value> {
    Ok(Value::List(items.into_iter().collect()))
}

pub fn map<K: Into<Arc<str>>>(fields: impl IntoIterator<Item = (K, Value)>) -> Result<Value> {
    Ok(Value::Map(Arc::new(
        fields
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect(),
    )))
}

/// Go converts no argument: a number for a string is an error, and so is a float for an integer.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn any(self, at: usize) -> Result<&'a Value> {
        self.0.get(at).ok_or_else(failure)
    }

    pub fn after(self, at: usize) -> &'a [Value] {
        self.0.get(at + 1..).unwrap_or_default()
    }

    pub fn text(self, at: usize) -> Result<&'a str> {
        self.any(at)?
            .as_str()
            .ok_or_else(|| self.mismatch(at, "string"))
    }

    pub fn int(self, at: usize) -> Result<i64> {
        match self.any(at)? {
            Value::Int(number) => Ok(*number),
            _ => Err(self.mismatch(at, "int")),
        }
    }

    pub fn list(self, at: usize) -> Result<&'a [Value]> {
        match self.any(at)? {
            Value::List(items) => Ok(items),
            _ => Err(self.mismatch(at, "list")),
        }
    }

    pub fn map(self, at: usize) -> Result<&'a BTreeMap<Arc<str>, Value>> {
        static NONE: BTreeMap<Arc<str>, Value> = BTreeMap::new();
        match self.any(at)? {
            Value::Map(fields) => Ok(fields),
            Value::Nil => Ok(&NONE),
            _ => Err(self.mismatch(at, "map")),
        }
    }

    fn mismatch(self, at: usize, expected: &'static str) -> TemplateError {
        TemplateError::TypeMismatch {
            expected,
            got: self.0[at].type_name(),
        }
    }
}

const GENERAL: &[Function] = &[
    (SHOW, Some(1), |a| match &a.0[0] {
        Value::Nil => Ok(Value::Nil),
        value => string(format::show(value)),
    }),
    (SPEND, Some(1), |a| {
        budget::spend(a.int(0)? as usize).and_then(|()| string(""))
    }),
    (NOTHING, Some(0), |_| Ok(Value::Nil)),
    ("fail", Some(1), |_| Err(failure())),
    ("default", None, |a| {
        Ok(a.0
            .get(1)
            .filter(|it| it.is_truthy())
            .unwrap_or(a.any(0)?)
            .clone())
    }),
    ("empty", Some(1), |a| Ok(Value::Bool(!a.0[0].is_truthy()))),
    ("coalesce", None, |a| {
        Ok(a.0
            .iter()
            .find(|it| it.is_truthy())
            .cloned()
            .unwrap_or(Value::Nil))
    }),
    ("all", None, |a| {
        Ok(Value::Bool(a.0.iter().all(Value::is_truthy)))
    }),
    ("any", None, |a| {
        Ok(Value::Bool(a.0.iter().any(Value::is_truthy)))
    }),
    ("ternary", Some(3), |a| match a.0[2] {
        Value::Bool(first) => Ok(a.0[usize::from(!first)].clone()),
        _ => Err(a.mismatch(2, "bool")),
    }),
    ("deepEqual", Some(2), |a| Ok(Value::Bool(a.0[0] == a.0[1]))),
    ("kindOf", Some(1), |a| string(kind(&a.0[0]))),
    ("kindIs", Some(2), |a| {
        Ok(Value::Bool(a.text(0)? == kind(&a.0[1])))
    }),
    ("int", Some(1), |a| Ok(Value::Int(integer(&a.0[0])))),
    ("int64", Some(1), |a| Ok(Value::Int(integer(&a.0[0])))),
    ("atoi", Some(1), |a| {
        Ok(Value::Int(a.text(0)?.parse().unwrap_or(0)))
    }),
    ("float64", Some(1), |a| {
        let parsed = a.0[0].as_str().map(|it| it.parse().unwrap_or(0.0));
        Ok(Value::Float(
            parsed
                .or(a.0[0].as_float())
                .unwrap_or(integer(&a.0[0]) as f64),
        ))
    }),
    ("add1", Some(1), |a| {
        Ok(Value::Int(integer(&a.0[0]).wrapping_add(1)))
    }),
    ("add", None, |a| {
        Ok(Value::Int(
            a.0.iter().map(integer).fold(0, i64::wrapping_add),
        ))
    }),
    ("sub", Some(2), |a| fold(a, i64::checked_sub)),
    ("div", Some(2), |a| fold(a, i64::checked_div)),
    ("mod", Some(2), |a| fold(a, i64::checked_rem)),
    ("mul", None, |a| fold(a, |a, b| Some(a.wrapping_mul(b)))),
    ("max", None, |a| fold(a, |a, b| Some(a.max(b)))),
    ("min", None, |a| fold(a, |a, b| Some(a.min(b)))),
];

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Nil => "invalid",
        Value::List(_) => "slice",
        _ => value.type_name(),
    }
}

/// Sprig's arithmetic takes anything, and reads what is no number as 0.
pub fn integer(value: &Value) -> i64 {
    match value {
        Value::Bool(flag) => i64::from(*flag),
        Value::String(text) => text
            .split('.')
            .next()
            .and_then(|it| it.parse().ok())
            .unwrap_or(0),
        _ => value.as_int().unwrap_or(0),
    }
}

fn fold(arguments: Arguments, combine: fn(i64, i64) -> Option<i64>) -> Result<Value> {
    let first = integer(arguments.any(0)?);
    let result = arguments
        .after(0)
        .iter()
        .map(integer)
        .try_fold(first, combine);
    result.map(Value::Int).ok_or_else(failure)
}
