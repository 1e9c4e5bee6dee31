//! OpenShift, Hive and Karpenter, in objects that their upstream CRDs accept.

use super::holds::command;
use super::*;

const CLUSTER: &str = "/apis/config.openshift.io/v1/clusterversions/version";
const CONFIG_POOL: &str = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools/worker";
const MACHINE_SET: &str =
    "/apis/machine.openshift.io/v1beta1/namespaces/default/machinesets/zone-a";
const KARPENTER: &str = "/apis/karpenter.sh/v1/nodepools/general";

const POOLS: &str = "
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: zone-a}
spec: {replicas: 2, template: {spec: {providerSpec: {value: {instanceType: small}}}}}
status: {replicas: 2}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}
";

pub fn minutes_ago(minutes: i64) -> String {
    format!(
        "{:.0}",
        jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes)
    )
}

pub fn cluster_version(asks: &str, runs: &str) -> Value {
    let entry = |state: &str, version: &str, started: String, ended: Option<String>| {
        json!({"state": state, "version": version, "image": fixtures::release_image(version),
               "startedTime": started, "completionTime": ended, "verified": true})
    };
    let partial = (asks != runs).then(|| entry("Partial", asks, minutes_ago(10), None));
    let completed = entry(
        "Completed",
        runs,
        minutes_ago(9000),
        Some(minutes_ago(8900)),
    );
    json!({
        "apiVersion": "config.openshift.io/v1", "kind": "ClusterVersion", "metadata": {"name": "version"},
        "spec": {"clusterID": "0b5d5e4c-1f6a-4a57-9c0e-3d2f8a7b6c51", "desiredUpdate": {"version": asks}},
        "status": {
            "availableUpdates": [], "observedGeneration": 1, "versionHash": "x",
            "desired": {"version": asks, "image": fixtures::release_image(asks)},
            "history": partial.into_iter().chain([completed]).collect::<Value>(),
        },
    })
}

pub fn config_pool(asks: &str, runs: &str) -> Value {
    let updating = if asks == runs { "False" } else { "True" };
    json!({
        "apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfigPool",
        "metadata": {"name": "worker"},
        "spec": {"configuration": {"name": asks}},
        "status": {
            "configuration": {"name": runs}, "machineCount": 3, "updatedMachineCount": 1,
            "conditions": [{"type": "Updating", "status": updating, "lastTransitionTime": minutes_ago(5)}],
        },
    })
}

/// Waits until a dry run of this edit of `spec` gets `verdict`: `allow`, or an action and a rule.
#[track_caller]
fn expect(cluster: &Kubectl, path: &str, spec: &Value, verdict: &str) {
    eventually(&format!("{verdict} for {spec} on {path}"), || {
        let reply = cluster.request(
            "PATCH",
            &format!("{path}?dryRun=All"),
            &json!({"spec": spec}),
        );
        let warns = |rule| {
            reply
                .warnings
                .iter()
                .any(|line| line.contains(&format!("[{rule}]")))
        };
        let fits = match verdict.split_once(' ') {
            Some(("deny", rule)) => reply.is_denied(rule),
            Some((_, rule)) => reply.succeeded() && warns(rule),
            None => reply.succeeded() && reply.warnings.is_empty(),
        };
        fits.then_some(()).ok_or(reply)
    });
}

