//! Builds values from YAML events.
//!
//! A serde deserialiser cannot do this job: it holds a `List` whole, and differs from kubectl
//! on booleans, octal numbers and merge keys.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{
    BorrowedInput, Event, Marker, Options, Parser, ScalarStyle, Span, Tag,
};

use super::text::FileText;
use super::{Emit, Lists, MAX_DEPTH, Parsed, scalar};

/// Anchors and aliases may copy this much in any file, and more in proportion to its size.
const ALIAS_BYTES: usize = 32 << 20;
const ALIAS_BYTES_PER_BYTE: usize = 32;

/// The parser's settings that make it read as kubectl's does.
pub fn options() -> Options {
    let mut options = Options::default();
    options.emit_comments = false;
    options
}

pub fn is_well_formed(file: &FileText) -> bool {
    Parser::new_from_str_with_options(file.text(), options()).all(|event| event.is_ok())
}

pub fn parse(file: &FileText, lists: Lists, emit: Emit) -> Result<()> {
    let parser = Parser::new_from_str_with_options(file.text(), options());
    build(file, file.text().len(), parser, lists, emit)
}

/// Builds what `parser` reads from `size` bytes. `file` gives errors their place.
pub fn build<'a>(
    file: &FileText,
    size: usize,
    parser: Parser<'a, impl BorrowedInput<'a>>,
    lists: Lists,
    emit: Emit,
) -> Result<()> {
    let mut builder = Builder {
        file,
        parser,
        anchors: HashMap::new(),
        alias_budget: ALIAS_BYTES.saturating_add(ALIAS_BYTES_PER_BYTE.saturating_mul(size)),
        lists,
        emit,
        document_at: 0,
    };
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(()),
            (Event::DocumentEnd { .. }, _) => builder.anchors.clear(),
            (event, at) if event.is_node() => {
                builder.document_at = at;
                let value = builder.node(event, at, 0, lists)?;
                if !value.is_null() {
                    (builder.emit)(Parsed::Document(builder.document_at, value))?;
                }
            }
            _ => {}
        }
    }
}

struct Builder<'a, 'f, 'e, I: BorrowedInput<'a>> {
    file: &'f FileText,
    parser: Parser<'a, I>,
    anchors: HashMap<usize, (Value, Size)>,
    alias_budget: usize,
    lists: Lists,
    emit: Emit<'e>,
    document_at: usize,
}

impl<'a, I: BorrowedInput<'a>> Builder<'a, '_, '_, I> {
    fn next(&mut self) -> Result<(Event<'a>, usize)> {
        let offset = |marker: &Marker| marker.byte_offset().unwrap_or(marker.index());
        match self.parser.next() {
            Some(Ok((event, Span { start, .. }))) => Ok((event, offset(&start))),
            Some(Err(error)) => {
                let cause = format_args!("not valid YAML: {}", error.info());
                Err(self.file.error(offset(error.marker()), cause))
            }
            None => Err(self.file.error(usize::MAX, "the file ends too soon")),
        }
    }

    /// The value that starts with `event`. `lists` applies if it is a list.
    fn node(&mut self, event: Event<'a>, at: usize, depth: usize, lists: Lists) -> Result<Value> {
        self.check_depth(depth, at)?;
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => resolve(&value, style, tag.as_deref())
                .map_err(|cause| self.file.error(at, cause))?,
            Event::SequenceStart { .. } if anchor.is_some() && depth > 0 => {
                self.sequence(depth, Lists::Keep)?
            }
            Event::SequenceStart { .. } => self.sequence(depth, lists)?,
            Event::MappingStart { .. } => self.mapping(depth)?,
            Event::Alias { anchor_id, .. } => self.expand(anchor_id, at, depth)?,
            _ => return Err(self.file.error(at, "not valid YAML: expected a value")),
        };
        if let Some(anchor) = anchor {
            let size = Size::of(&value);
            self.spend(size, at)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize, lists: Lists) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                return Ok(Value::Array(items));
            }
            let item = self.node(event, at, depth + 1, Lists::Keep)?;
            match lists {
                Lists::Split => (self.emit)(Parsed::Item(at, item))?,
                Lists::Keep => items.push(item),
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
            // Dumps that were joined with `>>` have no `---` between them.
            if (depth, key.as_str(), self.lists) == (0, "apiVersion", Lists::Split)
                && ["apiVersion", "kind", "metadata"]
                    .iter()
                    .all(|key| fields.contains_key(*key))
            {
                let at = std::mem::replace(&mut self.document_at, key_at);
                (self.emit)(Parsed::Document(at, std::mem::take(&mut fields).into()))?;
            }
            let lists = match (depth, key.as_str()) {
                (0, "items") => self.lists,
                _ => Lists::Keep,
            };
            let (event, at) = self.next()?;
            let value = self.node(event, at, depth + 1, lists)?;
            if merges {
                merge(&mut fields, value).map_err(|cause| self.file.error(key_at, cause))?;
            } else {
                fields.insert(key, value);
            }
        }
    }

    fn key(&mut self, event: Event<'a>, at: usize, depth: usize) -> Result<String> {
        let cause = match self.node(event, at, depth + 1, Lists::Keep)? {
            Value::String(key) => return Ok(key),
            key @ (Value::Bool(_) | Value::Number(_)) => return Ok(key.to_string()),
            Value::Object(_) => "a key cannot be a mapping: is this a template yet to be rendered?",
            Value::Array(_) => "a key cannot be a list",
            Value::Null => "a key cannot be null",
        };
        Err(self.file.error(at, cause))
    }

    fn expand(&mut self, anchor: usize, at: usize, depth: usize) -> Result<Value> {
        let Some(&(_, size)) = self.anchors.get(&anchor) else {
            return Err(self.file.error(at, "this alias is inside its own anchor"));
        };
        self.check_depth(depth + size.depth, at)?;
        self.spend(size, at)?;
        Ok(self.anchors[&anchor].0.clone())
    }

    fn check_depth(&self, depth: usize, at: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            let cause = format_args!("nested more than {MAX_DEPTH} levels deep");
            return Err(self.file.error(at, cause));
        }
        Ok(())
    }

    fn spend(&mut self, size: Size, at: usize) -> Result<()> {
        self.alias_budget = self.alias_budget.checked_sub(size.bytes).ok_or_else(|| {
            let mib = ALIAS_BYTES >> 20;
            let cause = format_args!(
                "aliases expand to more than {mib} MiB plus {ALIAS_BYTES_PER_BYTE} times the file's size"
            );
            self.file.error(at, cause)
        })?;
        Ok(())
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
    depth: usize,
}

impl Size {
    fn of(value: &Value) -> Self {
        let own = Self {
            bytes: size_of::<Value>() + value.as_str().map_or(0, str::len),
            depth: 0,
        };
        let add = |sum: Self, key: &str, child: &Value| {
            let child = Self::of(child);
            Self {
                bytes: sum.bytes + key.len() + child.bytes,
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
