//! The earlier revision of the manifests, from `--base` or `--base-ref`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{EditArgs, Manifest};
use crate::files::{Inputs, Object, OldTree, UnreadFile, is_kustomization, kustomization_in};

#[derive(clap::Args, Default)]
pub struct BaseArgs {
    /// The earlier revision of -f or -k. Without a cluster or --state, it is taken for the fleet
    #[arg(long, value_name = "PATH", conflicts_with = "base_ref")]
    base: Vec<PathBuf>,
    /// The same, taken from this Git commit or from where HEAD left this branch
    #[arg(long, value_name = "REF")]
    base_ref: Option<String>,
}

#[derive(Default)]
pub struct Base {
    pub objects: Vec<Object>,
    pub unread: Vec<UnreadFile>,
    /// The paths of `-f` and `-k` that the commit deletes.
    pub deleted_paths: Vec<PathBuf>,
}

impl BaseArgs {
    pub fn is_given(&self) -> bool {
        !self.base.is_empty() || self.base_ref.is_some()
    }

    pub fn read(&self, edits: &EditArgs) -> Result<Option<Base>> {
        let Some(first) = edits.filename.iter().chain(&edits.kustomize).next() else {
            ensure!(!self.is_given(), "a base needs -f or -k");
            return Ok(None);
        };
        if let Some(reference) = &self.base_ref {
            let read = || Base::in_git(&OldTree::export(reference, first)?, edits);
            return read()
                .with_context(|| format!("--base-ref {reference}"))
                .map(Some);
        }
        if let Some(missing) = self.base.iter().find(|path| *path != "-" && !path.exists()) {
            bail!("--base {}: no such file or folder", missing.display());
        }
        let is_built =
            |path: &PathBuf| !edits.kustomize.is_empty() && kustomization_in(path).is_some();
        let (built, plain): (Vec<_>, Vec<_>) = self.base.iter().cloned().partition(is_built);
        let read = || Base::in_files(&plain, &built, None);
        (!self.base.is_empty()).then(read).transpose()
    }
}

impl Base {
    fn in_git(tree: &OldTree, edits: &EditArgs) -> Result<Self> {
        let (mut plain, mut built, mut deleted_paths) = (Vec::new(), Vec::new(), Vec::new());
        let paths = edits.filename.iter().map(|path| (path, false));
        for (path, is_built) in paths.chain(edits.kustomize.iter().map(|path| (path, true))) {
            ensure!(path != "-", "standard input is not in Git: pass --base");
            let earlier = tree.earlier(path)?;
            if !path.exists() && !earlier.is_empty() {
                deleted_paths.push(path.clone());
            }
            if is_built {
                // The folder's own kustomization, or else the one that has moved into it.
                let moved = kustomization_in(path)
                    .map(|file| tree.earlier(&file))
                    .transpose()?;
                let own = earlier.first().and_then(|folder| kustomization_in(folder));
                let file = own.or(moved
                    .into_iter()
                    .flatten()
                    .find(|file| is_kustomization(file)));
                built.extend(file.as_deref().and_then(Path::parent).map(Path::to_owned));
            } else {
                plain.extend(earlier);
            }
        }
        let base = Self::in_files(&plain, &built, Some(tree))?;
        Ok(Self {
            deleted_paths,
            ..base
        })
    }

    fn in_files(plain: &[PathBuf], built: &[PathBuf], tree: Option<&OldTree>) -> Result<Self> {
        let mut inputs = Inputs::find_base(plain, tree)?;
        let mut unread = Vec::new();
        for folder in built {
            // The commit may be the one that repairs it.
            let failure = inputs.add_built(folder).err();
            unread.extend(failure.map(|error| UnreadFile::fatal(&inputs.name_of(folder), &error)));
        }
        let (objects, leftovers) = inputs.objects();
        unread.extend(leftovers.unread);
        // An export that fails leaves an empty file or pipe.
        let is_export = |path: &UnreadFile| tree.is_none() && !Path::new(&path.file).is_dir();
        unread.extend(leftovers.empty.into_iter().filter(is_export));
        Ok(Self {
            objects,
            unread,
            ..Self::default()
        })
    }

    /// Takes the objects that the commit leaves as they are out of `applied` and out of the base.
    pub(super) fn take_unchanged(&mut self, applied: &mut Vec<Object>) -> Vec<Object> {
        let mut places: foldhash::HashMap<_, Vec<_>> = foldhash::HashMap::default();
        for (at, object) in self.objects.iter().enumerate() {
            places.entry(&object.value).or_default().push(at);
        }
        let mut is_kept = vec![false; self.objects.len()];
        let mut has_twin = |object: &Object| {
            let twin = places.get_mut(&object.value).and_then(Vec::pop);
            twin.map(|at| is_kept[at] = true).is_some()
        };
        let twins: Vec<_> = applied.iter().map(&mut has_twin).collect();
        drop(places);
        let (mut twins, mut is_kept) = (twins.into_iter(), is_kept.into_iter());
        self.objects.retain(|_| is_kept.next() == Some(false));
        applied
            .extract_if(.., |_| twins.next() == Some(true))
            .collect()
    }
}

/// Gives each manifest its earlier revision, and returns those of `earlier` that have no later one.
pub(super) fn pair(manifests: &mut [Manifest], earlier: Vec<Manifest>) -> Vec<Manifest> {
    let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
    for (at, manifest) in earlier.iter().enumerate() {
        namesakes.entry(manifest.id.clone()).or_default().push(at);
    }
    let mut earlier: Vec<_> = earlier.into_iter().map(Some).collect();
    for manifest in manifests {
        // A repository of several clusters has one name in several files.
        let likeness = |at: &usize| {
            let old = earlier[*at].as_ref()?.origin.file_name().rsplit('/');
            let new = manifest.origin.file_name().rsplit('/');
            Some(old.zip(new).take_while(|(old, new)| old == new).count())
        };
        let candidates = namesakes.get(&manifest.id).into_iter().flatten().copied();
        let likest = candidates.rev().max_by_key(likeness);
        manifest.base = likest.and_then(|at| Some(earlier[at].take()?.value));
    }
    earlier.into_iter().flatten().collect()
}
