//! YAML as Go reads it, and so as kubectl and Cluster API do.
//!
//! A serde deserialiser cannot do this job: it holds a `List` whole, and differs from Go
//! on booleans, octal numbers and merge keys.

pub mod scalar;

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Display;

use anyhow::{Error, Result, anyhow};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{
    BorrowedInput, Event, Marker, Options, Parser, ScalarStyle, Span, Tag,
};

use super::budget::{Budget, MAP_BYTES, OverBudget, footprint_of_text};

/// How deeply a document may nest.
pub const MAX_DEPTH: usize = 100;
/// Anchors and aliases may copy this much in any file, and more in proportion to its size.
const ALIAS_BYTES: usize = 32 << 20;
const ALIAS_BYTES_PER_BYTE: usize = 32;
/// Every object has each of these keys once.
const IDENTITY: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// What a parser hands on, with its offset in the text.
pub enum Parsed {
    /// An entry of a list, which comes before the document that holds it.
    Item(usize, Value),
    /// A document that is not empty, without the entries that were handed on already.
    Document(usize, Value),
}

pub type Emit<'a> = &'a mut dyn FnMut(Parsed) -> Result<()>;

/// What a text holds. Of objects, a document's `items`, or a document that is itself a list, is
/// handed on entry by entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Values,
    /// Objects to apply. Two with no `---` between them are an error.
    Manifests,
    /// Objects that were saved, perhaps with `>>`, which puts no `---` between them.
    SavedObjects,
}

/// The parser's settings that make it read as Go's does.
pub fn options() -> Options {
    let mut options = Options::default();
    options.emit_comments = false;
    options
}

/// The first document of a text that is part of this program.
pub fn value(text: &str) -> Option<Value> {
    output(text, &Budget::unlimited()).ok()?
}

/// The first document of a template's output, which is null if there is none. `None` if it is not YAML.
pub fn output(text: &str, budget: &Budget) -> Result<Option<Value>, OverBudget> {
    // Nearly every `enabledIf` gives this.
    if text == "true" {
        return Ok(Some(true.into()));
    }
    budget.work(100 + 3 * text.len())?;
    budget.hold(footprint_of_text(text))?;
    let mut options = options();
    // kubectl ends a file's last line, and Cluster API does not end a template's.
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    let (mut over_budget, failed_at) = (Ok(()), Cell::new(0));
    let mut builder = Builder {
        error: &|at, _| {
            failed_at.set(at);
            anyhow!("not valid YAML")
        },
        parser: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        pay_for_copy: &mut |size| {
            over_budget = budget.hold(4 * size.bytes + MAP_BYTES * size.maps);
            over_budget.is_ok()
        },
        content: Content::Values,
        emit: &mut |_| Ok(()),
        document_at: 0,
    };
    let first = loop {
        match builder.next() {
            Ok((event, at)) if event.is_node() => break builder.node(event, at, 0, false).ok(),
            Ok((Event::StreamEnd { .. }, _)) => break Some(Value::Null),
            Ok(_) => {}
            Err(_) => break None,
        }
    };
    over_budget?;
    match text.split_at_checked(failed_at.get()) {
        // Go needs no space between a closing quote or bracket and a comment.
        Some((before, comment))
            if first.is_none()
                && comment.starts_with('#')
                && before.ends_with(['"', '\'', ']', '}']) =>
        {
            budget.work(100_000)?;
            output(&format!("{before} {comment}"), budget)
        }
        _ => Ok(first),
    }
}

