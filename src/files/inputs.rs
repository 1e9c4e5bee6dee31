//! The files that some paths name. One that is named must hold objects; a folder may hold anything.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::kustomize::{self, Kustomizations};
use super::text::{FileText, is_stdin, name_of, relative};
use super::unread::{RawForm, UnreadFile};
use super::{Content, Object, OldTree, Visit, objects, parse, stream};

/// Saved state larger than this is not held in memory.
const LARGE_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub struct Inputs {
    paths: Vec<(String, Vec<InputFile>)>,
    pub kustomizations: Kustomizations,
    /// They are an earlier revision, in which a lost `---` is no fault of the commit.
    is_base: bool,
    /// The temporary folder that the files are in, and the repository that they are named after.
    exported: Option<[PathBuf; 2]>,
}

#[derive(Default)]
struct InputFile {
    path: PathBuf,
    name: String,
    in_folder: bool,
    /// What came down a pipe, which cannot be read again.
    piped: OnceCell<Arc<FileText>>,
}

/// What the files held besides objects.
#[derive(Default)]
pub struct Leftovers {
    /// Each `List`, without its items.
    pub lists: Vec<Value>,
    pub unread: Vec<UnreadFile>,
    /// The paths that gave no object.
    pub empty: Vec<UnreadFile>,
}

impl Leftovers {
    /// For a caller that expects objects under each path.
    pub fn with_empty(self) -> Vec<UnreadFile> {
        [self.unread, self.empty].concat()
    }
}

impl Inputs {
    /// `-` is standard input.
    pub fn find(paths: &[PathBuf]) -> Result<Self> {
        Self::default().with(paths)
    }

    /// The same for an earlier revision, which may be in `tree`.
    pub fn find_base(paths: &[PathBuf], tree: Option<&OldTree>) -> Result<Self> {
        let inputs = Self {
            is_base: true,
            exported: tree.map(|tree| [tree.folder.clone(), tree.top.clone()]),
            ..Self::default()
        };
        inputs.with(paths)
    }

    /// What messages call `path`.
    pub fn name_of(&self, path: &Path) -> String {
        let in_repository = |[folder, top]: &[PathBuf; 2]| {
            Some(relative(&top.join(path.strip_prefix(folder).ok()?)))
        };
        let name = self.exported.as_ref().and_then(in_repository);
        name.unwrap_or_else(|| name_of(path))
    }

    fn with(self, paths: &[PathBuf]) -> Result<Self> {
        let mut inputs = self;
        for path in paths {
            let in_folder = !is_stdin(path) && path.is_dir();
            let found = match in_folder {
                true => walk(path)?,
                false => vec![path.clone()],
            };
            let file = |path: PathBuf| {
                if in_folder {
                    inputs.kustomizations.offer(&path);
                }
                InputFile {
                    name: inputs.name_of(&path),
                    path,
                    // What has moved in from elsewhere may be any file.
                    in_folder: in_folder || inputs.exported.is_some(),
                    ..InputFile::default()
                }
            };
            let files = found.into_iter().map(file).collect();
            inputs.paths.push((inputs.name_of(path), files));
        }
        Ok(inputs)
    }

    /// Adds what kustomize builds from `folder`.
    pub fn add_built(&mut self, folder: &Path) -> Result<()> {
        let name = format!("<kustomize build {}>", self.name_of(folder));
        let mut text = FileText::new(name.clone(), kustomize::build(folder)?);
        text.built_from = kustomize::kustomization_in(folder).map(|file| self.name_of(&file));
        let file = InputFile {
            piped: Arc::new(text).into(),
            ..InputFile::default()
        };
        self.paths.push((name, vec![file]));
        Ok(())
    }

    /// The manifests, in order.
    pub fn objects(&self) -> (Vec<Object>, Leftovers) {
        let mut all = Vec::new();
        let content = match self.is_base {
            true => Content::SavedObjects,
            false => Content::Manifests,
        };
        let leftovers = self.read(content, false, &mut |object| {
            all.push(object);
            Ok(())
        });
        (all, leftovers)
    }

    /// Calls `visit` with each object of saved state, in order, and keeps none. An error of
    /// `visit` ends that file. The first objects of a large file may come twice.
    pub fn stream(&self, mut visit: impl FnMut(Object) -> Result<()>) -> Leftovers {
        self.read(Content::SavedObjects, true, &mut visit)
    }

