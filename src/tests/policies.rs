//! Reading policies, and combining them.

mod stages;

use std::sync::Arc;

use serde_json::{Value, json};

use super::{edit, fleet, loader, now, user};
use crate::engine::decide::{Verdict, decide};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::Invalid;

fn read(name: &str, spec: &Value) -> Result<GuardPolicy, Invalid> {
    GuardPolicy::read(
        &json!({"apiVersion": GuardPolicy::API_VERSION, "kind": "GuardPolicy", "metadata": {"name": name}, "spec": spec}),
    )
}

#[test]
fn a_bad_policy_is_refused_by_its_field() {
    let kind = |more: Value| {
        let mut kind = json!({"group": "example.com", "kind": "Pool", "role": "pool"});
        json_patch::merge(&mut kind, &more);
        json!({"profiles": [{"name": "own", "kinds": [kind]}]})
    };
    for (spec, field, cause) in [
        (json!({"mood": "warn"}), "spec.mood", "unknown field"),
        (json!({"mode": "block"}), "spec.mode", "unknown variant"),
        (
            json!({"rules": {"pool-upgrade": "warn"}}),
            "spec.rules.pool-upgrade",
            "unknown rule",
        ),
        (
            json!({"rules": {"pool-upgrading": true}}),
            "spec.rules.pool-upgrading",
            "deny, warn or off",
        ),
        (
            json!({"stalledAfter": "-1h"}),
            "spec.stalledAfter",
            "length of time",
        ),
        (
            json!({"scope": {"matchLabel": {}}}),
            "spec.scope.matchLabel",
            "unknown field",
        ),
        (
            json!({"scope": {"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}}),
            "spec.scope.namespaceSelector.matchExpressions[0].values",
            "need values",
        ),
        (
            json!({"scope": {"namespaces": ["prod-*", "Fleet"]}}),
            "spec.scope.namespaces[1]",
            "match nothing",
        ),
        (
            json!({"scope": {"namespaces": ["fleet, prod"]}}),
            "spec.scope.namespaces[0]",
            "entry of its own",
        ),
        (
            json!({"scope": {"namespaces": []}}),
            "spec.scope.namespaces",
            "matches nothing",
        ),
        (
            json!({"scope": {"clusterLabels": {"tier": "gold*"}}}),
            "spec.scope.clusterLabels",
            "no wildcard",
        ),
        (
            json!({"scope": {"matchLabels": {"tier=gold": ""}}}),
            "spec.scope.matchLabels",
            "key",
        ),
        (
            json!({"scope": {"namespaceSelector": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["Prod"]}]}}}),
            "spec.scope.namespaceSelector.matchExpressions[0].values",
            "lower-case",
        ),
        (json!({"after": {"soak": "1h"}}), "spec.after", "policy"),
        (
            json!({"after": {"policy": "dev", "soak": "a day"}}),
            "spec.after.soak",
            "length of time",
        ),
        (
            json!({"scope": {"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": "Gt", "values": ["1"]}]}}}),
            "spec.scope.namespaceSelector.matchExpressions[0].operator",
            "expected In",
        ),
        (
            json!({"limits": {"clustersAtOnce": 0}}),
            "spec.limits.clustersAtOnce",
            "nonzero",
        ),
        (
            json!({"windows": [{"schedule": "0 25 * * *", "duration": "1h"}]}),
            "spec.windows[0].schedule",
            "hour",
        ),
        (
            json!({"windows": [{"schedule": "@daily", "duration": "1h", "timeZone": "New York"}]}),
            "spec.windows[0].timeZone",
            "IANA",
        ),
        (
            json!({"windows": [{"schedule": "@daily"}]}),
            "spec.windows[0]",
            "duration",
        ),
        (
            json!({"freezes": [{"from": "2031-11-25", "until": "2031-12-02T00:00:00Z"}]}),
            "spec.freezes[0].from",
            "offset",
        ),
        (
            json!({"freezes": [{"from": "2031-12-02T00:00:00Z", "until": "2031-11-25T00:00:00Z"}]}),
            "spec.freezes[0].until",
            "later",
        ),
        (
            json!({"exempt": {"serviceAccounts": ["a/b", "c"]}}),
            "spec.exempt.serviceAccounts[1]",
            "NAMESPACE/NAME",
        ),
        (
            kind(json!({"signals": {"upgrading": {"cel": "status.a >"}}})),
            "spec.profiles[0].kinds[0].signals.upgrading",
            "does not compile",
        ),
        (
            kind(json!({"edits": {"scale": "spec..replicas"}})),
            "spec.profiles[0].kinds[0].edits.scale",
            "not a path",
        ),
        (
            kind(json!({"group": "", "kind": "Pod"})),
            "spec.profiles[0].kinds[0].group",
            "custom resource",
        ),
        (
            kind(json!({"group": "coordination.k8s.io", "kind": "Lease"})),
            "spec.profiles[0].kinds[0].group",
            "custom resource",
        ),
        (
            kind(json!({"group": "upgrade-guard.dev", "kind": "GuardPolicy"})),
            "spec.profiles[0].kinds[0].group",
            "custom resource",
        ),
        (
            kind(json!({"group": "", "kind": "Secret", "role": "evidence"})),
            "spec.profiles[0].kinds[0].role",
            "built-in",
        ),
    ] {
        let error = read("bad", &spec).unwrap_err();
        assert!(
            error.field == field && error.cause.contains(cause),
            "{spec}: {error}"
        );
    }
}

