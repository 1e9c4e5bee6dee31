//! Kustomizations: building one, and seeing what those in a folder would do to its files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::Value;

const INCLUDES: [&str; 3] = ["resources", "bases", "components"];
const PATCHES: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
/// Fields that leave the included objects as they are, in all that a rule reads.
const HARMLESS: [&str; 4] = ["apiVersion", "kind", "metadata", "sortOptions"];

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_kustomization(file: &Path) -> bool {
    FILE_NAMES.iter().any(|name| file.ends_with(name))
}

pub fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    let mut files = FILE_NAMES.iter().map(|name| folder.join(name));
    files.find(|file| file.is_file())
}

/// Runs the user's `kustomize`, or the one inside their `kubectl`.
pub fn build(folder: &Path) -> Result<String> {
    let name = folder.display();
    if !folder.is_dir() {
        bail!("-k {name}: no such folder");
    }
    for (program, verb) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        // With `./` before it, a name cannot pass for a flag or a URL.
        let mut command = Command::new(program);
        let output = match command.arg(verb).arg(Path::new(".").join(folder)).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            output => output.with_context(|| format!("cannot run {program}"))?,
        };
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            bail!("`{program} {verb} {name}` failed: {}", said.trim());
        }
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    bail!("-k needs kustomize or kubectl on the PATH")
}

/// All paths are canonical, but for the folders that are shown to the user.
#[derive(Default)]
pub struct Kustomizations {
    patches: HashSet<PathBuf>,
    resources: HashSet<PathBuf>,
    /// For a file or a folder, the folders whose kustomization names it.
    users: HashMap<PathBuf, Vec<PathBuf>>,
    /// The folders whose kustomization changes what it includes, each as it was named.
    transforming: HashMap<PathBuf, PathBuf>,
    /// The folders whose kustomization is broken, and so might do anything to the files in them.
    unreadable: HashSet<PathBuf>,
}

impl Kustomizations {
    /// Takes note of `file`, if it is a kustomization.
    pub(super) fn offer(&mut self, file: &Path) {
        if !is_kustomization(file) {
            return;
        }
        let shown = file.parent().unwrap_or(file);
        let Ok(folder) = shown.canonicalize() else {
            return;
        };
        let Ok(Value::Object(fields)) = super::read_value(file) else {
            self.transforming.insert(folder.clone(), shown.to_owned());
            self.unreadable.insert(folder);
            return;
        };
        for (key, value) in &fields {
            let key = key.as_str();
            if !INCLUDES.contains(&key) && !HARMLESS.contains(&key) && !key.ends_with("Generator") {
                self.transforming.insert(folder.clone(), shown.to_owned());
            }
            let named = match key {
                _ if INCLUDES.contains(&key) => &mut self.resources,
                _ if PATCHES.contains(&key) => &mut self.patches,
                _ => continue,
            };
            let entries = value.as_array().into_iter().flatten();
            let paths = entries.filter_map(|it| it.as_str().or(it["path"].as_str()));
            for path in paths.filter_map(|it| folder.join(it).canonicalize().ok()) {
                let users = self.users.entry(path.clone()).or_default();
                users.push(folder.clone());
                named.insert(path);
            }
        }
    }

    pub(super) fn is_patch(&self, file: &Path) -> bool {
        let is_only_patch =
            |it: PathBuf| self.patches.contains(&it) && !self.resources.contains(&it);
        !self.patches.is_empty() && file.canonicalize().is_ok_and(is_only_patch)
    }

    /// The folders whose kustomization would change one of `files`.
    pub fn changing<'a>(&self, files: impl Iterator<Item = &'a str>) -> BTreeSet<&Path> {
        let mut queue: Vec<_> = files
            .filter_map(|it| Path::new(it).canonicalize().ok())
            .collect();
        let mut reached = HashSet::new();
        while let Some(path) = queue.pop() {
            let above = path.ancestors().filter_map(|it| self.unreadable.get(it));
            let users = self.users.get(&path).into_iter().flatten().chain(above);
            queue.extend(users.filter(|it| reached.insert(*it)).cloned());
        }
        let folders = reached
            .into_iter()
            .filter_map(|it| self.transforming.get(it));
        folders.map(PathBuf::as_path).collect()
    }
}
