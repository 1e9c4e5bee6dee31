//! The incidents, on real API servers. Nodes are cluster-wide, so each test has a server of its own.

use super::holds::{command, fleet, patch_pool, scale};
use super::*;

const KUBELET: &str = "v1.31.4";
const STALLED: [&str; 2] = ["deny migration-in-progress", "warn unhealthy-nodes"];
const OLD_CALICO: &str = "/apis/apps/v1/namespaces/kube-system/daemonsets/calico-node";

#[track_caller]
fn preflight(cluster: &Cluster, flags: &str) -> Judgement {
    let mut command = cluster.binary();
    command
        .args(["preflight", "-o", "json"])
        .args(flags.split_whitespace());
    Judgement::of(&command.run())
}

fn bump(ns: &Kubectl) -> Output {
    let target = "kubeadmcontrolplane/prod --dry-run=server";
    ns.patch(target, &json!({"spec": {"version": "v1.32.1"}}))
}

fn eventually_so(
    what: &str,
    attempt: impl Fn() -> Output,
    test: impl Fn(&Output) -> bool,
) -> Output {
    eventually(what, || attempt().when(&test))
}

fn forbid_watching_leases(cluster: &Cluster) {
    let roles = kustomize("manifests").into_iter();
    for mut role in
        roles.filter(|object| object["kind"] == "ClusterRole" && object["rules"].is_array())
    {
        let rules = role["rules"].as_array_mut().unwrap().iter_mut();
        for rule in rules.filter(|granted| granted["resources"] == json!(["leases"])) {
            rule["verbs"] = json!(["list"]);
        }
        cluster.store(role);
    }
    let question =
        "auth can-i watch leases -A --as system:serviceaccount:upgrade-guard:upgrade-guard";
    until("the grant to go", || {
        cluster.kubectl(question).stdout.starts_with("no")
    });
}

#[test]
fn a_migration_refuses_the_local_clusters_upgrade_and_no_other() {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    let guard = cluster.guard(&[]);
    let [local, other] = ["management", "tenant"].map(|name| fleet(&cluster, name));
    let of_local = |name| node(name, KUBELET).of_cluster("management", "prod");
    let audit = || Judgement::of(&cluster.binary().args(["audit", "-A", "-o", "json"]).run());

    cluster.store(calico_in("kube-system"));
    cluster.store(of_local("prod-0").control_plane().0);
    cluster.store(of_local("workers-0").0);
    bump(&local).allowed();

    cluster.store(calico_in("calico-system"));
    cluster.store(of_local("workers-0").calico("pre-operator").not_ready().0);
    eventually_so(
        "the refusal",
        || bump(&local),
        |reply| {
            reply.is_denied("migration-in-progress")
                && reply.stderr.contains("workers-0 is NotReady")
        },
    );
    bump(&other).allowed();
    // Replacing the node is the remedy.
    assert_eq!(scale(&local, "workers").warnings, [""; 0]);
    audit().is(&STALLED).says("management/prod");

    cluster.request("DELETE", OLD_CALICO, &Value::Null).ok();
    cluster.store(of_local("workers-0").cordoned().0);
    eventually_so(
        "the warning",
        || bump(&local),
        |reply| reply.is_warned("unhealthy-nodes"),
    );
    bump(&other).allowed();
    cluster.kubectl("uncordon workers-0").ok();
    eventually_so("the upgrade", || bump(&local), Output::is_allowed);
    audit().is(&[]);

    // A hold on everything is cluster-wide too, so it is tried here.
    let run = |words: &str| cluster.binary().args(words.split_whitespace()).run();
    let mut own_preflight = cluster.binary();
    own_preflight.args([
        "hold",
        "--",
        env!("CARGO_BIN_EXE_upgrade-guard"),
        "preflight",
        "--from=1.31",
    ]);
    own_preflight.run().ok();
    command(&other, "hold").run().ok();
    preflight(&cluster, "--from 1.31").is(&[]);
    run("hold --reason playbook").ok();
    bump(&local).denied("held");
    preflight(&cluster, "--from 1.31")
        .is(&["deny held"])
        .says("playbook");
    run("release").ok();
    eventually_so("the release", || bump(&local), Output::is_allowed);

    // A watch is usually too quick to be caught out. A guard with none shows that holds do not rest on it.
    drop(guard);
    forbid_watching_leases(&cluster);
    let _guard = cluster.guard(&[]);
    until("the new guard", || {
        scale(&other, "workers").is_denied("held")
    });
    scale(&local, "workers").ok();
    command(&local, "hold machinedeployment/workers").run().ok();
    assert!(scale(&local, "workers").is_denied("held"));
}

