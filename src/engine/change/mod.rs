//! A request or a manifest, as the fields that differ and what each means.

mod diff;
mod field;
mod secrets;

use std::sync::Arc;

use serde_json::Value;

use crate::engine::facts::Facts;
use crate::engine::model::ObjectId;
use crate::engine::profile::{FieldPath, KindProfile, Step};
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

/// Who asks.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    pub groups: Vec<String>,
}

impl User {
    /// The namespace and name, for a ServiceAccount.
    pub fn service_account(&self) -> Option<(&str, &str)> {
        self.username
            .strip_prefix("system:serviceaccount:")?
            .split_once(':')
    }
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
    /// Its status may be forged: rules take only wishes from it.
    pub after: Option<Facts>,
    /// Objects that were read just now, and count in place of the fleet's.
    pub confirmed: Vec<Facts>,
}

impl Change {
    pub fn create(kind: &Arc<KindProfile>, user: User, new: &Value) -> Self {
        Self {
            after: Some(Facts::read(kind, new)),
            ..Self::bare(kind, ObjectId::of(kind, new), Operation::Create, user)
        }
    }

    /// Only the `apiVersion`, `kind`, `metadata` and `spec` of `new` are needed.
    pub fn update(kind: &Arc<KindProfile>, user: User, old: &Value, new: &Value) -> Self {
        let change = Self::update_of_known(kind, user, old, new);
        let before = change.after.as_ref().map(|_| Facts::read(kind, old));
        Self { before, ..change }
    }

    /// The same, where the fleet holds the facts of exactly `old`. Its status is not needed then,
    /// unless the kind [compares by it](KindProfile::may_compare_by_status).
    pub fn update_of_known(kind: &Arc<KindProfile>, user: User, old: &Value, new: &Value) -> Self {
        let mut change = Self::bare(kind, ObjectId::of(kind, old), Operation::Update, user);
        let fields = diff::differences(kind, old, new)
            .into_iter()
            .map(|difference| FieldChange::new(kind, difference, old, new));
        change.fields = fields
            .filter(|field| field.immutable || field.meaning != Meaning::Cosmetic)
            .collect();
        change.after = change
            .fields
            .iter()
            .any(FieldChange::is_judged)
            .then(|| Facts::read(kind, new));
        change
    }

    /// `old` and `new` are `autoscaling/v1` Scales, in which no count means none.
    pub fn scale(
        kind: &Arc<KindProfile>,
        user: User,
        id: ObjectId,
        old: &Value,
        new: &Value,
    ) -> Self {
        let mut change = Self::bare(kind, id, Operation::Scale, user);
        let [old, new] =
            [old, new].map(|scale| Some(scale["spec"]["replicas"].as_i64().unwrap_or(0).into()));
        if old != new {
            let path = FieldPath(vec![
                Step::Field("spec".into()),
                Step::Field("replicas".into()),
            ]);
            change.fields.push(FieldChange {
                path,
                old,
                new,
                meaning: Meaning::Scale,
                immutable: false,
                names_template: false,
                parts: None,
                secret: false,
                hint: None,
            });
        }
        change
    }

    pub fn delete(kind: &Arc<KindProfile>, user: User, old: &Value) -> Self {
        Self {
            before: Some(Facts::read(kind, old)),
            ..Self::bare(kind, ObjectId::of(kind, old), Operation::Delete, user)
        }
    }

    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    fn bare(kind: &Arc<KindProfile>, id: ObjectId, operation: Operation, user: User) -> Self {
        Self {
            id,
            kind: kind.clone(),
            operation,
            user,
            dry_run: false,
            fields: Vec::new(),
            before: None,
            after: None,
            confirmed: Vec::new(),
        }
    }
}
