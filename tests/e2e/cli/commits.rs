//! Plans of a commit from its base: alone, and beside a state or a snapshot.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::{results, rules};
use crate::support::*;

fn each(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Runs `check` with each list of objects in a file behind its flag.
fn check(lists: &[(&str, &[Value])], flags: &str) -> Output {
    let (scratch, mut command) = (Scratch::new(), binary());
    command.arg("check").args(flags.split_whitespace());
    for (flag, objects) in lists {
        command
            .arg(flag)
            .arg(scratch.write(flag, json!(objects).to_string()));
    }
    command.run()
}

/// A line for each entry of the plan and for each finding.
fn answer(output: Output) -> Vec<String> {
    let mut lines = BTreeSet::new();
    for result in results(output) {
        for entry in each(&result["impact"]) {
            let most = entry.get("maxMachines").map(|most| format!("..{most}"));
            let (effect, name) = (&entry["effect"], &entry["object"]["name"]);
            lines.insert(format!(
                "{effect} {}{} {name}",
                entry["machines"],
                most.unwrap_or_default()
            ));
        }
        let denials = each(&result["findings"])
            .iter()
            .filter(|finding| finding["action"] == "deny");
        lines.extend(denials.map(|finding| format!("{} {}", finding["denial"], finding["rule"])));
    }
    lines.iter().map(|line| line.replace('"', "")).collect()
}

fn revision(path: &str) -> Vec<Value> {
    objects(
        &std::fs::read_to_string(repository(&format!("tests/cases/commits/{path}.yaml"))).unwrap(),
    )
}

/// `objects`, with one text in place of another.
fn edited(objects: &[Value], old: &str, new: &str) -> Vec<Value> {
    let text = json!(objects).to_string();
    assert!(text.contains(old), "{old} is not in {text}");
    serde_json::from_str(&text.replace(old, new)).unwrap()
}

fn snapshot(state: &[Value]) -> Vec<Value> {
    let taken = binary()
        .args(["snapshot", "--state", "-"])
        .run_with(&json!(state).to_string());
    objects(&taken.ok())
}

#[test]
fn each_commit_gets_its_answer_from_the_two_revisions() {
    let cases: [(&str, &[&str]); 11] = [
        ("topology/new", &["replace 4 east-work"]),
        (
            "topology/new-version",
            &["replace 3 east", "replace 4 east-work"],
        ),
        (
            "topology/new-deleted",
            &["delete 3 east", "delete 4 east-work"],
        ),
        ("rancher/new", &["may-replace 3 east"]),
        (
            "openshift/new",
            &["update 0..null master", "update 0..null worker"],
        ),
        ("removed-field/new", &["replace 3 east-cp"]),
        (
            "version-skip/new",
            &["must-change version-skip", "replace 3 east-cp"],
        ),
        ("api-version/new", &["replace 4 work"]),
        ("autoscaled/new", &["replace 2..50 work"]),
        ("k0s-in-place/new", &["update 3 east-cp"]),
        ("unknown-pool-field/new", &["may-replace 5 spot"]),
    ];
    for (name, expected) in cases {
        let (folder, _) = name.split_once('/').unwrap();
        let (old, new) = (revision(&format!("{folder}/old")), revision(name));
        let is_live = old.iter().any(|object| object.get("status").is_some());
        // A checkout as the state is planned alike, but deletes nothing.
        let flags = [
            ("--base", !is_live),
            ("--state", !name.ends_with("deleted")),
        ];
        for (flag, _) in flags.into_iter().filter(|(_, applies)| *applies) {
            let output = check(&[("-f", &new), (flag, &old)], "-o json");
            assert_eq!(answer(output), expected, "{name} {flag}");
        }
    }
    let lost = "check -f tests/cases/commits/lost-separator/new.yaml --base tests/cases/commits/lost-separator/old.yaml";
    let error = super::failure(binary().args(lost.split(' ')).run());
    assert!(
        error.contains("new.yaml:13:1: apiVersion comes a second time"),
        "{error}"
    );
}

/// A recorded edit, and the two revisions that a repository would have had for it.
struct Recorded {
    case: Value,
    base: Vec<Value>,
    next: Vec<Value>,
}

fn recorded() -> impl Iterator<Item = Recorded> {
    let file = std::fs::File::open(repository("tests/cases/effects.jsonl.gz")).unwrap();
    BufReader::new(GzDecoder::new(file)).lines().map(|line| {
        let case: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let is_written = |object: &&Value| {
            let is_owned = object["metadata"]["labels"].get("topology.cluster.x-k8s.io/owned").is_some();
            object["kind"] == "Cluster" || !is_owned && object["kind"] != "Machine" && object["kind"] != "MachineSet"
        };
        let manifest = |object: &Value| {
            let mut metadata = object["metadata"].clone();
            let kept = ["name", "namespace", "labels", "annotations"];
            metadata.as_object_mut().unwrap().retain(|key, _| kept.contains(&key.as_str()));
            json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata, "spec": object["spec"]})
        };
        let base: Vec<_> = each(&case["state"]).iter().filter(is_written).map(manifest).collect();
        let identity = |object: &Value| json!([object["kind"], object["metadata"]["namespace"], object["metadata"]["name"]]);
        let mut next = base.clone();
        next.retain(|object| each(&case["edits"]).iter().all(|edit| identity(edit) != identity(object)));
        next.extend(each(&case["edits"]).iter().map(manifest));
        Recorded { case, base, next }
    })
}

