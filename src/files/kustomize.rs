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
            let paths = entries.filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
            for path in paths.filter_map(|path| folder.join(path).canonicalize().ok()) {
                let users = self.users.entry(path.clone()).or_default();
                users.push(folder.clone());
                named.insert(path);
            }
        }
    }

    pub(super) fn is_patch(&self, file: &Path) -> bool {
        let is_only_patch =
            |path: PathBuf| self.patches.contains(&path) && !self.resources.contains(&path);
        !self.patches.is_empty() && file.canonicalize().is_ok_and(is_only_patch)
    }

    /// The folders whose kustomization would change one of `files`.
    pub fn changing<'a>(&self, files: impl Iterator<Item = &'a str>) -> BTreeSet<&Path> {
        let including = self.including(canonical(files)).into_iter();
        let folders = including.filter_map(|folder| self.transforming.get(folder));
        folders.map(PathBuf::as_path).collect()
    }

    /// The first of the `edited` files that is a kustomization or a patch, and bears on one of `files`.
    pub fn edited_above<'e>(
        &self,
        files: &BTreeSet<String>,
        edited: &'e BTreeSet<String>,
    ) -> Option<&'e String> {
        let is_kustomizes =
            |file: &&String| is_kustomization(file.as_ref()) || self.is_patch(file.as_ref());
        let mut edited = edited.iter().filter(is_kustomizes).peekable();
        edited.peek()?;
        let files = canonical(files.iter().map(String::as_str));
        // A kustomization may just have dropped a file that is beside it or below it.
        let mut above: HashSet<_> = files.iter().flat_map(|file| file.ancestors()).collect();
        above.extend(
            self.including(files.clone())
                .into_iter()
                .map(PathBuf::as_path),
        );
        edited.find(|file| {
            let file = Path::new(file).canonicalize().unwrap_or_default();
            let patched = self
                .users
                .get(&file)
                .into_iter()
                .flatten()
                .map(PathBuf::as_path);
            let own = file.parent().filter(|_| is_kustomization(&file));
            patched.chain(own).any(|folder| above.contains(folder))
        })
    }

    /// The folders whose kustomization includes one of the files in `queue`, or may.
    fn including(&self, mut queue: Vec<PathBuf>) -> HashSet<&PathBuf> {
        let mut reached = HashSet::new();
        while let Some(path) = queue.pop() {
            let above = path
                .ancestors()
                .filter_map(|folder| self.unreadable.get(folder));
            let users = self.users.get(&path).into_iter().flatten().chain(above);
            queue.extend(users.filter(|folder| reached.insert(*folder)).cloned());
        }
        reached
    }
}

fn canonical<'a>(files: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    files
        .filter_map(|file| Path::new(file).canonicalize().ok())
        .collect()
}
