//! Which of the objects in the files are manifests to apply, to delete or to leave alone.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde_json::Value;

use super::{Base, EditArgs, Manifest, Remainder, base};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{Profiles, Role};
use crate::files::{Inputs, Object, UnreadFile};

/// What the files hold, before any profile says which of it is guarded.
pub(super) struct Objects {
    pub applied: Vec<Object>,
    pub deleted: Vec<Object>,
    pub unread: Vec<UnreadFile>,
    /// What the base and the commit both have, and the rest of the base.
    pub unchanged: Vec<Object>,
    pub base: Option<Base>,
}

/// The same, as manifests of guarded kinds.
pub(super) struct Sorted {
    pub manifests: Vec<Manifest>,
    pub unchanged: Vec<Manifest>,
    pub rest: Remainder,
}

impl Objects {
    pub fn read(inputs: &Inputs, deleted: &[PathBuf], mut base: Option<Base>) -> Result<Self> {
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
    pub fn edited_files(&self) -> BTreeSet<String> {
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

    pub fn earlier(&self) -> impl Iterator<Item = &Object> {
        let changed = self.base.iter().flat_map(|base| &base.objects);
        self.unchanged.iter().chain(changed)
    }

    pub fn sort(self, args: &EditArgs, profiles: &Profiles, namespace: &str) -> Sorted {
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
