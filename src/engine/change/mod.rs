//! A request or a manifest, as the fields that differ and what each means.

mod diff;
mod field;
mod secrets;

use std::sync::Arc;

use serde_json::Value;

use crate::engine::facts::Facts;
use crate::engine::model::ObjectId;
pub use crate::engine::model::User;
use crate::engine::profile::KindProfile;
pub use field::{FieldChange, Meaning};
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
    /// The stored object. Without it, as for `/scale`, the fleet's counts.
    pub before: Option<Facts>,
    /// The object as asked for, unless no rule could mind the edit.
    /// Its status is the stored one.
    pub after: Option<Facts>,
    /// Objects that were read just now, and count in place of the fleet's.
    pub confirmed: Vec<Facts>,
}

impl Change {
    pub fn new(kind: &Arc<KindProfile>, user: User, write: Write) -> Self {
        let bare = |id, operation| Self {
            id,
            kind: kind.clone(),
            operation,
            user,
            dry_run: false,
            fields: Vec::new(),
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
                let fields: Vec<_> = diff::differences(kind, old, &new)
                    .into_iter()
                    .map(|difference| FieldChange::new(kind, difference, old, &new))
                    .filter(|field| field.is_judged() || field.meaning == Meaning::Repair)
                    .collect();
                let is_judged = fields.iter().any(FieldChange::is_judged);
                let [before, after] =
                    [old, &new].map(|it| is_judged.then(|| Facts::read(kind, it)));
                Self {
                    fields,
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

/// Only controllers report status, so whatever the asker wrote there counts for nothing.
fn with_status(mut object: Value, status: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.insert("status".to_owned(), status);
    }
    object
}
