//! Small pieces of wording, and the escapes that keep users' text harmless.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use jiff::SignedDuration;

use super::ObjectId;

/// `text` on one line, with whatever a terminal would obey or hide written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\t' => shown.push_str("\\t"),
            c if is_invisible(c) => shown.extend(format!("\\u{:04x}", u32::from(c)).chars()),
            c => shown.push(c),
        }
    }
    shown.into()
}

fn is_invisible(c: char) -> bool {
    let formatting = matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_control() || formatting || (c.is_whitespace() && c != ' ')
}

/// At most `limit` characters, with `...` standing for what was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().count() <= limit {
        return text.into();
    }
    text.chars()
        .take(limit.saturating_sub(3))
        .chain("...".chars())
        .collect()
}

/// Flux deletes and recreates an object whose error says `is immutable` or `immutable field`.
/// This spells the space in those phrases as an escape, wherever they came from.
pub fn defuse(text: String) -> String {
    const WORD: &str = "immutable";
    // Most messages do not hold the word at all.
    if !text.contains("mmutable") && !text.contains("MMUTABLE") {
        return text;
    }
    let lower = text.to_ascii_lowercase();
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&lower[..at], &lower[at + c.len_utf8()..]);
        let joins_phrase = before.ends_with("is") && after.starts_with(WORD)
            || before.ends_with(WORD) && after.starts_with("field");
        if c.is_whitespace() && joins_phrase {
            safe.push_str("\\u0020");
        } else {
            safe.push(c);
        }
    }
    safe
}

/// One word of a POSIX shell command.
pub fn shell_quote(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,+@".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// An object as arguments for `kubectl` or `upgrade-guard`. The group is spelled out because
/// kubectl silently picks one of several kinds with the same name.
pub fn target(id: &ObjectId) -> String {
    let dot = if id.kind.group.is_empty() { "" } else { "." };
    let object = [
        &id.kind.kind.to_ascii_lowercase(),
        dot,
        &id.kind.group,
        "/",
        &id.name,
    ]
    .concat();
    match id.namespace.as_str() {
        "" => shell_quote(&object).into_owned(),
        namespace => [&shell_quote(&object), " -n ", &shell_quote(namespace)].concat(),
    }
}

/// A length of time in its two largest units: `28s`, `42m`, `1h24m`, `3d2h`.
pub fn duration(length: SignedDuration) -> String {
    let seconds = length.as_secs().max(0);
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, 0) => format!("{hours}h"),
        (0, hours, minutes) => format!("{hours}h{minutes}m"),
        (days, 0, _) => format!("{days}d"),
        (days, hours, _) => format!("{days}d{hours}h"),
    }
}

/// `a`, `a and b`, `a, b and c`; past `most` items, `a, b and 7 more`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<T> = items.by_ref().take(most).collect();
    let more = items.count();
    let mut text = String::new();
    for (at, item) in shown.iter().enumerate() {
        let joint = match at {
            0 => "",
            _ if more == 0 && at + 1 == shown.len() => " and ",
            _ => ", ",
        };
        // Writing to a String cannot fail.
        let _ = write!(text, "{joint}{item}");
    }
    if more > 0 {
        let _ = write!(text, " and {more} more");
    }
    text
}

/// `1 node`, `2 nodes`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(
            printable("a\x1b[2J\n\u{202e}\u{a0}é"),
            "a\\u001b[2J\\n\\u202e\\u00a0é"
        );
    }

    #[test]
    fn the_phrases_that_make_flux_delete_are_broken_up() {
        assert_eq!(
            defuse("this immutable field".into()),
            "this\\u0020immutable\\u0020field"
        );
        assert_eq!(
            defuse("[immutable-change] é".into()),
            "[immutable-change] é"
        );
    }

    #[test]
    fn durations_keep_two_units() {
        let shown =
            [-5, 28, 2520, 5040, 7200, 266_400].map(|s| duration(SignedDuration::from_secs(s)));
        assert_eq!(shown, ["0s", "28s", "42m", "1h24m", "2h", "3d2h"]);
    }

    #[test]
    fn long_lists_end_in_a_count() {
        assert_eq!(list(["a", "b", "c"], 3), "a, b and c");
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
