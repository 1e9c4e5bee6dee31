//! The kinds beyond Cluster API under their upstream CRDs, and a provider that has no profile.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{DEPLOYMENT, await_upgrading, manifest};
use crate::support::*;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// For a kind in the rows, an edit of a fixed field.
const FIXED: [(&str, &str); 5] = [
    (
        "NodeGroup",
        r#"{"forProvider": {"instanceTypes": ["m6i.xlarge"]}}"#,
    ),
    ("Nodegroup", r#"{"instanceTypes": ["m6i.xlarge"]}"#),
    ("ManagedClustersAgentPool", r#"{"osDiskSizeGB": 256}"#),
    ("ControlPlaneMachineSet", r#"{"replicas": 5}"#),
    ("ControlPlaneMachineSet", r#"{"state": "Inactive"}"#),
];

fn schemaless(api_version: &str, kind: &str) -> Value {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = kind.to_lowercase() + "s";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]},
    })
}

/// With only its stored version, as there is no conversion webhook. ManagedCluster's is not at hand.
fn upstream(api_version: &str, kind: &str) -> Value {
    if kind == "ManagedCluster" {
        return schemaless(api_version, kind);
    }
    let group = api_version.split('/').next().unwrap();
    let ending = if kind.ends_with('s') { "es" } else { "s" };
    let name = format!("{group}_{}{ending}.yaml", kind.to_lowercase());
    let files =
        ["more", "openshift", "other"].map(|folder| shared(&format!("crds/{folder}")).join(&name));
    let file = files.iter().find(|path| path.exists()).expect(&name);
    let mut crd: Value = serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    crd["spec"]["conversion"] = Value::Null;
    (crd["spec"]["versions"].as_array_mut().unwrap()).retain(|served| served["storage"] == true);
    crd
}

fn install(cluster: &Cluster, crds: impl IntoIterator<Item = Value>) {
    for crd in crds {
        cluster.request("POST", CRDS, &crd).ok();
    }
    cluster.await_crds();
}

/// The object that a row's change is for, and the change as a merge patch.
fn as_patch<'r>(row: &'r Value, (target, fields): (&String, &Value)) -> (&'r Value, Value) {
    let mut objects = row["objects"].as_array().unwrap().iter();
    let object = objects.find(|object| target.split('/').next() == object["kind"].as_str());
    let mut patch = json!({});
    for (path, value) in fields.as_object().unwrap() {
        *path
            .split('.')
            .fold(&mut patch, |parent, name| &mut parent[name]) = value.clone();
    }
    (object.unwrap(), patch)
}

#[test]
#[ignore = "needs ../shared"]
fn each_kind_beyond_cluster_api_is_guarded_under_its_upstream_crd() {
    let file = repository("tests/scenarios/kinds/beyond-cluster-api.yaml");
    let text = std::fs::read_to_string(file).unwrap();
    let now = format!("\"{:.0}\"", jiff::Timestamp::now());
    let rows: Vec<Value> = serde_saphyr::from_str(&text.replace("$then", &now)).unwrap();
    let objects = |row: &Value| row["objects"].as_array().unwrap().clone();
    let name = |object: &Value, key: &str| object[key].as_str().unwrap().to_owned();
    let types: BTreeSet<_> = (rows.iter().flat_map(objects))
        .map(|object| (name(&object, "apiVersion"), name(&object, "kind")))
        .collect();

    let cluster = Cluster::builder().no_crds().start();
    install(
        &cluster,
        types.iter().map(|(version, kind)| upstream(version, kind)),
    );
    cluster.install("manifests");
    let ns = cluster.namespace("lab");
    let _guard = cluster.guard(&[]);
    let send = |(object, patch): &(&Value, Value), suffix: &str| {
        ns.request("PATCH", &(ns.path(object) + suffix), patch)
    };
    let verdict = |edit: &(&Value, Value)| match send(edit, "?dryRun=All") {
        reply if !reply.succeeded() => ("deny", reply.message().to_owned()),
        reply if reply.warnings.is_empty() => ("allow", String::new()),
        reply => ("warn", reply.warnings.join("\n")),
    };
    for row in &rows {
        let changes = |key: &str| -> Vec<_> {
            let each = row[key].as_object().into_iter().flatten();
            each.map(|change| as_patch(row, change)).collect()
        };
        let expect = |edit: &(&Value, Value), wanted: &str, words: &str| {
            eventually(&format!("{}: {wanted} {words}", row["name"]), || {
                let (got, message) = verdict(edit);
                (got == wanted && message.contains(words))
                    .then_some(())
                    .ok_or(message)
            })
        };
        let (next, fix, objects) = (&changes("next")[0], &changes("fix")[0], objects(row));
        for object in &objects {
            ns.store(object.clone());
        }
        for object in &objects {
            for (_, spec) in FIXED.iter().filter(|(kind, _)| object["kind"] == *kind) {
                let patch = json!({"spec": serde_json::from_str::<Value>(spec).unwrap()});
                expect(&(object, patch), "deny", "[immutable-change]");
            }
        }
        expect(fix, "allow", "");
        expect(next, "allow", "");
        send(next, "").ok();
        for change in changes("begun") {
            send(&change, "").ok();
            send(&change, "/status").ok();
        }
        expect(fix, row["whileMoving"].as_str().unwrap_or("deny"), "ing");
        for object in &objects {
            ns.request("DELETE", &ns.path(object), &Value::Null).ok();
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_node_class_and_a_machine_config_are_judged_for_the_pools_that_follow_them() {
    let stored = objects(
        "
items:
- apiVersion: karpenter.k8s.aws/v1
  kind: EC2NodeClass
  metadata: {name: standard}
  spec:
    role: nodes
    amiSelectorTerms: [{alias: al2023@latest}]
    subnetSelectorTerms: &terms [{tags: {team: shop}}]
    securityGroupSelectorTerms: *terms
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: spot}
  spec:
    template:
      spec: &claim {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: standard}, requirements: []}
- apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata: {name: spot-a, labels: {karpenter.sh/nodepool: spot}}
  spec: *claim
  status: {nodeName: a}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: worker}
  spec: {machineConfigSelector: {matchLabels: {role: worker}}, configuration: &rendered {name: rendered-1}}
  status: {configuration: *rendered, machineCount: 3, updatedMachineCount: 3}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata: {name: tuning, labels: {role: worker}}
  spec: {kernelArguments: [nosmt]}
",
    );
    let text = |object: &'_ Value, key| object[key].as_str().unwrap().to_owned();
    let cluster = Cluster::builder().no_crds().start();
    let crd = |object| upstream(&text(object, "apiVersion"), &text(object, "kind"));
    install(&cluster, stored.iter().map(crd));
    cluster.install("manifests");
    for object in &stored {
        cluster.store(object.clone());
    }
    let _guard = cluster.guard(&[]);

    let mut another = stored[4].clone();
    another["metadata"]["name"] = "another".into();
    let edits = || {
        let tag = json!({"spec": {"tags": {"team": "billing"}}});
        [
            cluster.patch("ec2nodeclass/standard --dry-run=server", &tag),
            cluster.apply("--dry-run=server", &another.to_string()),
            cluster.kubectl("label --dry-run=server --overwrite machineconfig/tuning role=other"),
        ]
    };
    for edit in edits() {
        edit.allowed();
    }
    cluster.binary().arg("hold").run().ok();
    let totals = [
        "replaces 1 machine",
        "updates 3 machines",
        "updates 3 machines",
    ];
    for (edit, total) in edits().iter().zip(totals) {
        assert!(
            edit.is_denied("held") && edit.stderr.contains(total),
            "{edit:#?}"
        );
    }
}

