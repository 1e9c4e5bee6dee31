//! The plan's `break`, against what a real API server does with the rendered objects.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::policy;
use crate::support::*;

const CRDS: [&str; 3] = [
    "bootstrap.cluster.x-k8s.io_kubeadmconfigtemplates.yaml",
    "infrastructure.cluster.x-k8s.io_awsmachinetemplates.yaml",
    "infrastructure.cluster.x-k8s.io_vspheremachinetemplates.yaml",
];

/// A value for `schema`, in which each part is spoilt now and then.
fn sample(schema: &Value, runner: &mut TestRunner) -> Value {
    let mut pick = |among: usize| runner.rng().random_range(0..among);
    let (fault, choice) = (pick(24), pick(1000));
    let allowed = schema["enum"].as_array();
    match (schema["type"].as_str().unwrap_or("string"), fault) {
        ("string", 0) => json!(7),
        ("string", 1) => json!(""),
        ("string", 2) => json!("x".repeat(schema["maxLength"].as_u64().unwrap_or(0) as usize + 1)),
        ("string", 3) => json!("Not valid!"),
        ("integer", 1) => json!(-1),
        ("integer", 2) => json!(1.5),
        ("array", 1) => json!([]),
        ("array", 2 | 3) => json!(vec![sample(&schema["items"], runner); 2]),
        ("object", 1) => json!({}),
        (_, 0) => json!("7"),
        _ if allowed.is_some() => allowed.map(|all| all[choice % all.len()].clone()).unwrap(),
        ("boolean", _) => json!(choice % 2 == 0),
        ("integer" | "number", _) => schema.get("minimum").cloned().unwrap_or(json!(1)),
        ("array", _) => json!([sample(&schema["items"], runner)]),
        ("object", _) => {
            let Some(properties) = schema["properties"].as_object() else {
                return json!({"key": sample(&schema["additionalProperties"], runner)});
            };
            let required = schema["required"].as_array().into_iter().flatten();
            let required = required
                .filter_map(Value::as_str)
                .skip(usize::from(fault == 2));
            let optional = properties.keys().nth(choice % properties.len());
            let field = |name: &str| {
                let spelling = if fault == 3 {
                    format!("{name}z")
                } else {
                    name.into()
                };
                (spelling, sample(&properties[name], runner))
            };
            required
                .chain(optional.map(String::as_str))
                .map(field)
                .collect()
        }
        _ => json!("text"),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_patch_breaks_a_topology_where_the_api_server_refuses_its_result() {
    let cluster = Cluster::builder().no_crds().start();
    let files = CRDS.map(|name| shared("crds/cluster-api").join(name));
    let mut runner = TestRunner::deterministic();
    let (mut state, mut edits, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for (file, count) in files.iter().zip([500, 200, 200]) {
        let mut crd = objects(&std::fs::read_to_string(file).unwrap()).remove(0);
        let versions = crd["spec"]["versions"].as_array_mut().unwrap();
        versions.retain(|version| version["storage"] == true);
        let version = versions[0].clone();
        cluster
            .request(
                "POST",
                "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                &crd,
            )
            .ok();
        let [group, kind, plural] = ["/group", "/names/kind", "/names/plural"]
            .map(|field| crd["spec"].pointer(field).unwrap().as_str().unwrap());
        let api_version = format!("{group}/{}", version["name"].as_str().unwrap());
        let spec = match kind {
            "AWSMachineTemplate" => json!({"instanceType": "m5.large"}),
            "VSphereMachineTemplate" => {
                json!({"template": "ubuntu", "network": {"devices": [{"networkName": "vms"}]}})
            }
            _ => json!({"preKubeadmCommands": ["true"]}),
        };
        let metadata = json!({"name": plural, "namespace": "default"});
        let template = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {"template": {"spec": spec}}});
        // Cluster API writes a copy with server-side apply.
        let path = format!(
            "/apis/{api_version}/namespaces/default/{plural}/{plural}?fieldManager=topology&dryRun=All"
        );
        until(kind, || {
            cluster.request("APPLY", &path, &template).succeeded()
        });

        let schema = &version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["template"]
            ["properties"]["spec"];
        let mut fields = Vec::from_iter(schema["properties"].as_object().unwrap());
        // kubeadm's own webhook, which does not run here, refuses this without `format`.
        fields.retain(|(name, _)| *name != "ignition");
        for _ in 0..count {
            let (field, schema) = fields[runner.rng().random_range(0..fields.len())];
            let (value, name) = (sample(schema, &mut runner), format!("c{}", edits.len()));
            let mut rendered = template.clone();
            rendered["spec"]["template"]["spec"][field] = value.clone();
            let reply = cluster.request("APPLY", &path, &rendered);
            refusals.push((
                format!("{kind} {field}: {:.300}", value.to_string()),
                (!reply.succeeded()).then(|| reply.message().to_owned()),
            ));

            let object = |kind, spec| json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name, "namespace": "default"}, "spec": spec});
            let slot = if group.starts_with("bootstrap") {
                "bootstrap"
            } else {
                "infrastructure"
            };
            let worker = json!({"class": "w", slot: {"templateRef": {"apiVersion": api_version, "kind": kind, "name": plural}}});
            let mut class = object(
                "ClusterClass",
                json!({"workers": {"machineDeployments": [worker]}}),
            );
            let workers = json!({"machineDeployments": [{"name": "w", "class": "w"}]});
            state.push(object("Cluster", json!({"topology": {"classRef": {"name": name}, "version": "v1.33.4", "workers": workers}})));
            state.push(class.clone());
            class["spec"]["patches"] = json!([{"name": "seeded", "definitions": [{
                "selector": {"apiVersion": api_version, "kind": kind, "matchResources": {"machineDeploymentClass": {"names": ["w"]}}},
                "jsonPatches": [{"op": "add", "path": format!("/spec/template/spec/{field}"), "valueFrom": {"template": value.to_string()}}],
            }]}]);
            edits.push(class);
        }
        state.extend([template, crd.clone()]);
    }

    let scratch = Scratch::new();
    let mut check = binary();
    check.args(["check", "-f", "-", "-o", "json", "--state"]);
    check.arg(scratch.write("state.json", json!(state).to_string()));
    let results =
        serde_json::from_str::<Value>(&check.run_with(&json!(edits).to_string()).stdout).unwrap();
    let results = results["results"].as_array().unwrap();
    assert_eq!(results.len(), edits.len());
    let mut wrong = Vec::new();
    for result in results {
        let number: usize = result["object"]["name"].as_str().unwrap()[1..]
            .parse()
            .unwrap();
        let (patch, refusal) = &refusals[number];
        let broken = result["impact"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["effect"] == "break");
        // Only kubeadm's own webhook refuses this.
        let broken = broken.filter(|entry| {
            refusal.is_some() || !entry.to_string().contains("files has two entries")
        });
        let names_patch = broken.is_none_or(|entry| {
            entry["causes"][0]
                .as_str()
                .unwrap()
                .starts_with("patch seeded gives")
        });
        if broken.is_some() != refusal.is_some() || !names_patch {
            wrong.push(format!(
                "{patch}\n  server: {refusal:.300?}\n  guard: {broken:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let refused = refusals
        .iter()
        .filter(|(_, refusal)| refusal.is_some())
        .count();
    assert!(refused >= 200 && edits.len() - refused >= 200, "{refused}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_webhook_sees_a_misspelt_field_and_lets_its_revert_through_a_freeze() {
    let cluster = Cluster::builder().start();
    let crd = objects(&std::fs::read_to_string(shared("crds/cluster-api").join(CRDS[2])).unwrap())
        .remove(0);
    cluster
        .kubectl("delete crd vspheremachinetemplates.infrastructure.cluster.x-k8s.io")
        .ok();
    cluster
        .kubectl_with("create --validate=false -f -", &crd.to_string())
        .ok();
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);
    cluster.kubectl("create namespace fleet").ok();
    let ns = cluster.namespace("fleet");

    // The cluster `billing`, with a control plane and the copy that its pool names.
    let state = std::fs::read_to_string(repository("examples/class-edit/state.yaml")).unwrap();
    let [mut class, template, mut billing, mut pool]: [Value; 4] =
        objects(&state)[..4].to_vec().try_into().unwrap();
    let owned =
        json!({"topology.cluster.x-k8s.io/owned": "", "cluster.x-k8s.io/cluster-name": "billing"});
    let mut copy = template.clone();
    json_patch::merge(
        &mut copy,
        &json!({"metadata": {"name": "copy", "labels": owned}, "spec": {"template": {"spec": {"memoryMiB": 16384}}}}),
    );
    pool["spec"]["template"]["spec"]["infrastructureRef"] = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "VSphereMachineTemplate", "name": "copy"});
    let api_version = "controlplane.cluster.x-k8s.io/v1beta2";
    let spec = json!({"kubeadmConfigSpec": {"preKubeadmCommands": ["true"]}});
    let plane_template = json!({"apiVersion": api_version, "kind": "KubeadmControlPlaneTemplate", "metadata": {"name": "kubeadm"}, "spec": {"template": {"spec": spec}}});
    let mut plane = json!({"apiVersion": api_version, "kind": "KubeadmControlPlane", "metadata": {"name": "billing", "labels": owned}, "spec": spec});
    json_patch::merge(
        &mut plane,
        &json!({"spec": {"version": "v1.33.4", "replicas": 1}, "status": {"version": "v1.33.4", "initialization": {"controlPlaneInitialized": true}}}),
    );
    billing["spec"]["controlPlaneRef"] = json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": "billing"});
    class["spec"]["workers"]["machineDeployments"][0]["bootstrap"].take();
    let good = class["spec"]["patches"].clone();
    for object in [class, template, copy, plane_template, plane, billing, pool] {
        ns.store(object);
    }
    let with = |field: &str, value: &str| {
        let mut patches = good.clone();
        *patches
            .pointer_mut(&format!("/0/definitions/0/jsonPatches/0/{field}"))
            .unwrap() = value.into();
        json!({"spec": {"patches": patches}})
    };
    let attempt = |edit: &Value| ns.patch("clusterclass/standard --dry-run=server", edit);

    let misspelt = with("path", "/spec/template/spec/memoryMB");
    eventually("the CRD's schema", || {
        attempt(&misspelt).when(|output| {
            output.is_warned("broken-topology")
                && output.stderr.contains("memoryMB is not in its schema")
        })
    });
    ns.as_user(CONTROLLER)
        .patch("clusterclass/standard", &misspelt)
        .ok();
    let freeze = json!({"planOnDryRun": true, "freezes": [{"until": format!("{:.0}", jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24))}]});
    cluster.apply("", &policy("freeze", freeze)).ok();
    eventually("a repair that changes the machines", || {
        attempt(&with("valueFrom/template", "32768")).when(|output| {
            output.is_denied("change-freeze") && output.stderr.contains("replaces 12 machines")
        })
    });
    let reverted = attempt(&json!({"spec": {"patches": good}}));
    assert!(
        reverted.succeeded() && reverted.stderr.contains("replaces no machine"),
        "{reverted:#?}"
    );
}