#[test]
fn a_workload_clusters_migration_is_named_and_held_from_outside() {
    let workload = Cluster::builder().no_crds().start();
    let management = fleet(Cluster::shared(), "hold-recipe");
    let version = workload.request("GET", "/version", &Value::Null).ok();
    let running = version["gitVersion"].as_str().unwrap();
    for namespace in ["kube-system", "calico-system"] {
        workload.store(calico_in(namespace));
    }
    workload.store(node("worker-1", running).calico("migrated").0);
    workload.store(
        node("worker-2", running)
            .calico("pre-operator")
            .not_ready()
            .0,
    );
    workload.store(
        node("worker-3", running)
            .calico("pre-operator")
            .cordoned()
            .0,
    );

    preflight(&workload, &format!("--to {running}"))
        .is(&STALLED)
        .says("1 of 3 nodes done")
        .says("worker-2 is NotReady")
        .says("kubectl uncordon worker-3");
    preflight(&workload, "--wait --timeout 1s").is(&STALLED);

    let scratch = Scratch::new();
    let mut recipe = command(&management, "hold cluster/prod");
    recipe.args([
        "--",
        env!("CARGO_BIN_EXE_upgrade-guard"),
        "preflight",
        "--wait",
    ]);
    recipe.arg("--kubeconfig").arg(&workload.kubeconfig);
    let mut recipe = Process::start(&mut recipe, &scratch.path("log"));
    until("the wait to begin", || {
        recipe.log().contains("[migration-in-progress]")
    });
    bump(&management).denied("held");
    let version = json!({"spec": {"template": {"spec": {"version": "v1.31.5"}}}});
    assert!(patch_pool(&management, "workers", &version).is_denied("held"));

    // Losing sight of the cluster is not the end of its migration.
    workload.stop_api_server();
    until("the outage to be noticed", || {
        recipe.log().contains("trying again")
    });
    bump(&management).denied("held");
    workload.start_api_server();

    workload.request("DELETE", OLD_CALICO, &Value::Null).ok();
    workload
        .kubectl(&format!("label nodes --all {CALICO_LABEL}-"))
        .ok();
    assert_eq!(recipe.wait().code(), Some(0));
    eventually_so("the upgrade", || bump(&management), Output::is_allowed);
}

#[test]
fn a_rerun_playbook_is_stopped_and_its_aftermath_explained() {
    const OKD_3_7: &str = "v1.7.6+a08f5eeb62";
    let cluster = Cluster::builder().no_crds().start();
    cluster.store(node("master-1", OKD_3_7).control_plane().0);
    cluster.store(node("node-1", OKD_3_7).0);
    preflight(&cluster, "--from 3.7 --to 3.9").is(&[]);
    preflight(&cluster, "--from 3.7 --to 3.10")
        .is(&["deny version-skew", "deny version-skip"])
        .says("1. control plane to 3.9");
    // With no --from, the API server's own version counts, which is far from these.
    preflight(&cluster, "--to 1.8").says("[version-downgrade]");

    cluster.store(node("master-1", "v1.10.0+b81c8f8").control_plane().0);
    let request = certificate_request("csr-7xk2p", "node-1");
    let kubelet = cluster.as_user("system:node:node-1");
    kubelet
        .request("POST", &cluster.collection(&request), &request)
        .ok();
    let later = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(10);
    let aftermath = preflight(&cluster, &format!("--from 3.10 --now {later}"))
        .is(&["deny version-skew", "warn pending-certificates"])
        .says("node-1 is 3 minors behind 3.10")
        .says("node-1 has waited 10m");

    let approve = aftermath
        .text
        .lines()
        .find_map(|line| line.split_once("kubectl certificate"));
    cluster
        .kubectl(&format!("certificate {}", approve.unwrap().1))
        .ok();
    preflight(&cluster, &format!("--from 3.10 --now {later}")).says("not signed");

    // A gate that may not look must not open.
    cluster.kubectl("create serviceaccount blind").ok();
    let mut blind = binary();
    blind.env("KUBECONFIG", cluster.kubeconfig_of("default", "blind"));
    fails(&blind.arg("preflight").run(), "cannot list");
}
