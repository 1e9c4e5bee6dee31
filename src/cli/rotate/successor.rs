//! An edited template or class, under a name that follows from its content.

use anyhow::{Result, bail};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::cli::snapshot::redact;
use crate::engine::apply;
use crate::engine::model::ObjectId;

const HASH_DIGITS: usize = 10;
/// A template's name may end up in a label.
const LONGEST_NAME: usize = 63;

/// Of the metadata of `edited`, it keeps the namespace, the labels and the annotations.
pub fn successor(id: &ObjectId, edited: &Value) -> Result<Value> {
    if redact::holds_digest(&edited["spec"]) {
        bail!("the snapshot hides values of {id} that no manifest gives: give its whole spec");
    }
    let mut new = apply::writable(edited);
    if let Some(metadata) = new["metadata"].as_object_mut() {
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        let is_kept = |key: &str| ["namespace", "labels", "annotations"].contains(&key);
        metadata.retain(|key, value| is_kept(key) && !value.is_null() && *value != json!({}));
        metadata.insert(
            "name".to_owned(),
            hashed_name(&id.name, &edited["spec"]).into(),
        );
    }
    Ok(new)
}

/// The old name, with a hash of the spec in place of any earlier one.
fn hashed_name(old: &str, spec: &Value) -> String {
    let is_hash = |text: &str| {
        text.len() == HASH_DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let stem = old
        .rsplit_once('-')
        .filter(|(_, end)| is_hash(end))
        .map_or(old, |(stem, _)| stem);
    let stem: String = stem.chars().take(LONGEST_NAME - HASH_DIGITS - 1).collect();
    format!("{}-{}", stem.trim_end_matches(['-', '.']), short_hash(spec))
}

pub fn short_hash(value: &Value) -> String {
    let hash = digest(&SHA256, value.to_string().as_bytes());
    data_encoding::HEXLOWER.encode(&hash.as_ref()[..HASH_DIGITS / 2])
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
