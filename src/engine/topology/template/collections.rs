//! Sprig's functions on lists and maps.

use gotmpl::{Result, Value};

use super::budget;
use super::format::show;
use super::functions::{Arguments, Function, failure, integer, list, map, string};

pub const FUNCTIONS: &[Function] = &[
    ("list", None, |a| list(a.0.iter().cloned())),
    ("first", Some(1), |a| {
        Ok(a.list(0)?.first().cloned().unwrap_or(Value::Nil))
    }),
    ("last", Some(1), |a| {
        Ok(a.list(0)?.last().cloned().unwrap_or(Value::Nil))
    }),
    ("rest", Some(1), |a| {
        list(a.list(0)?.iter().skip(1).cloned())
    }),
    ("initial", Some(1), |a| {
        list(a.list(0)?.iter().rev().skip(1).rev().cloned())
    }),
    ("reverse", Some(1), |a| {
        list(a.list(0)?.iter().rev().cloned())
    }),
    ("append", Some(2), |a| {
        list(a.list(0)?.iter().chain(a.after(0)).cloned())
    }),
    ("prepend", Some(2), |a| {
        list(a.after(0).iter().chain(a.list(0)?).cloned())
    }),
    ("compact", Some(1), |a| {
        list(a.list(0)?.iter().filter(|it| it.is_truthy()).cloned())
    }),
    ("without", None, |a| {
        budget::spend(a.list(0)?.len() * a.0.len())?;
        list(
            a.list(0)?
                .iter()
                .filter(|it| !a.after(0).contains(it))
                .cloned(),
        )
    }),
    ("has", Some(2), |a| {
        Ok(Value::Bool(
            a.0[1] != Value::Nil && a.list(1)?.contains(&a.0[0]),
        ))
    }),
    ("concat", None, |a| {
        list(
            (0..a.0.len())
                .map(|at| a.list(at))
                .collect::<Result<Vec<_>>>()?
                .concat(),
        )
    }),
    ("uniq", Some(1), |a| {
        let mut kept = Vec::new();
        for item in a.list(0)? {
            budget::spend_bytes(kept.len())?;
            if !kept.contains(item) {
                kept.push(item.clone());
            }
        }
        list(kept)
    }),
    ("slice", None, |a| {
        let items = a.list(0)?;
        if items.is_empty() {
            return Ok(Value::Nil);
        }
        let bound = |at, absent| a.0.get(at).map_or(absent, |it| integer(it) as usize);
        list(
            items
                .get(bound(1, 0)..bound(2, items.len()))
                .ok_or_else(failure)?
                .to_vec(),
        )
    }),
    ("until", Some(1), |a| {
        let end = a.int(0)?;
        budget::spend(end.unsigned_abs() as usize)?;
        list((0..end.abs()).map(|it| Value::Int(it * end.signum())))
    }),
    ("toStrings", Some(1), |a| strings(texts(&a.0[0]))),
    ("sortAlpha", Some(1), |a| {
        let mut sorted = match &a.0[0] {
            items @ Value::List(_) => texts(items),
            single => vec![show(single)],
        };
        sorted.sort();
        strings(sorted)
    }),
    ("join", Some(2), |a| {
        let (separator, parts) = (a.text(0)?, texts(&a.0[1]));
        budget::spend_bytes(separator.len() * parts.len())?;
        string(parts.join(separator))
    }),
    ("dict", None, |a| {
        map(a.0.chunks(2).map(|pair| {
            (
                show(&pair[0]),
                pair.get(1).cloned().unwrap_or(Value::String("".into())),
            )
        }))
    }),
    ("get", Some(2), |a| {
        a.map(0)?
            .get(a.text(1)?)
            .cloned()
            .map_or_else(|| string(""), Ok)
    }),
    ("hasKey", Some(2), |a| {
        Ok(Value::Bool(a.map(0)?.contains_key(a.text(1)?)))
    }),
    // Go gives these two in any order, so a working template sorts them.
    ("keys", Some(1), |a| {
        list(a.map(0)?.keys().cloned().map(Value::String))
    }),
    ("values", Some(1), |a| list(a.map(0)?.values().cloned())),
    ("pick", None, |a| fields(a, true)),
    ("omit", None, |a| fields(a, false)),
    ("dig", None, dig),
];

fn texts(value: &Value) -> Vec<String> {
    let items = match value {
        Value::List(items) => &**items,
        single => std::slice::from_ref(single),
    };
    items
        .iter()
        .filter(|it| **it != Value::Nil)
        .map(show)
        .collect()
}

fn strings(texts: Vec<String>) -> Result<Value> {
    list(texts.into_iter().map(|it| Value::String(it.into())))
}

/// The fields of a map that the other arguments name, or those that they do not.
fn fields(arguments: Arguments, named: bool) -> Result<Value> {
    let names = (1..arguments.0.len()).map(|at| arguments.text(at));
    let names = names.collect::<Result<std::collections::BTreeSet<_>>>()?;
    let kept = arguments
        .map(0)?
        .iter()
        .filter(|(key, _)| names.contains(&***key) == named);
    map(kept.map(|(key, value)| (key.clone(), value.clone())))
}

fn dig(arguments: Arguments) -> Result<Value> {
    let [keys @ .., fallback, start] = arguments.0 else {
        return Err(failure());
    };
    let mut value = Some(start)
        .filter(|_| !keys.is_empty())
        .ok_or_else(failure)?;
    for at in 0..keys.len() {
        let Value::Map(fields) = value else {
            return Err(failure());
        };
        match fields.get(arguments.text(at)?) {
            Some(inner) => value = inner,
            None => return Ok(fallback.clone()),
        }
    }
    Ok(value.clone())
}
