//! Taking the secrets out of an object, so that it can still be compared.
//!
//! A secret becomes a short digest. `check` digests the manifest's value in the same way, and so
//! tells an edit from none. At 24 bits, salted with the object's uid, the digest misses one edit
//! in 16 million, and fits far too many values to give away one that cannot be guessed anyway.

use std::collections::HashSet;

use data_encoding::HEXLOWER;
use ring::digest::{SHA256, digest};
use serde_json::Value;

use crate::engine::apply::{LAST_APPLIED, last_applied};
use crate::engine::change::is_secret;
use crate::engine::profile::{FieldPath, KindProfile, Step};

const MARK: &str = "upgrade-guard.dev/redacted";
const PREFIX: &str = "redacted:";
const OWN_ANNOTATIONS: &str = "upgrade-guard.dev/";
/// Several deployment tools keep a copy of the whole manifest in an annotation.
const LONGEST_PLAIN_ANNOTATION: usize = 200;

/// Whether [`redact`] has changed this object.
pub fn is_redacted(object: &Value) -> bool {
    object["metadata"]["annotations"].get(MARK).is_some()
}

/// Whether a digest stands anywhere in `value`.
pub fn holds_digest(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(holds_digest),
        Value::Array(items) => items.iter().any(holds_digest),
        _ => value.as_str().is_some_and(|text| text.starts_with(PREFIX)),
    }
}

/// Doing it twice changes nothing more.
pub fn redact(kind: &KindProfile, object: &mut Value) {
    let mut redactor = Redactor {
        kind,
        salt: object["metadata"]["uid"].to_string(),
        path: FieldPath::default(),
        changed: false,
    };
    redactor.object(object);
    if redactor.changed
        && let Some(Value::Object(metadata)) = object.get_mut("metadata")
    {
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        if annotations.is_object() || annotations.is_null() {
            annotations[MARK] = "true".into();
        }
    }
}

/// Digests the values of `object` that `stored` has as digests, and are the same. It goes by the
/// snapshot alone, so it holds whatever counted as a secret when that was taken.
pub fn redact_like(stored: &Value, object: &mut Value) {
    let (salt, mut digests) = (stored["metadata"]["uid"].to_string(), HashSet::new());
    each_leaf(&mut stored.clone(), "", &mut |place, value| {
        digests.extend(holds_digest(value).then(|| (place.to_owned(), value.take())));
    });
    each_leaf(object, "", &mut |place, value| {
        let hidden = (place.to_owned(), digest_of(&salt, value));
        if digests.contains(&hidden) {
            *value = hidden.1;
        }
    });
}

/// A place names a list's entries by their names and not their positions, which an edit may shift.
fn each_leaf(value: &mut Value, place: &str, visit: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                each_leaf(field, &format!("{place}.{name}"), visit);
            }
        }
        Value::Array(entries) => {
            for entry in entries {
                each_leaf(entry, &format!("{place}[{}]", entry["name"]), visit);
            }
        }
        _ => visit(place, value),
    }
}

fn digest_of(salt: &str, value: &Value) -> Value {
    let hash = digest(&SHA256, format!("{salt}{value}").as_bytes());
    format!("{PREFIX}{}", HEXLOWER.encode(&hash.as_ref()[..3])).into()
}

struct Redactor<'a> {
    kind: &'a KindProfile,
    salt: String,
    path: FieldPath,
    changed: bool,
}

impl Redactor<'_> {
    fn object(&mut self, object: &mut Value) {
        let mut applied = last_applied(object);
        applied.iter_mut().for_each(|applied| self.object(applied));
        for (section, value) in object.as_object_mut().into_iter().flatten() {
            if section != "metadata" {
                self.descend(Step::Field(section.into()), value);
            }
        }
        let writers = object
            .pointer_mut("/metadata/managedFields")
            .and_then(Value::as_array_mut);
        for set in writers
            .into_iter()
            .flatten()
            .filter_map(|writer| writer.get_mut("fieldsV1"))
        {
            self.field_set(set);
        }
        let annotations = object.pointer_mut("/metadata/annotations");
        for (key, value) in annotations
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
        {
            let text = value.as_str().unwrap_or_default();
            match &applied {
                Some(applied) if key == LAST_APPLIED => *value = applied.to_string().into(),
                _ if key.starts_with(OWN_ANNOTATIONS) => {}
                _ if text.len() > LONGEST_PLAIN_ANNOTATION || text.starts_with('{') => {
                    self.hide(value)
                }
                _ => self.descend(Step::Field(key.into()), value),
            }
        }
    }

    /// A writer's fields name a list's entries by their keys, and an argument's key holds its value.
    fn field_set(&mut self, set: &mut Value) {
        let Value::Object(members) = set else { return };
        for (member, mut below) in std::mem::take(members) {
            let (tag, text) = member.split_once(':').unwrap_or_default();
            let (step, member) = match (tag, serde_json::from_str(text)) {
                ("k" | "v", Ok(mut key)) => {
                    let step = Step::entry(0, &key);
                    self.descend(step.clone(), &mut key);
                    (step, format!("{tag}:{key}"))
                }
                _ => (Step::Field(text.into()), member),
            };
            self.path.0.push(step);
            self.field_set(&mut below);
            self.path.0.pop();
            members.insert(member, below);
        }
    }

    fn descend(&mut self, step: Step, value: &mut Value) {
        // Lists are matched by these, and messages name entries by them.
        let is_key = (!self.kind.free_text.cover(&self.path)
            || matches!(self.path.0.last(), Some(Step::Entry { .. })))
            && matches!(&step, Step::Field(name) if name == "name" || name == "path");
        self.path.0.push(step);
        match value {
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.descend(Step::Field(name.into()), field);
                }
            }
            Value::Array(entries) => {
                for (index, value) in entries.iter_mut().enumerate() {
                    self.descend(Step::entry(index, value), value);
                }
            }
            _ if !is_key && self.may_be_secret(value) => self.hide(value),
            _ => {}
        }
        self.path.0.pop();
    }

    fn may_be_secret(&self, value: &Value) -> bool {
        // Several lines in a spec are a script or a file, whatever the field is called.
        let in_spec = self.path.0.first() == Some(&Step::Field("spec".into()));
        let is_file = in_spec && value.as_str().is_some_and(|text| text.contains('\n'));
        is_file || is_secret(self.kind, &self.path, value)
    }

    fn hide(&mut self, value: &mut Value) {
        // Providers take an empty value for an absent one, which a digest would not be.
        if value.is_null()
            || value.is_boolean()
            || *value == ""
            || *value == 0
            || holds_digest(value)
        {
            return;
        }
        *value = digest_of(&self.salt, value);
        self.changed = true;
    }
}
