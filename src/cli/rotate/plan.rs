//! Which templates to make, and whom to point at them.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::cli::edits::{Edits, Manifest};
use crate::cli::results::Subject;
use crate::cli::snapshot::redact;
use crate::engine::apply;
use crate::engine::change::{Change, Write};
use crate::engine::decide::decide;
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::model::{ObjectId, User};
use crate::engine::profile::Role;

const HASH_DIGITS: usize = 10;
/// A template's name may end up in a label.
const LONGEST_NAME: usize = 63;

#[derive(Default)]
pub struct Plan {
    pub templates: Vec<Value>,
    pub repointings: Vec<Repointing>,
    /// Where to make each edit of a clone, which cannot be rotated by hand.
    pub clones: Vec<String>,
    /// The patches that the guard would refuse just now.
    pub cautions: Vec<String>,
}

/// One patch for each user, however many of its templates change, so that it rolls once.
pub struct Repointing {
    pub user: Subject,
    pub patch: Value,
}

impl Plan {
    pub fn of(edits: &Edits, now: Timestamp) -> Result<Self> {
        let view = edits.loaded.view(now);
        let mut plan = Self::default();
        let mut new_names = BTreeMap::new();
        for manifest in edits
            .manifests
            .iter()
            .filter(|it| it.kind.role == Role::Template)
        {
            let Some(before) = edits.stored.objects.get(&manifest.id) else {
                continue;
            };
            let after = edits.stored.after(manifest)?;
            if Change::new(
                &manifest.kind,
                User::default(),
                Write::Update {
                    old: before,
                    new: after.clone(),
                },
            )
            .fields
            .is_empty()
            {
                continue;
            }
            if let Some(clone) = view.get(&manifest.id).filter(|it| it.marked.generated) {
                plan.clones.push(where_to_edit(clone, view));
                continue;
            }
            let template = successor(manifest, edits.stored.after_unredacted(manifest)?)?;
            new_names.insert(&manifest.id, template["metadata"]["name"].clone());
            plan.templates.push(template);
        }
        let users = new_names
            .keys()
            .flat_map(|template| view.referrers(template));
        // Controllers point what they generate, such as a MachineSet, at what its owner names.
        let users = users.filter(|it| !it.marked.generated && !it.marked.deleting);
        for user in users
            .map(|it| (&it.id, it))
            .collect::<BTreeMap<_, _>>()
            .into_values()
        {
            if let Some(object) = edits.stored.objects.get(&user.id) {
                plan.repoint(user, object, &new_names, view)?;
            }
        }
        Ok(plan)
    }

    fn repoint(
        &mut self,
        user: &Facts,
        object: &Value,
        new_names: &BTreeMap<&ObjectId, Value>,
        view: View,
    ) -> Result<()> {
        let mut operations = Vec::new();
        for (path, reference) in user.kind.links.templates.locate(object) {
            let template = ObjectId::referred_to(reference, &user.id.namespace);
            if let Some(new_name) = template.and_then(|it| new_names.get(&it).cloned()) {
                let at = |field| format!("{}/{field}", path.pointer());
                operations.extend([
                    json!({"op": "test", "path": at("kind"), "value": reference["kind"]}),
                    json!({"op": "test", "path": at("name"), "value": reference["name"]}),
                    json!({"op": "replace", "path": at("name"), "value": new_name}),
                ]);
            }
        }
        let patch = Value::Array(operations);
        let mut patched = object.clone();
        json_patch::patch(
            &mut patched,
            &serde_json::from_value::<json_patch::Patch>(patch.clone())?,
        )?;
        let change = Change::new(
            &user.kind,
            User::default(),
            Write::Update {
                old: object,
                new: patched.clone(),
            },
        );
        let decision = decide(&change, view.fleet, view.policy, view.now);
        let denials = decision.findings.iter().filter(|it| it.denies());
        self.cautions
            .extend(denials.map(|it| format!("a patch has to wait: {}", it.headline())));
        self.repointings.push(Repointing {
            user: Subject::of(user),
            patch,
        });
        Ok(())
    }
}

/// The edited template under a new name: its spec as an apply would leave it, and the manifest's
/// own labels and annotations.
fn successor(manifest: &Manifest, mut after: Value) -> Result<Value> {
    let spec = after["spec"].take();
    if redact::holds_digest(&spec) {
        let place = manifest.origin.start();
        bail!(
            "{place}: the snapshot hides values that this manifest leaves out: give its whole spec"
        );
    }
    let mut template = apply::writable(&manifest.value);
    if let Some(metadata) = template["metadata"].as_object_mut() {
        let is_kept = |key: &str| ["namespace", "labels", "annotations"].contains(&key);
        metadata.retain(|key, value| is_kept(key) && !value.is_null() && *value != json!({}));
        metadata.insert(
            "name".to_owned(),
            hashed_name(&manifest.id.name, &spec).into(),
        );
    }
    template["spec"] = spec;
    Ok(template)
}

/// The old name, with a hash of the spec in place of any earlier one.
fn hashed_name(old: &str, spec: &Value) -> String {
    let is_hash =
        |text: &str| text.len() == HASH_DIGITS && text.bytes().all(|it| it.is_ascii_hexdigit());
    let stem = old
        .rsplit_once('-')
        .filter(|(_, end)| is_hash(end))
        .map_or(old, |(stem, _)| stem);
    let stem: String = stem.chars().take(LONGEST_NAME - HASH_DIGITS - 1).collect();
    let hash = digest(&SHA256, spec.to_string().as_bytes());
    let digits = hash
        .as_ref()
        .iter()
        .take(HASH_DIGITS / 2)
        .map(|byte| format!("{byte:02x}"));
    format!(
        "{}-{}",
        stem.trim_end_matches(['-', '.']),
        digits.collect::<String>()
    )
}

fn where_to_edit(clone: &Facts, view: View) -> String {
    let mut holders = [clone].into_iter().chain(view.referrers(&clone.id));
    let cluster = holders.find_map(|it| view.cluster_of(it));
    let class = cluster.and_then(|it| it.link(&Relation::Class));
    let name =
        |id: Option<&ObjectId>, fallback: &str| id.map_or(fallback.to_owned(), ObjectId::to_string);
    format!(
        "{} is a clone that a topology owns, and would be replaced. Set a variable in \
         spec.topology of {}, or rotate the template that {} names.",
        clone.id,
        name(cluster.map(|it| &it.id), "its cluster"),
        name(class, "its class"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_follows_the_content_and_does_not_grow() {
        let (small, large) = (json!({"cpus": 2}), json!({"cpus": 8}));
        let first = hashed_name("workers-v1.2", &small);
        assert!(first.starts_with("workers-v1.2-"), "{first}");
        assert_ne!(hashed_name(&first, &large), first);
        assert_eq!(hashed_name(&hashed_name(&first, &large), &small), first);

        let cut_at_a_dot = hashed_name(&format!("{}.{}", "a".repeat(51), "b".repeat(99)), &small);
        assert!(
            cut_at_a_dot.len() <= 63 && !cut_at_a_dot.contains(".-"),
            "{cut_at_a_dot}"
        );
    }
}