    fn read(&self, content: Content, streams: bool, visit: Visit) -> Leftovers {
        let mut leftovers = Leftovers::default();
        for (name, files) in &self.paths {
            let (mut found, skipped_before) = (false, leftovers.unread.len());
            for file in files {
                let mut visit = |object| {
                    found = true;
                    visit(object)
                };
                match file.read(content, streams, &self.kustomizations, &mut visit) {
                    Ok(lists) => {
                        // An empty `List` describes an empty cluster.
                        found |= content == Content::SavedObjects && !lists.is_empty();
                        leftovers.lists.extend(lists);
                    }
                    Err(unread) => leftovers.unread.push(unread),
                }
            }
            let skipped = &leftovers.unread[skipped_before..];
            if !found && !skipped.iter().any(UnreadFile::is_fatal) {
                let first = skipped.first().map(|file| {
                    let count = skipped.len();
                    format!(" ({count} skipped, the first being {})", file.error())
                });
                let error = anyhow!("{name}: no objects found{}", first.unwrap_or_default());
                leftovers.empty.push(UnreadFile::fatal(name, &error));
            }
        }
        leftovers
    }
}

impl InputFile {
    /// Returns the file's lists.
    fn read(
        &self,
        content: Content,
        streams: bool,
        kustomizations: &Kustomizations,
        visit: Visit,
    ) -> Result<Vec<Value>, UnreadFile> {
        let fatal = |error| UnreadFile::fatal(&self.name, &error);
        let size = self.size();
        // A stream knows no places, so after a fault the file is read again, whole.
        if streams
            && size.is_some_and(|size| size > LARGE_BYTES)
            && let Ok(lists) = stream::each(&self.path, visit)
        {
            return Ok(lists);
        }
        let text = match self.piped.get() {
            Some(text) => text.clone(),
            None => match FileText::read_as(&self.path, self.name.clone()) {
                Ok(text) if size.is_none() => self.piped.get_or_init(|| text.into()).clone(),
                Ok(text) => text.into(),
                // A file that cannot be opened may hold anything. One that is no text holds nothing.
                Err(error) if self.in_folder && !error.is::<std::io::Error>() => {
                    return Err(fatal(error).tolerated());
                }
                Err(error) => return Err(fatal(error)),
            },
        };
        let each = |visit: Visit| objects::each(&text, |emit| parse(&text, content, emit), visit);
        if !self.in_folder {
            return each(visit).map_err(|error| UnreadFile::broken(&text, &error, false));
        }
        let is_patch = kustomizations.is_patch(&self.path);
        if let Some(form) = RawForm::find(&self.path, text.text(), is_patch) {
            return Err(UnreadFile::set_aside(&text, form));
        }
        // Nothing of a file is used until all of it has proved to be manifests.
        let mut found = Vec::new();
        let lists = each(&mut |object| {
            found.push(object);
            Ok(())
        });
        let lists = lists.map_err(|error| UnreadFile::broken(&text, &error, true))?;
        found.into_iter().try_for_each(visit).map_err(fatal)?;
        Ok(lists)
    }

    /// `None` unless it is a plain file, which can be read more than once.
    fn size(&self) -> Option<u64> {
        let metadata = self.path.metadata().ok()?;
        (metadata.is_file() && !is_stdin(&self.path)).then_some(metadata.len())
    }
}

/// The YAML and JSON files below a folder, by name.
fn walk(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut seen = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        // `.git`, `.github`, editors' lock files, and the second copy in a mounted ConfigMap.
        let is_hidden = entry.depth() > 0 && entry.is_hidden();
        !is_hidden && (!entry.file_type().is_dir() || seen.insert(entry.path().canonicalize().ok()))
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in entries.into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_data(entry.path()) => {
                files.push(entry.into_path());
            }
            // A link that leads nowhere, or back up, has nothing new behind it.
            Err(error) if !error.path().is_some_and(Path::is_symlink) => {
                return Err(error).with_context(|| folder.display().to_string());
            }
            _ => {}
        }
    }
    Ok(files)
}

fn is_data(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        let mut known = ["yaml", "yml", "json"].iter();
        known.any(|known| extension.eq_ignore_ascii_case(known))
    })
}