/// Builds what `parser` reads from `size` bytes. `error` words a cause at an offset.
pub fn build<'a>(
    parser: Parser<'a, impl BorrowedInput<'a>>,
    size: usize,
    content: Content,
    error: &dyn Fn(usize, &dyn Display) -> Error,
    emit: Emit,
) -> Result<()> {
    let mut left = ALIAS_BYTES.saturating_add(ALIAS_BYTES_PER_BYTE.saturating_mul(size));
    let mut builder = Builder {
        error,
        parser,
        anchors: HashMap::new(),
        pay_for_copy: &mut |size| {
            left.checked_sub(size.bytes)
                .map(|rest| left = rest)
                .is_some()
        },
        content,
        emit,
        document_at: 0,
    };
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(()),
            (Event::DocumentEnd { .. }, _) => builder.anchors.clear(),
            (event, at) if event.is_node() => {
                builder.document_at = at;
                let value = builder.node(event, at, 0, content != Content::Values)?;
                if !value.is_null() {
                    (builder.emit)(Parsed::Document(builder.document_at, value))?;
                }
            }
            _ => {}
        }
    }
}

struct Builder<'a, 'f, 'e, I: BorrowedInput<'a>> {
    error: &'f dyn Fn(usize, &dyn Display) -> Error,
    parser: Parser<'a, I>,
    anchors: HashMap<usize, (Value, Size)>,
    /// Whether an anchor or an alias may make a copy of this size.
    pay_for_copy: &'e mut dyn FnMut(Size) -> bool,
    content: Content,
    emit: Emit<'e>,
    document_at: usize,
}

impl<'a, I: BorrowedInput<'a>> Builder<'a, '_, '_, I> {
    fn error(&self, at: usize, cause: impl Display) -> Error {
        (self.error)(at, &cause)
    }

    fn next(&mut self) -> Result<(Event<'a>, usize)> {
        let offset = |marker: &Marker| marker.byte_offset().unwrap_or(marker.index());
        match self.parser.next() {
            Some(Ok((event, Span { start, .. }))) => Ok((event, offset(&start))),
            Some(Err(error)) => {
                let cause = format_args!("not valid YAML: {}", error.info());
                Err(self.error(offset(error.marker()), cause))
            }
            None => Err(self.error(usize::MAX, "the file ends too soon")),
        }
    }

    /// The value that starts with `event`. If it is a list, `splits` hands on its entries.
    fn node(&mut self, event: Event<'a>, at: usize, depth: usize, splits: bool) -> Result<Value> {
        self.check_depth(depth, at)?;
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => resolve(&value, style, tag.as_deref()).map_err(|cause| self.error(at, cause))?,
            Event::SequenceStart { .. } if anchor.is_some() && depth > 0 => {
                self.sequence(depth, false)?
            }
            Event::SequenceStart { .. } => self.sequence(depth, splits)?,
            Event::MappingStart { .. } => self.mapping(depth)?,
            Event::Alias { anchor_id, .. } => self.expand(anchor_id, at, depth)?,
            _ => return Err(self.error(at, "not valid YAML: expected a value")),
        };
        if let Some(anchor) = anchor {
            let size = Size::of(&value);
            self.spend(size, at)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize, splits: bool) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                return Ok(Value::Array(items));
            }
            let item = self.node(event, at, depth + 1, false)?;
            match splits {
                true => (self.emit)(Parsed::Item(at, item))?,
                false => items.push(item),
            }
        }
    }

    /// The last of two equal keys wins, even if it comes from a merge.
    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut fields = Map::new();
        loop {
            let (event, key_at) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                return Ok(Value::Object(fields));
            }
            let merges = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.key(event, key_at, depth)?;
            if depth == 0
                && IDENTITY.contains(&key.as_str())
                && IDENTITY.iter().all(|key| fields.contains_key(*key))
            {
                self.second_object(&key, key_at, &mut fields)?;
            }
            let splits = depth == 0 && key == "items" && self.content != Content::Values;
            let (event, at) = self.next()?;
            let value = self.node(event, at, depth + 1, splits)?;
            if merges {
                merge(&mut fields, value).map_err(|cause| self.error(key_at, cause))?;
            } else {
                fields.insert(key, value);
            }
        }
    }

    /// `key` comes again in a document whose `fields` are a whole object already.
    fn second_object(
        &mut self,
        key: &str,
        at: usize,
        fields: &mut Map<String, Value>,
    ) -> Result<()> {
        match self.content {
            Content::Manifests => {
                let cause = format_args!(
                    "{key} comes a second time, so a `---` seems to be lost: kubectl would apply \
                     only the last object of this document, and a prune would delete the others"
                );
                Err(self.error(at, cause))
            }
            Content::SavedObjects if key == "apiVersion" => {
                let start = std::mem::replace(&mut self.document_at, at);
                (self.emit)(Parsed::Document(start, std::mem::take(fields).into()))
            }
            _ => Ok(()),
        }
    }

    fn key(&mut self, event: Event<'a>, at: usize, depth: usize) -> Result<String> {
        let cause = match self.node(event, at, depth + 1, false)? {
            Value::String(key) => return Ok(key),
            key @ (Value::Bool(_) | Value::Number(_)) => return Ok(key.to_string()),
            Value::Object(_) => "a key cannot be a mapping: is this a template yet to be rendered?",
            Value::Array(_) => "a key cannot be a list",
            Value::Null => "a key cannot be null",
        };
        Err(self.error(at, cause))
    }

    fn expand(&mut self, anchor: usize, at: usize, depth: usize) -> Result<Value> {
        let Some(&(_, size)) = self.anchors.get(&anchor) else {
            return Err(self.error(at, "this alias is inside its own anchor"));
        };
        self.check_depth(depth + size.depth, at)?;
        self.spend(size, at)?;
        Ok(self.anchors[&anchor].0.clone())
    }

    fn check_depth(&self, depth: usize, at: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            let cause = format_args!("nested more than {MAX_DEPTH} levels deep");
            return Err(self.error(at, cause));
        }
        Ok(())
    }

    fn spend(&mut self, size: Size, at: usize) -> Result<()> {
        (self.pay_for_copy)(size).then_some(()).ok_or_else(|| {
            let mib = ALIAS_BYTES >> 20;
            let cause = format_args!(
                "aliases expand to more than {mib} MiB plus {ALIAS_BYTES_PER_BYTE} times the file's size"
            );
            self.error(at, cause)
        })
    }
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, String> {
    match (tag, style) {
        (Some(tag), _) => match tag.suffix_in_namespace("tag:yaml.org,2002:") {
            Some(name) => scalar::tagged(&name, text),
            None => Ok(text.into()),
        },
        (None, ScalarStyle::Plain { .. }) => scalar::plain(text),
        (None, _) => Ok(text.into()),
    }
}

