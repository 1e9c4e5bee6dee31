//! Changed fields as words.

use serde_json::Value;

use super::message::Line;
use crate::engine::change::FieldChange;
use crate::engine::model::text::{list, shorten};
use crate::engine::profile::{FieldPath, Step};

const LONGEST_PATH: usize = 200;
const LONGEST_IN_HEADLINE: usize = 50;
const LONGEST_VALUE: usize = 140;
/// How much of two long texts' common start is kept.
const CONTEXT: usize = 30;

/// `spec.replicas`, or `spec.a, spec.b and 3 more`.
pub fn names(fields: &[&FieldChange]) -> String {
    // A headline is short of room, and an entry's key says enough about where it is.
    let brief = |field: &&FieldChange| {
        let (whole, steps) = (path(&field.path), &field.path.0);
        match steps
            .iter()
            .position(|step| matches!(step, Step::Entry { key: Some(_), .. }))
        {
            Some(entry @ 1..) if whole.len() > LONGEST_IN_HEADLINE => {
                path(&FieldPath(steps[entry - 1..].to_vec()))
            }
            _ => whole,
        }
    };
    list(fields.iter().map(brief), 2)
}

/// The field with its old and new value, and where that value comes from.
pub(super) fn word(field: &FieldChange, lines: &mut Vec<Line>) {
    let hint = field.hint.as_ref().map(|hint| format!("  ({hint})"));
    let texts = [line(field)].into_iter().chain(hint);
    lines.extend(texts.map(|text| Line::new("You changed", text)));
}

fn path(path: &FieldPath) -> String {
    shorten(&path.to_string(), LONGEST_PATH).into_owned()
}

fn line(field: &FieldChange) -> String {
    // As JSON, so that " " and "" and "3" and 3 can be told apart.
    let show = |value: &Option<Value>| match value {
        None => "(unset)".to_owned(),
        Some(_) if field.secret => "(hidden)".to_owned(),
        Some(value) => value.to_string(),
    };
    let (old, new) = (show(&field.old), show(&field.new));
    let common = old
        .chars()
        .zip(new.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let skipped = if old.len().max(new.len()) > LONGEST_VALUE {
        common.saturating_sub(CONTEXT)
    } else {
        0
    };
    let window = |text: String| match skipped {
        0 => shorten(&text, LONGEST_VALUE).into_owned(),
        _ => format!(
            "...{}",
            shorten(
                &text.chars().skip(skipped).collect::<String>(),
                LONGEST_VALUE
            )
        ),
    };
    [&path(&field.path), ": ", &window(old), " -> ", &window(new)].concat()
}
