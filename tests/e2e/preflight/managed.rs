//! `preflight KIND/NAME`: one cluster, judged from its management cluster.

use super::*;

fn run(state: &str, words: &str) -> Output {
    let mut command = binary();
    command.args(["preflight", "-o", "json", "--state", "-"]);
    command.args(words.split(' ')).run_with(state)
}

#[track_caller]
fn judge(state: &str, words: &str) -> Judgement {
    Judgement::of(&run(state, words))
}

#[test]
fn a_live_cluster_is_judged_by_its_own_objects_and_holds() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("preflight-managed");
    let preflight = |words: &str| {
        let words = format!("preflight cluster/prod -o json {words}");
        Judgement::of(&super::holds::command(&ns, &words).run())
    };
    let on =
        |control_plane, workers| ns.load(&cluster.generation.standalone(control_plane, workers));
    on(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4"));
    preflight("--to 1.34.1").is(&[]);
    preflight("--to 1.35.0")
        .is(&["deny version-skip"])
        .says("Cluster preflight-managed/prod runs v1.33.4");
    preflight("--to 1.33.1").is(&["warn version-downgrade"]);
    super::holds::command(&ns, "hold cluster/prod").run().ok();
    preflight("--to 1.34.1").is(&["deny held"]);
    super::holds::command(&ns, "release cluster/prod")
        .run()
        .ok();

    on(("v1.33.4", "v1.33.4"), ("v1.30.9", "v1.30.9"));
    preflight("").is(&[]);
    preflight("--to 1.34.1")
        .is(&["deny version-skew"])
        .says("MachineDeployment workers (v1.30.9) 4 minors behind");
    on(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.8"));
    preflight("--to 1.34.1")
        .is(&["deny cluster-upgrading"])
        .says("workers is upgrading");
}

#[test]
fn a_hosted_cluster_keeps_its_own_platforms_limits() {
    let state = fixtures::hosted("4.17.3", "4.14.9", "4.14.9");
    judge(&state, "hostedcluster/prod --to 4.17.9").is(&[]);
    judge(&state, "hostedcluster/prod --to 4.17.1").is(&["deny version-downgrade"]);
    judge(&state, "hostedcluster/prod --to 4.18.2").is(&["deny version-skew"]);
    judge(
        &fixtures::hosted("4.18.2", "4.14.9", "4.14.9"),
        "hostedcluster/prod",
    )
    .is(&["deny version-skew"]);
    fails(
        &run(&state, "hostedcluster/prod --to 1.31"),
        "cannot be compared",
    );
    fails(&run(&state, "nodepool/workers"), "is not a cluster");
    fails(&run(&state, "hostedcluster/other"), "there is no cluster");
}

#[test]
fn a_freeze_holds_back_a_new_upgrade() {
    let policy = "---
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: calendar}
spec: {freezes: [{from: '2031-11-25T00:00:00Z', until: '2031-12-02T00:00:00Z', reason: sales}]}
";
    let state = fixtures::hosted("4.17.3", "4.17.3", "4.17.3") + policy;
    judge(&state, "hostedcluster/prod --now 2031-11-26T00:00:00Z").is(&["deny change-freeze"]);
    judge(&state, "hostedcluster/prod --now 2031-12-03T00:00:00Z").is(&[]);
}