#[test]
fn manifests_alone_and_a_snapshot_with_its_base_give_the_plan_of_the_live_state() {
    let (mut differences, mut with_effects) = (Vec::new(), 0);
    for Recorded { case, base, next } in recorded() {
        let (state, flags) = (
            each(&case["state"]),
            format!("-o json --now {}", case["now"].as_str().unwrap()),
        );
        let live = answer(check(
            &[("-f", each(&case["edits"])), ("--state", state)],
            &flags,
        ));
        let paired = answer(check(
            &[
                ("-f", &next),
                ("--base", &base),
                ("--state", &snapshot(state)),
            ],
            &flags,
        ));
        let alone = answer(check(&[("-f", &next), ("--base", &base)], &flags));
        // Cluster API ends the name of what it generates with five random letters.
        let is_same =
            |(live, alone): (&String, &String)| live == alone || live[..live.len() - 6] == *alone;
        // These two repair a topology, and so depend on what it last generated, which neither has.
        let is_right = match case["id"].as_str() {
            Some("E57" | "E59") => paired
                .iter()
                .chain(&alone)
                .all(|line| line.starts_with("may-replace")),
            _ => {
                paired == live && alone.len() == live.len() && live.iter().zip(&alone).all(is_same)
            }
        };
        if !is_right {
            differences.push(format!(
                "{}: {live:?}\n  paired: {paired:?}\n  alone: {alone:?}",
                case["id"]
            ));
        }
        with_effects += usize::from(!live.is_empty());
    }
    assert!(
        with_effects > 15 && differences.is_empty(),
        "{}",
        differences.join("\n")
    );
}

/// The stored form of a settled object.
fn stored(mut object: Value) -> Value {
    object["metadata"]["uid"] = "1".into();
    object["status"] =
        json!({"replicas": 3, "readyReplicas": 3, "version": object["spec"]["version"]});
    object
}

