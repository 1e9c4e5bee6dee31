//! The manifests of `-f`, each beside the object that it would replace.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::flags::{self, SourceArgs};
use super::schemas::{Schemas, Type};
use super::snapshot::redact;
use super::source::{Loaded, Source};
use super::{apply, terminal};
use crate::edges::cluster::{self, Cluster};
use crate::edges::files::{self, Object, Origin};
use crate::facts::ObjectId;
use crate::profile::{Kind, Profiles, Role};

#[derive(clap::Args)]
pub struct EditArgs {
    /// Manifests: a file, a folder with all below it, or - for standard input
    #[arg(short, long, value_name = "PATH", required = true)]
    pub filename: Vec<PathBuf>,
    /// Namespace of manifests that name none [default: the context's; with --state, default]
    #[arg(short, long, value_parser = flags::namespace)]
    pub namespace: Option<String>,
    /// Merge as a server-side apply by this manager [default: as the object was last applied]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    #[command(flatten)]
    pub source: SourceArgs,
}

/// A manifest of a guarded kind, with its namespace filled in.
pub struct Manifest {
    pub id: ObjectId,
    pub kind: Arc<Kind>,
    pub value: Value,
    pub origin: Origin,
}

pub struct Edits {
    pub manifests: Vec<Manifest>,
    /// The kind of each object that is not guarded.
    pub skipped: Vec<String>,
    pub source: Source,
    pub loaded: Loaded,
    pub stored: Stored,
}

/// The stored objects that have a manifest's name or name it as their template, whole.
#[derive(Default)]
pub struct Stored {
    pub objects: HashMap<ObjectId, Value>,
    schemas: Schemas,
    field_manager: Option<String>,
}

impl EditArgs {
    pub async fn read(&self) -> Result<Edits> {
        let objects = files::read_all(&self.filename)?;
        warn_of_kustomization(&objects);
        let source = self.source.open().await?;
        let of_context = source
            .cluster()
            .map_or("default", Cluster::default_namespace);
        let namespace = self.namespace.as_deref().unwrap_or(of_context);
        let name = |object: &Object| object.value["metadata"]["name"].as_str().map(str::to_owned);
        let names = objects.iter().filter_map(name).collect();

        // Saved state may bring profiles with it. A cluster is read only where the manifests lead.
        let (manifests, (loaded, mut stored)) = match source.cluster() {
            None => {
                let read = load(&source, &[], &names).await?;
                (
                    self.guarded(&objects, read.0.policy.profiles(), namespace)?,
                    read,
                )
            }
            Some(cluster) => {
                let manifests =
                    self.guarded(&objects, &source.profiles(cluster).await?, namespace)?;
                let read = load_around(&source, &manifests, &names).await?;
                (manifests, read)
            }
        };
        loaded.warn_of_gaps();
        stored.field_manager.clone_from(&self.field_manager);
        match source.cluster() {
            Some(cluster) => stored.complete(cluster, &manifests, &loaded).await?,
            None => stored.warn_of_namesakes(&manifests, namespace),
        }
        let unguarded = objects
            .iter()
            .filter(|it| guarded_kind(it, loaded.policy.profiles()).is_none());
        let skipped = unguarded
            .filter_map(|it| it.value["kind"].as_str())
            .map(str::to_owned)
            .collect();
        Ok(Edits {
            manifests,
            skipped,
            source,
            loaded,
            stored,
        })
    }

    fn guarded(
        &self,
        objects: &[Object],
        profiles: &Profiles,
        namespace: &str,
    ) -> Result<Vec<Manifest>> {
        let read = |object| Some(self.manifest(object, guarded_kind(object, profiles)?, namespace));
        objects.iter().filter_map(read).collect()
    }

