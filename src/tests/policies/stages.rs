//! What proves a version or a class to a later stage, and the summaries that the proof reads.

use std::sync::Arc;

use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::engine::decide::{Decision, decide};
use crate::engine::fleet::{Fleet, View};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::rules::pace::{CLASS_EDIT_LABEL, summaries};
use crate::engine::topology::TopologyInput;
use crate::tests::loader::{self, Request};
use crate::tests::{change, facts, fleet, now, snapshot, summary};

const OLD: &str = "v1.32.8";
const NEW: &str = "v1.33.4";
const FLUX: &str = "system:serviceaccount:flux-system:kustomize-controller";

fn ago(minutes: i64) -> Value {
    json!(now() - SignedDuration::from_mins(minutes))
}

fn policies(specs: Value) -> PolicySet {
    let read = |(name, spec): (&String, &Value)| {
        let object = json!({"apiVersion": GuardPolicy::API_VERSION, "metadata": {"name": name}, "spec": spec});
        Arc::new(GuardPolicy::read(&object).unwrap())
    };
    PolicySet::new(
        Mode::Enforce,
        specs.as_object().unwrap().iter().map(read).collect(),
    )
}

/// `prod` comes two hours after `staging`. Each covers the namespace of its name.
fn two_stages() -> PolicySet {
    policies(json!({
        "staging": {"scope": {"namespaces": ["staging"]}},
        "prod": {"scope": {"namespaces": ["prod"]}, "after": {"policy": "staging", "soak": "2h"}},
    }))
}

/// A Cluster with a topology, its control plane and one pool, in that order. They ask for one
/// version and run another, and began or ended that rollout `minutes` ago.
fn cluster(place: &str, [asks, runs]: [&str; 2], minutes: i64) -> Vec<Value> {
    let (namespace, name) = place.split_once('/').unwrap();
    let labels = json!({"cluster.x-k8s.io/cluster-name": name, "topology.cluster.x-k8s.io/owned": "",
        "topology.cluster.x-k8s.io/deployment-name": "workers"});
    let metadata = json!({"namespace": namespace, "name": name, "labels": labels, "creationTimestamp": ago(99_999)});
    let rolling = if asks == runs { "False" } else { "True" };
    let status = json!({
        "version": runs, "replicas": 2, "readyReplicas": 2, "versions": [{"version": runs, "replicas": 2}],
        "initialization": {"controlPlaneInitialized": true},
        "conditions": [{"type": "RollingOut", "status": rolling, "lastTransitionTime": ago(minutes)}],
    });
    let object = |group: &str, kind: &str, spec: Value| json!({"apiVersion": format!("{group}cluster.x-k8s.io/v1beta2"), "kind": kind, "metadata": metadata, "spec": spec, "status": status});
    let topology = json!({"version": asks, "classRef": {"name": "standard"},
        "workers": {"machineDeployments": [{"name": "workers", "class": "general"}]}});
    let control_plane = json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": name});
    vec![
        object(
            "",
            "Cluster",
            json!({"topology": topology, "controlPlaneRef": control_plane}),
        ),
        object(
            "controlplane.",
            "KubeadmControlPlane",
            json!({"version": asks, "replicas": 2}),
        ),
        object(
            "",
            "MachineDeployment",
            json!({"clusterName": name, "replicas": 2, "template": {"spec": {"version": asks}}}),
        ),
    ]
}

fn with(mut objects: Vec<Value>, index: usize, path: &str, value: Value) -> Vec<Value> {
    loader::set(&mut objects[index], path, &value);
    objects
}

/// `user` edits the Cluster that `objects` begin with.
fn judge(
    objects: &[Value],
    (path, value): (&str, &str),
    policy: &PolicySet,
    user: &str,
) -> Decision {
    let (old, mut new) = (objects[0].clone(), objects[0].clone());
    loader::set(&mut new, path, &value.into());
    let change = change(&Request::Update { old, new }, user).unwrap();
    decide(&change, &fleet(objects), policy, now())
}

/// Checks the outcome of each case for Cluster prod/web, and keeps the messages.
fn check(name: &str, edit: (&str, &str), cases: Vec<(&str, Vec<Vec<Value>>, &str)>) {
    let mut messages = String::new();
    for (case, others, expected) in cases {
        let objects = [cluster("prod/web", [OLD; 2], 9999), others.concat()].concat();
        let decision = judge(&objects, edit, &two_stages(), "operator");
        assert_eq!(
            summary(&decision),
            expected,
            "{case}: {}",
            decision.denial()
        );
        let found: Vec<_> = decision
            .findings
            .iter()
            .map(|finding| finding.message() + "\n")
            .collect();
        messages += &format!("# {case}: {expected}\n{}\n", found.concat());
    }
    snapshot(name, &messages);
}

