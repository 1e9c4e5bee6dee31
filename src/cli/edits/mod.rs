//! The manifests of `-f`, `-k` and `--delete`, each beside the object that it would replace.

mod manifest;
mod stored;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Error, Result};

use super::flags::{self, SourceArgs};
use super::terminal;
use crate::client::ApiClient;
use crate::engine::model::text::{list, shell_quote};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{Profiles, Role};
use crate::files::{Inputs, Object, UnreadFile};
use crate::load::{Loaded, Loader};
pub use manifest::Manifest;
pub use stored::StoredObjects;
use stored::{load, load_around};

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
}

impl EditArgs {
    /// An object under `deleted` that is also applied has only moved, and is not deleted.
    pub async fn read(&self, deleted: &[PathBuf]) -> Result<Edits> {
        let mut inputs = Inputs::find(&self.filename)?;
        for folder in &self.kustomize {
            inputs.add_built(folder)?;
        }
        let (applied, leftovers) = inputs.objects();
        let (deleted, more) = Inputs::find(deleted)?.without_empty_folders().objects();
        let unread: Vec<_> = leftovers.unread.into_iter().chain(more.unread).collect();
        let built_in = Profiles::built_in();
        let mut errors = unread.iter().filter(|it| it.is_error(built_in));
        if let Some(only) = errors.next().filter(|_| errors.next().is_none())
            && applied.is_empty()
            && deleted.is_empty()
        {
            return Err(only.error());
        }

        let loader = self.source.open().await?;
        let cluster = loader.cluster();
        let of_context = cluster.map_or("default", ApiClient::default_namespace);
        let namespace = self.namespace.as_deref().unwrap_or(of_context);
        let name = |object: &Object| object.value["metadata"]["name"].as_str().map(str::to_owned);
        let names = applied.iter().chain(&deleted).filter_map(name).collect();
        let sort = |profiles: &Profiles| self.sort(applied, deleted, unread, profiles, namespace);

        // Saved state may bring profiles with it. A cluster is read only where the manifests lead.
        let ((mut manifests, mut rest), (loaded, mut stored)) = match cluster {
            None => {
                let read = load(&loader, &[], &names).await?;
                (sort(read.0.policy.profiles()), read)
            }
            Some(cluster) => {
                let sorted = sort(&loader.profiles(cluster).await?);
                let read = load_around(&loader, &sorted.0, &names).await?;
                (sorted, read)
            }
        };
        stored.field_manager.clone_from(&self.field_manager);
        if let Some(cluster) = cluster {
            let errors = stored.complete(cluster, &mut manifests, &loaded).await;
            rest.errors.extend(errors);
        }
        if !manifests.is_empty() {
            loaded.warn_of_gaps();
        }
        if cluster.is_none() {
            stored.warn_of_namesakes(&manifests, namespace);
        }
        warn_of_repeats(&manifests);
        warn_of_kustomizations(&inputs, &manifests, &rest, loaded.policy.profiles());
        Ok(Edits {
            manifests,
            rest,
            loader,
            loaded,
            stored,
        })
    }

    fn sort(
        &self,
        applied: Vec<Object>,
        deleted: Vec<Object>,
        unread: Vec<UnreadFile>,
        profiles: &Profiles,
        namespace: &str,
    ) -> (Vec<Manifest>, Remainder) {
        let (broken, skipped_files): (Vec<_>, _) =
            unread.into_iter().partition(|it| it.is_error(profiles));
        let mut rest = Remainder {
            skipped_files,
            errors: broken.iter().map(UnreadFile::error).collect(),
            ..Remainder::default()
        };
        let (mut manifests, mut seen) = (Vec::new(), HashSet::new());
        let applied = applied.into_iter().map(|it| (it, false));
        for (object, is_deleted) in applied.chain(deleted.into_iter().map(|it| (it, true))) {
            let kind = profiles.kind_of(&object.value);
            let Some(kind) = kind.filter(|it| it.role != Role::Evidence) else {
                if let Err(error) = object.expect_no_near_miss(profiles) {
                    rest.errors.push(error);
                    continue;
                }
                match object.value["kind"].as_str() {
                    _ if is_deleted => {}
                    _ if GuardPolicy::is(&object.value) => rest.policies.push(object),
                    kind => rest.unguarded.extend(kind.map(str::to_owned)),
                }
                continue;
            };
            let read = object
                .expect_rendered()
                .and_then(|()| Manifest::read(object, kind, self.namespace.as_deref(), namespace));
            match read {
                Ok(manifest) if seen.insert(manifest.id.clone()) || !is_deleted => {
                    manifests.push(Manifest {
                        is_deleted,
                        ..manifest
                    });
                }
                Ok(_) => {}
                Err(error) => rest.errors.push(error),
            }
        }
        // A GitOps tool tries again until what names a class or a template has gone before it.
        manifests.sort_by_key(|it| match it.kind.role {
            _ if !it.is_deleted => 0,
            Role::Class => 2,
            Role::Template => 3,
            _ => 1,
        });
        (manifests, rest)
    }
}

/// A repository may hold alternatives, or the manifests of several clusters.
fn warn_of_repeats(manifests: &[Manifest]) {
    let mut files = HashMap::new();
    let repeats = manifests.iter().filter_map(|Manifest { id, origin, .. }| {
        let file = origin.file_name();
        let earlier = files.insert(id, file).filter(|it| *it != file)?;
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
fn warn_of_kustomizations(
    inputs: &Inputs,
    manifests: &[Manifest],
    rest: &Remainder,
    profiles: &Profiles,
) {
    let patches = rest
        .skipped_files
        .iter()
        .filter(|it| it.is_guarded(profiles));
    let judged = manifests.iter().map(|it| it.origin.file_name());
    let files: HashSet<_> = judged.chain(patches.map(|it| it.file.as_str())).collect();
    let folders = inputs.kustomizations.changing(files.into_iter());
    if let Some(first) = folders.first() {
        terminal::warn(format_args!(
            "the files are judged as written, without what kustomize would do to them in {}: \
             to judge what is applied, pass -k {}",
            list(folders.iter().map(|it| it.display()), 3),
            shell_quote(&first.to_string_lossy())
        ));
    } else if manifests.is_empty() && rest.unguarded.iter().any(|it| it == "Kustomization") {
        terminal::warn("a Kustomization is not built: pass -k DIR, which runs `kustomize build`");
    }
}
