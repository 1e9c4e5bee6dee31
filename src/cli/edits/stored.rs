//! The objects that manifests would replace, and what would take their place.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Error, Result, bail};
use serde_json::Value;

use super::Manifest;
use crate::cli::schemas::Schemas;
use crate::cli::snapshot::redact;
use crate::cli::terminal;
use crate::client::{self, ApiClient};
use crate::engine::apply;
use crate::engine::facts::{Facts, Relation};
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::profile::{KindProfile, Role};
use crate::engine::schema::ApiType;
use crate::engine::topology::{self, TopologyInput};
use crate::load::{Loaded, Loader};

/// Whole copies of the stored objects that have a manifest's name or name it as their template, of
/// classes and their templates, and of manifests among the state.
#[derive(Default)]
pub struct StoredObjects {
    pub objects: HashMap<ObjectId, Value>,
    pub schemas: Schemas,
    /// Whether the objects are manifests that stand for a settled fleet.
    pub are_manifests: bool,
    pub(super) field_manager: Option<String>,
}

pub(super) async fn load(
    loader: &Loader,
    namespaces: &[&str],
    names: &HashSet<String>,
) -> Result<(Loaded, StoredObjects)> {
    let mut stored = StoredObjects::default();
    let is_named = |reference: &Value| {
        reference["name"]
            .as_str()
            .is_some_and(|name| names.contains(name))
    };
    let keep = |kind: Option<&Arc<KindProfile>>, object: &Value| match kind {
        Some(kind) => {
            let templates = || kind.links.templates.select(object).into_iter();
            let metadata = &object["metadata"];
            let is_unstored = metadata.get("uid").is_none() && object.get("status").is_none();
            let is_of_class = kind.role == Role::Class || TopologyInput::is_claimed(object);
            if is_named(metadata) || templates().any(is_named) || is_unstored || is_of_class {
                stored
                    .objects
                    .insert(ObjectId::of(kind, object), object.clone());
            }
        }
        None => stored.schemas.offer(object),
    };
    let loaded = loader.load_each(namespaces, keep).await?;
    Ok((loaded, stored))
}

/// Reads the manifests' namespaces, or all if an edit may reach other namespaces through a class.
pub(super) async fn load_around(
    loader: &Loader,
    manifests: &[Manifest],
    names: &HashSet<String>,
) -> Result<(Loaded, StoredObjects)> {
    if manifests.is_empty() {
        return Ok((Loaded::empty(), StoredObjects::default()));
    }
    let mut namespaces = BTreeSet::new();
    for manifest in manifests {
        let Manifest { id, .. } = manifest;
        match manifest.is_container() {
            // A CRD's name has dots, and its objects may be anywhere.
            true if id.name.contains('.') => return load(loader, &[], names).await,
            true => namespaces.insert(id.name.as_str()),
            false => namespaces.insert(id.namespace.as_str()),
        };
    }
    let namespaces: Vec<_> = namespaces
        .into_iter()
        .filter(|name| !name.is_empty())
        .collect();
    let (mut loaded, stored) = load(loader, &namespaces, names).await?;
    let view = loaded.view(jiff::Timestamp::UNIX_EPOCH);
    let is_of_class = |manifest: &Manifest| {
        let mut involved = view
            .get(&manifest.id)
            .into_iter()
            .chain(view.referrers(&manifest.id));
        involved.any(|facts| facts.role() == Role::Class)
    };
    if namespaces.is_empty() || !manifests.iter().any(is_of_class) {
        return Ok((loaded, stored));
    }
    match load(loader, &[], names).await {
        Ok(everything) if everything.0.narrowed_to.is_none() => return Ok(everything),
        Err(error)
            if !error
                .downcast_ref()
                .is_some_and(client::Error::is_forbidden) =>
        {
            return Err(error);
        }
        _ => loaded.gaps.push(
            "cannot list clusters in all namespaces, so a class's clusters elsewhere are not seen"
                .to_owned(),
        ),
    }
    Ok((loaded, stored))
}

impl StoredObjects {
    /// What applying `manifest` would store, with its secrets hidden if the stored object's are.
    pub fn after(&self, manifest: &Manifest) -> Value {
        let before = self.objects.get(&manifest.id);
        let Some(before) = before.filter(|object| redact::is_redacted(object)) else {
            return self.after_unredacted(manifest);
        };
        // Before the merge, since a list may be keyed by a secret; and after it, for the defaults.
        let mut value = manifest.value.clone();
        if manifest.base.is_none() {
            redact::redact_like(before, &mut value);
        }
        let mut after = self.merge(manifest, &value);
        redact::redact_like(before, &mut after);
        after
    }

