//! The webhook configurations.
//!
//! | Entry | Called for | While the guard is down |
//! |---|---|---|
//! | `spec` | edits of the fields that set versions, roll machines or scale | refuses |
//! | `other` | all other writes that are judged; no request matches both | allows |
//! | `deletion` | deletions of the guarded kinds, and of Namespaces and CRDs | allows |
//! | `policy` | GuardPolicies | allows |
//! | `immutable` | edits that may touch a fixed field, in the mutating phase | allows |
//!
//! `spec` takes only the kinds that [`fails_closed`] names.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::conditions::{
    SPEC_CHANGED, TOPOLOGY_METADATA_CHANGED, conditions, fills_in, is_no_other_crd, is_of,
    may_touch_fixed, touches, touches_annotations, touches_labels, unless_exempt,
};
use crate::engine::profile::{Immutable, KindProfile, Paths, Profiles, Role};

const NAME: &str = "upgrade-guard";
/// Longer waits hold up every write while the guard hangs, even where it fails open.
const TIMEOUT_SECONDS: u32 = 5;

/// The validating and the mutating configuration, with no `caBundle` and no path: the guard sets those.
pub fn webhook_configurations(profiles: &Profiles) -> [Value; 2] {
    let select = |wanted: &dyn Fn(&KindProfile) -> bool| -> Vec<&KindProfile> {
        let kinds = profiles.kinds().iter().map(AsRef::as_ref);
        kinds
            .filter(|kind| is_judged(kind) && wanted(kind))
            .collect()
    };
    let entry = |name: &str, failure_policy: &str, rules: Vec<Value>, conditions: Value| {
        json!({
            "name": format!("{name}.upgrade-guard.dev"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"service": {"namespace": NAME, "name": NAME, "port": 443}},
            "failurePolicy": failure_policy,
            "matchPolicy": "Equivalent",
            "sideEffects": "NoneOnDryRun",
            "timeoutSeconds": TIMEOUT_SECONDS,
            "rules": rules,
            "matchConditions": conditions,
        })
    };
    let judged = select(&|_| true);
    let when = |name: &str, kinds: &[&KindProfile], wanted: &str| {
        conditions(name, &unless_exempt(wanted, kinds, profiles.controllers()))
    };

    let closed = select(&fails_closed);
    let must_be_judged = format!(
        "({}) &&\n!({})",
        touches(&closed, disruptive_paths),
        fills_in()
    );
    let spec = entry(
        "spec",
        "Fail",
        rules(&["UPDATE"], &closed, ""),
        when("disruptive", &judged, &must_be_judged),
    );

    let changed = format!(
        "{SPEC_CHANGED} ||\n{TOPOLOGY_METADATA_CHANGED} ||\n{} ||\n{} ||\n{}",
        is_of(&select(&KindProfile::has_no_spec)),
        touches_labels(&select(&|kind| kind.effects.selected)),
        touches_annotations(&judged)
    );
    let the_rest = format!("request.operation != 'UPDATE' ||\n({changed}) &&\n!({must_be_judged})");
    // A class may name a template before it exists.
    let is_judged_when_new = |kind: &KindProfile| {
        kind.role == Role::Pool || kind.effects.selected || !kind.edits.class_rollout.is_empty()
    };
    let other_rules = [
        rules(&["UPDATE"], &judged, ""),
        rules(&["UPDATE"], &select(&|kind| kind.scale), "/scale"),
        rules(&["CREATE"], &select(&is_judged_when_new), ""),
    ];
    let other = entry(
        "other",
        "Ignore",
        other_rules.concat(),
        when("changed-and-not-disruptive", &judged, &the_rest),
    );

    let deletion = {
        let kinds = profiles.kinds().iter().map(AsRef::as_ref);
        let deleted: Vec<_> = kinds
            .filter(|kind| !matches!(kind.role, Role::Machine | Role::Evidence))
            .collect();
        let containers: Vec<_> = Profiles::containers()
            .kinds()
            .iter()
            .map(AsRef::as_ref)
            .collect();
        let rules = [
            rules(&["DELETE"], &deleted, ""),
            rules(&["DELETE"], &containers, ""),
        ];
        let conditions = when("guarded", &deleted, &is_no_other_crd(&deleted));
        let mut entry = entry("deletion", "Ignore", rules.concat(), conditions);
        // Nothing may stand in the way of removing the guard.
        let others =
            json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [NAME]});
        entry["namespaceSelector"] = json!({"matchExpressions": [others]});
        entry
    };

    // It fails open and never sees a deletion, so no policy can stand in the way of its own repair.
    let policy = entry(
        "policy",
        "Ignore",
        vec![rule(
            &["CREATE", "UPDATE"],
            "upgrade-guard.dev",
            vec!["guardpolicies".to_owned()],
        )],
        conditions("changed", &format!("oldObject == null || {SPEC_CHANGED}")),
    );

    let immutable = entry(
        "immutable",
        "Ignore",
        rules(&["UPDATE"], &judged, ""),
        when(
            "may-be-fixed",
            &judged,
            &may_touch_fixed(&judged, immutable_paths),
        ),
    );

    [
        configuration(
            "ValidatingWebhookConfiguration",
            &[spec, other, deletion, policy],
        ),
        configuration("MutatingWebhookConfiguration", &[immutable]),
    ]
}

