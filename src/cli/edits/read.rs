//! From paths to manifests, and to the fleet that they are judged against.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde_json::Value;

use super::stored::{load, load_around};
use super::{Base, EditArgs, Edits, Manifest, Remainder, StoredObjects, base};
use crate::cli::terminal;
use crate::client::ApiClient;
use crate::engine::facts::Facts;
use crate::engine::model::ObjectId;
use crate::engine::model::text::{list, shell_quote};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{Profiles, Role};
use crate::files::{Inputs, Object, UnreadFile};
use crate::load::{Loaded, Loader, openshift_objects};

/// What the files hold, before any profile says which of it is guarded.
struct Objects {
    applied: Vec<Object>,
    deleted: Vec<Object>,
    unread: Vec<UnreadFile>,
    /// What the base and the commit both have, and the rest of the base.
    unchanged: Vec<Object>,
    base: Option<Base>,
}

/// The same, as manifests of guarded kinds.
struct Sorted {
    manifests: Vec<Manifest>,
    unchanged: Vec<Manifest>,
    rest: Remainder,
}

impl EditArgs {
    /// An object under `deleted` that is also applied has only moved, and is not deleted.
    pub async fn read(&self, deleted: &[PathBuf], base: Option<Base>) -> Result<Edits> {
        let exists = |path: &&PathBuf| base.iter().all(|base| !base.deleted_paths.contains(path));
        let paths: Vec<_> = self.filename.iter().filter(exists).cloned().collect();
        let mut inputs = Inputs::find(&paths)?;
        for folder in self.kustomize.iter().filter(exists) {
            inputs.add_built(folder)?;
        }
        let objects = Objects::read(&inputs, deleted, base)?;

        let edited_files = objects.edited_files();
        let is_from_git = objects.base.is_some() && !self.source.is_named();
        let loader = match is_from_git {
            true => Loader::new(None, Vec::new(), self.source.policy.as_deref())?,
            false => self.source.open().await?,
        };
        let cluster = loader.cluster();
        let of_context = cluster.map_or("default", ApiClient::default_namespace);
        let namespace = self.namespace.as_deref().unwrap_or(of_context);
        let all = objects
            .applied
            .iter()
            .chain(&objects.deleted)
            .chain(objects.earlier());
        let name = |object: &Object| object.value["metadata"]["name"].as_str().map(str::to_owned);
        let names = all.filter_map(name).collect();

        // Saved state may bring profiles with it. A cluster is read only where the manifests lead.
        let (mut sorted, (mut loaded, mut stored)) = match cluster {
            None => {
                let (loaded, stored) = if is_from_git {
                    let earlier = || objects.earlier().map(|object| &object.value);
                    let mut loaded = loader.policies_in(earlier());
                    // A policy's scope may select namespaces by their labels.
                    let namespaces = earlier().filter(|object| object["kind"] == "Namespace");
                    loaded.settle(namespaces, &HashMap::new());
                    (loaded, StoredObjects::default())
                } else {
                    load(&loader, &[], &names).await?
                };
                let sorted = objects.sort(self, loaded.policy.profiles(), namespace);
                (sorted, (loaded, stored))
            }
            Some(cluster) => {
                let sorted = objects.sort(self, &loader.profiles(cluster).await?, namespace);
                let read = load_around(&loader, &sorted.manifests, &names).await?;
                (sorted, read)
            }
        };
        stored.field_manager.clone_from(&self.field_manager);
        // Saved state seldom has the Namespace or the CRD itself.
        for manifest in sorted
            .manifests
            .iter()
            .filter(|manifest| manifest.is_container())
        {
            stored
                .objects
                .entry(manifest.id.clone())
                .or_insert_with(|| manifest.value.clone());
        }
        if let Some(cluster) = cluster {
            let errors = stored
                .complete(cluster, &mut sorted.manifests, &loaded)
                .await;
            sorted.rest.errors.extend(errors);
        }
        sorted.rest.is_from_git = is_from_git;
        let guarded = sorted.manifests.iter().chain(&sorted.unchanged);
        let guarded_files = guarded
            .map(|manifest| manifest.origin.file_name().to_owned())
            .collect();
        if is_from_git {
            sorted.take_base_as_state(&mut stored);
        }
        if is_from_git || loaded.lacks_status {
            sorted.settle(&mut stored, &mut loaded);
        }
        sorted.pair(&mut stored, &mut loaded);
        if cluster.is_none() && !loaded.fleet.iter().any(|facts| facts.marked.generated) {
            let clusters = sorted
                .manifests
                .iter()
                .filter(|manifest| manifest.kind.role == Role::Cluster);
            for manifest in clusters.filter(|manifest| stored.objects.contains_key(&manifest.id)) {
                loaded.add_members(&manifest.id, &stored.objects[&manifest.id], &stored.objects);
            }
        }

        let Sorted {
            manifests,
            mut rest,
            ..
        } = sorted;
        let unbuilt = inputs
            .kustomizations
            .edited_above(&guarded_files, &edited_files);
        rest.unplanned.extend(
            unbuilt.map(|file| {
                anyhow!("{file} changes, and its kustomization is not built without -k")
            }),
        );
        let unread = list(rest.unplanned.iter().map(|error| format!("{error:#}")), 1);
        loaded
            .gaps
            .extend((!unread.is_empty()).then(|| format!("the plan is incomplete: {unread}")));
        if !manifests.is_empty() || rest.unchanged.is_some() {
            loaded.warn_of_gaps();
        }
        if cluster.is_none() && !is_from_git {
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
}

impl Objects {
    fn read(inputs: &Inputs, deleted: &[PathBuf], mut base: Option<Base>) -> Result<Self> {
        let (mut applied, leftovers) = inputs.objects();
        let (deleted, more) = Inputs::find(deleted)?.objects();
        let (mut unread, mut unchanged) = ([leftovers.unread, more.unread].concat(), Vec::new());
        match &mut base {
            // The commit may delete the last object.
            Some(base) => {
                unread.iter_mut().for_each(|file| file.excuse(&base.unread));
                unchanged = base.take_unchanged(&mut applied);
            }
            None => unread.extend(leftovers.empty),
        }
        unread.extend(
            more.empty
                .into_iter()
                .filter(|path| !Path::new(&path.file).is_dir()),
        );
        let mut errors = unread
            .iter()
            .filter(|file| file.is_error(Profiles::built_in()));
        if let Some(only) = errors.next().filter(|_| errors.next().is_none())
            && applied.is_empty()
            && deleted.is_empty()
        {
            return Err(only.error());
        }
        Ok(Self {
            applied,
            deleted,
            unread,
            unchanged,
            base,
        })
    }

    /// The files that differ from the base's, and are still there.
    fn edited_files(&self) -> BTreeSet<String> {
        let Some(base) = &self.base else {
            return BTreeSet::new();
        };
        let unread = self
            .unread
            .iter()
            .filter(|file| !file.is_among(&base.unread));
        let with_objects = self.applied.iter().map(|object| object.origin.file_name());
        with_objects
            .chain(unread.map(|file| &*file.file))
            .map(str::to_owned)
            .collect()
    }

    fn earlier(&self) -> impl Iterator<Item = &Object> {
        let changed = self.base.iter().flat_map(|base| &base.objects);
        self.unchanged.iter().chain(changed)
    }

    fn sort(self, args: &EditArgs, profiles: &Profiles, namespace: &str) -> Sorted {
        // Gives the manifests of guarded kinds, and the other objects.
        let read = |objects: Vec<Object>, errors: &mut Vec<Error>| {
            let (mut manifests, mut others) = (Vec::new(), Vec::new());
            for object in objects {
                let kind = profiles.kind_of(&object.value);
                let outcome = match kind.filter(|kind| kind.role != Role::Evidence) {
                    None => (object.expect_no_near_miss(profiles)).map(|()| others.push(object)),
                    Some(kind) => (object.expect_rendered())
                        .and_then(|()| {
                            Manifest::read(object, kind, args.namespace.as_deref(), namespace)
                        })
                        .map(|manifest| manifests.push(manifest)),
                };
                errors.extend(outcome.err());
            }
            (manifests, others)
        };
        let mut base = self.base;
        base.iter_mut()
            .for_each(|base| base.unread.retain(|file| !file.is_among(&self.unread)));
        let (broken, skipped_files): (Vec<_>, _) = self
            .unread
            .into_iter()
            .partition(|file| file.is_error(profiles));
        let mut rest = Remainder {
            skipped_files,
            errors: broken.iter().map(UnreadFile::error).collect(),
            ..Remainder::default()
        };
        let (mut manifests, others) = read(self.applied, &mut rest.errors);
        let (mut deleted, mut other_deleted) = read(self.deleted, &mut rest.errors);
        let (unchanged, unchanged_others) = read(self.unchanged, &mut rest.unplanned);
        rest.unchanged = base.is_some().then_some(unchanged.len());
        let base = base.unwrap_or_default();
        let matters = |file: &&UnreadFile| file.is_error(profiles) || file.is_guarded(profiles);
        rest.unplanned
            .extend(base.unread.iter().filter(matters).map(UnreadFile::error));
        let (earlier, earlier_others) = read(base.objects, &mut rest.unplanned);
        for error in &mut rest.unplanned {
            *error = anyhow!("in the base, {error:#}");
        }
        let removed = base::pair(&mut manifests, earlier);
        // A GitOps tool tries again until each object finds what it needs, whatever the files' order.
        if rest.unchanged.is_some() {
            manifests.sort_by_key(|manifest| match manifest.kind.role {
                Role::Template => 0,
                Role::Class => 1,
                Role::Cluster => 2,
                Role::ControlPlane => 3,
                _ => 4,
            });
        }
        // An object in a file that cannot be read has not gone.
        if rest.errors.is_empty() {
            deleted.extend(removed);
            other_deleted.extend(earlier_others);
        }

        let identity = |Object { value, .. }: &Object| {
            [
                &value["kind"],
                &value["metadata"]["namespace"],
                &value["metadata"]["name"],
            ]
            .map(Value::clone)
        };
        let present: HashSet<_> = others
            .iter()
            .chain(&unchanged_others)
            .map(identity)
            .collect();
        other_deleted.retain(|object| !present.contains(&identity(object)));
        for object in others {
            match object.value["kind"].as_str() {
                _ if GuardPolicy::is(&object.value) => rest.policies.push(object),
                kind => rest.unguarded.extend(kind.map(str::to_owned)),
            }
        }
        for object in other_deleted {
            match (
                Profiles::containers().kind_of(&object.value),
                object.value["kind"].as_str(),
            ) {
                (Some(kind), _) => match Manifest::read(object, kind, None, namespace) {
                    Ok(manifest) => deleted.push(manifest),
                    Err(error) => rest.errors.push(error),
                },
                (None, kind) if rest.unchanged.is_some() => {
                    rest.unguarded.extend(kind.map(str::to_owned))
                }
                (None, _) => {}
            }
        }

        let kept = manifests.iter().chain(&unchanged);
        let mut seen: HashSet<_> = kept.map(|manifest| manifest.id.clone()).collect();
        deleted.retain(|manifest| seen.insert(manifest.id.clone()));
        // A GitOps tool tries again until what names a class or a template has gone before it.
        deleted.sort_by_key(|manifest| match manifest.kind.role {
            Role::Cluster => 0,
            Role::Class => 2,
            Role::Template => 3,
            _ => 1,
        });
        manifests.extend(deleted.into_iter().map(|manifest| Manifest {
            is_deleted: true,
            ..manifest
        }));
        Sorted {
            manifests,
            unchanged,
            rest,
        }
    }
}

impl Sorted {
    fn take_base_as_state(&mut self, stored: &mut StoredObjects) {
        let unchanged = self
            .unchanged
            .drain(..)
            .map(|manifest| (manifest.id, manifest.value));
        stored.objects.extend(unchanged);
        for manifest in &self.manifests {
            let earlier = manifest
                .base
                .as_ref()
                .or(manifest.is_deleted.then_some(&manifest.value));
            stored
                .objects
                .extend(earlier.map(|object| (manifest.id.clone(), object.clone())));
        }
    }

    /// Takes the stored objects for the manifests of a settled fleet, unless an API server had them.
    fn settle(&mut self, stored: &mut StoredObjects, loaded: &mut Loaded) {
        let has_uid = |object: &Value| object["metadata"].get("uid").is_some();
        if !self.rest.is_from_git && stored.objects.values().any(has_uid) {
            return;
        }
        stored.are_manifests = true;
        let earlier: Vec<_> = stored.objects.values().collect();
        for object in openshift_objects(
            &earlier,
            self.manifests.iter().map(|manifest| &manifest.value),
        ) {
            let kind = loaded.policy.profiles().kind_of(&object);
            stored
                .objects
                .extend(kind.map(|kind| (ObjectId::of(kind, &object), object)));
        }
        loaded.settle(stored.objects.values(), &stored.objects);
        for manifest in self
            .manifests
            .iter_mut()
            .filter(|manifest| manifest.base.is_none())
        {
            manifest.base = stored.objects.get(&manifest.id).cloned();
        }
    }

    /// Lines the stored objects up with the manifests, and notes where they differ from the base.
    fn pair(&mut self, stored: &mut StoredObjects, loaded: &mut Loaded) {
        let applied = self
            .manifests
            .iter_mut()
            .filter(|manifest| !manifest.is_deleted);
        for manifest in applied.chain(&mut self.unchanged) {
            stored.convert(manifest, loaded);
        }
        stored.convert_class_templates(&self.manifests, loaded);
        if stored.are_manifests {
            return;
        }
        let changed = self
            .manifests
            .iter()
            .filter_map(|manifest| Some((manifest, manifest.base.as_ref()?)));
        let unchanged = self
            .unchanged
            .iter()
            .map(|manifest| (manifest, &manifest.value));
        let bases: Vec<_> = changed.clone().chain(unchanged).collect();
        let by_id = bases
            .iter()
            .map(|(manifest, base)| (&manifest.id, *base))
            .collect();
        for (manifest, base) in &bases {
            stored.reveal((&manifest.id, base), &by_id, loaded);
        }
        // What is in Git and not yet stored is on its way.
        for Manifest {
            id, kind, value, ..
        } in &self.unchanged
        {
            if matches!(kind.role, Role::Class | Role::Template) && loaded.fleet.get(id).is_none() {
                loaded.fleet.insert(Facts::read(kind, value));
            }
        }
        // Only the namespaces that the commit changes were read.
        let is_read = |(manifest, _): &&(&Manifest, &Value)| {
            manifest.base.is_some() || stored.objects.contains_key(&manifest.id)
        };
        let drifts = bases.iter().filter(is_read);
        let drifts = list(
            drifts.filter_map(|(manifest, base)| stored.drift(manifest, base)),
            3,
        );
        loaded.gaps.extend((!drifts.is_empty()).then(|| {
            format!(
                "the cluster has drifted from Git, or has yet to catch up with it, and only what \
                 this commit changes is judged: {drifts}"
            )
        }));
    }
}

/// A repository may hold alternatives, or the manifests of several clusters.
fn warn_of_repeats(manifests: &[Manifest]) {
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
fn warn_of_kustomizations(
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
