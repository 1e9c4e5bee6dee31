//! An upgrade that no status times is timed by the write that asked for it.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::*;
use crate::support::*;

#[test]
fn the_webhook_check_and_a_snapshot_all_time_an_upgrade_by_managed_fields() {
    let cluster = Cluster::shared();
    let (ns, api) = (cluster.namespace("clock"), cluster.generation);
    ns.load(&api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1")));
    let fix = manifest(&api.deployment("workers", "v1.33.4", "fixed"));
    let (path, fix) = (ns.path(&fix), fix.to_string());
    let scratch = Scratch::new();
    let check = |flags: &[&str]| {
        let mut check = ns.binary();
        check.args(["check", "-n", "clock", "-f", "-"]).args(flags);
        check.run_with(&fix)
    };
    let checks = || {
        let snapshot = ns.binary().args(["snapshot", "-n", "clock"]).run().ok();
        let state = scratch.write("state.yaml", snapshot);
        [check(&[]), check(&["--state", state.to_str().unwrap()])]
    };

    await_upgrading(&ns, &serde_json::from_str(&fix).unwrap());
    ns.apply("--dry-run=server", &fix).denied("pool-upgrading");
    for young in checks() {
        assert_eq!(young.code, Some(1), "{young:#?}");
    }

    let mut writers =
        ns.request("GET", &path, &Value::Null).ok()["metadata"]["managedFields"].take();
    let then = format!("{:.0}", Timestamp::now() - SignedDuration::from_hours(2));
    for writer in writers.as_array_mut().unwrap() {
        // The API server drops a write that changes nothing but these times.
        writer["manager"] = format!("earlier-{}", writer["manager"].as_str().unwrap()).into();
        writer["time"] = then.clone().into();
    }
    let backdated = json!({"metadata": {"managedFields": writers}});
    ns.request("PATCH", &path, &backdated).ok();

    let lets_it_through = |reply: &Output| {
        reply.succeeded() && format!("{}{}", reply.stdout, reply.stderr).contains("has stalled")
    };
    eventually("the fix to pass", || {
        ns.apply("--dry-run=server", &fix).when(lets_it_through)
    });
    for stalled in checks() {
        assert!(lets_it_through(&stalled), "{stalled:#?}");
    }
}
