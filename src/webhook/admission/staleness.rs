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
    let mut stale = cache.watches.stale();
    stale.retain(|(resource, stale)| {
        let kind = GroupKind::new(&resource.group, &resource.kind);
        let was_read = || cache.fleet().has_listed(&kind);
        match policy.profiles().kind(&kind.group, &kind.kind) {
            None => true, // the policies themselves
            Some(profile) if profile.role == Role::Template => stale.unread && names(change, &kind),
            // An installation may do without these, by not granting them.
            Some(profile) if profile.role == Role::Evidence || profile.local => {
                was_read() || stale.unread && !stale.forbidden
            }
            Some(profile) if profile.is_open_ended() && stale.forbidden && !was_read() => false,
            Some(_) => domain(&kind.group) == domain(&change.id.kind.group),
        }
    });
    let (resource, worst) = stale
        .iter()
        .max_by_key(|(_, stale)| (stale.unread, stale.age))?;
    if worst.unread {
        return Some(format!(
            "it has had to do without {resource} ({})",
            worst.cause
        ));
    }
    let age = duration(SignedDuration::try_from(worst.age).unwrap_or(SignedDuration::MAX));
    Some(format!("no news of {resource} for {age} ({})", worst.cause))
}

/// Why the machines that would show an upgrade of the edited object are not known, if they never
/// were. Without them a pool in mid-upgrade looks like one that is settled.
pub fn unread_machines(cache: &Cache, policy: &PolicySet, change: &Change) -> Option<String> {
    let holds_its_machines = |resource: &Resource| {
        let profile = policy.profiles().kind(&resource.group, &resource.kind);
        profile.is_some_and(|profile| profile.role == Role::Machine)
            && change.id.kind.group.ends_with(&resource.group)
    };
    let mut stale = cache.watches.stale().into_iter();
    let (_, unread) =
        stale.find(|(resource, stale)| stale.unread && holds_its_machines(resource))?;
    Some(unread.cause)
}

/// Whether the edited object refers to an object of this kind.
fn names(change: &Change, kind: &GroupKind) -> bool {
    let mut links = change.after.iter().flat_map(|facts| facts.links.iter());
    links.any(|(_, target)| target.kind == *kind)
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
