//! Reading a large file without holding its text. No place in it is known, so errors are vague.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, thread};

use anyhow::{Result, anyhow};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::Parser;

use super::text::{FileText, decoded, name_of};
use super::{Content, Emit, MAX_DEPTH, Parsed, Visit, json, objects, yaml};

const PIECE_BYTES: usize = 256 << 10;
/// One thread turns all objects into facts, and keeps up with no more parsers than this.
const MOST_THREADS: usize = 4;
/// Makes a document of the rest of a `List`.
const LIST_HEAD: &str = "apiVersion: v1\nkind: List\nmetadata: {}\nitems:\n";

/// Visits the objects of a file, and returns its lists.
pub fn each(path: &Path, visit: Visit) -> Result<Vec<Value>> {
    let file = Arc::new(FileText::new(name_of(path), String::new()));
    let mut reader = decoded(File::open(path)?);
    let parse = |emit: Emit| {
        let start = reader.fill_buf()?;
        anyhow::ensure!(!start.contains(&0), "not a text file");
        match start.trim_ascii_start().first() {
            Some(b'{' | b'[') => json_documents(reader, emit),
            _ => yaml_documents(reader, emit),
        }
    };
    objects::each(&file, parse, visit)
}

/// Parses pieces of the text on every core, and hands on what they hold in order.
fn yaml_documents(reader: impl BufRead, emit: Emit) -> Result<()> {
    let ahead = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    let (mut pieces, mut parsing) = (Pieces::new(reader), VecDeque::new());
    loop {
        while parsing.len() <= ahead
            && let Some(piece) = pieces.next()?
        {
            parsing.push_back(thread::Builder::new().spawn(move || parse_piece(&piece))?);
        }
        let Some(oldest) = parsing.pop_front() else {
            return Ok(());
        };
        let parsed = oldest.join().unwrap_or_else(|panic| resume_unwind(panic));
        parsed?.into_iter().try_for_each(&mut *emit)?;
    }
}

fn parse_piece(text: &str) -> Result<Vec<Parsed>> {
    let (parser, mut all) = (
        Parser::new_from_str_with_options(text, yaml::options()),
        Vec::new(),
    );
    let unplaced = |_, cause: &dyn fmt::Display| anyhow!("{cause}");
    yaml::build(
        parser,
        text.len(),
        Content::SavedObjects,
        &unplaced,
        &mut |parsed| {
            all.push(match parsed {
                Parsed::Item(_, value) => Parsed::Item(0, value),
                Parsed::Document(_, value) => Parsed::Document(0, value),
            });
            Ok(())
        },
    )?;
    Ok(all)
}

/// Cuts YAML before a `---` or an entry of `items`. A cut that parts an alias from its anchor, or
/// that falls inside quotes, gives a piece that does not parse.
struct Pieces<R> {
    reader: R,
    /// The start of the next piece.
    text: String,
    /// Within `items`: what the line of an entry starts with, which is empty before the first.
    entry_start: Option<String>,
}

impl<R: BufRead> Pieces<R> {
    fn new(reader: R) -> Self {
        Self {
            reader,
            text: String::new(),
            entry_start: None,
        }
    }

    fn next(&mut self) -> Result<Option<String>> {
        let mut line = String::new();
        loop {
            line.clear();
            if self.reader.read_line(&mut line)? == 0 {
                return Ok(Some(std::mem::take(&mut self.text)).filter(|text| !text.is_empty()));
            }
            let line = line.trim_start_matches('\u{feff}');
            match self
                .head_before(line)
                .filter(|_| self.text.len() >= PIECE_BYTES)
            {
                Some(head) => {
                    return Ok(Some(std::mem::replace(
                        &mut self.text,
                        [head, line].concat(),
                    )));
                }
                None => self.text.push_str(line),
            }
        }
    }

    /// What a piece that starts with `line` needs before it, if one can start there.
    fn head_before(&mut self, line: &str) -> Option<&'static str> {
        match &mut self.entry_start {
            Some(start) if start.is_empty() => {
                let indent = line.len() - line.trim_start_matches(' ').len();
                let is_entry = line[indent..].starts_with("- ");
                self.entry_start = is_entry.then(|| line[..indent + 2].to_owned());
                None
            }
            Some(start) if line.starts_with(start.as_str()) => Some(LIST_HEAD),
            _ if line.starts_with([' ', '#', '\r', '\n']) => None,
            _ => {
                self.entry_start = (line.trim_end() == "items:").then(String::new);
                (line.trim_end() == "---").then_some("")
            }
        }
    }
}

fn json_documents(reader: impl BufRead, emit: Emit) -> Result<()> {
    // `serde_json` takes a byte at a time, which is quick only from a `BufReader` itself.
    let mut documents = serde_json::Deserializer::from_reader(BufReader::new(reader));
    while documents.end().is_err() {
        let document = ItemSplitter(emit).deserialize(&mut documents)?;
        emit(Parsed::Document(0, document))?;
    }
    Ok(())
}

/// Hands on the entries of a list, or of a document's `items`, and returns what is left.
struct ItemSplitter<'a>(Emit<'a>);

fn normalised<E: Error>(mut value: Value) -> Result<Value, E> {
    match json::normalise(&mut value) > MAX_DEPTH {
        true => Err(E::custom("nested too deeply")),
        false => Ok(value),
    }
}

impl<'de> DeserializeSeed<'de> for ItemSplitter<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ItemSplitter<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        while let Some(item) = entries.next_element()? {
            (self.0)(Parsed::Item(0, normalised(item)?)).map_err(A::Error::custom)?;
        }
        Ok(Value::Array(Vec::new()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = match key.as_str() {
                "items" => entries.next_value_seed(ItemSplitter(self.0))?,
                _ => normalised(entries.next_value()?)?,
            };
            fields.insert(key, value);
        }
        Ok(Value::Object(fields))
    }
}
