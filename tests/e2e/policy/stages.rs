//! Stages and the queue on a real API server: through the webhook, the commands and the metrics.

use super::*;

const OLD: &str = "4.15.14";
const NEW: &str = "4.15.33";
const CLUSTER: &str = "hostedcluster/prod";

fn upgrade(ns: &Kubectl, flags: &str) -> Output {
    let image = json!({"spec": {"release": {"image": fixtures::release_image(NEW)}}});
    ns.patch(&format!("{CLUSTER} {flags}"), &image)
}

fn guard_says(ns: &Kubectl, line: &str) -> Output {
    let mut command = ns.binary();
    command
        .args(line.split(' '))
        .args(["-n", &ns.namespace])
        .run()
}

#[test]
fn a_later_stage_is_queued_until_the_earlier_has_proven_its_version() {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.install("manifests");
    let [first, second, frozen] = ["first", "second", "frozen"].map(|name| cluster.namespace(name));
    for ns in [&first, &second, &frozen] {
        ns.load(&fixtures::hosted_cluster(OLD, OLD));
    }
    let guard = cluster.guard(&[]);
    let stage = |name: &str, mut spec: Value| {
        spec["scope"] = json!({"namespaces": [name]});
        cluster.apply("", &policy(name, spec))
    };
    stage("first", json!({"limits": {"clustersAtOnce": 2}})).ok();
    stage("frozen", json!({"freezes": [{"until": hours_from_now(9)}]})).ok();
    stage(
        "second",
        json!({"after": {"policy": "first", "soak": "1h"}}),
    )
    .ok();
    await_condition(&cluster, "second", "Valid", "True");
    let circle = stage("first", json!({"after": {"policy": "second"}}));
    assert_holds(
        &circle.stderr,
        &["spec.after.policy", "first after second after first"],
    );

    // Neither a person's dry run nor Argo CD's, which only gets a warning, joins the queue.
    upgrade(&frozen, "--dry-run=server").denied("change-freeze");
    let argo = frozen.as_user("system:serviceaccount:argocd:argocd-application-controller");
    let diff = upgrade(&argo, "--dry-run=server --field-manager=argocd-controller");
    assert!(diff.succeeded(), "{diff:#?}");
    assert_holds(&diff.stderr, &["A sync would be refused: [change-freeze]"]);

    upgrade(&first, "").allowed();
    first.load(&fixtures::hosted_cluster(NEW, OLD));
    let denial = eventually("the first stage to show", || {
        upgrade(&second, "--field-manager=argocd-controller")
            .when(|output| output.stderr.contains("on its way"))
    });
    let denial = denial.denied("not-proven");
    assert_holds(
        &denial,
        &["HostedCluster first/prod", "-n second --version 4.15.33"],
    );

    let row = |ns: &Kubectl| guard_says(ns, "status -o json").json()["clusters"][0].take();
    until("the queue", || row(&second)["queued"]["asks"] == NEW);
    assert_eq!(
        (&row(&second)["stage"], &row(&frozen)["queued"]),
        (&json!("second"), &Value::Null)
    );
    let status = guard_says(&second, &format!("status {CLUSTER}")).ok();
    assert_holds(
        &status,
        &[
            "1 cluster: 1 queued.",
            "has asked for 4.15.33 for",
            "comes after first",
            "Stage second, 1h after first",
        ],
    );

    let gauge =
        |name: &str, labels: &[&str]| guard.metric(&format!("upgrade_guard_{name}"), labels);
    let queued =
        [r#"cluster_namespace="second",cluster_name="prod",asks="4.15.33",rule="not-proven""#];
    until("the queue's gauge", || {
        gauge("cluster_queued_seconds", &queued) > 0.0
    });
    assert_eq!(gauge("upgrades", &[r#"activity="queued""#]), 1.0);
    assert_eq!(
        ["slots", "slots_taken", "frozen"].map(|name| gauge(name, &[r#"policy="first""#])),
        [2.0, 1.0, 0.0]
    );
    assert_eq!(gauge("frozen", &[r#"policy="frozen""#]), 1.0);

    let waits =
        |flags: &str| guard_says(&second, &format!("wait {CLUSTER} --timeout 0 {flags}")).code;
    let (to_start, to_arrive) = (
        format!("--to-start --version {NEW}"),
        format!("--version {NEW}"),
    );
    assert_eq!(
        [&*to_start, &to_arrive, "--version 4.15.14"].map(waits),
        [1, 1, 0].map(Some)
    );

    // The fixture's rollout ended long ago, so it has soaked.
    first.load(&fixtures::hosted_cluster(NEW, NEW));
    assert_eq!(waits(&to_start), Some(0));
    eventually("the proof", || {
        upgrade(&second, "").when(Output::is_allowed)
    });
    until("the queue to empty", || row(&second)["queued"].is_null());
    second.load(&fixtures::hosted_cluster(NEW, NEW));
    assert_eq!(waits(&to_arrive), Some(0));
}

/// Runs a command on the example of a class, under these policies.
fn on_example(line: &str, policies: &[String]) -> Output {
    let scratch = Scratch::new();
    let mut command = binary();
    command
        .args(line.split(' '))
        .arg("--now=2026-03-02T10:00:00Z");
    command
        .arg("--state=examples/class-edit/state.yaml")
        .arg("--policy");
    command
        .arg(scratch.write("policies.json", policies.join("\n")))
        .run()
}

#[test]
fn status_of_one_cluster_gives_only_its_own_freezes() {
    let frozen = json!({"scope": {"clusterLabels": {"tier": "gold"}}, "freezes": [{"until": "2031-01-01T00:00:00Z"}]});
    let other = fixtures::hosted_cluster(OLD, OLD)
        .replace("{name: prod}", "{name: other, labels: {tier: gold}}");
    let state = format!(
        "{}{other}---\n{}",
        fixtures::hosted_cluster(OLD, OLD),
        policy("gold", frozen)
    );
    let shows_freeze = |names: &[&str]| {
        let status = binary()
            .args(["status", "--state=-"])
            .args(names)
            .run_with(&state);
        status.ok().contains("frozen until")
    };
    assert!(shows_freeze(&[]) && shows_freeze(&["hostedcluster/other"]));
    assert!(!shows_freeze(&[CLUSTER]));
}

#[test]
fn wait_knows_a_class_and_says_when_it_has_left_a_stage_out() {
    let policies = [policy("all", json!({"after": {"policy": "gone"}}))];
    let wait = |flags: &str| on_example(&format!("wait cluster/billing {flags}"), &policies);
    assert_holds(&wait("--to-start").ok(), &["give --version or --class"]);
    assert_holds(
        &wait("--to-start --class next").stdout,
        &["[not-proven]", "does not exist"],
    );
    assert_eq!(
        [wait("--class standard").code, wait("--class next").code],
        [Some(0), Some(1)]
    );
}

#[test]
fn a_circle_is_refused_in_a_commit_and_in_a_policy_file() {
    let after = |name, earlier: &str| policy(name, json!({"after": {"policy": earlier}}));
    let scratch = Scratch::new();
    let state = scratch.write("state.json", after("a", "b"));
    let check = |commit: &[String]| {
        let mut check = binary();
        check
            .args(["check", "-f", "-", "--state"])
            .arg(&state)
            .run_with(&commit.join("\n"))
    };
    let refused = check(&[after("b", "a")]);
    assert_eq!(refused.code, Some(1), "{refused:#?}");
    assert_holds(&refused.stdout, &["[invalid-policy]", "b after a after b"]);
    check(&[after("b", "a"), policy("a", json!({}))]).ok();

    let status = on_example("status", &[after("a", "b"), after("b", "a")]);
    assert_holds(&status.stderr, &["policies.json:1", "circle"]);
}

#[test]
fn rotate_labels_the_copies_of_different_classes_by_their_edit() {
    let example =
        |file| std::fs::read_to_string(repository("examples/class-edit").join(file)).unwrap();
    let label = |class: &str, memory: &str| {
        let own = |text: String| {
            text.replace("standard", class)
                .replace("name: vcenter", &format!("name: {class}"))
        };
        let scratch = Scratch::new();
        let state = scratch.write("state.yaml", own(example("state.yaml")));
        let edit = own(example("more-memory.yaml")).replace("8192", memory);
        let mut rotate = binary();
        let made = rotate
            .args(["rotate", "-f", "-", "-o", "json", "--state"])
            .arg(state)
            .run_with(&edit)
            .json();
        text(&made["classes"][0]["metadata"]["labels"]["upgrade-guard.dev/class-edit"]).to_owned()
    };
    assert_eq!(label("staging", "4096"), label("production", "4096"));
    assert_ne!(label("staging", "4096"), label("staging", "2048"));
}
