//! JSON, which is read several times faster by its own parser than as YAML.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::source::Source;
use super::{Emit, Lists, MAX_DEPTH, Node, scalar};

/// The documents of a text that starts as JSON does. This checks their syntax and builds nothing.
pub fn documents(source: &Source) -> Option<Result<Vec<&RawValue>>> {
    let text = source.text();
    text.trim_start().starts_with(['{', '[']).then(|| {
        let documents = serde_json::Deserializer::from_str(text).into_iter();
        let documents: Result<_, _> = documents.collect();
        documents.map_err(|error| located(source, text, &error))
    })
}

pub fn parse(source: &Source, documents: &[&RawValue], lists: Lists, emit: Emit) -> Result<()> {
    for &document in documents {
        let value = if lists == Lists::Keep {
            build(source, document)?
        } else if document.get().starts_with('{') {
            let mut fields = Map::new();
            for (key, raw) in read::<BTreeMap<String, &RawValue>>(source, document)? {
                let value = match key.as_str() {
                    "items" => split(source, raw, emit)?,
                    _ => build(source, raw)?,
                };
                fields.insert(key, value);
            }
            Value::Object(fields)
        } else {
            split(source, document, emit)?
        };
        if !value.is_null() {
            emit(Node::Document(offset(source, document.get()), value))?;
        }
    }
    Ok(())
}

/// Hands on the entries of a list, and returns what is left.
fn split(source: &Source, raw: &RawValue, emit: Emit) -> Result<Value> {
    if !raw.get().starts_with('[') {
        return build(source, raw);
    }
    for item in read::<Vec<&RawValue>>(source, raw)? {
        emit(Node::Item(offset(source, item.get()), build(source, item)?))?;
    }
    Ok(Value::Array(Vec::new()))
}

fn build(source: &Source, raw: &RawValue) -> Result<Value> {
    let mut value = read(source, raw)?;
    if normalise(&mut value) > MAX_DEPTH {
        let cause = format_args!("nested more than {MAX_DEPTH} levels deep");
        return Err(source.error(offset(source, raw.get()), cause));
    }
    Ok(value)
}

/// Turns `3.0` into `3`, as kubectl does, and returns how deeply the value nests.
fn normalise(value: &mut Value) -> usize {
    match value {
        Value::Object(fields) => 1 + fields.values_mut().map(normalise).max().unwrap_or(0),
        Value::Array(items) => 1 + items.iter_mut().map(normalise).max().unwrap_or(0),
        Value::Number(number) if number.is_f64() => {
            *value = number.as_f64().map_or(Value::Null, scalar::number);
            0
        }
        _ => 0,
    }
}

fn read<'a, T: Deserialize<'a>>(source: &Source, raw: &'a RawValue) -> Result<T> {
    serde_json::from_str(raw.get()).map_err(|error| located(source, raw.get(), &error))
}

/// Where `part`, a slice of the source's text, starts in it.
fn offset(source: &Source, part: &str) -> usize {
    part.as_ptr().addr() - source.text().as_ptr().addr()
}

fn located(source: &Source, part: &str, error: &serde_json::Error) -> anyhow::Error {
    let lines = part.split_inclusive('\n');
    let before: usize = lines
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let at = offset(source, part) + before + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    source.error(at, format_args!("not valid JSON: {cause}"))
}