#[test]
fn a_provider_with_no_profile_is_guarded_by_the_contract_and_audit_names_what_is_not() {
    let cluster = Cluster::builder().crds("x-k8s.io").start();
    let (api, infrastructure) = (cluster.generation, "infrastructure.cluster.x-k8s.io/v1");
    let kinds = ["ExampleMachineTemplate", "ExampleMachine"];
    install(&cluster, kinds.map(|kind| schemaless(infrastructure, kind)));
    install(&cluster, [schemaless("example.com/v1", "RackNodePool")]);
    cluster.install("manifests");
    let fleet = api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1"));
    cluster.load(&fleet);
    let reference = json!({"kind": kinds[0], "name": "own"});
    let spec = json!({"spec": {"template": {"spec": {"infrastructureRef": reference}}}});
    cluster.as_user(CONTROLLER).patch(DEPLOYMENT, &spec).ok();
    for kind in kinds {
        cluster.store(json!({"apiVersion": infrastructure, "kind": kind, "metadata": {"name": "own"}, "spec": {"size": 1}}));
    }
    let guard = cluster.guard(&[]);
    await_upgrading(
        &cluster,
        &manifest(&api.deployment("workers", "v1.33.4", "small")),
    );

    let resize = |kind: &str| cluster.patch(&format!("{kind}/own"), &json!({"spec": {"size": 2}}));
    resize(kinds[0]).denied("template-in-use");
    resize(kinds[1]).allowed();

    let audit = cluster.binary().args(["audit", "-o", "json"]).run().json();
    assert_eq!(audit["unguardedKinds"], json!(["RackNodePool.example.com"]));

    // Its controller's account is not known, so a missing guard must not hold it up.
    drop(guard);
    resize(kinds[0]).allowed();
}

#[test]
fn a_rancher_machine_config_is_judged_although_it_has_no_spec() {
    let stored = objects(
        "
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {name: lab}
spec:
  kubernetesVersion: v1.33.1+rke2r1
  rkeConfig: {machinePools: [{name: all, quantity: 3, machineConfigRef: {kind: Amazonec2Config, name: all}}]}
status: {ready: true}
---
apiVersion: rke.cattle.io/v1
kind: RKEControlPlane
metadata: {name: lab}
spec: {kubernetesVersion: v1.33.1+rke2r1}
status: {appliedSpec: {kubernetesVersion: v1.32.9+rke2r1}}
---
apiVersion: rke-machine-config.cattle.io/v1
kind: Amazonec2Config
metadata: {name: all}
instanceType: small
",
    );
    let cluster = Cluster::builder().no_crds().start();
    let crd = |object: &Value| {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap());
        schemaless(api_version, kind)
    };
    install(&cluster, stored.iter().map(crd));
    cluster.install("manifests");
    let ns = cluster.namespace("lab");
    for object in &stored {
        ns.store(object.clone());
    }
    let _guard = cluster.guard(&[]);

    let edit = |patch: Value| ns.request("PATCH", &(ns.path(&stored[2]) + "?dryRun=All"), &patch);
    until("the larger instance type to be refused", || {
        edit(json!({"instanceType": "large"})).is_denied("template-in-use")
    });
    super::assert_silent(edit(json!({"metadata": {"labels": {"team": "shop"}}})));
}
