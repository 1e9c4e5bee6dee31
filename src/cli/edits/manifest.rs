//! One manifest of a guarded kind.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use crate::cli::flags;
use crate::engine::model::ObjectId;
use crate::engine::profile::{KindProfile, Role};
use crate::files::{Object, Origin};

/// A manifest of a guarded kind, with its namespace filled in.
pub struct Manifest {
    pub id: ObjectId,
    pub kind: Arc<KindProfile>,
    pub value: Value,
    pub origin: Origin,
    /// Whether its object is to be deleted, and not applied.
    pub is_deleted: bool,
    /// Its earlier revision.
    pub base: Option<Value>,
    /// Why some of its fields could not be compared with those in another API version.
    pub uncompared: Option<String>,
}

impl Manifest {
    /// Whether it is a Namespace or a CRD, which matters only when it is deleted with all that it holds.
    pub(super) fn is_container(&self) -> bool {
        self.kind.role == Role::Evidence
    }

    /// `asked` is the namespace of `-n`, and `default` the one for a manifest that names none.
    pub(super) fn read(
        object: Object,
        kind: &Arc<KindProfile>,
        asked: Option<&str>,
        default: &str,
    ) -> Result<Self> {
        let Object { mut value, origin } = object;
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
            *namespace = default.into();
        } else {
            let own = flags::namespace(namespace.as_str().unwrap_or_default());
            let own = own.map_err(|cause| anyhow!("{}: {cause}", place("namespace")))?;
            if let Some(asked) = asked.filter(|asked| *asked != own) {
                bail!(
                    "{}: the namespace is {own}, but -n says {asked}",
                    place("namespace")
                );
            }
        }
        Ok(Self {
            id: ObjectId::of(kind, &value),
            kind: kind.clone(),
            value,
            origin,
            is_deleted: false,
            base: None,
            uncompared: None,
        })
    }
}
