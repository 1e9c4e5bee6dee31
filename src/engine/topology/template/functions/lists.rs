//! Sprig's functions on lists.

use super::super::print::show;
use super::numbers::integer;
use super::{ANY, Call, Function, Result, Value, failure, flag, text, weigh};

pub const FUNCTIONS: &[Function] = &[
    ("list tuple", None, |call| copies(call.values)),
    ("first mustFirst", Some(1), |call| {
        Ok(call.list(0)?.first().cloned().unwrap_or(Value::Nil))
    }),
    ("last mustLast", Some(1), |call| {
        Ok(call.list(0)?.last().cloned().unwrap_or(Value::Nil))
    }),
    ("rest mustRest", Some(1), |call| {
        call.list(0)?
            .split_first()
            .map_or(Ok(NO_LIST), |(_, rest)| copies(rest))
    }),
    ("initial mustInitial", Some(1), |call| {
        call.list(0)?
            .split_last()
            .map_or(Ok(NO_LIST), |(_, rest)| copies(rest))
    }),
    ("reverse mustReverse", Some(1), |call| {
        copies(call.list(0)?.iter().rev())
    }),
    ("append push mustAppend mustPush", Some(2), |call| {
        copies(call.list(0)?.iter().chain(call.after(0)))
    }),
    ("prepend mustPrepend", Some(2), |call| {
        copies(call.after(0).iter().chain(call.list(0)?))
    }),
    ("compact mustCompact", Some(1), |call| {
        copies(call.list(0)?.iter().filter(|entry| entry.is_true()))
    }),
    ("concat", None, |call| {
        match call.each(0, Call::list)?.concat() {
            entries if entries.is_empty() => Ok(NO_LIST),
            entries => Ok(Value::list(entries)),
        }
    }),
    ("has mustHas", Some(2), |call| {
        flag(*call.any(1)? != Value::Nil && call.list(1)?.contains(call.any(0)?))
    }),
    ("without mustWithout", None, |call| {
        pay_for_comparing(call, call.after(0).len())?;
        copies(
            call.list(0)?
                .iter()
                .filter(|entry| !call.after(0).contains(entry)),
        )
    }),
    ("uniq mustUniq", Some(1), |call| {
        let entries = call.list(0)?;
        pay_for_comparing(call, entries.len() / 2)?;
        let firsts = entries
            .iter()
            .enumerate()
            .filter(|(at, entry)| !entries[..*at].contains(entry));
        copies(firsts.map(|(_, entry)| entry))
    }),
    ("slice mustSlice", None, |call| {
        match (call.list(0)?, call.any(0)?) {
            (entries @ [_, ..], Value::List(_, name)) => {
                let bound = |at, absent| {
                    call.values
                        .get(at)
                        .map_or(absent, |bound| integer(bound) as usize)
                };
                let part = entries.get(bound(1, 0)..bound(2, entries.len()));
                Ok(Value::List(Some(part.ok_or_else(failure)?.into()), name))
            }
            _ => Ok(Value::Nil),
        }
    }),
    ("chunk mustChunk", Some(2), |call| {
        let size = usize::try_from(call.int(0)?).ok().filter(|size| *size > 0);
        let chunks = call.list(1)?.chunks(size.ok_or_else(failure)?);
        let chunks = chunks.map(|chunk| Value::list(chunk.iter().cloned()));
        Ok(Value::List(Some(chunks.collect()), "[]interface {}"))
    }),
    ("toStrings", Some(1), |call| {
        Ok(Value::texts(texts(call.any(0)?)))
    }),
    ("sortAlpha", Some(1), |call| {
        let value = call.any(0)?;
        let mut sorted = value
            .as_list()
            .map_or_else(|| vec![show(value)], |_| texts(value));
        pay_for_comparing(call, 4 * sorted.len().max(1).ilog2() as usize)?;
        sorted.sort();
        Ok(Value::texts(sorted))
    }),
    ("join", Some(2), |call| {
        let (separator, parts) = (call.text(0)?, texts(call.any(1)?));
        call.reserve(parts.len(), separator.len())?;
        text(parts.join(separator))
    }),
];

const NO_LIST: Value = Value::List(None, ANY);

fn copies<'v>(entries: impl IntoIterator<Item = &'v Value>) -> Result<Value> {
    Ok(Value::list(entries.into_iter().cloned()))
}

/// Pays for comparing each entry of the first argument this many `times`.
fn pay_for_comparing(call: Call, times: usize) -> Result<()> {
    let weight = weigh(call.list(0).unwrap_or_default(), call.run.budget)?;
    Ok(call.run.budget.work(weight.saturating_mul(times) / 8)?)
}

fn texts(value: &Value) -> Vec<String> {
    let entries = value.as_list().unwrap_or(std::slice::from_ref(value));
    entries
        .iter()
        .filter(|entry| **entry != Value::Nil)
        .map(show)
        .collect()
}
