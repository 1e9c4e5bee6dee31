//! The shipped RBAC is all used, and all that is needed, by the API server's audit log.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Map, Value, json};

use crate::support::*;

const GUARD: &str = "system:serviceaccount:upgrade-guard:upgrade-guard";

/// API group, resource and verb.
type Grant = [String; 3];

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn granted() -> BTreeSet<Grant> {
    let shipped = kustomize("manifests");
    let mut grants = BTreeSet::new();
    for rule in shipped
        .iter()
        .filter_map(|role| role["rules"].as_array())
        .flatten()
    {
        for group in strings(&rule["apiGroups"]) {
            for resource in strings(&rule["resources"]) {
                grants.extend(
                    strings(&rule["verbs"]).map(|verb| [group, resource, verb].map(str::to_owned)),
                );
            }
        }
    }
    grants
}

fn used(cluster: &Cluster) -> BTreeSet<Grant> {
    let mut grants = BTreeSet::new();
    for event in cluster
        .audit_log()
        .iter()
        .filter(|event| event["user"]["username"] == GUARD)
    {
        assert_ne!(
            event["responseStatus"]["code"], 403,
            "a grant is missing: {event:#}"
        );
        let text = |pointer| {
            event
                .pointer(pointer)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        let resource = [text("/objectRef/resource"), text("/objectRef/subresource")].join("/");
        let (group, verb) = (text("/objectRef/apiGroup"), text("/verb"));
        // Whoever may list a kind learns nothing more from a get.
        let implied = if verb == "list" { "get" } else { verb };
        for resource in [resource.trim_end_matches('/'), "*"] {
            grants.extend([verb, implied].map(|verb| [group, resource, verb].map(str::to_owned)));
        }
    }
    grants
}

/// The custom resources that the built-in profiles name, with the keys that they inherit.
fn profile_kinds() -> Vec<Value> {
    let files = walkdir::WalkDir::new(repository("profiles")).into_iter();
    let files = files.map(|file| file.unwrap().into_path());
    let (mut bases, mut kinds) = (Map::new(), Vec::new());
    for file in files.filter(|path| path.extension().is_some_and(|ending| ending == "yaml")) {
        let profile = objects(&std::fs::read_to_string(file).unwrap()).remove(0);
        bases.extend(profile["bases"].as_object().cloned().unwrap_or_default());
        kinds.extend(profile["kinds"].as_array().cloned().unwrap_or_default());
    }
    let parent = |name: &str| {
        let (kind, group) = name.split_once('.').unwrap_or((name, ""));
        let is_it = |profile: &&Value| {
            let base = profile["extends"].as_str().and_then(|name| bases.get(name));
            let own = profile
                .get("group")
                .or(base.and_then(|base| base.get("group")));
            profile["kind"] == kind && (group.is_empty() || own.is_some_and(|own| own == group))
        };
        bases.get(name).or(kinds.iter().find(is_it)).expect(name)
    };
    let resolved = kinds.iter().map(|kind| {
        let lineage =
            std::iter::successors(Some(kind), |child| child["extends"].as_str().map(parent));
        let inherited = |key| {
            lineage
                .clone()
                .find_map(|ancestor| ancestor.get(key))
                .cloned()
        };
        let keys = ["group", "kind", "role", "clusterScoped", "scale"];
        Value::from_iter(keys.map(|key| (key, inherited(key))))
    });
    resolved
        .filter(|kind| kind["role"] != "evidence" && !kind["kind"].to_string().contains('*'))
        .collect()
}

fn install_crds(cluster: &Cluster, kinds: &[Value]) {
    let row = |kind: &Value| {
        let scope = if kind["clusterScoped"] == true {
            "cluster"
        } else {
            ""
        };
        format!(
            "{} {} v1 status scale {scope}\n",
            kind["group"], kind["kind"]
        )
        .replace('"', "")
    };
    let table = cluster
        .plane
        .scratch
        .write("kinds", kinds.iter().map(row).collect::<String>());
    let mut render = Command::new(repository("tests/crds/render"));
    for crd in render.arg("v1").arg(table).run().ok().lines() {
        cluster.store(serde_json::from_str(crd).unwrap());
    }
    cluster.install_crds(cluster.generation, "openreports.io");
}

/// An object of a profile's kind, linked to the cluster of its own name.
fn object(kind: &Value, name: &str) -> Value {
    json!({
        "apiVersion": format!("{}/v1", kind["group"].as_str().unwrap()),
        "kind": kind["kind"],
        "metadata": {"name": name},
        "spec": {"replicas": 1, "clusterName": name, "clusterDeploymentRef": {"name": name}},
    })
}

/// Pools of every kind, under clusters and control planes of every kind. Returns those that scale.
fn load_fleet(cluster: &Cluster, kinds: &[Value]) -> Vec<Value> {
    let with_role = |role: &'static str| kinds.iter().filter(move |kind| kind["role"] == role);
    for kind in with_role("cluster") {
        cluster.store(object(kind, "version"));
    }
    let core =
        |kind: &str, name: &str| object(&json!({"group": "cluster.x-k8s.io", "kind": kind}), name);
    let pools = with_role("pool").filter(|kind| kind["scale"] == true);
    let mut pools: Vec<_> = pools.map(|kind| object(kind, "version")).collect();
    for kind in with_role("controlPlane") {
        let name = kind["kind"].as_str().unwrap().to_lowercase();
        let mut owner = core("Cluster", &name);
        owner["spec"]["controlPlaneRef"] =
            json!({"apiGroup": kind["group"], "kind": kind["kind"], "name": name});
        cluster.store(owner);
        cluster.store(object(kind, &name));
        pools.push(core("MachineDeployment", &name));
    }
    pools.into_iter().map(|pool| cluster.store(pool)).collect()
}

/// Gives the scan something to report, then more, then nothing.
fn drive_reports(cluster: &Cluster, mut meanwhile: impl FnMut()) {
    let until_then = format!(
        "{:.0}",
        jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1)
    );
    let overridden = |name: &str| {
        ["hypershift.openshift.io", "karpenter.sh"].map(|group| {
            let mut pool = object(&json!({"group": group, "kind": "NodePool"}), name);
            pool["metadata"]["annotations"] =
                json!({"upgrade-guard.dev/override": "a test", "upgrade-guard.dev/override-until": until_then});
            cluster.store(pool)
        })
    };
    let mut await_verb = |verb: &str| {
        meanwhile();
        let grants = ["reports", "clusterreports"]
            .map(|resource| ["openreports.io", resource, verb].map(str::to_owned));
        until(verb, || used(cluster).is_superset(&grants.clone().into()));
    };
    let first = overridden("first");
    await_verb("create");
    let second = overridden("second");
    await_verb("update");
    for pool in first.iter().chain(&second) {
        cluster
            .request("DELETE", &cluster.path(pool), &Value::Null)
            .ok();
    }
    await_verb("delete");
}

