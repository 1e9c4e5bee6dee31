//! The files of an earlier commit, in a temporary folder. The repository is only read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

pub struct OldTree {
    _scratch: TempDir,
    /// Where the commit's files are.
    pub folder: PathBuf,
    /// The top of the working tree.
    pub top: PathBuf,
    /// The old and the new path of each file that has moved since, below the top.
    renames: Vec<[PathBuf; 2]>,
}

impl OldTree {
    /// Writes out the last commit that `reference` shares with `HEAD`, so that what others have
    /// added to a branch since does not count as removed. `near` is a path in the repository.
    pub fn export(reference: &str, near: &Path) -> Result<Self> {
        let near = resolved(near)?;
        let inside = near.ancestors().find(|path| path.is_dir()).unwrap_or(&near);
        let top = line(git(inside).args(["rev-parse", "--show-toplevel"]))?;
        let named = ["rev-parse", "--verify", "--end-of-options"];
        let commit = line(git(&top).args(named).arg(format!("{reference}^{{commit}}")))
            .ok()
            .context("this clone has no such commit: if the clone is shallow, fetch it first")?;
        // A shallow clone may lack the history that leads to both.
        let commit = line(git(&top).args(["merge-base", "HEAD"]).arg(&commit)).unwrap_or(commit);

        let scratch = TempDir::with_prefix("upgrade-guard-")?;
        let own = scratch.path().canonicalize()?;
        let (folder, index) = (own.join("tree/"), own.join("index"));
        let aside = || {
            let mut git = git(&top);
            git.env("GIT_INDEX_FILE", &index)
                .env("GIT_LFS_SKIP_SMUDGE", "1");
            git.args(["-c", "core.splitIndex=false"]);
            git
        };
        run(aside().arg("read-tree").arg(&commit))?;
        run(aside()
            .args(["checkout-index", "--all", "--prefix"])
            .arg(&folder))?;

        let moves = ["diff-index", "-z", "-M", "--name-status", "--diff-filter=R"];
        let listed = run(git(&top).args(moves).arg(&commit).arg("--"))?;
        let words: Vec<_> = listed.split(|byte| *byte == 0).map(path).collect();
        let renames = words.as_chunks().0.iter();
        Ok(Self {
            renames: renames
                .map(|[_, old, new]| [old.clone(), new.clone()])
                .collect(),
            _scratch: scratch,
            folder,
            top,
        })
    }

    /// Where `path` was, if it was there, and the files that have since moved to it or below it.
    pub fn earlier(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let resolved = resolved(path)?;
        let Ok(inner) = resolved.strip_prefix(&self.top) else {
            bail!("{} is outside {}", path.display(), self.top.display());
        };
        let moved_in =
            |[old, new]: &&[PathBuf; 2]| new.starts_with(inner) && !old.starts_with(inner);
        let moved = self.renames.iter().filter(moved_in).map(|[old, _]| &**old);
        let places = [inner]
            .into_iter()
            .chain(moved)
            .map(|old| self.folder.join(old));
        Ok(places.filter(|old| old.exists()).collect())
    }
}

/// The canonical form of a path whose end may have been deleted.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolve = |start: &Path| {
        let (mut resolved, rest) = (start.canonicalize().ok()?, path.strip_prefix(start).ok()?);
        resolved.extend(rest);
        Some(resolved)
    };
    let resolved = path.ancestors().find_map(resolve);
    resolved.with_context(|| format!("{}: no such path", path.display()))
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder);
    git
}

fn run(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot run git")?;
    if !output.status.success() {
        bail!("git: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

fn line(git: &mut Command) -> Result<PathBuf> {
    Ok(path(run(git)?.trim_ascii_end()))
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
