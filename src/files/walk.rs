//! The files that a path names.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::source::is_stdin;

/// The path itself, or the YAML and JSON files below a folder, by name.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if is_stdin(path) || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    descend(path, &mut HashSet::new(), &mut files)?;
    Ok(files)
}

fn descend(folder: &Path, seen: &mut HashSet<PathBuf>, files: &mut Vec<PathBuf>) -> Result<()> {
    let name = || folder.display().to_string();
    // A link may lead back to a folder above it.
    if !seen.insert(folder.canonicalize().with_context(name)?) {
        return Ok(());
    }
    let mut entries = fs::read_dir(folder)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .with_context(name)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        // `.git`, `.github`, editors' lock files, and the second copy in a mounted ConfigMap.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = entry.path();
        if path.is_dir() {
            descend(&path, seen, files)?;
        } else if is_manifest(&path) {
            files.push(path);
        }
    }
    Ok(())
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        let mut known = ["yaml", "yml", "json"].iter();
        known.any(|known| extension.eq_ignore_ascii_case(known))
    })
}
