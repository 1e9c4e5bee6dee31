//! `preflight --state`: each rule, on both sides of its line.

use super::*;

const NOW: &str = "2026-03-01T12:00:00Z";

fn run(flags: &str, objects: &[Value]) -> Output {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let mut command = binary();
    command.args(["preflight", "--state", "-", "--now", NOW]);
    command
        .args(flags.split_whitespace())
        .run_with(&list.to_string())
}

#[track_caller]
fn judge(flags: &str, objects: &[Value]) -> Judgement {
    Judgement::of(&run(&format!("-o json {flags}"), objects))
}

fn master(name: &str, version: &str) -> Value {
    node(name, version).control_plane().0
}

fn worker(name: &str) -> Node {
    node(name, "v1.31.4")
}

#[test]
fn the_next_minor_passes_and_the_one_after_gets_a_path() {
    let cluster = [master("cp-0", "v1.31.4"), node("old", "v1.29.8").0];
    judge("--to 1.32", &cluster).is(&[]);
    judge("--to 1.33", &cluster)
        .is(&["deny version-skew", "deny version-skip"])
        .says("1. control plane to v1.32")
        .says("2. nodes to v1.32")
        .says("3. control plane to 1.33")
        .says("v1.29.8 on old");
}

#[test]
fn going_back_a_minor_is_refused_and_a_patch_warned_about() {
    let cluster = [master("cp-0", "v1.31.4+k3s1")];
    judge("--to v1.30.9", &cluster).is(&["deny version-downgrade"]);
    judge("--to v1.31.2", &cluster).is(&["warn version-downgrade"]);
    for same_or_later in ["1.31", "v1.31.4", "v1.31.5+k3s1"] {
        judge(&format!("--to {same_or_later}"), &cluster).is(&[]);
    }
}

#[test]
fn each_kubelet_is_held_to_the_skew_of_its_own_version() {
    let with = |kubelet| [node("w", kubelet).0];
    judge("--from 1.27 --to 1.28", &with("v1.25.16-eks-a737599")).is(&[]);
    judge("--from 1.26 --to 1.27", &with("v1.24.17"))
        .is(&["deny version-skew"])
        .says("1. nodes to 1.26");
    judge("--from 1.30 --to 1.31", &with("v1.31.0")).is(&[]);
    judge("--from 1.30 --to 1.30.9", &with("v1.31.0"))
        .is(&["deny version-skew"])
        .says("newer");
}

#[test]
fn a_mixed_control_plane_may_only_finish_its_upgrade() {
    let cluster = [master("cp-0", "v1.32.1"), master("cp-1", "v1.31.4")];
    judge("--to 1.32", &cluster).is(&["warn cluster-upgrading"]);
    judge("", &cluster).is(&["deny cluster-upgrading"]);
    judge("--to 1.33", &cluster)
        .is(&["deny cluster-upgrading", "deny version-skip"])
        .says("v1.31.4 on cp-1");
}

#[test]
fn api_server_pods_show_what_the_kubelets_do_not_yet() {
    let pod = |node: &str, version: &str| {
        json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": format!("kube-apiserver-{node}"), "namespace": "kube-system",
                         "labels": {"component": "kube-apiserver"}},
            "spec": {"nodeName": node, "containers": [{"image": format!("registry.example/kube-apiserver:{version}")}]},
        })
    };
    let cluster = |second| {
        let nodes = ["cp-0", "cp-1"].map(|name| master(name, "v1.31.4"));
        [nodes, [pod("cp-0", "v1.32.1"), pod("cp-1", second)]].concat()
    };
    judge("--to 1.33", &cluster("v1.31.4")).is(&["deny cluster-upgrading", "deny version-skip"]);
    judge("--to 1.33", &cluster("v1.32.1"))
        .is(&["warn cluster-upgrading"])
        .says("kubelets only v1.31.4");
}

#[test]
fn an_openshift_target_is_compared_with_kubelets_in_its_own_numbers() {
    let cluster = [
        master("cp-0", "v1.35.3+0a1b2c3"),
        node("w", "v1.34.6+0a1b2c3").0,
    ];
    judge("--to 5.0.1", &cluster).is(&[]);
    judge("--to 4.22.9", &cluster).is(&[]);
    judge("--to 5.1.0", &cluster)
        .is(&["deny version-skew", "deny version-skip"])
        .says("4.21 on w");
}

#[test]
fn openshift_lets_kubelets_trail_an_even_minor_by_two_and_an_odd_one_by_one() {
    let on_4_15 = node("w", "v1.28.9+416ecaf");
    judge("--from 4.15 --to 4.16.3", &[node("w", "v1.27.9").0]).is(&[]);
    judge("--from 4.16 --to 4.17.3", &[node("w", "v1.29.9").0]).is(&[]);
    judge("--from 4.16 --to 4.17.3", std::slice::from_ref(&on_4_15.0))
        .is(&["deny version-skew"])
        .says("where 1 is supported")
        .says("1. nodes to 4.16");
    let hosted = on_4_15.label("hypershift.openshift.io/nodePool", "workers");
    judge("--from 4.16 --to 4.17.3", &[hosted.0]).is(&[]);
}

