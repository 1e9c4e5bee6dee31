//! Sprig's functions on regular expressions.

use std::rc::Rc;

use regex_automata::util::captures::Captures;

use super::{Call, Function, Result, Value, failure, flag, text, unsupported};
use crate::engine::schema::{BadPattern, Pattern};

pub const FUNCTIONS: &[Function] = &[
    ("regexMatch", Some(2), |call| {
        flag(is_match(call)?.unwrap_or(false))
    }),
    ("mustRegexMatch", Some(2), |call| {
        flag(is_match(call)?.ok_or_else(failure)?)
    }),
    ("regexFind mustRegexFind", Some(2), |call| {
        let whole = call.text(1)?;
        text(
            find(call, 1)?
                .first()
                .map_or("", |found| &whole[span(found)]),
        )
    }),
    ("regexFindAll mustRegexFindAll", Some(3), |call| {
        let (whole, found) = (call.text(1)?, find(call, call.int(2)?)?);
        Ok(match found.is_empty() {
            true => Value::List(None, "string"),
            false => Value::texts(found.iter().map(|found| &whole[span(found)])),
        })
    }),
    ("regexReplaceAll mustRegexReplaceAll", Some(3), |call| {
        substitute(call, call.text(2)?)
    }),
    (
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        Some(3),
        |call| substitute(call, &call.text(2)?.replace('$', "$$")),
    ),
    ("regexSplit mustRegexSplit", Some(3), split),
    ("regexQuoteMeta", Some(1), |call| {
        let escaped = |c| {
            r"\.+*?()|[]{}^$"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        };
        text(call.text(0)?.chars().flat_map(escaped).collect::<String>())
    }),
];

/// `None` for a pattern that Go refuses.
fn pattern(call: Call) -> Result<Option<Rc<Pattern>>> {
    match call.run.patterns.get(call.text(0)?, call.run.budget)? {
        Ok(pattern) => Ok(Some(pattern)),
        Err(BadPattern::Invalid) => Ok(None),
        Err(BadPattern::Unsupported) => Err(unsupported("this regular expression")),
    }
}

fn is_match(call: Call) -> Result<Option<bool>> {
    let whole = call.text(1)?;
    Ok(pattern(call)?
        .map(|pattern| pattern.is_match(whole, call.run.budget))
        .transpose()?)
}

/// All matches, if `most` is negative.
fn find(call: Call, most: i64) -> Result<Vec<Captures>> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    Ok(pattern(call)?
        .ok_or_else(failure)?
        .find(call.text(1)?, most, call.run.budget)?)
}

fn span(found: &Captures) -> std::ops::Range<usize> {
    found.get_match().map_or(0..0, |whole| whole.range())
}

fn substitute(call: Call, replacement: &str) -> Result<Value> {
    let (whole, groups) = (call.text(1)?, replacement.matches('$').count());
    let (mut result, mut end) = (String::new(), 0);
    for found in find(call, -1)? {
        // Each `${` is searched to its end.
        call.reserve(groups + 1, replacement.len() + span(&found).len())?;
        result += &whole[end..span(&found).start];
        found.interpolate_string_into(whole, replacement, &mut result);
        end = span(&found).end;
    }
    text(result + &whole[end..])
}

fn split(call: Call) -> Result<Value> {
    let (whole, most) = (call.text(1)?, call.int(2)?);
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for found in find(call, most)?.iter().map(span) {
        if parts.len() as i64 + 1 == most {
            break;
        }
        end = found.start;
        parts.extend((found.end > 0).then(|| &whole[start..end]));
        start = found.end;
    }
    let has_rest = end < whole.len() || whole.is_empty() && !call.text(0)?.is_empty();
    parts.extend(has_rest.then(|| &whole[start..]));
    Ok(if most == 0 {
        Value::List(None, "string")
    } else {
        Value::texts(parts)
    })
}
