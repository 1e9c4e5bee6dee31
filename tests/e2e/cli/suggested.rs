//! Every command in a denial works as it is printed.

use std::collections::BTreeSet;

use serde_json::json;

use super::shell;
use crate::support::*;

/// The longest legal name, and one that YAML would take for a number.
fn awkward_names() -> [String; 2] {
    [
        format!("{}.{}", "a".repeat(200), "b-".repeat(25) + "c1"),
        "1.30".to_owned(),
    ]
}

/// The commands in a denial's details, without their labels.
fn commands(denial: &str) -> Vec<&str> {
    let details = denial
        .lines()
        .filter(|line| line.starts_with("  "))
        .filter_map(|line| line.get(15..));
    details
        .filter(|detail| detail.starts_with("kubectl ") || detail.starts_with("upgrade-guard "))
        .collect()
}

#[track_caller]
fn command<'a>(denial: &'a str, start: &str) -> &'a str {
    let found = commands(denial)
        .into_iter()
        .find(|line| line.starts_with(start));
    found.unwrap_or_else(|| panic!("no `{start}` in {denial}"))
}

#[test]
fn the_override_and_the_wait_work() {
    let (cluster, scratch) = (Cluster::shared(), Scratch::new());
    let ns = cluster.namespace("suggested-wait");
    let run = |script: &str| shell(script, &scratch.path(""), &ns.kubeconfig).run().ok();
    ns.load(&fixtures::hosted_cluster("4.15.33", "4.15.33"));
    for name in awkward_names() {
        let pool = |runs| fixtures::node_pool(&format!("'{name}'"), "4.15.33", runs);
        let scale = || {
            ns.patch(
                &format!("nodepool.hypershift.openshift.io/{name} --dry-run=server"),
                &json!({"spec": {"replicas": 9}}),
            )
        };
        ns.load(&pool("4.15.14"));
        let denial = scale().denied("pool-upgrading");
        run(command(&denial, "kubectl annotate"));
        // Flux strips the fields of every manager whose name starts with `kubectl`.
        let stored = ns.get(&format!(
            "nodepool.hypershift.openshift.io/{name} --show-managed-fields"
        ));
        let mut writers = stored["metadata"]["managedFields"]
            .as_array()
            .unwrap()
            .iter();
        let writer =
            writers.find(|manager| manager["fieldsV1"].to_string().contains("override-until"));
        assert_eq!(writer.unwrap()["manager"], "upgrade-guard-override");
        assert!(scale().warned("pool-upgrading").contains("Overridden"));

        ns.load(&pool("4.15.33"));
        assert!(run(command(&denial, "upgrade-guard wait")).contains("is settled"));
        scale().allowed();
    }
}

#[test]
fn the_release_works() {
    let (ns, scratch) = (
        Cluster::shared().namespace("suggested-release"),
        Scratch::new(),
    );
    let run = |script: &str| shell(script, &scratch.path(""), &ns.kubeconfig).run().ok();
    let [name, _] = awkward_names();
    let pool = format!("nodepool.hypershift.openshift.io/{name}");
    ns.load(
        &(fixtures::hosted_cluster("4.15.33", "4.15.33")
            + &fixtures::node_pool(&name, "4.15.33", "4.15.33")),
    );
    let scale = || {
        ns.patch(
            &format!("{pool} --dry-run=server"),
            &json!({"spec": {"replicas": 9}}),
        )
    };
    for held in [&pool, "hostedcluster/prod", ""] {
        run(&format!(
            "upgrade-guard hold {held} -n suggested-release --for 1h --reason firmware"
        ));
        let denial =
            eventually("the hold", || scale().when(|reply| reply.is_denied("held"))).stderr;
        run(command(&denial, "upgrade-guard release"));
        eventually("its end", || scale().when(Output::is_allowed));
    }
}

#[test]
fn the_wait_for_a_migration_ends_where_none_is_left() {
    let (cluster, messages) = (Cluster::shared_unguarded(), scenario_messages());
    let wait = command(&messages, "upgrade-guard preflight");
    shell(wait, &repository(""), &cluster.kubeconfig).run().ok();
}

#[test]
fn the_uncordon_works() {
    let (cluster, messages) = (Cluster::builder().no_crds().start(), scenario_messages());
    let uncordon = command(&messages, "kubectl uncordon");
    let name = uncordon.rsplit(' ').next().unwrap();
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": {"unschedulable": true}});
    cluster.kubectl_with("create -f -", &node.to_string()).ok();
    shell(uncordon, &repository(""), &cluster.kubeconfig)
        .run()
        .ok();
    assert!(cluster.get(&format!("node/{name}"))["spec"]["unschedulable"].is_null());
}

