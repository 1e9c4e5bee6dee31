//! Sprig's functions on maps.

use std::collections::BTreeSet;

use super::super::print::show;
use super::super::value::MOST_DEPTH;
use super::{ANY, Call, Function, Map, Result, Value, failure, flag};
use crate::engine::model::budget::OverBudget;

pub const FUNCTIONS: &[Function] = &[
    ("dict", None, |call| {
        let field = |pair: &[Value]| {
            (
                show(&pair[0]),
                pair.get(1).cloned().unwrap_or_else(|| Value::text("")),
            )
        };
        let fields: Vec<_> = call.values.chunks(2).map(field).collect();
        call.reserve(1, fields.iter().map(|(key, _)| key.len()).sum())?;
        Ok(Value::map(fields, ANY))
    }),
    ("get", Some(2), |call| {
        let found = call.map(0)?.borrow().get(call.text(1)?).cloned();
        Ok(found.unwrap_or_else(|| Value::text("")))
    }),
    ("hasKey", Some(2), |call| {
        flag(call.map(0)?.borrow().contains_key(call.text(1)?))
    }),
    ("set", Some(3), |call| {
        if *call.any(0)? == Value::Nil {
            return Err(failure());
        }
        insert(&call.map(0)?, call.text(1)?, call.any(2)?.clone(), call)?;
        call.any(0).cloned()
    }),
    ("unset", Some(2), |call| {
        let map = call.map(0)?;
        map.borrow_mut().remove(call.text(1)?);
        Ok(Value::Map(map, ANY))
    }),
    ("pluck", None, |call| {
        let (key, maps) = (call.text(0)?, call.each(1, Call::map)?);
        Ok(Value::list(
            maps.iter().filter_map(|map| map.borrow().get(key).cloned()),
        ))
    }),
    // Go gives these two in any order, so a working template sorts them.
    ("keys", None, |call| {
        let keys = |map: &Map| {
            map.borrow()
                .keys()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        Ok(Value::texts(call.each(0, Call::map)?.iter().flat_map(keys)))
    }),
    ("values", Some(1), |call| {
        Ok(Value::list(call.map(0)?.borrow().values().cloned()))
    }),
    ("pick", None, |call| fields(call, true)),
    ("omit", None, |call| fields(call, false)),
    ("merge mustMerge", None, |call| merge_all(call, false)),
    ("mergeOverwrite mustMergeOverwrite", None, |call| {
        merge_all(call, true)
    }),
    ("dig", None, dig),
];

fn insert(map: &Map, key: &str, value: Value, call: Call) -> Result<()> {
    call.reserve(1, 160 + key.len())?;
    call.run.changed.borrow_mut().push(map.clone());
    map.borrow_mut().insert(key.into(), value);
    Ok(())
}

/// The fields of a map that the other arguments name, or those that they do not.
fn fields(call: Call, named: bool) -> Result<Value> {
    let names = BTreeSet::from_iter(call.each(1, Call::text)?);
    let mut kept = call.map(0)?.borrow().clone();
    kept.retain(|key, _| names.contains(key.as_str()) == named);
    Ok(Value::map(kept, ANY))
}

fn merge_all(call: Call, overwrites: bool) -> Result<Value> {
    let target = call.map(0)?;
    for source in call.each(1, Call::map)? {
        merge(&target, &source, overwrites, 0, call)?;
    }
    Ok(Value::Map(target, ANY))
}

/// A field of `target` that is `false`, zero or empty counts as absent.
fn merge(target: &Map, source: &Map, overwrites: bool, depth: usize, call: Call) -> Result<()> {
    if depth > MOST_DEPTH {
        return Err(OverBudget::Cap.into());
    }
    call.reserve(source.borrow().len(), 160)?;
    let fields = source.borrow().clone();
    for (key, offered) in fields {
        call.run.budget.work(key.len())?;
        let present = target.borrow().get(&key).cloned().filter(Value::is_true);
        match (&present, &offered) {
            (Some(Value::Map(inner, _)), Value::Map(other, _)) => {
                merge(inner, other, overwrites, depth + 1, call)?
            }
            _ if overwrites || present.is_none() && offered != Value::Nil => {
                insert(target, &key, offered, call)?
            }
            _ => {}
        }
    }
    Ok(())
}

fn dig(call: Call) -> Result<Value> {
    let [keys @ .., fallback, start] = call.values else {
        return Err(failure());
    };
    let keys: Option<Vec<_>> = keys.iter().map(Value::as_text).collect();
    let mut value = start.clone();
    for key in keys.filter(|keys| !keys.is_empty()).ok_or_else(failure)? {
        let Value::Map(fields, ANY) = value else {
            return Err(failure());
        };
        let Some(inner) = fields.borrow().get(key).cloned() else {
            return Ok(fallback.clone());
        };
        value = inner;
    }
    Ok(value)
}
