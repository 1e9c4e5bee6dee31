//! The ROSA incident, a pool that is scaled in mid-upgrade, by each route that a customer has.

mod cluster_api;
mod command;
mod nodes;
mod terraform;

use super::*;

/// The incident's pool, as `rosa` describes it, with `patch` merged in.
fn pool(patch: &Value) -> Value {
    let mut pool = serde_json::from_str(include_str!("pool.json")).unwrap();
    json_patch::merge(&mut pool, patch);
    pool
}

fn upgraded() -> Value {
    json!({"scheduledUpgrade": null, "version": {"id": "openshift-v4.15.33"}})
}