    fn manifest(
        &self,
        object: &Object,
        kind: &Arc<Kind>,
        default_namespace: &str,
    ) -> Result<Manifest> {
        let (mut value, origin) = (object.value.clone(), object.origin.clone());
        let place = |field| origin.locate(&["metadata", field]);
        let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
        match &value["metadata"]["name"] {
            Value::String(name)
                if name.starts_with(char::is_alphanumeric) && name.chars().all(fits) => {}
            Value::Null => bail!("{}: this object has no metadata.name", place("name")),
            _ => bail!(
                "{}: a name is text of lower-case letters, digits, dots and dashes",
                place("name")
            ),
        }
        let namespace = &mut value["metadata"]["namespace"];
        if kind.cluster_scoped {
            *namespace = Value::Null;
        } else if namespace.is_null() || *namespace == "" {
            *namespace = default_namespace.into();
        } else {
            let own = flags::namespace(namespace.as_str().unwrap_or_default());
            let own = own.map_err(|cause| anyhow!("{}: {cause}", place("namespace")))?;
            if let Some(asked) = self.namespace.as_ref().filter(|asked| **asked != own) {
                bail!(
                    "{}: the namespace is {own}, but -n says {asked}",
                    place("namespace")
                );
            }
        }
        let (id, kind) = (ObjectId::of(kind, &value), kind.clone());
        Ok(Manifest {
            id,
            kind,
            value,
            origin,
        })
    }
}

fn guarded_kind<'p>(object: &Object, profiles: &'p Profiles) -> Option<&'p Arc<Kind>> {
    profiles
        .kind_of(&object.value)
        .filter(|kind| kind.role != Role::Evidence)
}

/// Its files would be judged without the namespace, names and patches that it gives them.
fn warn_of_kustomization(objects: &[Object]) {
    let is_one = |it: &&Object| it.value["apiVersion"] == "kustomize.config.k8s.io/v1beta1";
    if let Some(found) = objects.iter().find(is_one) {
        let file = found.origin.start().file;
        terminal::warn(format_args!(
            "{file} is not built: pipe `kustomize build` into `-f -`"
        ));
    }
}

async fn load(
    source: &Source,
    namespaces: &[&str],
    names: &HashSet<String>,
) -> Result<(Loaded, Stored)> {
    let mut stored = Stored::default();
    let is_named = |it: &Value| it["name"].as_str().is_some_and(|name| names.contains(name));
    let keep = |kind: Option<&Arc<Kind>>, object: &Value| match kind {
        Some(kind) => {
            let templates = || kind.links.templates.select(object).into_iter();
            if is_named(&object["metadata"]) || templates().any(is_named) {
                stored
                    .objects
                    .insert(ObjectId::of(kind, object), object.clone());
            }
        }
        None => stored.schemas.offer(object),
    };
    let loaded = source.load_each(namespaces, keep).await?;
    Ok((loaded, stored))
}

/// Reads the manifests' namespaces, or all if an edit may reach other namespaces through a class.
async fn load_around(
    source: &Source,
    manifests: &[Manifest],
    names: &HashSet<String>,
) -> Result<(Loaded, Stored)> {
    if manifests.is_empty() {
        return Ok((Loaded::empty(), Stored::default()));
    }
    let namespaces: BTreeSet<_> = manifests
        .iter()
        .map(|it| it.id.namespace.as_str())
        .collect();
    let namespaces: Vec<_> = namespaces.into_iter().filter(|it| !it.is_empty()).collect();
    let (mut loaded, stored) = load(source, &namespaces, names).await?;
    let view = loaded.view(jiff::Timestamp::UNIX_EPOCH);
    let is_of_class = |it: &Manifest| {
        let mut involved = view.get(&it.id).into_iter().chain(view.referrers(&it.id));
        involved.any(|facts| facts.role() == Role::Class)
    };
    if namespaces.is_empty() || !manifests.iter().any(is_of_class) {
        return Ok((loaded, stored));
    }
    match load(source, &[], names).await {
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(cluster::Error::is_forbidden) =>
        {
            loaded.gaps.push(format!(
                "a class's clusters in other namespaces are not seen: {error}"
            ));
            Ok((loaded, stored))
        }
        everything => everything,
    }
}