/// In `<<: [*a, *b]`, `a` wins.
fn merge(fields: &mut Map<String, Value>, merged: Value) -> Result<(), &'static str> {
    let sources = match merged {
        Value::Array(sources) => sources,
        source => vec![source],
    };
    for source in sources.into_iter().rev() {
        let Value::Object(source) = source else {
            return Err("`<<` takes a mapping, or a list of mappings");
        };
        fields.extend(source);
    }
    Ok(())
}

/// About what a copy of a value costs.
#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    /// Each takes far more room than its fields do.
    maps: usize,
    depth: usize,
}

impl Size {
    fn of(value: &Value) -> Self {
        let own = Self {
            bytes: size_of::<Value>() + value.as_str().map_or(0, str::len),
            maps: usize::from(value.is_object()),
            depth: 0,
        };
        let add = |sum: Self, key: &str, child: &Value| {
            let child = Self::of(child);
            Self {
                bytes: sum.bytes + key.len() + child.bytes,
                maps: sum.maps + child.maps,
                depth: sum.depth.max(child.depth + 1),
            }
        };
        match value {
            Value::Array(items) => items.iter().fold(own, |sum, item| add(sum, "", item)),
            Value::Object(fields) => fields.iter().fold(own, |sum, (k, v)| add(sum, k, v)),
            _ => own,
        }
    }
}
