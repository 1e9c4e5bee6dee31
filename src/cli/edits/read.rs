//! From paths to manifests, and to the fleet that they are judged against.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::sort::{Objects, Sorted};
use super::stored::{load, load_around};
use super::warnings::{warn_of_kustomizations, warn_of_repeats};
use super::{Base, EditArgs, Edits, Manifest, StoredObjects};
use crate::client::ApiClient;
use crate::engine::facts::Facts;
use crate::engine::model::ObjectId;
use crate::engine::model::text::list;
use crate::engine::profile::Role;
use crate::files::{Inputs, Object};
use crate::load::{Loaded, Loader, openshift_objects};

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
