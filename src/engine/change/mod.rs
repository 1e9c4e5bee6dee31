//! A request or a manifest, as the fields that differ and what each means.

mod diff;
mod field;
mod forbidden;
mod latent;
mod secrets;

use std::sync::Arc;

use serde_json::Value;

use crate::engine::facts::Facts;
use crate::engine::model::ObjectId;
use crate::engine::model::User;
use crate::engine::profile::KindProfile;
use crate::engine::schema::Transitions;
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

#[derive(Clone, Debug)]
pub struct Change {
    pub id: ObjectId,
    pub kind: Arc<KindProfile>,
    pub operation: Operation,
    pub user: User,
    pub dry_run: bool,
    /// All but the cosmetic ones.
    pub fields: Vec<FieldChange>,
    /// Each field that a class's patch may read, as the rollout edit that it then is.
    pub latent: Vec<FieldChange>,
    /// It is of a template that pools select, and that holds nothing which would roll them.
    pub is_inert: bool,
    /// The stored object. Without it, as for `/scale`, the fleet's counts.
    pub before: Option<Facts>,
    /// The object as asked for, with the stored status. `/scale` and a deletion have none.
    pub after: Option<Facts>,
    /// Objects that were read just now, and count in place of the fleet's.
    pub confirmed: Vec<Facts>,
    pub deadline: Deadline,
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
        Self::with_transitions(None, kind, user, write)
    }

    /// The same, where the kind's CRD has these rules on what may change.
    pub fn with_transitions(
        transitions: Option<&Transitions>,
        kind: &Arc<KindProfile>,
        user: User,
        write: Write,
    ) -> Self {
        let is_inert = kind.effects.selected
            && match &write {
                Write::Create(new) => is_all_cosmetic(kind, new),
                Write::Update { old, new } => [old, new].iter().all(|it| is_all_cosmetic(kind, it)),
                Write::Delete(old) => is_all_cosmetic(kind, old),
                Write::Scale { .. } => false,
            };
        let bare = |id, operation| Self {
            is_inert,
            id,
            kind: kind.clone(),
            operation,
            user,
            dry_run: false,
            fields: Vec::new(),
            latent: Vec::new(),
            deadline: Deadline::default(),
            before: None,
            after: None,
            confirmed: Vec::new(),
        };
        match write {
            Write::Create(new) => {
                let after = Facts::read(kind, &with_status(new, Value::Null));
                Self {
                    after: Some(after.clone()),
                    ..bare(after.id, Operation::Create)
                }
            }
            Write::Update { old, new } => {
                let new = with_status(new, old["status"].clone());
                let mut fields: Vec<_> = fields_between(kind, old, &new).collect();
                let broken = transitions.map(|rules| rules.broken(old, &new));
                forbidden::mark(&mut fields, broken.unwrap_or_default(), |difference| {
                    FieldChange::new(kind, difference, old, &new)
                });
                let [before, after] = [old, &new].map(|it| Some(Facts::read(kind, it)));
                let latent = edits_topology_input(&before, &after)
                    .then(|| latent::latent(kind, &fields, old, &new));
                fields.retain(|field| field.is_judged() || field.meaning == Meaning::Repair);
                Self {
                    fields,
                    latent: latent.unwrap_or_default(),
                    before,
                    after,
                    ..bare(ObjectId::of(kind, old), Operation::Update)
                }
            }
            Write::Scale { id, old, new } => {
                let [old, new] = [old, new].map(|it| it["spec"]["replicas"].as_i64().unwrap_or(0));
                let fields = Vec::from_iter((old != new).then(|| FieldChange::replicas(old, new)));
                Self {
                    fields,
                    ..bare(id, Operation::Scale)
                }
            }
            Write::Delete(old) => Self {
                before: Some(Facts::read(kind, old)),
                ..bare(ObjectId::of(kind, old), Operation::Delete)
            },
        }
    }

    /// Whether any rule could mind it.
    pub fn is_judged(&self) -> bool {
        matches!(self.operation, Operation::Create | Operation::Delete)
            || self.fields.iter().any(FieldChange::is_judged)
            || self.edits_topology_input()
    }

    /// Whether it changes something that a topology is computed from.
    pub fn edits_topology_input(&self) -> bool {
        edits_topology_input(&self.before, &self.after)
    }

    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// The fields of a template that can change, and that new machines would differ in.
    pub fn template_edits(&self, named_by_class: bool) -> Vec<&FieldChange> {
        let rolls = |it| it == Meaning::Rollout || it == Meaning::ClassRollout && named_by_class;
        let fields = self.fields.iter();
        fields
            .filter(|field| rolls(field.meaning) && !field.immutable)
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

fn is_all_cosmetic(kind: &KindProfile, object: &Value) -> bool {
    fields_between(kind, &Value::Null, object).all(|field| field.is_label() || !field.is_judged())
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
