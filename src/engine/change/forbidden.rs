//! Which of the changed fields a CRD's transition rules forbid.

use std::collections::BTreeMap;

use super::FieldChange;
use super::diff::Difference;
use crate::engine::schema::BrokenTransition;

/// Marks the fields at, under or around each broken rule's place. The API server tells apart what a
/// provider may not, such as `false` and absent, so a place with no such field gets one from `add`.
pub fn mark(
    fields: &mut Vec<FieldChange>,
    broken: Vec<BrokenTransition>,
    add: impl Fn(Difference) -> FieldChange,
) {
    if broken.is_empty() {
        return;
    }
    // Entries of a list with keys can share an index, where one has taken the place of another.
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for (index, field) in fields.iter().enumerate() {
        by_place
            .entry(field.path.segments())
            .or_default()
            .push(index);
    }
    for BrokenTransition {
        path,
        old,
        new,
        message,
    } in broken
    {
        let place = path.segments();
        let under = by_place
            .range(place.clone()..)
            .take_while(|(other, _)| other.starts_with(&place));
        let around = (1..place.len()).filter_map(|depth| by_place.get(&place[..depth]));
        let mut concerned: Vec<_> = under
            .map(|(_, indexes)| indexes)
            .chain(around)
            .flatten()
            .copied()
            .collect();
        if concerned.is_empty() {
            concerned.push(fields.len());
            by_place.insert(place, concerned.clone());
            fields.push(add(Difference { path, old, new }));
        }
        for index in concerned {
            let field = &mut fields[index];
            (field.immutable, field.ignored) = (true, false);
            field.crd_message = field.crd_message.take().or_else(|| message.clone());
        }
    }
}
