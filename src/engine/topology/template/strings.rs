//! Sprig's functions on text.

use std::cell::RefCell;
use std::rc::Rc;

use data_encoding::{BASE64, HEXLOWER};
use foldhash::HashMap;
use gotmpl::{Result, Value};
use regex::{Captures, Regex, RegexBuilder};
use ring::digest::{SHA256, digest};

use super::budget;
use super::functions::{Arguments, Function, failure, list, map, string, unsupported};

pub const FUNCTIONS: &[Function] = &[
    ("trim", Some(1), |a| string(a.text(0)?.trim())),
    ("trimAll", Some(2), |a| {
        let cut: Vec<_> = a.text(0)?.chars().collect();
        string(a.text(1)?.trim_matches(&*cut))
    }),
    ("trimPrefix", Some(2), |a| {
        string(a.text(1)?.strip_prefix(a.text(0)?).unwrap_or(a.text(1)?))
    }),
    ("trimSuffix", Some(2), |a| {
        string(a.text(1)?.strip_suffix(a.text(0)?).unwrap_or(a.text(1)?))
    }),
    ("upper", Some(1), |a| string(a.text(0)?.to_uppercase())),
    ("lower", Some(1), |a| string(a.text(0)?.to_lowercase())),
    ("contains", Some(2), |a| {
        Ok(Value::Bool(a.text(1)?.contains(a.text(0)?)))
    }),
    ("hasPrefix", Some(2), |a| {
        Ok(Value::Bool(a.text(1)?.starts_with(a.text(0)?)))
    }),
    ("hasSuffix", Some(2), |a| {
        Ok(Value::Bool(a.text(1)?.ends_with(a.text(0)?)))
    }),
    ("replace", Some(3), |a| {
        replace(a.text(2)?, a.text(0)?, a.text(1)?).and_then(string)
    }),
    ("repeat", Some(2), |a| {
        repeat(a.text(1)?, a.int(0)?).and_then(string)
    }),
    ("indent", Some(2), |a| indent(a).and_then(string)),
    ("nindent", Some(2), |a| string(format!("\n{}", indent(a)?))),
    ("trunc", Some(2), |a| {
        let (count, text) = (a.int(0)?, a.text(1)?);
        let kept = text.len().min(count.unsigned_abs() as usize);
        bytes(
            text,
            if count < 0 {
                text.len() - kept..text.len()
            } else {
                0..kept
            },
        )
    }),
    ("substr", Some(3), |a| {
        let (start, end, text) = (a.int(0)?, a.int(1)?, a.text(2)?);
        let end = usize::try_from(end).ok().filter(|end| *end <= text.len());
        let end = end
            .or((start >= 0).then_some(text.len()))
            .ok_or_else(failure)?;
        bytes(
            text,
            Some(start.max(0) as usize..end)
                .filter(|it| it.start <= end)
                .ok_or_else(failure)?,
        )
    }),
    ("splitList", Some(2), |a| list(split(a)?)),
    ("split", Some(2), |a| {
        map(split(a)?
            .enumerate()
            .map(|(at, part)| (format!("_{at}"), part)))
    }),
    ("b64enc", Some(1), |a| {
        string(BASE64.encode(a.text(0)?.as_bytes()))
    }),
    ("b64dec", Some(1), |a| {
        let decoded = BASE64
            .decode(a.text(0)?.as_bytes())
            .ok()
            .and_then(|it| String::from_utf8(it).ok());
        string(decoded.ok_or_else(|| unsupported("b64dec on what is not encoded text"))?)
    }),
    ("sha256sum", Some(1), |a| {
        string(HEXLOWER.encode(digest(&SHA256, a.text(0)?.as_bytes()).as_ref()))
    }),
    ("regexMatch", Some(2), |a| {
        Ok(Value::Bool(pattern(a)?.is_match(a.text(1)?)))
    }),
    ("regexFind", Some(2), |a| {
        string(pattern(a)?.find(a.text(1)?).map_or("", |it| it.as_str()))
    }),
    ("regexFindAll", Some(3), |a| {
        let most = usize::try_from(a.int(2)?).unwrap_or(usize::MAX);
        list(
            pattern(a)?
                .find_iter(a.text(1)?)
                .take(most)
                .map(|it| Value::String(it.as_str().into())),
        )
    }),
    ("regexReplaceAll", Some(3), |a| substitute(a, a.text(2)?)),
    ("regexReplaceAllLiteral", Some(3), |a| {
        substitute(a, &a.text(2)?.replace('$', "$$"))
    }),
];

/// A compiled pattern. A fleet's clusters share a few, so the latest are kept.
pub fn regex(pattern: &str) -> Option<Rc<Regex>> {
    const MOST_KEPT: usize = 32;
    const MOST_BYTES: usize = 1 << 20;
    thread_local! {
        static KEPT: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default();
    }
    KEPT.with_borrow_mut(|kept| {
        if kept.len() >= MOST_KEPT && !kept.contains_key(pattern) {
            kept.clear();
        }
        let compile = || {
            RegexBuilder::new(pattern)
                .size_limit(MOST_BYTES)
                .build()
                .ok()
                .map(Rc::new)
        };
        kept.entry(pattern.into()).or_insert_with(compile).clone()
    })
}

fn pattern(arguments: Arguments) -> Result<Rc<Regex>> {
    const STEPS_TO_COMPILE: usize = 500;
    budget::spend(STEPS_TO_COMPILE)?;
    regex(arguments.text(0)?).ok_or_else(|| unsupported("this regular expression"))
}

fn substitute(arguments: Arguments, replacement: &str) -> Result<Value> {
    let mut paid = Ok(());
    let replaced = pattern(arguments)?.replace_all(arguments.text(1)?, |found: &Captures| {
        let mut expanded = String::new();
        if paid.is_ok() {
            paid = budget::spend_bytes(
                replacement.len() + replacement.matches('$').count() * found[0].len(),
            );
        }
        if paid.is_ok() {
            found.expand(replacement, &mut expanded);
        }
        expanded
    });
    paid.and_then(|()| string(replaced))
}

fn replace(text: &str, old: &str, new: &str) -> Result<String> {
    budget::spend_bytes(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new))
}

fn repeat(text: &str, count: i64) -> Result<String> {
    let count = usize::try_from(count).map_err(|_| failure())?;
    budget::spend_bytes(count.saturating_mul(text.len().max(1)))?;
    Ok(text.repeat(count))
}

fn indent(arguments: Arguments) -> Result<String> {
    let pad = repeat(" ", arguments.int(0)?)?;
    Ok(format!(
        "{pad}{}",
        replace(arguments.text(1)?, "\n", &format!("\n{pad}"))?
    ))
}

fn bytes(text: &str, range: std::ops::Range<usize>) -> Result<Value> {
    string(
        text.get(range)
            .ok_or_else(|| unsupported("a cut within a character"))?,
    )
}

fn split(arguments: Arguments<'_>) -> Result<impl Iterator<Item = Value>> {
    let (separator, text) = (arguments.text(0)?, arguments.text(1)?);
    budget::spend(text.matches(separator).count())?;
    // With no separator, Rust gives an empty part at each end and Go does not.
    let parts = text
        .split(separator)
        .filter(|part| !separator.is_empty() || !part.is_empty());
    Ok(parts.map(|part| Value::String(part.into())))
}
