//! Warnings about files that may not be applied as they are written.

use std::collections::{HashMap, HashSet};

use super::{Manifest, Remainder};
use crate::cli::terminal;
use crate::engine::model::text::{list, shell_quote};
use crate::engine::profile::Profiles;
use crate::files::Inputs;

/// A repository may hold alternatives, or the manifests of several clusters.
pub(super) fn warn_of_repeats(manifests: &[Manifest]) {
    let mut files = HashMap::new();
    let repeats = manifests.iter().filter_map(|Manifest { id, origin, .. }| {
        let file = origin.file_name();
        let earlier = files.insert(id, file).filter(|earlier| *earlier != file)?;
        Some(format!("{id} in {earlier} and {file}"))
    });
    match list(repeats, 1).as_str() {
        "" => {}
        repeats => terminal::warn(format_args!(
            "an object that is in two files is judged as an edit of the first by the second: \
             {repeats}. If they are not applied together, check them apart"
        )),
    }
}

/// Their files are judged without the namespace, names and patches that they would be given.
pub(super) fn warn_of_kustomizations(
    inputs: &Inputs,
    manifests: &[Manifest],
    rest: &Remainder,
    profiles: &Profiles,
) {
    let patches = rest
        .skipped_files
        .iter()
        .filter(|file| file.is_guarded(profiles));
    let judged = manifests.iter().map(|manifest| manifest.origin.file_name());
    let files: HashSet<_> = judged
        .chain(patches.map(|file| file.file.as_str()))
        .collect();
    let folders = inputs.kustomizations.changing(files.into_iter());
    if let Some(first) = folders.first() {
        terminal::warn(format_args!(
            "the files are judged as written, without what kustomize would do to them in {}: \
             to judge what is applied, pass -k {}",
            list(folders.iter().map(|folder| folder.display()), 3),
            shell_quote(&first.to_string_lossy())
        ));
    } else if manifests.is_empty()
        && rest.unchanged.is_none()
        && rest.unguarded.iter().any(|kind| kind == "Kustomization")
    {
        terminal::warn("a Kustomization is not built: pass -k DIR, which runs `kustomize build`");
    }
}
