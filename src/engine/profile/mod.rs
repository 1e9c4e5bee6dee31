//! Profiles: all that the guard knows about platforms, as data.

pub mod cel;
mod compare;
mod effects;
mod extends;
mod faults;
mod field_path;
mod immutable;
mod kind;
mod outline;
mod path;
mod source;
mod status;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use smol_str::SmolStr;

pub use compare::has_same_entries;
pub use effects::{Effects, FieldReach, VersionRange};
use extends::Written;
pub use field_path::{FieldPath, LIST_KEYS, Step};
pub use immutable::Immutable;
pub use kind::{Downgrade, KindProfile, Link, Marks, Part, Role};
pub use outline::{PathUse, WrittenKey};
pub use path::Paths;
pub use source::{Source, is_zero};

/// Every file in `profiles/`, as written. Every test reads them, so a broken one cannot ship.
fn built_in_files() -> Vec<Value> {
    let list = include_str!(concat!(env!("OUT_DIR"), "/profiles.json"));
    serde_json::from_str(list).expect("the build script writes a list")
}

/// A field of a profile or policy that cannot be used, and why.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Invalid {
    pub field: String,
    pub cause: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, cause: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            cause: cause.into(),
        }
    }
}

/// Reads `value`, which stands at `place`, naming the field if it does not fit.
pub fn read_at<T: DeserializeOwned>(place: &str, value: &Value) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        match error.path().to_string().as_str() {
            "." => Invalid::new(place, error.inner().to_string()),
            path => Invalid::new(format!("{place}.{path}"), error.inner().to_string()),
        }
    })
}

/// Whether a value says yes. A condition's status is a text.
pub fn is_true(value: &Value) -> bool {
    let says_no = |text: &str| {
        ["false", "unknown", "0"]
            .iter()
            .any(|no| text.eq_ignore_ascii_case(no))
    };
    !is_zero(value) && !value.as_str().is_some_and(says_no)
}

/// One platform's file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    name: String,
    /// The exact user names of the platform's controllers.
    #[serde(default)]
    controllers: Vec<SmolStr>,
    /// These two reach the kinds through [`Written::resolve`].
    #[serde(default, rename = "marks")]
    _marks: Marks,
    #[serde(default, rename = "bases")]
    _bases: BTreeMap<String, BTreeMap<String, IgnoredAny>>,
    #[serde(default)]
    kinds: Vec<IgnoredAny>,
}

/// The kinds and controllers of any number of platforms.
#[derive(Clone, Debug, Default)]
pub struct Profiles {
    kinds: Vec<Arc<KindProfile>>,
    controllers: Vec<SmolStr>,
}

