//! Reading objects from files, folders and standard input, as kubectl reads them.
//!
//! ```text
//! paths ─walk─▶ files ─source─▶ text ─json or yaml─▶ nodes ─▶ objects ─locate─▶ line and column
//! ```
//!
//! A `List` is never built whole: its items are handed on one at a time.

mod json;
mod locate;
mod policies;
mod scalar;
mod source;
mod state;
#[cfg(test)]
mod tests;
mod walk;
mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

pub use policies::read_policies;
pub use source::Place;
use source::Source;
pub use state::read_state;

/// How deeply a document may nest.
const MAX_DEPTH: usize = 100;

/// A Kubernetes object, with an `apiVersion` and a `kind`, and where it was read.
pub struct Object {
    pub value: Value,
    pub origin: Origin,
}

/// Where an object starts. It keeps the text of its file in memory.
#[derive(Clone)]
pub struct Origin {
    source: Arc<Source>,
    offset: usize,
}

impl Origin {
    /// The place of a field, given as keys and list indexes. For a field that is not
    /// written out, it is the place of its nearest ancestor that is.
    pub fn locate(&self, path: &[impl AsRef<str>]) -> Place {
        let span = locate::field(self.source.text(), self.offset, path);
        self.source.place(span)
    }

    /// The object's first line.
    pub fn start(&self) -> Place {
        self.source.place(self.offset..self.offset)
    }
}

/// The text of every file under some paths. `-` is standard input.
struct Texts(Vec<(String, Vec<Arc<Source>>)>);

impl Texts {
    fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| {
            let files = walk::files(path)?;
            let sources = files.iter().map(|file| Source::read(file).map(Arc::new));
            Ok((source::name_of(path), sources.collect::<Result<_>>()?))
        };
        paths.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Whether some file has all these words in it. It is far quicker than parsing.
    fn mention(&self, words: &[&str]) -> bool {
        let mut sources = self.0.iter().flat_map(|(_, sources)| sources);
        sources.any(|source| words.iter().all(|word| source.text().contains(word)))
    }

    /// Calls `visit` with each object, in order.
    ///
    /// A path with nothing in it is an error, but an empty `List` is not: it describes an empty cluster.
    fn each(&self, mut visit: impl FnMut(Object) -> Result<()>) -> Result<()> {
        for (name, sources) in &self.0 {
            let mut found = false;
            for source in sources {
                found |= objects(source, &mut visit)?;
            }
            if !found {
                bail!("{name}: no objects found");
            }
        }
        Ok(())
    }
}

/// Every object under `paths`, in order. Each path must hold at least one.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Object>> {
    let mut all = Vec::new();
    for path in paths {
        let before = all.len();
        Texts::read(std::slice::from_ref(path))?.each(|object| {
            all.push(object);
            Ok(())
        })?;
        if all.len() == before {
            bail!("{}: no objects found", source::name_of(path));
        }
    }
    Ok(all)
}

/// The one JSON or YAML document in a file that does not hold Kubernetes objects.
pub fn read_value(path: &Path) -> Result<Value> {
    only_document(&Source::read(path)?)
}

/// The text of a file that is neither JSON nor YAML, such as a log.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(Source::read(path)?.text().to_owned())
}

fn only_document(source: &Source) -> Result<Value> {
    let mut found = None;
    parse(source, Lists::Keep, &mut |node| {
        let (Node::Document(offset, value) | Node::Item(offset, value)) = node;
        match found.replace(value) {
            Some(_) => Err(source.error(offset, "expected one document, but this is a second")),
            None => Ok(()),
        }
    })?;
    found.ok_or_else(|| anyhow::anyhow!("{}: the file is empty", source.name()))
}

/// What a parser hands on, with its offset in the text.
enum Node {
    /// An entry of a list, which comes before the document that holds it.
    Item(usize, Value),
    /// A document that is not empty, without the entries that were handed on already.
    Document(usize, Value),
}

/// Whether a document's `items`, or a document that is itself a list, is handed on entry by entry.
#[derive(Clone, Copy, PartialEq)]
enum Lists {
    Split,
    Keep,
}

type Emit<'a> = &'a mut dyn FnMut(Node) -> Result<()>;

fn parse(source: &Source, lists: Lists, emit: Emit) -> Result<()> {
    match json::documents(source) {
        Some(Ok(documents)) => json::parse(source, &documents, lists, emit),
        // Flow-style YAML starts with a brace too. If it is neither, JSON's complaint is the clearer.
        Some(Err(not_json)) if !yaml::is_well_formed(source) => Err(not_json),
        Some(Err(_)) | None => yaml::parse(source, lists, emit),
    }
}

/// Visits the objects of one file, and says whether it held any document.
fn objects(source: &Arc<Source>, visit: &mut dyn FnMut(Object) -> Result<()>) -> Result<bool> {
    let mut found = false;
    // The items of a typed list take their kind from it, and it may come after them.
    let mut kindless = Vec::new();
    parse(source, Lists::Split, &mut |node| match node {
        Node::Item(offset, value) if value.get("kind").is_none() => {
            kindless.push((offset, value));
            Ok(())
        }
        Node::Item(offset, value) => unfold(source, offset, value, visit),
        Node::Document(offset, document) => {
            found = true;
            for (offset, item) in kindless.drain(..) {
                unfold(source, offset, typed_by(&document, item), visit)?;
            }
            if document.is_array() {
                return Ok(());
            }
            unfold(source, offset, document, visit)
        }
    })?;
    Ok(found)
}

/// Visits an object, or each object in a list.
fn unfold(
    source: &Arc<Source>,
    offset: usize,
    mut value: Value,
    visit: &mut dyn FnMut(Object) -> Result<()>,
) -> Result<()> {
    let Some(fields) = value.as_object_mut() else {
        let hint = match value.as_str() {
            Some(text) if text.contains(":\u{a0}") => {
                ": a colon here is followed by a no-break space"
            }
            Some(text) if text.starts_with("//") => ": JSON has no comments",
            _ => "",
        };
        let cause = format_args!("expected an object with apiVersion and kind{hint}");
        return Err(source.error(offset, cause));
    };
    if let Some(items) = take_items(fields) {
        return items
            .into_iter()
            .try_for_each(|item| unfold(source, offset, typed_by(&value, item), visit));
    }
    for key in ["apiVersion", "kind"] {
        if value[key].as_str().is_none_or(str::is_empty) {
            return Err(source.error(offset, format_args!("this object has no {key}")));
        }
    }
    let source = Arc::clone(source);
    let origin = Origin { source, offset };
    visit(Object { value, origin })
}

fn take_items(fields: &mut Map<String, Value>) -> Option<Vec<Value>> {
    let kind = fields.get("kind").and_then(Value::as_str);
    let named_list = kind.is_some_and(|kind| kind.ends_with("List"));
    match fields.get_mut("items")? {
        Value::Array(items) => Some(std::mem::take(items)),
        Value::Null if named_list => Some(Vec::new()),
        _ => None,
    }
}

/// Gives an item of a `MachineList` the kind `Machine`, if it has none.
fn typed_by(list: &Value, mut item: Value) -> Value {
    let kind = list["kind"].as_str().and_then(|k| k.strip_suffix("List"));
    if let (Some(kind), Some(fields)) = (kind.filter(|k| !k.is_empty()), item.as_object_mut()) {
        fields.entry("kind").or_insert_with(|| kind.into());
        let version = || list["apiVersion"].clone();
        fields.entry("apiVersion").or_insert_with(version);
    }
    item
}
