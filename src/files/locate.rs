//! Finds a field in the text of an object.
//!
//! Few fields are ever asked for, so no positions are kept: the one object is parsed again.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, Span};

use super::yaml;

/// The bytes of the field at `path`, key and value, in the object that starts at `offset`.
pub fn field(text: &str, offset: usize, path: &[impl AsRef<str>]) -> Range<usize> {
    let object = &text[offset..];
    // Block style needs the first line at its own column, and without a list's dash.
    let indent = if object.starts_with('{') {
        0
    } else {
        offset - text[..offset].rfind(['\r', '\n']).map_or(0, |at| at + 1)
    };
    let mut options = yaml::options();
    options.emit_unresolved_aliases = true;
    let characters = std::iter::repeat_n(' ', indent).chain(object.chars());
    // What follows the object may not parse from here, and does not matter.
    let mut events = Parser::new_from_iter_with_options(characters, options)
        .map_while(Result::ok)
        .skip_while(|(event, _)| !event.is_node());

    let path: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
    let found = events
        .next()
        .and_then(|(first, _)| search(&first, &mut events, &path))
        .unwrap_or(0..0);
    let byte = |index: usize| {
        let character = object.char_indices().nth(index.saturating_sub(indent));
        offset + character.map_or(object.len(), |(at, _)| at)
    };
    byte(found.start)..byte(found.end)
}

/// Reads the rest of the node that `first` opens, and returns the deepest part of `path` in it.
fn search<'a>(
    first: &Event<'a>,
    events: &mut impl Iterator<Item = (Event<'a>, Span)>,
    path: &[&str],
) -> Option<Range<usize>> {
    let is_mapping = match first {
        Event::MappingStart { .. } => true,
        Event::SequenceStart { .. } => false,
        _ => return None,
    };
    let (mut found, mut merge_key) = (None, None);
    for index in 0.. {
        let Some((head, head_span)) = events.next().filter(|(event, _)| event.is_node()) else {
            break;
        };
        let (name, (value, value_span)) = if is_mapping {
            let name = head.scalar().map(|(key, _)| key.to_owned());
            let Some(value) = events.next() else { break };
            (name.unwrap_or_default(), value)
        } else {
            (index.to_string(), (head, head_span))
        };
        let end = head_span.end.index().max(value_span.end.index());
        let entry = head_span.start.index()..end;
        let rest = path.split_first().filter(|(step, _)| **step == name);
        let deeper = search(&value, events, rest.map_or(&[], |(_, rest)| rest));
        if rest.is_some() {
            found = deeper.or(Some(entry));
        } else if name == "<<" && !path.is_empty() {
            merge_key = Some(entry);
        }
    }
    found.or(merge_key)
}