impl Profiles {
    pub fn built_in() -> &'static Self {
        static PROFILES: LazyLock<Profiles> = LazyLock::new(|| {
            let mut profiles = Profiles::default();
            let files = built_in_files();
            for file in &files {
                let name = file["name"].as_str().unwrap_or_default();
                let read = Profiles::read_any(name, file, &|| &files);
                profiles.extend(&read.expect("a built-in profile is valid"));
            }
            profiles
        });
        &PROFILES
    }

    /// The kinds whose deletion takes other objects along. CRDs are large, so no cache reads these.
    pub fn containers() -> &'static Self {
        static CONTAINERS: LazyLock<Profiles> = LazyLock::new(|| {
            let kinds = [("", "Namespace"), ("apiextensions.k8s.io", "CustomResourceDefinition")]
                .map(|(group, kind)| json!({"group": group, "kind": kind, "clusterScoped": true, "role": "evidence"}));
            let profile = json!({"name": "containers", "kinds": kinds});
            Profiles::read_any("containers", &profile, &|| &[])
                .expect("a built-in profile is valid")
        });
        &CONTAINERS
    }

    /// Reads a user's profile, which stands at `place` in its document. It comes with its faults.
    pub fn read(place: &str, value: &Value) -> Result<(Self, Vec<Invalid>), Invalid> {
        // They stay in memory only where some user's kind extends one.
        static FILES: LazyLock<Vec<Value>> = LazyLock::new(built_in_files);
        let profiles = Self::read_any(place, value, &|| &FILES)?;
        match profiles
            .kinds
            .iter()
            .position(|kind| kind.role == Role::Evidence)
        {
            Some(index) => Err(Invalid::new(
                format!("{place}.kinds[{index}].role"),
                "evidence is for built-in kinds only",
            )),
            None => {
                let faults = profiles.faults(place, value);
                Ok((profiles, faults))
            }
        }
    }

    /// `self` was read from `profile` alone.
    fn faults(&self, place: &str, profile: &Value) -> Vec<Invalid> {
        let mut found = faults::of_controllers(place, &self.controllers);
        for (index, kind) in self.kinds.iter().enumerate() {
            let place = format!("{place}.kinds[{index}]");
            found.extend(faults::of_kind(&place, &profile["kinds"][index], kind));
        }
        for (name, base) in profile["bases"].as_object().into_iter().flatten() {
            found.extend(faults::of_keys(
                &format!("{place}.bases.{name}"),
                base,
                &base["role"],
            ));
        }
        found
    }

    fn read_any<'p>(
        place: &str,
        profile: &'p Value,
        built_in: &dyn Fn() -> &'p [Value],
    ) -> Result<Self, Invalid> {
        let Profile {
            name,
            controllers,
            kinds,
            ..
        } = read_at(place, profile)?;
        if name.is_empty() {
            return Err(Invalid::new(format!("{place}.name"), "is empty"));
        }
        let complete = |index: usize| {
            let place = format!("{place}.kinds[{index}]");
            let entry = &profile["kinds"][index];
            let resolved = Written { entry, profile }
                .resolve(built_in)
                .map_err(|cause| Invalid::new(format!("{place}.extends"), cause))?;
            let mut kind: KindProfile = read_at(&place, &resolved)?;
            if kind.resource.is_empty() {
                kind.resource = faults::plural_of(&kind.kind).into();
            }
            kind.written = resolved.to_string().into();
            kind.status_stands_apart = status::stands_apart(kind.role, resolved);
            check(&kind)
                .map_err(|(field, cause)| Invalid::new(format!("{place}.{field}"), cause))?;
            Ok(kind)
        };
        let mut kinds: Vec<_> = (0..kinds.len()).map(complete).collect::<Result<_, _>>()?;
        let templates = kinds.iter().find(|kind| kind.role == Role::Template);
        let group = templates.map(|kind| kind.group.clone());
        for kind in &mut kinds {
            kind.links.template_group.clone_from(&group);
        }
        Ok(Self {
            kinds: kinds.into_iter().map(Arc::new).collect(),
            controllers,
        })
    }

    /// Adds `other`'s kinds and controllers. A kind that both describe is taken from `other`.
    pub fn extend(&mut self, other: &Self) {
        for kind in &other.kinds {
            self.kinds
                .retain(|known| (&known.group, &known.kind) != (&kind.group, &kind.kind));
            self.kinds.push(kind.clone());
        }
        self.controllers.extend(other.controllers.iter().cloned());
        self.controllers.sort();
        self.controllers.dedup();
    }

    pub fn kinds(&self) -> &[Arc<KindProfile>] {
        &self.kinds
    }

    pub fn controllers(&self) -> &[SmolStr] {
        &self.controllers
    }

    pub fn is_controller(&self, user: &str) -> bool {
        self.controllers
            .iter()
            .any(|name| match account_prefix(name) {
                Some(prefix) => user.starts_with(prefix),
                None => name == user,
            })
    }

    pub fn kind(&self, group: &str, kind: &str) -> Option<&Arc<KindProfile>> {
        self.find(group, kind, |known| &known.kind)
    }

    pub fn resource(&self, group: &str, resource: &str) -> Option<&Arc<KindProfile>> {
        self.find(group, resource, |known| &known.resource)
    }

    /// The profile for an object, by its `apiVersion` and `kind`.
    pub fn kind_of(&self, object: &Value) -> Option<&Arc<KindProfile>> {
        let group = crate::engine::model::GroupKind::group_of(object["apiVersion"].as_str()?);
        self.kind(group, object["kind"].as_str()?)
    }

    fn find(
        &self,
        group: &str,
        name: &str,
        name_of: impl Fn(&KindProfile) -> &str,
    ) -> Option<&Arc<KindProfile>> {
        let exact = |known: &&Arc<KindProfile>| name_of(known) == name && known.group == group;
        let by_ending = |known: &&Arc<KindProfile>| {
            name_of(known)
                .strip_prefix('*')
                .is_some_and(|ending| name.ends_with(ending))
                && known.group == group
        };
        self.kinds
            .iter()
            .find(exact)
            .or_else(|| self.kinds.iter().find(by_ending))
    }
}

