//! The manifests of `-f`, each beside the object that it would replace.

mod stored;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use super::flags::{self, SourceArgs};
use super::source::{Loaded, Source};
use super::terminal;
use crate::client::ApiClient;
use crate::engine::model::ObjectId;
use crate::engine::profile::{KindProfile, Profiles, Role};
use crate::files::{self, Object, Origin};
pub use stored::Stored;
use stored::{load, load_around};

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
    pub kind: Arc<KindProfile>,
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

impl EditArgs {
    pub async fn read(&self) -> Result<Edits> {
        let objects = files::read_all(&self.filename)?;
        warn_of_kustomization(&objects);
        let source = self.source.open().await?;
        let of_context = source
            .cluster()
            .map_or("default", ApiClient::default_namespace);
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
        kind: &Arc<KindProfile>,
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

fn guarded_kind<'p>(object: &Object, profiles: &'p Profiles) -> Option<&'p Arc<KindProfile>> {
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
