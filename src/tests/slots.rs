//! How long an allowed edit keeps its slot before its cluster shows a rollout.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::loader::{self, Request};
use super::{change, fleet, now};
use crate::engine::decide::decide;
use crate::engine::fleet::{Reservation, View};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::rules::pace::outlook;

const POOL: &str = "MachineDeployment/workers";
const TEMPLATE: &str = "spec.template.spec.infrastructureRef.name";

/// A fleet under `clustersAtOnce: 1`, whose controllers have seen everything.
#[derive(Clone)]
struct Paced {
    objects: Vec<Value>,
    policy: Arc<PolicySet>,
    stored: Vec<Reservation>,
}

impl Paced {
    fn new(state: &str) -> Self {
        let spec = json!({"limits": {"clustersAtOnce": 1}, "stalledAfter": "30m"});
        let policy = json!({"apiVersion": GuardPolicy::API_VERSION, "kind": GuardPolicy::KIND, "metadata": {"name": "one"}, "spec": spec});
        let policies = vec![Arc::new(GuardPolicy::read(&policy).unwrap())];
        let mut objects = loader::state(&[state]);
        for object in &mut objects {
            let seen = json!({"metadata": {"generation": 1}, "status": {"observedGeneration": 1}});
            json_patch::merge(object, &seen);
        }
        Self {
            objects,
            policy: PolicySet::new(Mode::Enforce, policies).into(),
            stored: Vec::new(),
        }
    }

    /// Admits an edit at this second, and returns the object that would be stored.
    fn admit(&mut self, second: i64, target: &str, path: &str, value: Value) -> Value {
        let old = self.objects[loader::position(&self.objects, target)].clone();
        let mut new = old.clone();
        loader::set(&mut new, path, &value);
        new["metadata"]["generation"] = 2.into();
        let edit = change(
            &Request::Update {
                old,
                new: new.clone(),
            },
            "operator",
        )
        .unwrap();
        let (fleet, time) = (
            fleet(&self.objects),
            now() + SignedDuration::from_secs(second),
        );
        let reservation = decide(&edit, &fleet, &self.policy, time)
            .reservation
            .unwrap();
        let all = reservation.added_to(&self.stored, &View::new(&fleet, &self.policy, time));
        self.stored = serde_json::from_value(json!(all)).unwrap();
        new
    }

    fn admit_and_store(mut self, target: &str, path: &str, value: Value) -> Self {
        let at = loader::position(&self.objects, target);
        self.objects[at] = self.admit(0, target, path, value);
        self
    }

    fn with(&self, target: &str, path: &str, value: Value) -> Self {
        let mut changed = self.clone();
        loader::set(
            &mut changed.objects[loader::position(&self.objects, target)],
            path,
            &value,
        );
        changed
    }

    /// As `status` would say it.
    fn is_taken(&self, second: i64) -> bool {
        let mut fleet = fleet(&self.objects);
        fleet.reservations.clone_from(&self.stored);
        let view = View::new(
            &fleet,
            &self.policy,
            now() + SignedDuration::from_secs(second),
        );
        !outlook(&view, None)[0].slots_taken_by.is_empty()
    }
}

#[test]
fn a_stored_edit_keeps_its_slot_until_it_is_seen_paused_deleted_or_stalled() {
    let unseen = Paced::new("standalone").admit_and_store(POOL, TEMPLATE, json!("workers-v2"));
    assert_eq!(
        [41, 1799, 1800].map(|at| unseen.is_taken(at)),
        [true, true, false]
    );

    let seen = unseen.with(POOL, "status.observedGeneration", json!(2));
    assert_eq!([9, 10].map(|at| seen.is_taken(at)), [true, false]);
    let silent = unseen.with(POOL, "status.observedGeneration", Value::Null);
    assert_eq!([39, 40].map(|at| silent.is_taken(at)), [true, false]);

    for (target, path, value) in [
        (POOL, "spec.paused", json!(true)),
        ("Cluster/edge", "spec.paused", json!(true)),
        (POOL, "metadata.deletionTimestamp", json!(loader::NOW)),
    ] {
        assert!(
            !unseen.with(target, path, value).is_taken(1),
            "{target} {path}"
        );
    }
    let mut gone = unseen.clone();
    gone.objects.remove(loader::position(&unseen.objects, POOL));
    assert!(!gone.is_taken(40));
}

#[test]
fn an_edit_of_a_topology_keeps_its_slot_until_a_member_s_controller_has_seen_it() {
    let (cluster, member) = ("Cluster/prod", "MachineDeployment/prod-md-0");
    let path = "spec.topology.workers.machineDeployments.0.class";
    let stored = Paced::new("topology").admit_and_store(cluster, path, json!("gpu"));
    let noticed = stored.with(cluster, "status.observedGeneration", json!(2));
    let handed_on = noticed.with(member, "metadata.generation", json!(2));
    let seen = handed_on.with(member, "status.observedGeneration", json!(2));
    assert_eq!(
        [stored, noticed, handed_on, seen].map(|fleet| fleet.is_taken(60)),
        [true, true, true, false]
    );
}

#[test]
fn retries_of_an_edit_that_is_never_stored_leave_the_slot_free_most_of_the_time() {
    let mut fleet = Paced::new("standalone");
    let mut retry = |second| {
        fleet.admit(second, POOL, TEMPLATE, json!("workers-v2"));
        fleet.is_taken(second)
    };
    assert!((0..40).all(&mut retry));
    assert_eq!((40..440).filter(|second| retry(*second)).count(), 80);
    assert_eq!(fleet.stored.len(), 1);

    // The attempt that is stored at last counts in full.
    let at = loader::position(&fleet.objects, POOL);
    fleet.objects[at] = fleet.admit(445, POOL, TEMPLATE, json!("workers-v2"));
    assert!(fleet.is_taken(446) && fleet.is_taken(1000));
}

#[test]
fn a_reservation_of_the_previous_release_counts_until_its_time() {
    let mut fleet = Paced::new("standalone");
    let stored = json!([{
        "object": ["cluster.x-k8s.io", "MachineDeployment", "edge", "workers"],
        "clusters": {"one": ["Cluster edge/edge"]}, "until": "2026-03-02T12:00:40Z",
    }]);
    fleet.stored = serde_json::from_value(stored).unwrap();
    assert_eq!([39, 40].map(|at| fleet.is_taken(at)), [true, false]);
}
