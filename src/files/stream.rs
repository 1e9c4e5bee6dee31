//! Reading a large file without holding its text. No place in it is known, so errors are vague.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::Parser;

use super::text::{FileText, decoded, name_of};
use super::{Content, Emit, MAX_DEPTH, Parsed, Visit, json, objects, yaml};

/// Visits the objects of a file of `size` bytes, and returns its lists.
pub fn each(path: &Path, size: u64, visit: Visit) -> Result<Vec<Value>> {
    let file = Arc::new(FileText::new(name_of(path), String::new()));
    let mut reader = decoded(File::open(path)?);
    let parse = |emit: Emit| {
        let start = reader.fill_buf()?;
        anyhow::ensure!(!start.contains(&0), "not a text file");
        match start.trim_ascii_start().first() {
            Some(b'{' | b'[') => json_documents(reader, emit),
            _ => yaml_documents(&file, usize::try_from(size)?, reader, emit),
        }
    };
    objects::each(&file, parse, visit)
}

fn yaml_documents(
    file: &FileText,
    size: usize,
    mut reader: impl BufRead,
    emit: Emit,
) -> Result<()> {
    let (mut line, mut at, mut outcome) = (String::new(), 0, Ok(0));
    let characters = std::iter::from_fn(|| {
        if at == line.len() && outcome.is_ok() {
            line.clear();
            outcome = reader.read_line(&mut line);
            at = line.len() - line.trim_start_matches('\u{feff}').len();
        }
        let next = line[at..].chars().next()?;
        at += next.len_utf8();
        Some(next)
    });
    let parser = Parser::new_from_iter_with_options(characters, yaml::options());
    let unplaced = |_, cause: &dyn fmt::Display| file.error(0, cause);
    yaml::build(
        parser,
        size,
        Content::SavedObjects,
        &unplaced,
        &mut |parsed| {
            emit(match parsed {
                Parsed::Item(_, value) => Parsed::Item(0, value),
                Parsed::Document(_, value) => Parsed::Document(0, value),
            })
        },
    )?;
    Ok(outcome.map(drop)?)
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
