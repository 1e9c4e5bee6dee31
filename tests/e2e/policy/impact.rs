//! A class edit's plan, from the webhook and from `check`.

mod rendered;

use super::*;

#[test]
fn a_class_edit_is_planned_by_the_webhook_and_from_a_snapshot() {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);
    cluster.kubectl("create namespace fleet").ok();
    let ns = cluster.namespace("fleet");
    let read =
        |name| std::fs::read_to_string(repository("examples/class-edit").join(name)).unwrap();
    let started = format!("{:.0}", jiff::Timestamp::now());
    let mut state = objects(&read("state.yaml").replace("2026-03-02T09:36:00Z", &started));
    // The template comes before its class, and its copy is named by none.
    state.swap(0, 1);
    let mut copy = state[0].clone();
    copy["metadata"]["name"] = "copy".into();
    let class = state[1].clone();
    for object in [copy].into_iter().chain(state) {
        ns.store(object);
    }
    cluster
        .apply("", &policy("plans", json!({"planOnDryRun": true})))
        .ok();
    let try_class = |spec: &Value| {
        ns.patch(
            "clusterclass/standard --dry-run=server",
            &json!({"spec": spec}),
        )
    };

    let more_memory = objects(&read("more-memory.yaml")).remove(0);
    eventually("the total in a denial", || {
        let is_whole = |reply: &Output| {
            reply.is_denied("class-in-use")
                && reply.stderr.contains("replaces 42 machines in 2 clusters")
        };
        try_class(&more_memory["spec"]).when(is_whole)
    });
    let mut repointed = class["spec"].clone();
    repointed["workers"]["machineDeployments"][0]["infrastructure"]["templateRef"]["name"] =
        "copy".into();
    eventually("a dry run's plan", || {
        try_class(&repointed)
            .when(|reply| reply.succeeded() && reply.stderr.contains("replaces no machine"))
    });

    // A label alone reaches the guard, once a patch reads it.
    let mut patches = class["spec"]["patches"].clone();
    patches[0]["definitions"][0]["jsonPatches"][0]["valueFrom"]["template"] =
        "# first-secret\n{{ if .builtin.cluster.metadata.labels.large }}2{{ else }}1{{ end }}"
            .into();
    let controller = ns.as_user(CONTROLLER);
    controller
        .patch(
            "clusterclass/standard",
            &json!({"spec": {"patches": patches}}),
        )
        .ok();
    let label = |key: &str| {
        ns.patch(
            "cluster/shop --dry-run=server",
            &json!({"metadata": {"labels": {key: "yes"}}}),
        )
    };
    eventually("a label's denial", || {
        label("large").when(|reply| reply.is_denied("cluster-upgrading"))
    });
    assert!(label("team").succeeded());

    // The snapshot hides that template, and still knows what it reads.
    let scratch = Scratch::new();
    let snapshot = cluster.binary().arg("snapshot").run().ok();
    assert!(!snapshot.contains("first-secret"));
    let snapshot = scratch.write("state.yaml", snapshot);
    let check = |key: &str, format: &str| {
        let mut sandbox = ns.get("cluster/sandbox");
        sandbox["metadata"] =
            json!({"name": "sandbox", "namespace": "fleet", "labels": {key: "yes"}});
        let mut command = cluster.binary();
        command
            .args(["check", "-f", "-", "-o", format, "--state"])
            .arg(&snapshot);
        command.run_with(&sandbox.to_string())
    };
    assert_eq!(
        check("team", "json").json()["results"][0]["impact"],
        json!([])
    );
    let impact = &check("large", "json").json()["results"][0]["impact"][0];
    assert_eq!(
        json!([
            impact["object"]["name"],
            impact["effect"],
            impact["machines"]
        ]),
        json!(["sandbox-workers", "may-replace", 2])
    );
    let comment = check("large", "markdown").ok();
    assert!(
        comment.contains("| May replace | 2 | MachineDeployment fleet/sandbox-workers |"),
        "{comment}"
    );
}