#[test]
fn a_version_is_proven_once_the_earlier_stage_has_all_arrived_and_soaked() {
    let done = || cluster("staging/a", [NEW; 2], 300);
    let other = |versions, minutes| cluster("staging/b", versions, minutes);
    let machine = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine",
        "metadata": {"namespace": "staging", "name": "new", "creationTimestamp": ago(1), "labels": {"cluster.x-k8s.io/deployment-name": "a"}},
        "spec": {"clusterName": "a", "version": NEW}, "status": {"nodeRef": {"name": "new"}}});
    let created = |objects, index| with(objects, index, "metadata.creationTimestamp", ago(9));
    let deferred = {
        let mut objects = other([NEW; 2], 300);
        objects[2] = other([OLD; 2], 9999).remove(2);
        let path = "spec.topology.workers.machineDeployments.0.metadata.annotations";
        with(
            objects,
            0,
            path,
            json!({"topology.cluster.x-k8s.io/defer-upgrade": ""}),
        )
    };
    let hosted = json!({"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "NodePool",
        "metadata": {"namespace": "staging", "name": "hosted"},
        "spec": {"release": {"image": "r/release:4.18.1"}}, "status": {"version": "4.18.1"}});
    let (allow, deny) = ("allow", "deny not-proven");
    check(
        "stages-version",
        ("spec.topology.version", NEW),
        vec![
            ("an empty stage", vec![], deny),
            ("nobody has begun", vec![other([OLD; 2], 9999)], deny),
            ("one has soaked", vec![done()], allow),
            (
                "and one was never asked",
                vec![done(), other([OLD; 2], 9999)],
                allow,
            ),
            (
                "and one is on its way",
                vec![done(), other([NEW, OLD], 10)],
                deny,
            ),
            (
                "and one is on its way to a later patch",
                vec![done(), other(["v1.33.5", OLD], 10)],
                deny,
            ),
            (
                "and one is on its way to an older patch",
                vec![done(), other(["v1.32.9", OLD], 10)],
                allow,
            ),
            (
                "and one has stalled",
                vec![done(), other([NEW, OLD], 300)],
                deny,
            ),
            (
                "and one has not ended its rollout",
                vec![
                    done(),
                    with(
                        other([NEW; 2], 30),
                        2,
                        "status.conditions.0.status",
                        "True".into(),
                    ),
                ],
                deny,
            ),
            (
                "and one has a minute left to soak",
                vec![done(), other([NEW; 2], 119)],
                deny,
            ),
            (
                "and one has just soaked",
                vec![done(), other([NEW; 2], 120)],
                allow,
            ),
            (
                "and one is being deleted",
                vec![
                    done(),
                    with(
                        other([NEW, OLD], 10),
                        0,
                        "metadata.deletionTimestamp",
                        ago(1),
                    ),
                ],
                allow,
            ),
            (
                "and one was created on it just now",
                vec![done(), created(created(other([NEW; 2], 5), 1), 2)],
                allow,
            ),
            (
                "and one has deferred its pool",
                vec![done(), deferred.clone()],
                allow,
            ),
            ("only a control plane runs it", vec![deferred], deny),
            (
                "a machine has been added since",
                vec![done(), vec![machine]],
                allow,
            ),
            (
                "a later minor has soaked",
                vec![other(["v1.34.1"; 2], 300)],
                allow,
            ),
            (
                "an older patch has soaked",
                vec![other(["v1.33.3"; 2], 300)],
                deny,
            ),
            (
                "another platform has a higher number",
                vec![vec![hosted]],
                deny,
            ),
            (
                "it has soaked outside the stage",
                vec![other([OLD; 2], 9999), cluster("lab/c", [NEW; 2], 300)],
                deny,
            ),
        ],
    );
}