#[test]
fn v1beta1_manifests_are_compared_with_a_snapshot_in_v1beta2() {
    let old = revision("removed-field/old");
    let mut live = stored(old[0].clone());
    live["apiVersion"] = "controlplane.cluster.x-k8s.io/v1beta2".into();
    live["spec"]["machineTemplate"] = json!({"spec": {"infrastructureRef":
        {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "OpenStackMachineTemplate", "name": "cp-1"}}});
    live["spec"]["kubeadmConfigSpec"]["clusterConfiguration"]["apiServer"]["extraArgs"] =
        json!([{"name": "oidc-client-id", "value": "hidden-1"}, {"name": "v", "value": "2"}]);
    let old = edited(
        &old,
        r#""profiling":"false""#,
        r#""oidc-client-id":"hidden-1""#,
    );
    let state = snapshot(&[live]);
    assert!(!json!(state).to_string().contains("hidden-1"));
    for (from, to, expected) in [
        (r#""replicas":3"#, r#""replicas":5"#, &[][..]),
        ("hidden-1", "hidden-2", &["replace 3 east-cp"]),
        ("cp-1", "cp-2", &["replace 3 east-cp"]),
    ] {
        let lists = [
            ("-f", &edited(&old, from, to)[..]),
            ("--state", &state),
            ("--base", &old),
        ];
        for lists in [&lists[..2], &lists[..]] {
            let output = check(lists, "-o json");
            assert!(
                !output.stderr.contains("drifted") && !output.stdout.contains("hidden-"),
                "{output:#?}"
            );
            assert_eq!(answer(output), expected, "{to}");
        }
    }

    let drifted = edited(&old, "hidden-1", "hidden-2");
    let scaled = edited(&drifted, r#""replicas":3"#, r#""replicas":5"#);
    let output = check(
        &[("-f", &scaled), ("--state", &state), ("--base", &drifted)],
        "-o json",
    );
    assert!(
        output.stderr.contains("drifted from Git") && output.stderr.contains("oidc-client-id"),
        "{output:#?}"
    );
    assert_eq!(answer(output), [""; 0]);
}

#[test]
fn a_field_that_may_only_have_a_new_name_is_neither_refused_nor_harmless() {
    let template = |version: &str, spec: Value| {
        let api_version = format!("infrastructure.cluster.x-k8s.io/{version}");
        [
            json!({"apiVersion": api_version, "kind": "AWSMachineTemplate", "metadata": {"name": "vm"}, "spec": {"template": {"spec": spec}}}),
        ]
    };
    let old = template("v1beta1", json!({"instanceType": "a", "old": 1}));
    for (spec, expected) in [
        (json!({"instanceType": "a", "old": 1}), &[][..]),
        (
            json!({"instanceType": "a", "new": 1}),
            &["may-replace 0..null vm"],
        ),
        (
            json!({"instanceType": "b", "old": 1}),
            &["must-change immutable-change"],
        ),
    ] {
        let output = check(
            &[("-f", &template("v1beta2", spec)), ("--base", &old)],
            "-o json",
        );
        assert_eq!(answer(output), expected);
    }
}

#[test]
fn a_state_without_the_generated_pools_never_says_no_machine() {
    let mut state = revision("topology/old");
    state[0] = stored(state[0].clone());
    let upgrade = check(
        &[
            ("-f", &revision("topology/new-version")[..1]),
            ("--state", &state),
        ],
        "-o json",
    );
    assert_eq!(answer(upgrade), ["replace 3 east", "replace 4 east-work"]);
    let class = edited(&state[1..2], "/flavor", "/other");
    let class_edit = check(&[("-f", &class), ("--state", &state)], "-o json");
    assert_eq!(answer(class_edit), ["may-replace 0..null east"]);
}

#[test]
fn a_pool_whose_manifest_has_no_size_is_not_taken_for_empty() {
    let pool = |version: &str| {
        let spec = json!({"clusterName": "prod", "release": {"image": format!("registry.example/release:{version}")}});
        [
            json!({"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "NodePool", "metadata": {"name": "workers", "namespace": "clusters"}, "spec": spec}),
        ]
    };
    let lists = [("--base", &pool("4.18.1")[..]), ("-f", &pool("4.18.3"))];
    let lines = answer(check(&lists, "-o json"));
    assert!(
        lines.iter().any(|line| line.contains("replace")),
        "{lines:?}"
    );
}

#[test]
fn a_template_that_nobody_has_is_missing() {
    let template = |name| json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "OpenStackMachineTemplate", "metadata": {"name": name}});
    let old = [revision("autoscaled/old"), vec![template("work-1")]].concat();
    for (name, is_missing) in [("work-2", false), ("wrok-2", true)] {
        let new = [
            revision("autoscaled/new"),
            vec![template("work-1"), template(name)],
        ]
        .concat();
        for flag in ["--base", "--state"] {
            let results = results(check(&[("-f", &new), (flag, &old)], "-o json"));
            assert_eq!(
                results
                    .iter()
                    .any(|result| rules(result).contains("missing-template")),
                is_missing
            );
        }
    }
}

#[test]
fn a_paced_commit_waits_in_a_short_comment_and_the_next_is_not_blamed_for_it() {
    let fleet = |version: &str| {
        let one = |number| {
            let mut members = [revision("version-skip/old"), revision("api-version/old")].concat();
            members[0]["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": "east"});
            members.push(json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "metadata": {"name": "east"}}));
            let members = edited(&edited(&members, "v1.31.4", version), "v1.33.4", version);
            edited(&members, "east", &format!("c{number}"))
                .into_iter()
                .map(move |mut object| {
                    object["metadata"]["namespace"] = format!("n{number}").into();
                    object
                })
        };
        let policy = json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "pace"}, "spec": {"limits": {"clustersAtOnce": 3}}});
        (0..20).flat_map(one).chain([policy]).collect::<Vec<_>>()
    };
    let (old, new) = (fleet("v1.33.4"), fleet("v1.34.1"));
    let state: Vec<_> = old.iter().cloned().map(stored).collect();
    let lists = [("-f", &new[..]), ("--base", &old), ("--state", &state)];
    for lists in [&lists[..2], &lists[..]] {
        let comment = check(lists, "-o markdown");
        let (code, text) = (comment.code, comment.stdout);
        let first = text.lines().next().unwrap();
        assert!(
            code == Some(1) && text.len() < 12_000 && !text.contains("ust change"),
            "{text}"
        );
        assert!(
            first.contains("in 20 clusters") && first.contains("edits will wait"),
            "{text}"
        );
        assert!(
            text.contains("more (--full-plan lists them)")
                && !text.contains("MachineDeployment n18/work<br>")
        );
        let full = check(lists, "-o markdown --full-plan --fail-on must-change").ok();
        assert!(
            !full.contains("--full-plan") && full.contains("MachineDeployment n18/work<br>"),
            "{full}"
        );
    }

    let mut labelled = new.clone();
    labelled[0]["metadata"]["labels"]["team"] = "a".into();
    let text = check(
        &[("-f", &labelled), ("--base", &new), ("--state", &state)],
        "-o markdown",
    )
    .ok();
    assert!(
        text.starts_with("### upgrade-guard: this replaces no machine\n")
            && text.contains("has yet to catch up"),
        "{text}"
    );

    let skipped = check(
        &[("-f", &fleet("v1.35.0")), ("--base", &old)],
        "--fail-on must-change",
    );
    assert_eq!(skipped.code, Some(1));
}

