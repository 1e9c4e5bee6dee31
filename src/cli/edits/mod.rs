//! The manifests of `-f`, `-k`, `--delete` and a base, each beside the object that it would replace.

mod base;
mod manifest;
mod pairing;
mod read;
mod sort;
mod stored;
mod warnings;

use std::path::PathBuf;

use anyhow::Error;

use super::flags::{self, SourceArgs};
use crate::files::{Object, UnreadFile};
use crate::load::{Loaded, Loader};
pub use base::{Base, BaseArgs};
pub use manifest::Manifest;
pub use stored::StoredObjects;

/// Any flag in the group `input` is enough.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).multiple(true))]
pub struct EditArgs {
    /// Manifests: a file, a folder with all below it, or - for standard input
    #[arg(short, long, value_name = "PATH", group = "input")]
    pub filename: Vec<PathBuf>,
    /// Manifests that kustomize, or else kubectl, builds from this folder
    #[arg(short, long, value_name = "DIR", group = "input")]
    pub kustomize: Vec<PathBuf>,
    /// Namespace of manifests that name none [default: the context's; with --state, default]
    #[arg(short, long, value_parser = flags::namespace)]
    pub namespace: Option<String>,
    /// Merge as a server-side apply by this manager [default: as the object was last applied]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    #[command(flatten)]
    pub source: SourceArgs,
}

pub struct Edits {
    /// Those to apply, in the order given, and then those to delete.
    pub manifests: Vec<Manifest>,
    pub rest: Remainder,
    pub loader: Loader,
    pub loaded: Loaded,
    pub stored: StoredObjects,
}

/// All that was given and is no manifest of a guarded kind.
#[derive(Default)]
pub struct Remainder {
    pub policies: Vec<Object>,
    /// The kind of each object that is not guarded.
    pub unguarded: Vec<String>,
    /// Files in folders that hold no manifests.
    pub skipped_files: Vec<UnreadFile>,
    /// Why each file or object that should have been judged cannot be.
    pub errors: Vec<Error>,
    /// With a base: how many guarded objects the commit leaves as they are.
    pub unchanged: Option<usize>,
    /// With a base: what the plan may need, and has to do without.
    pub unplanned: Vec<Error>,
    /// Whether the base is the only fleet.
    pub is_from_git: bool,
}
