//! Sprig's functions that cut, join and search text.

use foldhash::HashSet;

use super::super::print::{quote, show};
use super::{Call, Function, Result, Value, bytes, failure, flag, text};

pub const FUNCTIONS: &[Function] = &[
    ("trim", Some(1), |call| text(call.text(0)?.trim())),
    ("trimAll trimall", Some(2), |call| {
        let cut: HashSet<_> = call.text(0)?.chars().collect();
        text(call.text(1)?.trim_matches(|c| cut.contains(&c)))
    }),
    ("trimPrefix", Some(2), |call| {
        text(
            call.text(1)?
                .strip_prefix(call.text(0)?)
                .unwrap_or(call.text(1)?),
        )
    }),
    ("trimSuffix", Some(2), |call| {
        text(
            call.text(1)?
                .strip_suffix(call.text(0)?)
                .unwrap_or(call.text(1)?),
        )
    }),
    ("contains", Some(2), |call| {
        flag(call.text(1)?.contains(call.text(0)?))
    }),
    ("hasPrefix", Some(2), |call| {
        flag(call.text(1)?.starts_with(call.text(0)?))
    }),
    ("hasSuffix", Some(2), |call| {
        flag(call.text(1)?.ends_with(call.text(0)?))
    }),
    ("replace", Some(3), |call| {
        text(replace(call.text(2)?, call.text(0)?, call.text(1)?, call)?)
    }),
    ("repeat", Some(2), |call| text(repeat(call.text(1)?, call)?)),
    ("indent", Some(2), |call| text(&indent(call)?[1..])),
    ("nindent", Some(2), |call| text(indent(call)?)),
    ("quote", None, |call| words(call, |word| quote(&word))),
    ("squote", None, |call| {
        words(call, |word| format!("'{word}'"))
    }),
    ("cat", None, |call| words(call, |word| word)),
    ("plural", Some(3), |call| {
        text([call.text(0)?, call.text(1)?][usize::from(call.int(2)? != 1)])
    }),
    ("trunc", Some(2), |call| {
        let (count, whole) = (call.int(0)?, call.text(1)?);
        let kept = whole.len().min(count.unsigned_abs() as usize);
        let start = if count < 0 { whole.len() - kept } else { 0 };
        text(bytes(whole, start..start + kept)?)
    }),
    ("substr", Some(3), |call| {
        let (start, end, whole) = (call.int(0)?, call.int(1)?, call.text(2)?);
        let end = usize::try_from(end).ok().filter(|end| *end <= whole.len());
        let end = end.or((start >= 0).then_some(whole.len()));
        let start = start.max(0) as usize;
        text(bytes(
            whole,
            start..end.filter(|end| start <= *end).ok_or_else(failure)?,
        )?)
    }),
    ("splitList", Some(2), |call| {
        Ok(Value::texts(split(call.text(1)?, -1, call)?))
    }),
    ("split", Some(2), |call| {
        Ok(numbered(split(call.text(1)?, -1, call)?))
    }),
    ("splitn", Some(3), |call| {
        Ok(numbered(split(call.text(2)?, call.int(1)?, call)?))
    }),
];

/// The arguments that are present, each as `write` gives it, with spaces between.
fn words(call: Call, write: fn(String) -> String) -> Result<Value> {
    let present = call.values.iter().filter(|value| **value != Value::Nil);
    text(present.map(show).map(write).collect::<Vec<_>>().join(" "))
}

fn replace(whole: &str, old: &str, new: &str, call: Call) -> Result<String> {
    call.reserve(whole.matches(old).count(), new.len())?;
    Ok(whole.replace(old, new))
}

/// The first argument is the count.
fn repeat(part: &str, call: Call) -> Result<String> {
    let count = usize::try_from(call.int(0)?).map_err(|_| failure())?;
    call.reserve(count, part.len())?;
    Ok(part.repeat(count))
}

/// The text on a new line, indented.
fn indent(call: Call) -> Result<String> {
    let line_start = format!("\n{}", repeat(" ", call)?);
    Ok(line_start.clone() + &replace(call.text(1)?, "\n", &line_start, call)?)
}

/// Into at most `most` parts, unless that is negative. The first argument is the separator.
fn split<'t>(whole: &'t str, most: i64, call: Call<'t>) -> Result<Vec<&'t str>> {
    let (separator, most) = (call.text(0)?, usize::try_from(most).unwrap_or(usize::MAX));
    call.reserve(whole.matches(separator).take(most).count(), 128)?;
    call.reserve(1, whole.len())?;
    Ok(match separator {
        // Rust gives an empty part at each end, and Go does not.
        "" => whole
            .splitn(most.saturating_add(1), "")
            .skip(1)
            .filter(|part| !part.is_empty())
            .collect(),
        _ => whole.splitn(most, separator).collect(),
    })
}

fn numbered(parts: Vec<&str>) -> Value {
    let field = |(at, part)| (format!("_{at}"), Value::text(part));
    Value::map(parts.into_iter().enumerate().map(field), "string")
}