#[test]
fn a_commit_proves_nothing_for_its_own_later_stages() {
    let cluster = |stage: &str, version: &str| {
        let topology = json!({"classRef": {"name": "standard"}, "version": version, "controlPlane": {"replicas": 3}});
        let metadata = json!({"name": stage, "namespace": stage});
        json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": metadata, "spec": {"topology": topology}})
    };
    let mut policies = ["dev", "prod"].map(|stage| {
        let spec = json!({"scope": {"namespaces": [stage]}});
        json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": stage}, "spec": spec})
    });
    policies[1]["spec"]["after"] = json!({"policy": "dev"});
    let prod_waits = |dev_in_base: &str, order: [&str; 2]| {
        let base = [cluster("dev", dev_in_base), cluster("prod", "v1.33.4")];
        let commit = order.map(|stage| cluster(stage, "v1.34.1"));
        let lists = [
            ("--base", &base[..]),
            ("-f", &commit),
            ("--policy", &policies),
        ];
        let lines = answer(check(&lists, "-o json"));
        lines.iter().any(|line| line.contains("not-proven"))
    };
    for order in [["dev", "prod"], ["prod", "dev"]] {
        assert!(prod_waits("v1.33.4", order), "{order:?}");
        assert!(!prod_waits("v1.34.1", order), "{order:?}");
    }
}

