//! Which templates and classes to make, and whom to point at them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::successor::{short_hash, successor};
use crate::cli::edits::{Edits, Manifest};
use crate::cli::results::Subject;
use crate::cli::status::selector::LabelQuery;
use crate::engine::apply;
use crate::engine::change::{Change, FieldChange, Write};
use crate::engine::decide::{CommitRollouts, decide_among};
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::model::{ObjectId, User};
use crate::engine::profile::Role;
use crate::engine::rules::pace::CLASS_EDIT_LABEL;

#[derive(Default)]
pub struct Plan {
    pub templates: Vec<Value>,
    pub classes: Vec<Value>,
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

/// The name of each successor, by what it succeeds.
type NewNames<'a> = BTreeMap<&'a ObjectId, Value>;

impl Plan {
    /// With a `batch`, only the clusters and pools that it selects are moved.
    pub fn of(edits: &Edits, batch: Option<&LabelQuery>, now: Timestamp) -> Result<Self> {
        let view = edits.loaded.view(now);
        let mut differences = BTreeMap::new();
        let (mut plan, mut new_names, mut classes) =
            (Self::default(), NewNames::new(), BTreeMap::new());
        for manifest in &edits.manifests {
            let role = manifest.kind.role;
            if !matches!(role, Role::Template | Role::Class) || !is_edit(edits, manifest)? {
                continue;
            }
            if let Some(clone) = view
                .get(&manifest.id)
                .filter(|facts| facts.marked.generated)
            {
                plan.clones.push(where_to_edit(clone, view));
                continue;
            }
            let mut edited = manifest.value.clone();
            edited["spec"] = edits.stored.after_unredacted(manifest)["spec"].take();
            let stored = edits
                .stored
                .objects
                .get(&manifest.id)
                .unwrap_or(&Value::Null);
            let difference = json_patch::diff(&stored["spec"], &edited["spec"]);
            differences.insert(
                &manifest.id,
                json!([manifest.id.kind.kind, difference]).to_string(),
            );
            if role == Role::Class {
                classes.insert(&manifest.id, edited);
            } else {
                let template = successor(&manifest.id, &edited)?;
                new_names.insert(&manifest.id, template["metadata"]["name"].clone());
                plan.templates.push(template);
            }
        }
        // Patching a class would move all its clusters at once.
        for user in
            users(&new_names, view).filter(|user| batch.is_some() && user.role() == Role::Class)
        {
            if let Some(stored) = edits.stored.objects.get(&user.id) {
                classes.entry(&user.id).or_insert_with(|| stored.clone());
            }
        }
        for (id, mut edited) in classes {
            // Stages count the copies of different classes as one if they have the same edit.
            let templates = view.get(id).into_iter().flat_map(Facts::templates);
            let parts = templates.map(|(template, _)| template).chain([id]);
            let edit: BTreeSet<_> = parts.filter_map(|id| differences.get(id)).collect();
            let label =
                json!({"metadata": {"labels": {CLASS_EDIT_LABEL: short_hash(&json!(edit))}}});
            json_patch::merge(&mut edited, &label);
            plan.copy_class(edits, view, id, edited, &mut new_names)?;
        }

        let is_selected = |user: &Facts| {
            let mut labelled = [user].into_iter().chain(view.cluster_of(user));
            batch.is_none_or(|batch| labelled.any(|facts| batch.matches(&facts.labels)))
        };
        let mut rollouts = CommitRollouts::default();
        for user in users(&new_names, view)
            .filter(|user| !new_names.contains_key(&user.id) && is_selected(user))
        {
            if let Some(object) = edits.stored.objects.get(&user.id) {
                let (patch, new) = repointed(user, object, &new_names)?;
                let change = Change::new(
                    &user.kind,
                    User::default(),
                    Write::Update { old: object, new },
                );
                let decision = decide_among(&change, view, &rollouts.slots);
                let denials = decision.findings.iter().filter(|finding| finding.denies());
                plan.cautions.extend(
                    denials.map(|finding| format!("a patch has to wait: {}", finding.headline())),
                );
                rollouts.count(&decision);
                plan.repointings.push(Repointing {
                    user: Subject::of(user),
                    patch,
                });
            }
        }
        Ok(plan)
    }