impl Stored {
    /// What applying `manifest` would store, with its secrets hidden if the stored object's are.
    pub fn after(&self, manifest: &Manifest) -> Result<Value> {
        let mut after = self.after_unredacted(manifest)?;
        if self
            .objects
            .get(&manifest.id)
            .is_some_and(redact::is_redacted)
        {
            redact::redact(&manifest.kind, &mut after);
        }
        Ok(after)
    }

    pub fn after_unredacted(&self, manifest: &Manifest) -> Result<Value> {
        let before = self.objects.get(&manifest.id);
        let versions = before.map(|it| [&it["apiVersion"], &manifest.value["apiVersion"]]);
        if let Some([stored, wanted]) = versions.filter(|[stored, wanted]| stored != wanted) {
            let (place, id) = (manifest.origin.locate(&["apiVersion"]), &manifest.id);
            bail!(
                "{place}: this manifest is {wanted}, but {id} is in hand as {stored}, and only a \
                 cluster can convert it: save the state in the manifest's version, or leave out --state"
            );
        }
        let schema = self.schemas.get(&Type::of(&manifest.value));
        Ok(apply::stored(
            &manifest.value,
            before,
            schema,
            self.field_manager.as_deref(),
        ))
    }

    /// Reads what the lists did not give: schemas, and objects in their manifests' API versions.
    async fn complete(
        &mut self,
        cluster: &Cluster,
        manifests: &[Manifest],
        loaded: &Loaded,
    ) -> Result<()> {
        for manifest in manifests {
            let is_known = match self.objects.get(&manifest.id) {
                Some(listed) => listed["apiVersion"] == manifest.value["apiVersion"],
                None => loaded.fleet.has_listed(&manifest.id.kind),
            };
            if !is_known {
                let found = get(cluster, manifest).await;
                let found = found.with_context(|| manifest.origin.locate(&["apiVersion"]))?;
                self.objects
                    .extend(found.map(|it| (manifest.id.clone(), it)));
            }
        }
        let types = manifests.iter().map(|it| Type::of(&it.value)).collect();
        self.schemas.fetch(Some(cluster), &types).await;
        Ok(())
    }

    /// An edit in the wrong namespace would pass as the creation of something new.
    fn warn_of_namesakes(&self, manifests: &[Manifest], default_namespace: &str) {
        let ids = manifests.iter().map(|it| &it.id);
        for id in
            ids.filter(|id| id.namespace == default_namespace && !self.objects.contains_key(id))
        {
            let namesakes = self
                .objects
                .keys()
                .filter(|it| it.name == id.name && it.kind == id.kind);
            if let Some(other) = namesakes.min() {
                terminal::warn(format_args!(
                    "{id} is judged as new; for {other}, pass -n {}",
                    other.namespace
                ));
            }
        }
    }
}

/// The stored object, as the API server converts it to the manifest's version.
async fn get(cluster: &Cluster, Manifest { id, value, .. }: &Manifest) -> Result<Option<Value>> {
    let Some(mut resource) = cluster.discover(&id.kind.group, &id.kind.kind).await? else {
        return Ok(None);
    };
    let api_version = value["apiVersion"].as_str().unwrap_or_default();
    let client = cluster.client();
    let served = client.list_api_group_resources(api_version);
    let served = match cluster
        .call(&format!("discover {api_version}"), served)
        .await
    {
        Err(error) if error.is_not_found() => Vec::new(),
        served => served?.resources,
    };
    if served.iter().all(|it| it.name != resource.plural) {
        bail!(
            "the cluster serves {} as {}, not as {api_version}",
            resource.kind,
            resource.api_version()
        );
    }
    resource.version = api_version
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_owned();
    let cluster = cluster.clone().keeping_managed_fields();
    Ok(cluster
        .get(&resource, Some(&id.namespace), &id.name)
        .await?)
}