#[test]
fn every_grant_is_used_and_none_reads_another_secret() {
    let cluster = Cluster::builder().no_crds().audit_log().start();
    let mut kinds = profile_kinds();
    // One of the kinds that are watched only once a cluster names them.
    kinds.push(json!({"group": "rke-machine-config.cattle.io", "kind": "Amazonec2Config"}));
    cluster.install("manifests");
    install_crds(&cluster, &kinds);
    let pools = load_fleet(&cluster, &kinds);
    cluster.load("{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: a}, spec: {limits: {clustersAtOnce: 9}}}");
    let template = cluster.store(object(
        &json!({"group": "infrastructure.cluster.x-k8s.io", "kind": "GCPMachineTemplate"}),
        "a",
    ));
    let mut rancher = object(
        &json!({"group": "provisioning.cattle.io", "kind": "Cluster"}),
        "a",
    );
    rancher["spec"]["rkeConfig"] = json!({"machinePools": [{"name": "a", "machineConfigRef": {"kind": "Amazonec2Config", "name": "a"}}]});
    cluster.store(rancher);
    cluster.store(object(kinds.last().unwrap(), "a"));
    let _guard = cluster.guard(&[]);

    let secret = "/api/v1/namespaces/upgrade-guard/secrets/upgrade-guard-tls";
    let edit = json!({"spec": {"replicas": 2}});
    for pool in &pools {
        cluster
            .request("PATCH", &format!("{}/scale", cluster.path(pool)), &edit)
            .ok();
    }
    // The first reservation creates its Lease, and the second updates it.
    for name in ["first", "second"] {
        let ns = cluster.namespace(name);
        let asking =
            |version| fixtures::hosted_cluster(version, "4.15.14").replace("/v1beta1", "/v1");
        ns.load(&asking("4.15.14"));
        let upgraded = objects(&asking("4.15.33")).remove(0);
        ns.request(
            "PATCH",
            &ns.path(&upgraded),
            &json!({"spec": upgraded["spec"]}),
        )
        .ok();
    }
    drive_reports(&cluster, || {
        assert!(
            cluster
                .request("PATCH", &cluster.path(&template), &edit)
                .is_denied("immutable-change")
        );
    });
    cluster
        .request("PATCH", secret, &json!({"data": {"tls.key": ""}}))
        .ok();
    let granted = granted();
    eventually("the use of every grant", || {
        let unused = &granted - &used(&cluster);
        unused.is_empty().then_some(()).ok_or(unused)
    });

    let kubeconfig = &cluster.kubeconfig_of("upgrade-guard", "upgrade-guard");
    for (arguments, allowed) in [
        ("get secrets/upgrade-guard-tls", true),
        ("get secrets/another", false),
        ("list secrets", false),
        ("get secrets/upgrade-guard-tls -n kube-system", false),
        ("watch secrets -A", false),
    ] {
        let mut can_i = cluster.command();
        can_i
            .env("KUBECONFIG", kubeconfig)
            .args(["auth", "can-i"])
            .args(arguments.split(' '));
        assert_eq!(
            can_i.run().stdout.trim(),
            if allowed { "yes" } else { "no" },
            "{arguments}"
        );
    }
}
