//! Reading objects from files, folders and standard input, as kubectl reads them.
//!
//! ```text
//! paths ─inputs─▶ files ─text─▶ text ─json or yaml─▶ documents ─objects─▶ objects
//!                   └──────────stream, if large─────────▲                    │
//!                                                line and column ◀──locate───┘
//! ```
//!
//! A `List` is never built whole: its items are handed on one at a time.

mod git;
mod inputs;
mod json;
mod kustomize;
mod locate;
mod objects;
mod placeholders;
mod stream;
#[cfg(test)]
mod tests;
mod text;
mod unread;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::Value;
use serde_saphyr::granit_parser::Parser;

use crate::engine::model::yaml::{self, Content, Emit, MAX_DEPTH, Parsed, scalar};
use crate::engine::profile::{Profiles, Role};
pub use git::OldTree;
pub use inputs::Inputs;
pub use kustomize::{is_kustomization, kustomization_in};
use text::FileText;
pub use text::Place;
pub use unread::UnreadFile;

const ENCRYPTED: &str = "this is encrypted with SOPS: pipe `sops --decrypt` into `-f -`";

/// A Kubernetes object, with an `apiVersion` and a `kind`, and where it was read.
pub struct Object {
    pub value: Value,
    pub origin: Origin,
}

impl Object {
    /// For an object that has no profile: fails if only a slip of case or punctuation stands
    /// between it and a guarded kind, since it would be passed over in silence.
    pub fn expect_no_near_miss(&self, profiles: &Profiles) -> Result<()> {
        // Full-width letters count as their ASCII twins.
        fn letters(text: &str) -> impl Iterator<Item = u8> {
            let narrow = |code| {
                if (0xff01..0xff5f).contains(&code) {
                    code - 0xfee0
                } else {
                    code
                }
            };
            let bytes = text
                .chars()
                .filter_map(move |letter| u8::try_from(narrow(u32::from(letter))).ok());
            bytes
                .filter(u8::is_ascii_alphanumeric)
                .map(|byte| byte.to_ascii_lowercase())
        }
        let text = |key| self.value[key].as_str().unwrap_or_default();
        let (kind, api_version) = (text("kind"), text("apiVersion"));
        let group = api_version.split('/').next().unwrap_or_default();
        let mut guarded = profiles
            .kinds()
            .iter()
            .filter(|profile| profile.role != Role::Evidence);
        match guarded.find(|profile| {
            letters(&profile.kind).eq(letters(kind)) && letters(&profile.group).eq(letters(group))
        }) {
            Some(meant) => bail!(
                "{}: no cluster serves the kind {kind} in {api_version}: did you mean {} in {}/VERSION?",
                self.origin.locate(&["kind"]),
                meant.kind,
                meant.group
            ),
            None => Ok(()),
        }
    }

    /// Fails unless its values are those that a cluster would get.
    pub fn expect_rendered(&self) -> Result<()> {
        if self.value["sops"].get("mac").is_some() {
            bail!("{}: {ENCRYPTED}", self.origin.start());
        }
        match placeholders::find(&self.value) {
            None => Ok(()),
            Some((path, variable)) => bail!(
                "{}: {variable} in {} was never substituted: judge the output of \
                 `clusterctl generate yaml` or `flux envsubst`",
                self.origin.locate(&path),
                path.join(".")
            ),
        }
    }
}

/// Where an object starts. It keeps the text of its file in memory.
#[derive(Clone)]
pub struct Origin {
    file: Arc<FileText>,
    offset: usize,
}

impl Origin {
    /// The place of a field, given as keys and list indexes. For a field that is not
    /// written out, it is the place of its nearest ancestor that is.
    pub fn locate(&self, path: &[impl AsRef<str>]) -> Place {
        let span = locate::field(self.file.text(), self.offset, path);
        self.file.place(span)
    }

    /// The same for a field that is spelled `spec.windows[0].schedule`.
    pub fn find(&self, field: &str) -> Place {
        let steps = field.split(['.', '[', ']']).filter(|step| !step.is_empty());
        self.locate(&steps.collect::<Vec<_>>())
    }

    /// The object's first line.
    pub fn start(&self) -> Place {
        self.file.place(self.offset..self.offset)
    }

    pub fn file_name(&self) -> &str {
        self.file.name()
    }
}

/// Every object under `paths`, in order. Each path must hold one, and every file must be read.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Object>> {
    let (objects, leftovers) = Inputs::find(paths)?.objects();
    match leftovers.with_empty().into_iter().next() {
        Some(unread) => Err(unread.error()),
        None => Ok(objects),
    }
}

/// The one JSON or YAML document in a file that does not hold Kubernetes objects.
pub fn read_value(path: &Path) -> Result<Value> {
    only_document(&FileText::read(path)?)
}

/// The text of a file that is neither JSON nor YAML, such as a log.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(FileText::read(path)?.text().to_owned())
}

fn only_document(file: &FileText) -> Result<Value> {
    let mut found = None;
    parse(file, Content::Values, &mut |parsed| {
        let (Parsed::Document(offset, value) | Parsed::Item(offset, value)) = parsed;
        match found.replace(value) {
            Some(_) => Err(file.error(offset, "expected one document, but this is a second")),
            None => Ok(()),
        }
    })?;
    found.ok_or_else(|| anyhow::anyhow!("{}: the file is empty", file.name()))
}

type Visit<'a> = &'a mut dyn FnMut(Object) -> Result<()>;

fn parse(file: &FileText, content: Content, emit: Emit) -> Result<()> {
    let parser = || Parser::new_from_str_with_options(file.text(), yaml::options());
    match json::documents(file) {
        Some(Ok(documents)) => json::parse(file, &documents, content, emit),
        // Flow-style YAML starts with a brace too. If it is neither, JSON's complaint is the clearer.
        Some(Err(not_json)) if parser().any(|event| event.is_err()) => Err(not_json),
        Some(Err(_)) | None => {
            let placed = |offset, cause: &dyn Display| file.error(offset, cause);
            yaml::build(parser(), file.text().len(), content, &placed, emit)
        }
    }
}