#[test]
fn openshift_and_karpenter_pools_follow_their_cluster_version() {
    let cluster = Cluster::builder().crds("openshift.io").start();
    cluster.install_crds(cluster.generation, "karpenter");
    cluster.store(cluster_version("4.16.20", "4.16.20"));
    cluster.store(config_pool("rendered-a", "rendered-a"));
    cluster.load(POOLS);
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);

    let expect = |path: &str, spec: &Value, verdict: &str| expect(&cluster, path, spec, verdict);
    let to = |version: &str| json!({"desiredUpdate": {"version": version}});
    let selector = json!({"nodeSelector": {"matchLabels": {"role": "infra"}}});
    let rollouts = [
        (CONFIG_POOL, &selector),
        (
            MACHINE_SET,
            &json!({"template": {"spec": {"providerSpec": {"value": {"instanceType": "large"}}}}}),
        ),
        (
            KARPENTER,
            &json!({"template": {"spec": {"nodeClassRef": {"name": "other"}}}}),
        ),
    ];
    let scale = (format!("{MACHINE_SET}/scale"), json!({"replicas": 3}));
    let preflight = |flags: &str| {
        let mut command = cluster.binary();
        Judgement::of(
            &command
                .args(["preflight", "-o", "json", "--to", flags])
                .run(),
        )
    };

    expect(CLUSTER, &to("4.17.3"), "allow");
    expect(CLUSTER, &to("4.18.1"), "deny version-skip");
    expect(CLUSTER, &to("4.15.30"), "deny version-downgrade");
    expect(&scale.0, &scale.1, "allow");
    rollouts
        .iter()
        .for_each(|(path, spec)| expect(path, spec, "allow"));
    preflight("4.17.3").is(&[]);
    preflight("4.18.1")
        .is(&["deny version-skip"])
        .says("4.16.20");

    // No pool has a version here, so a pool that was left on 4.13 shows only in its kubelets.
    cluster.store(node("worker-1", "v1.26.15+4818370").0);
    expect(CLUSTER, &to("4.17.3"), "deny version-skew");
    expect(CLUSTER, &to("4.16.21"), "allow");

    // A ClusterVersion is the local cluster, and a cluster-scoped pool can be held.
    cluster.store(node("worker-1", "v1.29.9+5865c5b").calico("pre-operator").0);
    expect(CLUSTER, &to("4.17.3"), "deny migration-in-progress");
    cluster.store(node("worker-1", "v1.29.9+5865c5b").0);
    expect(CLUSTER, &to("4.17.3"), "allow");
    command(&cluster, "hold nodepool.karpenter.sh/general")
        .run()
        .ok();
    expect(KARPENTER, rollouts[2].1, "deny held");
    expect(MACHINE_SET, rollouts[1].1, "allow");
    command(&cluster, "release nodepool.karpenter.sh/general")
        .run()
        .ok();

    // Outside an upgrade, a new MachineConfig is only a rollout.
    cluster.store(config_pool("rendered-b", "rendered-a"));
    expect(CONFIG_POOL, &selector, "warn rollout-in-progress");

    cluster.store(cluster_version("4.17.3", "4.16.20"));
    expect(CLUSTER, &to("4.18.1"), "deny cluster-upgrading");
    expect(CLUSTER, &to("4.17.5"), "warn cluster-upgrading");
    expect(CLUSTER, &json!({"channel": "stable-4.18"}), "allow");
    expect(CONFIG_POOL, &selector, "deny pool-upgrading");
    expect(
        CONFIG_POOL,
        &json!({"paused": true, "maxUnavailable": 2}),
        "allow",
    );
    expect(MACHINE_SET, rollouts[1].1, "deny cluster-upgrading");
    expect(&scale.0, &scale.1, "warn cluster-upgrading");
    expect(KARPENTER, rollouts[2].1, "deny cluster-upgrading");
    expect(
        KARPENTER,
        &json!({"disruption": {"consolidateAfter": "1m", "budgets": [{"nodes": "0"}]}}),
        "allow",
    );
    preflight("4.18.1").says("[cluster-upgrading] ClusterVersion version is upgrading");
    preflight("4.17.5").is(&["warn cluster-upgrading"]);

    cluster.store(cluster_version("4.17.3", "4.17.3"));
    cluster.store(config_pool("rendered-b", "rendered-b"));
    rollouts
        .iter()
        .for_each(|(path, spec)| expect(path, spec, "allow"));
    expect(KARPENTER, &json!({"replicas": 0}), "deny immutable-change");
}

#[test]
fn a_hive_pool_follows_a_hold() {
    let ns = Cluster::shared().namespace("hive-pool");
    let pool = json!({
        "apiVersion": "hive.openshift.io/v1", "kind": "MachinePool", "metadata": {"name": "prod-worker"},
        "spec": {"name": "worker", "clusterDeploymentRef": {"name": "prod"}, "replicas": 3, "platform": {}},
    });
    let path = ns.path(&ns.store(pool));
    let (scale, more) = (format!("{path}/scale"), json!({"replicas": 4}));
    expect(&ns, &scale, &more, "allow");
    expect(
        &ns,
        &path,
        &json!({"name": "infra"}),
        "deny immutable-change",
    );

    let on_aws =
        json!({"platform": {"aws": {"type": "large", "rootVolume": {"size": 100, "type": "gp3"}}}});
    for (frees, verdict) in [("false", "deny immutable-change"), ("true", "allow")] {
        let annotations = json!({"hive.openshift.io/override-machinepool-platform": frees});
        ns.request(
            "PATCH",
            &path,
            &json!({"metadata": {"annotations": annotations}}),
        )
        .ok();
        expect(&ns, &path, &on_aws, verdict);
    }

    command(&ns, "hold machinepool.hive/prod-worker").run().ok();
    expect(&ns, &scale, &more, "deny held");
    expect(&ns, &path, &more, "deny held");
    expect(&ns, &path, &json!({"labels": {"team": "a"}}), "allow");
}