#[test]
fn a_class_is_proven_by_its_name_or_by_the_label_of_its_edit() {
    let class = |namespace: &str, name: &str, edit: &str, minutes| {
        vec![
            json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "spec": {},
            "metadata": {"namespace": namespace, "name": name, "labels": {CLASS_EDIT_LABEL: edit}, "creationTimestamp": ago(minutes)}}),
        ]
    };
    let on = |class: &str| {
        with(
            cluster("staging/a", [OLD; 2], 300),
            0,
            "spec.topology.classRef.name",
            class.into(),
        )
    };
    let failed = json!([{"type": "TopologyReconciled", "status": "False", "reason": "ReconcileFailed", "message": "no such variable"}]);
    let unseen = with(
        with(on("next"), 0, "metadata.generation", 5.into()),
        0,
        "status.observedGeneration",
        4.into(),
    );
    let copies = |edit| {
        vec![
            on("copy"),
            class("staging", "copy", edit, 400),
            class("prod", "next", "abc", 400),
        ]
    };
    let (allow, deny) = ("allow", "deny not-proven");
    check(
        "stages-class",
        ("spec.topology.classRef.name", "next"),
        vec![
            ("its controller has not seen the move", vec![unseen], deny),
            ("nobody has moved", vec![on("standard")], deny),
            ("one has soaked on it", vec![on("next")], allow),
            (
                "one is rolling to it",
                vec![with(
                    with(on("next"), 2, "status.conditions.0.status", "True".into()),
                    2,
                    "status.conditions.0.lastTransitionTime",
                    ago(5),
                )],
                deny,
            ),
            (
                "its topology has failed",
                vec![with(on("next"), 0, "status.conditions", failed)],
                deny,
            ),
            (
                "the class is younger than the soak",
                vec![on("next"), class("staging", "next", "abc", 60)],
                deny,
            ),
            ("a copy with the same edit has soaked", copies("abc"), allow),
            ("a copy with another edit has soaked", copies("xyz"), deny),
        ],
    );
}

#[test]
fn a_digest_is_proven_only_by_itself() {
    let hosted = |namespace: &str, digest: &str, version: &str| {
        let image = format!("r/release@sha256:{digest}");
        json!({"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "HostedCluster",
            "metadata": {"namespace": namespace, "name": "hosted"}, "spec": {"release": {"image": image}},
            "status": {"version": {"history": [{"state": "Completed", "version": version, "image": image, "completionTime": ago(300)}]}}})
    };
    let outcome = |digest| {
        let objects = [
            hosted("prod", "aa", "4.18.1"),
            hosted("staging", digest, "4.18.9"),
        ];
        summary(&judge(
            &objects,
            ("spec.release.image", "r/release@sha256:bb"),
            &two_stages(),
            "operator",
        ))
    };
    assert_eq!(["bb", "cc"].map(outcome), ["allow", "deny not-proven"]);
}

#[test]
fn fixes_and_rollbacks_wait_for_no_stage_and_flux_is_told_to_split_its_stages() {
    let outcome = |own: Vec<Value>, version, user| {
        let objects = [own, cluster("staging/a", ["v1.33.9", OLD], 10)].concat();
        judge(
            &objects,
            ("spec.topology.version", version),
            &two_stages(),
            user,
        )
    };
    for version in ["v1.33.5", OLD] {
        let unchecked = json!({TopologyInput::SKIP_VERSION_CHECK: ""});
        let stalled = with(
            cluster("prod/web", [NEW, OLD], 300),
            0,
            "metadata.annotations",
            unchecked,
        );
        let decision = outcome(stalled, version, "operator");
        assert_eq!(summary(&decision), "warn cluster-upgrading", "{version}");
    }
    let is_told = |user| {
        outcome(cluster("prod/web", [OLD; 2], 9999), NEW, user)
            .denial()
            .contains("Kustomization")
    };
    assert_eq!([FLUX, "operator"].map(is_told), [true, false]);
}

#[test]
fn the_override_for_git_comes_first_where_a_gitops_tool_would_undo_the_command() {
    let is_git_first = |annotations| {
        let objects = with(
            cluster("prod/web", [OLD; 2], 9999),
            0,
            "metadata.annotations",
            annotations,
        );
        let denial = judge(
            &objects,
            ("spec.topology.version", NEW),
            &two_stages(),
            "operator",
        )
        .denial();
        denial.find("In Git").unwrap() < denial.find("kubectl annotate").unwrap()
    };
    let tracked = json!({"argocd.argoproj.io/tracking-id": "web"});
    assert_eq!([tracked, json!({})].map(is_git_first), [true, false]);
}

