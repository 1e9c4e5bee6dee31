//! A request or a manifest, as the fields that differ and what each means.

mod diff;
mod field;
mod forbidden;
mod secrets;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use crate::engine::facts::{Facts, Observed, TopologyEntry};
use crate::engine::model::ObjectId;
use crate::engine::model::User;
use crate::engine::profile::{FieldPath, KindProfile, Role, Step};
use crate::engine::schema::Transitions;
use crate::engine::topology::Rendering;
pub use field::{FieldChange, Meaning, Reach};
pub use secrets::is_secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    /// An update through the `/scale` subresource.
    Scale,
    Delete,
}

/// What is asked for, with the objects whole.
pub enum Write<'v> {
    Create(Value),
    Update {
        old: &'v Value,
        new: Value,
    },
    /// `old` and `new` are `autoscaling/v1` Scales, in which no count means none.
    Scale {
        id: ObjectId,
        old: &'v Value,
        new: &'v Value,
    },
    Delete(&'v Value),
}

/// What is known besides the objects of an update.
#[derive(Default)]
pub struct Known<'a> {
    /// The CRD's rules on what may change.
    pub transitions: Option<&'a Transitions>,
    /// What the stored status says, where [`Self::needs_status`] has let the old object come without.
    pub observed: Option<Observed>,
}

impl Known<'_> {
    /// Whether more than [`Observed`] is read from the status.
    pub fn needs_status(&self, kind: &KindProfile) -> bool {
        !kind.status_stands_apart || self.transitions.is_some_and(Transitions::see_whole_object)
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub id: ObjectId,
    pub kind: Arc<KindProfile>,
    pub operation: Operation,
    pub user: User,
    pub dry_run: bool,
    /// The cosmetic ones are left out, unless a class's patch may read them.
    pub fields: Vec<FieldChange>,
    /// It is of a template that pools select, and that holds nothing which would roll them.
    pub is_inert: bool,
    /// The stored object. Without it, as for `/scale`, the fleet's counts.
    pub before: Option<Facts>,
    /// The object as asked for, with the stored status. `/scale` and a deletion have none.
    pub after: Option<Facts>,
    /// Objects that were read just now, and count in place of the fleet's.
    pub confirmed: Vec<Facts>,
    pub deadline: Deadline,
    pub rendering: Rendering,
    /// Its asker may learn nothing of variables, so every topology counts as one whose class is unknown.
    pub renders_nothing: bool,
}

/// Says when to stop rendering topologies. The engine reads no clock, so its caller lends one.
#[derive(Clone, Default)]
pub struct Deadline(pub Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Deadline {
    pub fn has_passed(&self) -> bool {
        self.0.as_ref().is_some_and(|has_passed| has_passed())
    }
}

impl std::fmt::Debug for Deadline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Deadline")
    }
}

impl Change {
    pub fn new(kind: &Arc<KindProfile>, user: User, write: Write) -> Self {
        Self::knowing(Known::default(), kind, user, write)
    }

    pub fn knowing(known: Known, kind: &Arc<KindProfile>, user: User, write: Write) -> Self {
        let is_inert = kind.effects.selected
            && match &write {
                Write::Create(new) => is_all_cosmetic(kind, new),
                Write::Update { old, new } => {
                    [old, new].iter().all(|side| is_all_cosmetic(kind, side))
                }
                Write::Delete(old) => is_all_cosmetic(kind, old),
                Write::Scale { .. } => false,
            };
        let bare = |id, operation| Self {
            is_inert,
            ..Self::bare(id, kind, operation, user)
        };
        match write {
            Write::Create(new) => {
                let new = with_status(new, Value::Null);
                let settings =
                    (kind.effects.selected).then(|| fields_between(kind, &Value::Null, &new));
                let stopping = settings
                    .into_iter()
                    .flatten()
                    .filter(|field| field.stops.is_some());
                let after = Facts::read_with(kind, &new, None);
                Self {
                    fields: stopping.collect(),
                    after: Some(after.clone()),
                    ..bare(after.id, Operation::Create)
                }
            }
            Write::Update { old, new } => {
                let (transitions, needs_status) = (known.transitions, known.needs_status(kind));
                let before = Facts::read_with(kind, old, known.observed);
                let observed = before.observed_apart().filter(|_| !needs_status).cloned();
                let status = observed.is_none().then(|| old["status"].clone());
                let new = with_status(new, status.unwrap_or_default());
                let mut fields: Vec<_> = fields_between(kind, old, &new).collect();
                let broken = transitions.map(|rules| rules.broken(old, &new));
                forbidden::mark(&mut fields, broken.unwrap_or_default(), |difference| {
                    FieldChange::new(kind, difference, old, &new)
                });
                let id = before.id.clone();
                let [before, after] = [before, Facts::read_with(kind, &new, observed)].map(Some);
                if !edits_topology_input(&before, &after) {
                    fields.retain(|field| field.is_judged() || field.meaning == Meaning::Repair);
                } else if kind.role == Role::Cluster {
                    fields.extend(metadata_fields(kind, old, &new));
                }
                Self {
                    fields,
                    before,
                    after,
                    ..bare(id, Operation::Update)
                }
            }
            Write::Scale { id, old, new } => {
                let [old, new] =
                    [old, new].map(|side| side["spec"]["replicas"].as_i64().unwrap_or(0));
                let fields = Vec::from_iter((old != new).then(|| FieldChange::replicas(old, new)));
                Self {
                    fields,
                    ..bare(id, Operation::Scale)
                }
            }
            Write::Delete(old) => Self {
                before: Some(Facts::read_with(kind, old, None)),
                ..bare(ObjectId::of(kind, old), Operation::Delete)
            },
        }
    }

