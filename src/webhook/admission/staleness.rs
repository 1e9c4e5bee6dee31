//! Whether a broken watch could have changed a verdict. One kind that cannot be read should not
//! put a warning on every edit of another platform.

use jiff::SignedDuration;

use crate::client::Resource;
use crate::engine::change::{Change, FieldChange, Operation};
use crate::engine::model::GroupKind;
use crate::engine::model::text::duration;
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;
use crate::webhook::cache::Cache;

/// What is stale, of all that the verdict on `change` rests on.
pub fn of(cache: &Cache, policy: &PolicySet, change: &Change) -> Option<String> {
    if !rests_on_fleet(change) {
        return None;
    }
    // The review proves that the kind is served, and discovery has not found it yet.
    if !change.kind.is_open_ended() && cache.watches.resource(&change.id.kind).is_none() {
        cache.watches.nudge();
        return Some(format!(
            "it has not read the kind {} yet",
            change.id.kind.kind
        ));
    }
    let matters = |resource: &Resource| {
        let kind = GroupKind::new(&resource.group, &resource.kind);
        let was_read = || cache.fleet().has_listed(&kind);
        match policy.profiles().kind(&kind.group, &kind.kind) {
            None => true, // the policies themselves
            Some(profile) if profile.role == Role::Template => false,
            // An installation may do without these, by not granting them.
            Some(profile) if profile.role == Role::Evidence || profile.local => was_read(),
            Some(profile) if profile.is_open_ended() && !was_read() => false,
            Some(_) => domain(&kind.group) == domain(&change.id.kind.group),
        }
    };
    let stale = cache
        .watches
        .stale()
        .into_iter()
        .filter(|(resource, _)| matters(resource));
    let (resource, oldest) = stale.max_by_key(|(_, stale)| stale.age)?;
    let age = duration(SignedDuration::try_from(oldest.age).unwrap_or(SignedDuration::MAX));
    Some(format!(
        "no news of {resource} for {age} ({})",
        oldest.cause
    ))
}

fn rests_on_fleet(change: &Change) -> bool {
    match change.operation {
        Operation::Create => change.kind.role == Role::Pool,
        Operation::Update | Operation::Scale => change.fields.iter().any(FieldChange::is_judged),
        Operation::Delete => matches!(change.kind.role, Role::Template | Role::Class),
    }
}

/// A platform spreads its kinds over the groups of one domain: `x-k8s.io`, `openshift.io`.
fn domain(group: &str) -> &str {
    group
        .rmatch_indices('.')
        .nth(1)
        .map_or(group, |(dot, _)| &group[dot + 1..])
}