#[test]
fn a_cluster_in_two_stages_never_waits_for_itself() {
    let staging = json!({"scope": {"namespaces": ["staging"]}});
    let after = json!({"policy": "staging"});
    for specs in [
        json!({"staging": staging, "rest": {"after": after}}),
        json!({"staging": staging, "z": {"scope": {"namespaces": ["*"]}, "after": after}}),
        json!({"staging": {}, "prod": {"scope": {"namespaces": ["prod"]}, "after": after}}),
    ] {
        let outcome = |[own, other]: [&str; 2]| {
            let objects = [cluster(own, [OLD; 2], 9999), cluster(other, [OLD; 2], 9999)].concat();
            summary(&judge(
                &objects,
                ("spec.topology.version", NEW),
                &policies(specs.clone()),
                "operator",
            ))
        };
        let outcomes = [["staging/a", "prod/web"], ["prod/web", "staging/a"]].map(outcome);
        assert_eq!(outcomes, ["allow", "deny not-proven"], "{specs}");
    }
}

#[test]
fn a_stall_elsewhere_counts_in_the_same_namespace_class_or_scope() {
    let outcome = |place: &str, versions, class_namespace: &str, spec: Value| {
        let other = cluster(place, versions, 300);
        let other = with(
            other,
            0,
            "spec.topology.classRef.namespace",
            class_namespace.into(),
        );
        let objects = [cluster("prod/web", [OLD; 2], 9999), other].concat();
        summary(&judge(
            &objects,
            ("spec.topology.version", NEW),
            &policies(json!({"only": spec})),
            "operator",
        ))
    };
    let (stalled, warn) = ([NEW, OLD], "warn stalled-elsewhere");
    assert_eq!(outcome("prod/a", stalled, "lab", json!({})), warn);
    assert_eq!(outcome("lab/a", stalled, "prod", json!({})), warn);
    assert_eq!(
        outcome(
            "lab/a",
            stalled,
            "lab",
            json!({"scope": {"namespaces": ["lab", "prod"]}})
        ),
        warn
    );
    assert_eq!(outcome("lab/a", stalled, "lab", json!({})), "allow");
    assert_eq!(
        outcome("prod/a", ["v1.33.3", OLD], "prod", json!({})),
        "allow"
    );
    assert_eq!(
        outcome("prod/a", stalled, "prod", json!({"stalledAfter": "1d"})),
        "allow"
    );
    let strict = json!({"rules": {"stalled-elsewhere": "deny"}});
    assert_eq!(
        outcome("prod/a", stalled, "prod", strict),
        "deny stalled-elsewhere"
    );
}

/// Objects of several platforms, most of them in more than one state.
fn versions_of_objects() -> Vec<Value> {
    let states: [&[&str]; 6] = [
        &[
            "topology",
            "standalone",
            "hypershift",
            "openshift",
            "topology-second-cluster",
        ],
        &["topology", "topology-md-0-stalled"],
        &["standalone", "standalone-workers-upgrading"],
        &["hypershift", "hypershift-pool-upgrading"],
        &["openshift", "openshift-upgrading"],
        &["managed"],
    ];
    let mut objects: Vec<_> = states.into_iter().flat_map(loader::state).collect();
    objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "edge", "labels": {"first": "yes"}}}));
    objects
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(26), failure_persistence: None, ..Config::default() })]

    #[test]
    fn kept_summaries_equal_those_made_afresh(
        steps in prop::collection::vec((any::<prop::sample::Index>(), 0..8), 150),
    ) {
        let objects = versions_of_objects();
        let policies = [json!({"namespaceSelector": {"matchLabels": {"first": "yes"}}}), json!({"namespaces": ["clusters"]})]
            .map(|scope| policies(json!({"first": {"scope": scope}, "rest": {"after": {"policy": "first"}}})));
        let (mut kept, mut time, mut policy) = (fleet(&objects), now(), 0);
        for (index, action) in steps {
            let Some(facts) = facts(index.get(&objects)) else { continue };
            match action {
                0 | 1 => kept.remove(&facts.id),
                2 => time += SignedDuration::from_mins(10),
                3 if index.index(8) == 0 => policy = 1 - policy,
                _ => kept.insert(facts),
            }
            let mut afresh = Fleet::default();
            kept.iter().for_each(|facts| afresh.insert(facts.clone()));
            let [kept, afresh] = [&kept, &afresh].map(|fleet| format!("{:#?}", summaries(&View::new(fleet, &policies[policy], time))));
            prop_assert_eq!(kept, afresh);
        }
    }
}