/// What a controller's name stands for the start of, if it ends in `*`. The namespace must be whole,
/// or a tenant could create one to fit.
pub fn account_prefix(name: &str) -> Option<&str> {
    let prefix = name.strip_suffix('*')?;
    let (_, start) = prefix
        .strip_prefix("system:serviceaccount:")?
        .split_once(':')?;
    (!start.is_empty()).then_some(prefix)
}

fn check(kind: &KindProfile) -> Result<(), (&'static str, &'static str)> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    let is_custom = kind.group.contains('.')
        && !kind.group.ends_with(".k8s.io")
        && kind.group != "upgrade-guard.dev";
    let incomplete =
        |link: &Link| link.reference.is_empty() && (link.kind.is_empty() || link.name.is_empty());
    if !is_name(kind.kind.strip_prefix('*').unwrap_or(&kind.kind)) {
        Err(("kind", "is not the name of a kind"))
    } else if kind.is_open_ended()
        && !(matches!(kind.role, Role::ControlPlane | Role::Template) || kind.part_of_pool)
    {
        // Only through a link can the guard learn which kinds the ending stands for.
        Err((
            "kind",
            "only a control plane's, a template's or that of a pool's part may start with *",
        ))
    } else if !is_name(kind.resource.strip_prefix('*').unwrap_or(&kind.resource)) {
        Err(("resource", "is not the name of a resource"))
    } else if kind.role != Role::Evidence && !(is_name(&kind.group) && is_custom) {
        // Judging Pods, Leases or policies could stop the cluster, or lock out the repair.
        Err((
            "group",
            "must be the API group of another project's custom resource",
        ))
    } else if kind.links.ways().any(incomplete) {
        Err(("links", "each link needs a ref, or a kind and a name"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_built_in_profile_has_a_fault() {
        let files = built_in_files();
        let faults = |file: &Value| {
            let name = file["name"].as_str().unwrap();
            let profiles = Profiles::read_any(name, file, &|| &files).unwrap();
            profiles.faults(name, file)
        };
        let found: Vec<_> = files
            .iter()
            .flat_map(faults)
            .map(|fault| fault.to_string())
            .collect();
        assert!(found.is_empty(), "{}", found.join("\n"));
    }

    #[test]
    fn kinds_match_on_group_and_name() {
        let profiles = Profiles::built_in();
        let role = |group, kind| {
            profiles
                .kind(group, kind)
                .map(|kind| (kind.role, kind.cluster_scoped))
        };
        assert_eq!(
            role("hypershift.openshift.io", "NodePool"),
            Some((Role::Pool, false))
        );
        assert_eq!(role("karpenter.sh", "NodePool"), Some((Role::Pool, true)));
        assert_eq!(role("example.com", "NodePool"), None);
        assert_eq!(
            role("controlplane.cluster.x-k8s.io", "TalosControlPlane"),
            Some((Role::ControlPlane, false))
        );
        assert_eq!(
            role("controlplane.cluster.x-k8s.io", "TalosControlPlaneTemplate"),
            Some((Role::Template, false))
        );
        assert!(
            profiles
                .resource("controlplane.cluster.x-k8s.io", "taloscontrolplanes")
                .is_some()
        );
    }
}