#[test]
fn a_namespace_or_a_crd_takes_its_machines_along() {
    let fleet = revision("topology/old");
    let namespace =
        |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "clusters.cluster.x-k8s.io"}});
    let everything = ["delete 3 east", "delete 4 east-work"];
    for (container, expected) in [
        (namespace("default"), &everything[..]),
        (crd, &everything),
        (namespace("other"), &[]),
    ] {
        let container = [container];
        let from_git = check(
            &[
                ("-f", &fleet),
                ("--base", &[&fleet[..], &container].concat()),
            ],
            "-o json",
        );
        assert_eq!(answer(from_git), expected);
        assert_eq!(
            answer(check(
                &[("--delete", &container), ("--state", &fleet)],
                "-o json"
            )),
            expected
        );
    }
}

#[test]
fn a_config_reaches_the_openshift_pools_that_git_does_not_hold() {
    for (label, expected) in [
        (
            "pools.operator.machineconfiguration.openshift.io/master",
            &["master"][..],
        ),
        (
            "machineconfiguration.openshift.io/mco-built-in",
            &["master", "worker"],
        ),
        ("large-pods", &["labelled large-pods="]),
    ] {
        let config = |pods| {
            [json!({
                "apiVersion": "machineconfiguration.openshift.io/v1", "kind": "KubeletConfig", "metadata": {"name": "pods"},
                "spec": {"machineConfigPoolSelector": {"matchLabels": {label: ""}}, "kubeletConfig": {"maxPods": pods}},
            })]
        };
        let expected: Vec<_> = expected
            .iter()
            .map(|pool| format!("update 0..null {pool}"))
            .collect();
        assert_eq!(
            answer(check(
                &[("-f", &config(500)), ("--base", &config(250))],
                "-o json"
            )),
            expected
        );
    }
}

#[test]
fn a_rancher_pool_that_is_dropped_is_deleted() {
    let old = revision("rancher/old");
    let mut base = old.clone();
    let pools = base[0]["spec"]["rkeConfig"]["machinePools"]
        .as_array_mut()
        .unwrap();
    pools.push(json!({"name": "extra", "quantity": 5, "workerRole": true}));
    assert_eq!(
        answer(check(&[("-f", &old), ("--base", &base)], "-o json")),
        ["delete 5 east"]
    );
}

#[test]
fn deletions_come_first() {
    let run = |format: &str| {
        let flags = "check -f examples/pull-request/after --base examples/pull-request/before -o";
        binary().args(flags.split(' ')).arg(format).run().ok()
    };
    let comment = run("markdown");
    let lines: Vec<_> = comment.lines().collect();
    assert!(
        lines[0].starts_with("### upgrade-guard: this deletes 3 machines"),
        "{comment}"
    );
    assert_eq!(
        lines[2..6],
        [
            "> [!CAUTION]",
            "> **This deletes 3 machines.**",
            ">",
            "> - 3 machines of MachineDeployment fleet/shop-db"
        ]
    );
    assert!(
        run("text").contains(
            "\nThis deletes 3 machines: MachineDeployment fleet/shop-db.\n1 object judged"
        )
    );
}
