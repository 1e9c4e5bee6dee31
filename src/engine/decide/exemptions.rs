//! What always gets through: in silence.

use crate::engine::change::{Change, Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::profile::Role;

/// Whether no rule is asked at all. `object` is the stored one, or the new one of a creation.
pub fn is_free(change: &Change, object: &Facts, view: &View) -> bool {
    let cluster = view.cluster_of(object);
    let ending = object.marked.deleting || cluster.is_some_and(|cluster| cluster.marked.deleting);
    let by_service_account = change.user.service_account().is_some();
    let probe = change.dry_run
        && change
            .after
            .as_ref()
            .is_some_and(|after| after.marked.probe);
    // `clusterctl move` pauses a cluster, creates it elsewhere and deletes it here.
    let is_cluster_paused = cluster.is_some_and(|cluster| cluster.is_paused(view.now));
    // A provider may mark the pool in the same write as it copies the count.
    let is_external = (change.after.as_ref().unwrap_or(object).marked).scaled_externally;
    let is_container = change.operation == Operation::Delete && object.kind.is_container();
    let deletes_wanted = change.operation == Operation::Delete && is_wanted(object, cluster);
    let by_operation = match change.operation {
        Operation::Create => {
            let is_taken_up = object.kind.effects.selected || view.fleet.is_in_class(&object.id);
            object.role() != Role::Pool && !is_taken_up
                || object.marked.restored
                || is_cluster_paused
        }
        Operation::Update => {
            let mut judged = change.fields.iter().filter(|field| field.is_judged());
            by_service_account
                && is_external
                && !change.may_resume()
                && judged.all(|field| field.meaning == Meaning::Scale)
        }
        Operation::Scale => {
            by_service_account
                && (is_external || object.machine_group().is_some_and(|group| group.autoscaled))
        }
        Operation::Delete => {
            // A pause does not lift a cluster's protection: only the mark of a move does.
            object.marked.moved || is_cluster_paused && !object.takes_machines
        }
    };
    object.marked.foreign
        || object.role() == Role::Evidence && !is_container
        || ending
        || probe
        || by_service_account && object.marked.generated && !deletes_wanted
        || by_operation
}

/// Whether `cluster` still asks for this generated object and its machines. Its own controller never
/// deletes such an object, but a GitOps tool's prune may.
fn is_wanted(object: &Facts, cluster: Option<&Facts>) -> bool {
    let Some(group) = cluster.and_then(Facts::machine_group) else {
        return false;
    };
    let is_listed = |key| group.entries.iter().any(|entry| entry.key() == key);
    object.takes_machines
        && match object.role() {
            Role::Pool => object.entry_key().is_some_and(is_listed),
            role => role != Role::Cluster,
        }
}
