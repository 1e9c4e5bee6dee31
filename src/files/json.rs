//! JSON, which is read several times faster by its own parser than as YAML.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::text::FileText;
use super::{Content, Emit, MAX_DEPTH, Parsed, scalar};

/// The documents of a text that starts as JSON does. This checks their syntax and builds nothing.
pub fn documents(file: &FileText) -> Option<Result<Vec<&RawValue>>> {
    let text = file.text();
    text.trim_start().starts_with(['{', '[']).then(|| {
        let documents = serde_json::Deserializer::from_str(text).into_iter();
        let documents: Result<_, _> = documents.collect();
        documents.map_err(|error| located(file, text, &error))
    })
}

pub fn parse(file: &FileText, documents: &[&RawValue], content: Content, emit: Emit) -> Result<()> {
    for &document in documents {
        let value = if content == Content::Values {
            build(file, document)?
        } else if document.get().starts_with('{') {
            let mut fields = Map::new();
            for (key, raw) in read::<BTreeMap<String, &RawValue>>(file, document)? {
                let value = match key.as_str() {
                    "items" => split(file, raw, emit)?,
                    _ => build(file, raw)?,
                };
                fields.insert(key, value);
            }
            Value::Object(fields)
        } else {
            split(file, document, emit)?
        };
        if !value.is_null() {
            emit(Parsed::Document(offset(file, document.get()), value))?;
        }
    }
    Ok(())
}

/// Hands on the entries of a list, and returns what is left.
fn split(file: &FileText, raw: &RawValue, emit: Emit) -> Result<Value> {
    if !raw.get().starts_with('[') {
        return build(file, raw);
    }
    for item in read::<Vec<&RawValue>>(file, raw)? {
        emit(Parsed::Item(offset(file, item.get()), build(file, item)?))?;
    }
    Ok(Value::Array(Vec::new()))
}

fn build(file: &FileText, raw: &RawValue) -> Result<Value> {
    let mut value = read(file, raw)?;
    if normalise(&mut value) > MAX_DEPTH {
        let cause = format_args!("nested more than {MAX_DEPTH} levels deep");
        return Err(file.error(offset(file, raw.get()), cause));
    }
    Ok(value)
}

/// Turns `3.0` into `3`, as kubectl does, and returns how deeply the value nests.
pub fn normalise(value: &mut Value) -> usize {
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

fn read<'a, T: Deserialize<'a>>(file: &FileText, raw: &'a RawValue) -> Result<T> {
    serde_json::from_str(raw.get()).map_err(|error| located(file, raw.get(), &error))
}

/// Where `part`, a slice of the file's text, starts in it.
fn offset(file: &FileText, part: &str) -> usize {
    part.as_ptr().addr() - file.text().as_ptr().addr()
}

fn located(file: &FileText, part: &str, error: &serde_json::Error) -> anyhow::Error {
    let lines = part.split_inclusive('\n');
    let before: usize = lines
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let at = offset(file, part) + before + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    file.error(at, format_args!("not valid JSON: {cause}"))
}