#[test]
fn a_stored_scope_with_a_name_that_matches_nothing_keeps_its_freeze_and_reports_the_fault() {
    let spec = json!({"scope": {"namespaces": ["Fleet", "prod"]}, "freezes": [{"until": "2031-01-01T00:00:00Z"}]});
    let object = json!({"apiVersion": GuardPolicy::API_VERSION, "spec": spec});
    let policy = GuardPolicy::read_stored(&object).unwrap();
    assert_eq!(policy.faults, [read("", &spec).unwrap_err()]);
    let policies = PolicySet::new(Mode::Enforce, vec![Arc::new(policy)]);
    assert!(policies.settings_in("prod").next_start(now()) > now());
}

#[test]
fn stages_may_chain_and_branch_but_not_form_a_circle() {
    let after = |name, earlier: &str| {
        Arc::new(read(name, &json!({"after": {"policy": earlier, "soak": "0s"}})).unwrap())
    };
    let stored = [
        after("b", "a"),
        after("c", "b"),
        after("x", "y"),
        after("y", "x"),
    ];
    let circle = |name, earlier| {
        after(name, earlier)
            .check_order(&stored)
            .err()
            .map(|error| error.cause)
    };
    assert!(
        circle("a", "c")
            .unwrap()
            .contains("(a after c after b after a)")
    );
    assert!(circle("d", "d").unwrap().contains("(d after d)"));
    for (name, earlier) in [
        ("d", "b"),
        ("a", "missing"),
        ("c", "a"),
        ("d", "x"),
        ("x", "c"),
    ] {
        assert_eq!(circle(name, earlier), None, "{name} after {earlier}");
    }
}

#[test]
fn a_scoped_policy_outranks_an_unscoped_one_and_then_the_later_name_does() {
    let specs = [
        (
            "z",
            json!({"mode": "audit", "stalledAfter": "2h", "exempt": {"users": ["everywhere"]}}),
        ),
        (
            "b",
            json!({"mode": "enforce", "scope": {"namespaces": ["prod"]}}),
        ),
        (
            "a",
            json!({"mode": "warn", "scope": {"namespaces": ["prod", "test"]}, "exempt": {"users": ["here"]}}),
        ),
    ];
    let policy = PolicySet::new(
        Mode::Enforce,
        specs
            .iter()
            .map(|(name, spec)| Arc::new(read(name, spec).unwrap()))
            .collect(),
    );
    assert_eq!(
        ["prod", "test", "other"].map(|namespace| policy.settings_in(namespace).mode),
        [Mode::Enforce, Mode::Warn, Mode::Audit]
    );
    let prod = policy.settings_in("prod");
    assert_eq!(prod.stalled_after.as_hours(), 2);
    assert!(prod.exempts(&user("everywhere")) && prod.exempts(&user("here")));
    assert!(!policy.settings_in("other").exempts(&user("here")) && !policy.exempts(&user("here")));
}

#[test]
fn of_many_policies_with_one_scope_each_setting_comes_from_the_last_that_gives_it() {
    let specs = [
        json!({"mode": "audit", "overrides": {"allowed": {}}, "exempt": {"users": ["first"]}}),
        json!({"maxMinorSkew": 1, "overrides": {"maxDuration": "2d"}}),
        json!({"mode": "warn"}),
        json!({"maxMinorSkew": null, "exempt": {"users": ["last"]}}),
    ];
    let named = |(at, spec): (usize, _)| Arc::new(read(&at.to_string(), spec).unwrap());
    let policy = PolicySet::new(Mode::Enforce, specs.iter().enumerate().map(named).collect());
    let settings = policy.settings_in("any");
    assert_eq!(
        (settings.mode, settings.max_minor_skew),
        (Mode::Warn, Some(1))
    );
    assert_eq!(settings.longest_override.as_hours(), 48);
    assert!(settings.may_override.is_some());
    assert!(policy.exempts(&user("first")) && policy.exempts(&user("last")));
}

#[test]
fn an_allowed_edit_is_confirmed_by_its_cluster_and_by_its_holds_unless_those_are_off() {
    let objects = loader::state(&["hypershift"]);
    let scale = edit(
        &objects[loader::position(&objects, "NodePool/workers-1")],
        "spec.replicas",
        json!(9),
    );
    let reads = |spec: Value| {
        let policy = PolicySet::new(Mode::Enforce, vec![Arc::new(read("only", &spec).unwrap())]);
        let mut kinds: Vec<_> = decide(&scale, &fleet(&objects), &policy, now())
            .to_read
            .into_iter()
            .map(|id| id.kind.kind.clone())
            .collect();
        kinds.sort();
        kinds
    };
    assert_eq!(
        reads(json!({})),
        ["HostedCluster", "Lease", "Lease", "Lease", "Lease"]
    );
    assert_eq!(reads(json!({"rules": {"held": "off"}})), ["HostedCluster"]);
}

#[test]
fn an_object_that_cannot_be_read_is_allowed_with_a_warning() {
    let objects = loader::state(&["hypershift", "hypershift-pool-upgrading"]);
    let mut pool = objects[loader::position(&objects, "NodePool/workers-1")].clone();
    pool["status"]["version"] = json!({"major": 4});
    let decision = decide(
        &edit(&pool, "spec.replicas", json!(9)),
        &fleet(&objects),
        PolicySet::defaults(),
        now(),
    );
    assert_eq!(decision.verdict(), Verdict::Allow);
    assert_eq!(
        decision.warnings(),
        ["upgrade-guard: NodePool clusters/workers-1 was not judged, as its version is not text."]
    );
}
