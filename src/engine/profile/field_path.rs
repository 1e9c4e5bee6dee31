//! The place of one field in one object.

use std::fmt::{self, Write};

use serde_json::Value;
use smol_str::SmolStr;

/// A list whose entries all have a text of their own under one of these is compared by that key.
pub const LIST_KEYS: [&str; 4] = ["name", "class", "path", "service"];

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Field(SmolStr),
    /// A list's entry. In a list with keys, `key` holds the key's field and value.
    Entry {
        index: usize,
        key: Option<(&'static str, SmolStr)>,
    },
}

impl Step {
    /// An argument or a variable says in its name what it holds.
    pub fn entry(index: usize, entry: &Value) -> Self {
        let key = entry["name"].as_str().map(|name| ("name", name.into()));
        Self::Entry { index, key }
    }
}

/// Reads as `spec.topology.workers.machineDeployments[md-0].replicas`.
/// Indexes are those of the new object, or of the old one for an entry that was removed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    /// The field names and list indexes, from the object's root.
    pub fn segments(&self) -> Vec<String> {
        let segment = |step: &Step| match step {
            Step::Field(name) => name.to_string(),
            Step::Entry { index, .. } => index.to_string(),
        };
        self.0.iter().map(segment).collect()
    }

    /// As a JSON Pointer.
    pub fn pointer(&self) -> String {
        json_patch::jsonptr::PointerBuf::from_tokens(self.segments()).to_string()
    }

    /// What `object` holds at the first `depth` steps.
    pub fn ancestor_in<'v>(&self, object: &'v Value, depth: usize) -> Option<&'v Value> {
        self.0
            .iter()
            .take(depth)
            .try_fold(object, |value, step| match step {
                Step::Field(name) => value.get(name.as_str()),
                // Entries seldom move, so the index is tried first.
                Step::Entry {
                    index,
                    key: Some((field, key)),
                } => value
                    .get(index)
                    .into_iter()
                    .chain(value.as_array()?)
                    .find(|entry| entry[field] == key.as_str()),
                Step::Entry { index, .. } => value.get(index),
            })
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name)
                    if name.is_empty() || name.bytes().any(|c| b"./ ".contains(&c)) =>
                {
                    write!(f, "[{name:?}]")?
                }
                Step::Field(name) => {
                    if at > 0 {
                        f.write_char('.')?;
                    }
                    f.write_str(name)?;
                }
                Step::Entry {
                    key: Some((_, key)),
                    ..
                } => write!(f, "[{key}]")?,
                Step::Entry { index, .. } => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