    pub fn after_unredacted(&self, manifest: &Manifest) -> Value {
        self.merge(manifest, &manifest.value)
    }

    fn merge(&self, manifest: &Manifest, value: &Value) -> Value {
        let before = self.objects.get(&manifest.id);
        let schema = self.schemas.get(&ApiType::of(&manifest.value));
        if let Some((live, base)) = before.zip(manifest.base.as_ref()) {
            return apply::committed(value, base, live, schema);
        }
        let mut after = apply::stored(value, before, schema, self.field_manager.as_deref());
        let is_client_side =
            || apply::last_applied(&after).is_some_and(|applied| applied["spec"] == value["spec"]);
        if value["spec"]["topology"].is_object() && self.field_manager.is_none() && is_client_side()
        {
            let facts = Facts::read(&manifest.kind, &after);
            let class = facts
                .link(&Relation::Class)
                .and_then(|class| self.objects.get(class));
            if let Some(class) = class.filter(|class| !redact::is_redacted(class)) {
                topology::default_again(class, value, &mut after);
            }
        }
        after
    }

    /// Reads what the lists did not give: schemas, and objects in their manifests' API versions.
    /// A manifest whose object cannot be read is taken out, and gives an error.
    pub(super) async fn complete(
        &mut self,
        cluster: &ApiClient,
        manifests: &mut Vec<Manifest>,
        loaded: &Loaded,
    ) -> Vec<Error> {
        let mut errors = Vec::new();
        for manifest in std::mem::take(manifests) {
            let is_known = match self.objects.get(&manifest.id) {
                Some(_) if manifest.is_deleted => true,
                Some(listed) => listed["apiVersion"] == manifest.value["apiVersion"],
                None => loaded.gaps.is_empty() && loaded.fleet.has_listed(&manifest.id.kind),
            };
            match if is_known {
                Ok(None)
            } else {
                get(cluster, &manifest).await
            } {
                Ok(found) => {
                    self.objects
                        .extend(found.map(|object| (manifest.id.clone(), object)));
                    manifests.push(manifest);
                }
                Err(error) => errors.push(error.context(manifest.origin.locate(&["apiVersion"]))),
            }
        }
        let edited = || manifests.iter().map(|manifest| &manifest.value);
        let mut types: BTreeSet<_> = edited().map(ApiType::of).collect();
        let may_render = |manifest: &Manifest| {
            matches!(
                manifest.kind.role,
                Role::Cluster | Role::Class | Role::Template
            )
        };
        if manifests.iter().any(may_render) {
            let classes = edited()
                .chain(self.objects.values())
                .filter(|object| object["kind"] == "ClusterClass");
            types.extend(classes.flat_map(TopologyInput::generated_types));
        }
        self.schemas.fetch(Some(cluster), &types).await;
        errors
    }

    /// An edit in the wrong namespace would pass as the creation of something new.
    pub(super) fn warn_of_namesakes(&self, manifests: &[Manifest], default_namespace: &str) {
        let stored: BTreeSet<_> = self.objects.keys().collect();
        let by_name = stored
            .into_iter()
            .rev()
            .map(|id| ((&id.name, &id.kind), id));
        let by_name: HashMap<_, _> = by_name.collect();
        for id in manifests.iter().map(|manifest| &manifest.id) {
            if id.namespace == default_namespace
                && !self.objects.contains_key(id)
                && let Some(other) = by_name.get(&(&id.name, &id.kind))
            {
                terminal::warn(format_args!(
                    "{id} is judged as new; for {other}, pass -n {}",
                    other.namespace
                ));
            }
        }
    }
}

/// The stored object, as the API server converts it to the manifest's version.
async fn get(cluster: &ApiClient, Manifest { id, value, .. }: &Manifest) -> Result<Option<Value>> {
    let Some(mut resource) = cluster.discover(&id.kind.group, &id.kind.kind).await? else {
        return Ok(None);
    };
    let api_version = value["apiVersion"].as_str().unwrap_or_default();
    let version = GroupKind::version_of(api_version);
    let served = cluster.discover_version(&id.kind.group, version).await?;
    if served.iter().all(|known| known.plural != resource.plural) {
        bail!(
            "the cluster serves {} as {}, not as {api_version}",
            resource.kind,
            resource.api_version()
        );
    }
    version.clone_into(&mut resource.version);
    let cluster = cluster.clone().keeping_managed_fields();
    Ok(cluster
        .get(&resource, Some(&id.namespace), &id.name)
        .await?)
}