    /// An update of `facts` that changes nothing.
    pub fn none(facts: &Facts, user: User) -> Self {
        Self::bare(facts.id.clone(), &facts.kind, Operation::Update, user)
    }

    fn bare(id: ObjectId, kind: &Arc<KindProfile>, operation: Operation, user: User) -> Self {
        Self {
            id,
            kind: kind.clone(),
            operation,
            user,
            dry_run: false,
            fields: Vec::new(),
            is_inert: false,
            before: None,
            after: None,
            confirmed: Vec::new(),
            deadline: Deadline::default(),
            rendering: Rendering::default(),
            renders_nothing: false,
        }
    }

    /// Whether any rule could apply to it.
    pub fn is_judged(&self) -> bool {
        matches!(self.operation, Operation::Create | Operation::Delete)
            || self.fields.iter().any(FieldChange::is_judged)
            || self.edits_topology_input()
            || self.may_resume()
            || self.drops_pool()
    }

    /// Whether a pool leaves the list in a cluster's spec.
    fn drops_pool(&self) -> bool {
        let [old, new] = [&self.before, &self.after].map(|facts| {
            let groups = facts.iter().filter_map(Facts::machine_group);
            BTreeSet::from_iter(
                groups
                    .flat_map(|group| &group.entries)
                    .map(TopologyEntry::key),
            )
        });
        !old.is_subset(&new)
    }

    /// Whether it changes a pause, a deferral, or anything else for which a rollout waits.
    pub fn may_resume(&self) -> bool {
        let groups = [&self.before, &self.after].map(|facts| facts.as_ref()?.machine_group());
        let [Some(old), Some(new)] = groups else {
            return false;
        };
        let deferred = [old, new].map(|group| {
            let entries = group.entries.iter().filter(|entry| entry.deferred);
            Vec::from_iter(entries.map(|entry| &entry.part))
        });
        old.paused_until > new.paused_until
            || old.waiting_reason.is_some() && old.waiting_reason != new.waiting_reason
            || !deferred[0].is_empty() && deferred[0] != deferred[1]
    }

    /// Whether it changes something that a topology is computed from.
    pub fn edits_topology_input(&self) -> bool {
        let is_new_template =
            self.operation == Operation::Create && self.kind.role == Role::Template;
        is_new_template || edits_topology_input(&self.before, &self.after)
    }

    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// The fields of a template that can change, and that new machines would differ in.
    pub fn template_edits(&self) -> Vec<&FieldChange> {
        let fields = self.fields.iter();
        fields
            .filter(|field| field.meaning == Meaning::Rollout && !field.immutable)
            .collect()
    }
}

/// Every field in which two objects of a kind differ.
pub fn fields_between<'v>(
    kind: &'v KindProfile,
    old: &'v Value,
    new: &'v Value,
) -> impl Iterator<Item = FieldChange> {
    let differences = diff::differences(kind, old, new).into_iter();
    differences.map(move |difference| FieldChange::new(kind, difference, old, new))
}

/// A cluster's labels and annotations mean nothing by themselves, but a patch may read any of them.
fn metadata_fields(kind: &KindProfile, old: &Value, new: &Value) -> Vec<FieldChange> {
    let mut fields = Vec::new();
    for map in ["labels", "annotations"] {
        let maps = [old, new].map(|object| &object["metadata"][map]);
        let keys = maps.into_iter().filter_map(Value::as_object).flatten();
        let keys: BTreeSet<_> = keys.map(|(key, _)| key).collect();
        for key in keys.into_iter().filter(|key| maps[0][key] != maps[1][key]) {
            let path = ["metadata", map, key].map(|name| Step::Field(name.into()));
            let [before, after] = maps.map(|map| map.get(key).cloned());
            let difference = diff::Difference {
                path: FieldPath(path.into()),
                old: before,
                new: after,
            };
            fields.push(FieldChange {
                meaning: Meaning::Cosmetic,
                ..FieldChange::new(kind, difference, old, new)
            });
        }
    }
    fields
}

fn is_all_cosmetic(kind: &KindProfile, object: &Value) -> bool {
    fields_between(kind, &Value::Null, object)
        .all(|field| field.picks_pools() || !field.is_judged())
}

fn edits_topology_input(before: &Option<Facts>, after: &Option<Facts>) -> bool {
    let [old, new] = [before, after].map(|facts| facts.as_ref()?.topology_input.as_ref());
    old.zip(new).is_some_and(|(old, new)| old != new)
}

/// Only controllers report status, so whatever the asker wrote there counts for nothing.
fn with_status(mut object: Value, status: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.insert("status".to_owned(), status);
    }
    object
}