    fn copy_class<'a>(
        &mut self,
        edits: &Edits,
        view: View,
        id: &'a ObjectId,
        edited: Value,
        new_names: &mut NewNames<'a>,
    ) -> Result<()> {
        let Some(stored) = view.get(id) else {
            bail!("{id} is not stored");
        };
        let copy = successor(id, &repointed(stored, &edited, new_names)?.1)?;
        // A template that comes with the edit has to exist before a cluster moves.
        let named = Facts::read(&stored.kind, &copy);
        let is_new = |manifest: &&Manifest| {
            view.get(&manifest.id).is_none() && named.templates().any(|(id, _)| *id == manifest.id)
        };
        let new = edits.manifests.iter().filter(is_new);
        self.templates
            .extend(new.map(|manifest| apply::writable(&manifest.value)));
        new_names.insert(id, copy["metadata"]["name"].clone());
        self.classes.push(copy);
        Ok(())
    }
}

fn is_edit(edits: &Edits, manifest: &Manifest) -> Result<bool> {
    let Some(old) = edits.stored.objects.get(&manifest.id) else {
        return Ok(false);
    };
    let new = edits.stored.after(manifest);
    let fields = Change::new(&manifest.kind, User::default(), Write::Update { old, new }).fields;
    // A class's timeouts and the like can be edited where it stands.
    Ok(match manifest.kind.role {
        Role::Class => fields.iter().any(FieldChange::is_judged),
        _ => !fields.is_empty(),
    })
}

/// What names any of the old objects, each once. Controllers point what they generate, such as a
/// MachineSet, at what its owner names.
fn users<'a>(new_names: &NewNames, view: View<'a>) -> impl Iterator<Item = &'a Facts> + use<'a> {
    let users = new_names.keys().flat_map(|old| view.referrers(old));
    let users = users.filter(|user| !user.marked.generated && !user.marked.deleting);
    BTreeMap::from_iter(users.map(|user| (&user.id, user))).into_values()
}

/// The JSON Patch that points `object` at the successors of what it names, and its result.
fn repointed(user: &Facts, object: &Value, new_names: &NewNames) -> Result<(Value, Value)> {
    let (links, mut operations) = (&user.kind.links, Vec::new());
    let test = |path: &str, value: &Value| json!({"op": "test", "path": path, "value": value});
    let replace =
        |path: &str, value: &Value| json!({"op": "replace", "path": path, "value": value});
    for (path, reference) in links.templates.locate(object) {
        let template = ObjectId::referred_to(reference, &user.id.namespace);
        if let Some(new_name) = template.as_ref().and_then(|id| new_names.get(id)) {
            let [kind, name] = ["kind", "name"].map(|field| format!("{}/{field}", path.pointer()));
            operations.extend([
                test(&kind, &reference["kind"]),
                test(&name, &reference["name"]),
                replace(&name, new_name),
            ]);
        }
    }
    if let Some(new_name) = user.link(&Relation::Class).and_then(|id| new_names.get(id)) {
        let Some((path, old_name)) = links.class.iter().find_map(|link| link.name.locate(object))
        else {
            bail!(
                "the profile of {} does not give the field that names its class",
                user.id
            );
        };
        operations.extend([
            test(&path.pointer(), old_name),
            replace(&path.pointer(), new_name),
        ]);
    }
    let (patch, mut patched) = (Value::Array(operations), object.clone());
    json_patch::patch(
        &mut patched,
        &serde_json::from_value::<json_patch::Patch>(patch.clone())?,
    )?;
    Ok((patch, patched))
}

fn where_to_edit(clone: &Facts, view: View) -> String {
    let mut holders = [clone].into_iter().chain(view.referrers(&clone.id));
    let cluster = holders.find_map(|holder| view.cluster_of(holder));
    let class = cluster.and_then(|cluster| cluster.link(&Relation::Class));
    let name =
        |id: Option<&ObjectId>, fallback: &str| id.map_or(fallback.to_owned(), ObjectId::to_string);
    format!(
        "{} is a clone that a topology owns, and would be replaced. Set a variable in \
         spec.topology of {}, or rotate the template that {} names.",
        clone.id,
        name(cluster.map(|cluster| &cluster.id), "its cluster"),
        name(class, "its class"),
    )
}
