//! Values as Go prints them, and as JSON and YAML.

use std::sync::{Arc, LazyLock};

use gotmpl::{Result, Template, Value};
use serde_json::Value as Json;

use super::super::Fault;
use super::functions::{Arguments, Function, failure, string, unsupported};
use super::{budget, semver};
use crate::engine::model::yaml;

pub const FUNCTIONS: &[Function] = &[
    ("printf", None, printf),
    ("print", None, |a| {
        let mut text = String::new();
        for (at, value) in a.0.iter().enumerate() {
            if at > 0 && value.as_str().or(a.0[at - 1].as_str()).is_none() {
                text.push(' ');
            }
            text += &show(value);
        }
        string(text)
    }),
    ("println", None, |a| {
        string(a.0.iter().map(show).collect::<Vec<_>>().join(" ") + "\n")
    }),
    ("toString", Some(1), |a| string(show(&a.0[0]))),
    ("quote", None, |a| {
        words(a, |it| verb("%q", Value::String(it.into())))
    }),
    ("squote", None, |a| words(a, |it| Ok(format!("'{it}'")))),
    ("cat", None, |a| words(a, Ok)),
    ("html", Some(1), |a| {
        string(gotmpl::html_escape(&show(&a.0[0])))
    }),
    ("js", Some(1), |a| string(gotmpl::js_escape(&show(&a.0[0])))),
    ("urlquery", Some(1), |a| {
        string(gotmpl::url_encode(&show(&a.0[0])))
    }),
    ("toRawJson", Some(1), |a| {
        string(to_json(&a.0[0]).to_string())
    }),
    ("toJson", Some(1), |a| escaped(to_json(&a.0[0]).to_string())),
    ("mustToJson", Some(1), |a| {
        escaped(to_json(&a.0[0]).to_string())
    }),
    ("toPrettyJson", Some(1), |a| {
        escaped(format!("{:#}", to_json(&a.0[0])))
    }),
    ("fromJson", Some(1), |a| {
        Ok(from_json(
            &serde_json::from_str(a.text(0)?).unwrap_or_default(),
        ))
    }),
];

/// Go's `%v`.
pub fn show(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(" ");
    match value {
        Value::Float(number) if *number != 0.0 && !(1e-4..1e6).contains(&number.abs()) => {
            let text = format!("{number:e}");
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
        }
        Value::List(items) => format!("[{}]", joined(items.iter().map(show).collect())),
        Value::Map(fields) => match fields.get(semver::PRINTED) {
            Some(version) => show(version),
            None => format!(
                "map[{}]",
                joined(
                    fields
                        .iter()
                        .map(|(key, it)| format!("{key}:{}", show(it)))
                        .collect()
                )
            ),
        },
        _ => value.to_string(),
    }
}

/// The arguments that are present, each as `write` gives it, with spaces between.
fn words(arguments: Arguments, write: fn(String) -> Result<String>) -> Result<Value> {
    let present = arguments.0.iter().filter(|it| **it != Value::Nil);
    string(
        present
            .map(|it| write(show(it)))
            .collect::<Result<Vec<_>>>()?
            .join(" "),
    )
}

/// The crate prints a float for `%d` and never in exponent form, so each verb is looked at here.
fn printf(arguments: Arguments) -> Result<Value> {
    const MOST_FLAGS: usize = 6;
    let (mut rest, mut values) = (arguments.text(0)?, arguments.after(0).iter());
    let mut text = String::new();
    while let Some((plain, spec)) = rest.split_once('%') {
        let end = spec.find(|c| !matches!(c, '0'..='9' | '.' | '-' | '+' | ' '));
        let end = end.filter(|end| *end <= MOST_FLAGS && spec.as_bytes()[*end].is_ascii());
        let (flags, tail) = spec.split_at(end.ok_or_else(|| unsupported("this printf format"))?);
        let letter = char::from(tail.as_bytes()[0]);
        let printed = match (letter, (letter != '%').then(|| values.next()).flatten()) {
            ('%', _) => "%".into(),
            ('v', Some(value)) if !flags.contains(['.', '+', ' ']) => {
                verb(&format!("%{flags}s"), Value::String(show(value).into()))?
            }
            ('s' | 'q' | 'x', Some(value @ Value::String(_)))
            | ('d' | 'x' | 'o' | 'b', Some(value @ (Value::Int(_) | Value::Uint(_))))
            | ('f' | 'e' | 'g', Some(value @ Value::Float(_)))
            | ('t', Some(value @ Value::Bool(_))) => {
                verb(&format!("%{flags}{letter}"), value.clone())?
            }
            ('s' | 'd' | 'q', Some(Value::Nil)) if flags.is_empty() => format!("%!{letter}(<nil>)"),
            ('s' | 'd', Some(value @ (Value::Float(_) | Value::Bool(_) | Value::String(_))))
                if flags.is_empty() =>
            {
                format!("%!{letter}({}={})", value.type_name(), show(value))
            }
            _ => return Err(unsupported("printf with these arguments")),
        };
        budget::spend_bytes(printed.len())?;
        text.extend([plain, &printed]);
        rest = &tail[1..];
    }
    match values.next() {
        Some(_) => Err(unsupported("printf with these arguments")),
        None => string(text + rest),
    }
}

/// One verb, by the crate's own `printf`.
fn verb(format: &str, value: Value) -> Result<String> {
    static PRINTF: LazyLock<Result<Template>> =
        LazyLock::new(|| Template::new("").parse("{{printf (index . 0) (index . 1)}}"));
    let arguments = Value::List([Value::String(format.into()), value].into());
    PRINTF
        .as_ref()
        .map_err(|_| failure())?
        .execute_to_string(&arguments)
}

/// Go's JSON is safe in HTML.
fn escaped(json: String) -> Result<Value> {
    string(
        json.replace('<', "\\u003c")
            .replace('>', "\\u003e")
            .replace('&', "\\u0026"),
    )
}

/// Every number reaches a template as a float.
pub fn from_json(value: &Json) -> Value {
    match value {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => Value::String(text.as_str().into()),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(fields) => Value::Map(Arc::new(
            fields
                .iter()
                .map(|(key, it)| (key.as_str().into(), from_json(it)))
                .collect(),
        )),
    }
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e18 => {
            (*number as i64).into()
        }
        Value::Float(number) => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(fields) => Json::Object(
            fields
                .iter()
                .map(|(key, it)| (key.to_string(), to_json(it)))
                .collect(),
        ),
        _ => Json::Null,
    }
}

/// Reads YAML 1.1, as Cluster API does. The parser's messages quote the text, so none is passed on.
pub fn from_yaml(text: &str) -> std::result::Result<Json, Fault> {
    let value = yaml::value(text);
    let value =
        value.ok_or_else(|| Fault::Fails("has a template whose output is not YAML".into()))?;
    // Cluster API keeps every number as a float.
    Ok(to_json(&from_json(&value)))
}