#[test]
fn okd_alone_goes_from_3_7_to_3_9_in_one_run() {
    let cluster = |kubelet| [master("m", kubelet), node("n", kubelet).0];
    judge("--to 3.9", &cluster("v1.7.6+a08f5eeb62")).is(&[]);
    judge("--to 1.9", &cluster("v1.7.6+a08f5eeb62")).is(&["deny version-skip"]);
    judge("--to 3.8", &cluster("v1.6.1")).is(&["deny version-skip"]);
    judge("--to 3.11", &cluster("v1.9.1")).is(&["deny version-skip"]);
}

#[test]
fn calico_in_one_namespace_is_no_migration() {
    let [old, new] = ["kube-system", "calico-system"].map(calico_in);
    judge("", &[worker("a").0, old.clone()]).is(&[]);
    judge("", &[worker("a").0, new.clone()]).is(&[]);
    judge("", &[worker("a").0, old.clone(), calico_in("tenant")]).is(&[]);
    judge("", &[worker("a").0, old, new])
        .is(&["deny migration-in-progress"])
        .says("0 of 1");
}

#[test]
fn a_migration_shows_its_progress_until_the_last_label_is_gone() {
    let [old, new] = ["kube-system", "calico-system"].map(calico_in);
    let done = worker("a").calico("migrated").0;
    let (waiting, joined_late) = (worker("b").calico("pre-operator").0, worker("c").0);
    judge(
        "",
        &[done.clone(), waiting, joined_late.clone(), old, new.clone()],
    )
    .is(&["deny migration-in-progress"])
    .says("1 of 3 nodes done")
    .says("about 3m left");
    judge("", &[done, joined_late, new])
        .is(&["deny migration-in-progress"])
        .says("cleaning up")
        .omits("1 of 2");
}

#[test]
fn unready_and_cordoned_nodes_are_a_warning() {
    judge(
        "",
        &[
            worker("fine").0,
            worker("b").not_ready().0,
            worker("c").cordoned().0,
        ],
    )
    .is(&["warn unhealthy-nodes"])
    .says("b is NotReady")
    .says("kubectl uncordon c")
    .omits("fine");
}

#[test]
fn a_request_is_pending_after_a_grace_and_until_a_later_one_is_issued() {
    let request = |name: &str, time: &str, status: Value| {
        let mut request = certificate_request(name, "w");
        request["metadata"]["creationTimestamp"] = format!("2026-03-01T{time}:00Z").into();
        request["status"] = status;
        request
    };
    let is = |kind: &str| json!({"conditions": [{"type": kind, "status": "True"}]});
    let mut issued = is("Approved");
    issued["certificate"] = "Cg==".into();
    let with = |requests: &[Value]| judge("", &[&[worker("w").0], requests].concat());
    let old = request("csr-old", "09:00", json!({}));

    with(&[request("csr-new", "11:58", json!({}))]).is(&[]);
    with(&[request("csr-no", "09:00", is("Denied"))]).is(&[]);
    with(&[old.clone(), request("csr-new", "11:30", issued.clone())]).is(&[]);
    with(&[old.clone(), request("csr-new", "08:00", issued)]).is(&["warn pending-certificates"]);
    with(&[request("csr-new", "09:00", is("Approved"))])
        .says("not signed")
        .omits("certificate approve");
    with(&[old.clone(), request("csr-new", "11:58", json!({}))])
        .says("w has waited 3h")
        .says("kubectl certificate approve csr-new")
        .says("kubectl describe csr csr-new")
        .omits("csr-old");
    with(&[request("csr-new", "11:40", json!({}))])
        .says("has stopped asking")
        .omits("certificate approve");

    let mut joining = old.clone();
    joining["spec"]["username"] = "system:bootstrap:abcdef".into();
    with(&[joining]).says("w has waited").omits("bootstrap");
    let mut other_signer = old;
    other_signer["spec"]["signerName"] = "example.com/mesh".into();
    with(&[other_signer]).is(&[]);
}

#[test]
fn the_scan_finds_kubelets_left_behind_in_the_local_cluster() {
    let audit = |kubelet| {
        let cluster = super::platforms::cluster_version("4.17.3", "4.17.3");
        let state = format!("{cluster}{}", node("w", kubelet).0);
        let mut command = binary();
        Judgement::of(
            &command
                .args(["audit", "--state", "-", "-o", "json"])
                .run_with(&state),
        )
    };
    audit("v1.29.9").is(&[]);
    audit("v1.28.9")
        .is(&["deny version-skew"])
        .says("4.15 on w");
}

#[test]
fn a_policy_sets_the_action_here_too() {
    let policy = json!({
        "apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "strict"},
        "spec": {"rules": {"unhealthy-nodes": "deny"}},
    });
    judge("", &[worker("a").not_ready().0, policy]).is(&["deny unhealthy-nodes"]);
}

#[test]
fn what_cannot_be_judged_does_not_pass() {
    let workers = [worker("a").0];
    fails(&run("--to 1.32", &workers), "pass --from");
    fails(&run("--to latest", &workers), "--to");
    fails(&run("--from 1.31 --to 2.0", &workers), "cannot be compared");
    fails(&run("", &[calico_in("tenant")]), "no Nodes");
}
