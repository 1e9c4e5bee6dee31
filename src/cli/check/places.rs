//! Where in its manifest a finding is.

use serde_json::Value;

use crate::cli::edits::Manifest;
use crate::engine::change::Change;
use crate::engine::findings::Finding;
use crate::engine::profile::{FieldPath, Step};
use crate::files::Place;

/// Each search parses the object again, and nobody reads more.
const MOST_PLACES: usize = 20;

/// The finding's fields, or else the object's name.
pub fn of(finding: &Finding, change: &Change, manifest: &Manifest) -> Vec<Place> {
    let mut places: Vec<_> = finding
        .fields()
        .take(MOST_PLACES)
        .map(|path| {
            let written = written_part(path, &manifest.value);
            let mut place = manifest.origin.locate(&written);
            // A field that was removed leads to its parent, whose line may hold anything.
            let is_parent = written.len() < path.0.len();
            if is_parent
                || change
                    .fields
                    .iter()
                    .any(|field| field.secret && field.path == *path)
            {
                place.text.clear();
            }
            place
        })
        .collect();
    places.sort_by_key(|place| (place.line, place.column));
    places.dedup_by_key(|place| (place.line, place.column));
    if places.is_empty() {
        places.push(manifest.origin.locate(&["metadata", "name"]));
    }
    places
}

/// As much of `path` as the manifest spells out. A list entry may stand elsewhere in it than in
/// the merged object.
fn written_part(path: &FieldPath, mut value: &Value) -> Vec<String> {
    let descend = |step: &Step| {
        let (segment, child) = match step {
            Step::Field(name) => (name.to_string(), value.get(name.as_str())?),
            Step::Entry { index, key: None } => (index.to_string(), value.get(index)?),
            Step::Entry {
                key: Some((field, key)),
                ..
            } => {
                let index = value
                    .as_array()?
                    .iter()
                    .position(|entry| entry[field] == key.as_str())?;
                (index.to_string(), &value[index])
            }
        };
        value = child;
        Some(segment)
    };
    path.0.iter().map_while(descend).collect()
}

/// The file that a suggested command can name.
pub fn file(manifest: &Manifest) -> Option<String> {
    let start = Some(manifest.origin.start()).filter(Place::is_in_file);
    start.map(|place| place.file)
}