fn configuration(kind: &str, webhooks: &[Value]) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": kind,
        // Without this, AKS rewrites namespaceSelector, and GitOps tools see drift.
        "metadata": {"name": NAME, "annotations": {"admissions.enforcer/disabled": "true"}},
        "webhooks": webhooks,
    })
}

/// A controller whose account is not known, or not for certain, must not depend on the guard. Any
/// provider's may write a Machine. Nor must a cluster-wide setting, such as the proxy, whose repair
/// may be what brings the guard's own nodes back.
fn fails_closed(kind: &KindProfile) -> bool {
    let is_unknown = kind.is_open_ended() && kind.role != Role::ControlPlane;
    let picks_pools = kind.role == Role::Template && kind.effects.selects.is_some();
    !(kind.role == Role::Machine || is_unknown || picks_pools || kind.allows.queued_edits)
}

fn is_judged(kind: &KindProfile) -> bool {
    let mut paths = disruptive_paths(kind)
        .into_iter()
        .chain(immutable_paths(kind));
    kind.role != Role::Evidence && paths.any(|paths| !paths.is_empty())
}

fn disruptive_paths(kind: &KindProfile) -> Vec<&Paths> {
    let edits = &kind.edits;
    vec![
        &edits.version,
        &edits.rollout,
        &edits.class_rollout,
        &edits.scale,
    ]
}

fn immutable_paths(kind: &KindProfile) -> Vec<&Paths> {
    kind.immutable.iter().flat_map(Immutable::paths).collect()
}

fn rules(operations: &[&str], kinds: &[&KindProfile], subresource: &str) -> Vec<Value> {
    let rule = |(group, resources): (_, BTreeSet<&str>)| {
        let resources = resources.iter().map(|name| format!("{name}{subresource}"));
        rule(operations, group, resources.collect())
    };
    resources_by_group(kinds).into_iter().map(rule).collect()
}

fn rule(operations: &[&str], group: &str, resources: Vec<String>) -> Value {
    json!({
        "operations": operations,
        "apiGroups": [group],
        "apiVersions": ["*"],
        "resources": resources,
        // The default, spelled out: the list of rules is atomic, so server-side apply would conflict.
        "scope": "*",
    })
}

/// Neither a webhook rule nor RBAC can name an ending, so an open-ended kind takes its whole group.
pub(super) fn resources_by_group<'k>(
    kinds: &[&'k KindProfile],
) -> BTreeMap<&'k str, BTreeSet<&'k str>> {
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    for kind in kinds {
        groups
            .entry(kind.group.as_str())
            .or_default()
            .insert(kind.resource.as_str());
    }
    for kind in kinds.iter().filter(|kind| kind.is_open_ended()) {
        groups.insert(&kind.group, ["*"].into());
    }
    groups
}