#[test]
fn the_steps_of_a_teardown_work() {
    let (cluster, scratch) = (Cluster::shared(), Scratch::new());
    let ns = cluster.namespace("suggested-teardown");
    let run = |script: &str| shell(script, &scratch.path(""), &ns.kubeconfig).run().ok();
    let api = cluster.generation;
    ns.load(&api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4")));
    let large = json!({"spec": {"replicas": 5}});
    ns.patch("machinedeployment/workers", &large).allowed();
    for name in ["extra-a", "extra-b"] {
        let selector = "machines -l cluster.x-k8s.io/deployment-name=workers";
        let mut machine = ns.get(selector)["items"][0].take();
        let labels = machine["metadata"]["labels"].take();
        machine["metadata"] = json!({"name": name, "labels": labels});
        ns.store(machine);
    }
    let spec = "{scope: {namespaces: [suggested-teardown]}, limits: {machinesPerEdit: 2}}";
    let head = "apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy";
    let policy = format!("---\n{{{head}, metadata: {{name: suggested-teardown}}, spec: {spec}}}");
    cluster.apply("", &policy).ok();
    let refused = |target: &str, rule: &str| {
        let delete = || ns.kubectl(&format!("delete {target} --dry-run=server"));
        eventually(rule, || delete().when(|reply| reply.is_denied(rule))).stderr
    };

    let denial = refused("machinedeployment/workers", "wide-rollout");
    run(command(&denial, "kubectl scale"));
    assert_eq!(ns.get("machinedeployment/workers")["spec"]["replicas"], 2);

    cluster
        .kubectl("delete guardpolicy suggested-teardown")
        .ok();
    until("the guard to forget the policy", || {
        ns.kubectl("delete cluster.cluster.x-k8s.io/prod --dry-run=server")
            .succeeded()
    });
    let denial = refused("kubeadmcontrolplane/prod", "control-plane-lost");
    run(command(&denial, "kubectl delete"));
    ns.kubectl("delete kubeadmcontrolplane/prod").ok();
}

fn scenario_messages() -> String {
    let files = std::fs::read_dir(repository("tests/scenarios/messages")).unwrap();
    files
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect()
}

#[test]
fn the_rotation_works() {
    let (cluster, scratch) = (Cluster::shared(), Scratch::new());
    for (index, name) in awkward_names().iter().enumerate() {
        let (ns, quoted) = (
            cluster.namespace(&format!("suggested-rotate-{index}")),
            format!("'{name}'"),
        );
        let run = |script: &str| shell(script, &scratch.path(""), &ns.kubeconfig).run();
        let settled = cluster
            .generation
            .standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4"));
        ns.load(&settled.replace("name: small", &format!("name: {quoted}")));
        let pool = "/dc0/it's $HOME `id`";
        let edit = cluster
            .generation
            .template(&format!("{quoted}, namespace: {}", ns.namespace), pool);
        let denial = ns.apply("", &edit).denied("immutable-change");

        scratch.write("FILE", &edit);
        scratch.write("it's a $file.yaml", &edit);
        let printed = run(command(&denial, "upgrade-guard rotate")).ok();
        let checked = run(r#"upgrade-guard check -f "it's a \$file.yaml""#).stdout;
        let rotate = command(&checked, "upgrade-guard rotate");
        assert_eq!(run(rotate).ok(), printed);
        if index == 0 {
            run(&format!("{rotate} -o sh | sh")).ok();
        } else {
            ns.apply("", &printed).allowed();
            let patches = printed.lines().filter(|line| line.starts_with("# kubectl"));
            patches.for_each(|line| run(&line[2..]).allowed());
        }
        let new_name = objects(&printed)[0]["metadata"]["name"].take();
        let template = ns.get(&format!(
            "vspheremachinetemplate/{}",
            new_name.as_str().unwrap()
        ));
        assert_eq!(template["spec"]["template"]["spec"]["resourcePool"], pool);
        for user in ["machinedeployment/workers", "kubeadmcontrolplane/prod"] {
            assert!(
                ns.get(user)["spec"]
                    .to_string()
                    .contains(&new_name.to_string()),
                "{user}"
            );
        }
    }
}

#[test]
fn no_denial_suggests_a_command_that_is_not_run_here() {
    let messages = scenario_messages();
    let verb = |command: &str| command.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let suggested: BTreeSet<_> = commands(&messages).into_iter().map(verb).collect();
    let run_here = [
        "kubectl annotate",
        "kubectl delete",
        "kubectl scale",
        "kubectl uncordon",
        "upgrade-guard preflight",
        "upgrade-guard release",
        "upgrade-guard rotate",
        "upgrade-guard wait",
    ];
    assert_eq!(suggested, run_here.map(str::to_owned).into());
}
