//! The ClusterClasses that providers publish, each rendered with every patch.

use std::collections::BTreeMap;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{commit, line, plan_of, shared};
use crate::engine::plan::Effect;
use crate::engine::profile::Paths;

/// The objects in a folder, with a value for each of clusterctl's and ytt's placeholders.
fn objects(folder: &std::path::Path) -> Vec<Value> {
    let filled = |name: &str| match name {
        _ if name.ends_with("VERSION") => "v1.33.4",
        _ if ["COUNT", "CPUS", "MIB", "GIB"]
            .iter()
            .any(|ending| name.ends_with(ending)) =>
        {
            "3"
        }
        _ => "sample",
    };
    let clusterctl = Regex::new(r"\$\{(\w+)(?::?[=-]([^}]*))?\}").unwrap();
    let ytt = Regex::new(r#"#@ (?:data\.values\.(\w+)|"([^"]*)\{\}([^"]*)"\.format.*)"#).unwrap();
    let mut objects = Vec::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let text = clusterctl.replace_all(&text, |found: &Captures| {
            found
                .get(2)
                .map_or(filled(&found[1]), |default| default.as_str())
                .to_owned()
        });
        let text = ytt.replace_all(&text, |found: &Captures| {
            found.get(1).map_or_else(
                || [&found[2], &found[3]].concat(),
                |name| filled(name.as_str()).into(),
            )
        });
        let mut options = serde_saphyr::Options::default();
        options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
        for document in text.split("\n---") {
            let object: Value =
                serde_saphyr::from_str_with_options(document, options.clone()).unwrap();
            objects.extend(Some(object).filter(|object| object["metadata"].is_object()));
        }
    }
    objects
        .iter_mut()
        .for_each(|object| object["metadata"]["namespace"] = "sample".into());
    objects
}

/// A value with every field that the schema allows.
fn sample(name: &Value, schema: &Value) -> Value {
    let sample = |schema| sample(&Value::Null, schema);
    match schema["type"].as_str() {
        // Tanzu's own webhook fills this in, and its schema says nothing.
        _ if name == "TKR_DATA" => json!({"v1.33.4": {
            "labels": {"os-name": "ubuntu"}, "osImageRef": {"template": "/dc0/vm/ubuntu"},
            "kubernetesSpec": {"imageRepository": "registry.example", "etcd": {"imageTag": "v3"}, "coredns": {"imageTag": "v1"}},
        }}),
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            Value::Object(
                fields
                    .map(|(name, own)| (name.clone(), sample(own)))
                    .collect(),
            )
        }
        Some("array") => json!([sample(&schema["items"])]),
        Some("boolean") => true.into(),
        Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(3.into()),
        _ => "sample".into(),
    }
}

/// A Cluster of `class` with a pool of each worker class, and those pools.
fn cluster(class: &Value, variables: &Value) -> Vec<Value> {
    let workers = class["spec"]["workers"]["machineDeployments"]
        .as_array()
        .unwrap();
    let entries: Vec<_> = workers
        .iter()
        .map(|worker| json!({"name": worker["class"], "class": worker["class"], "replicas": 1}))
        .collect();
    let object = |kind, name: &Value, spec| {
        let labels = json!({"topology.cluster.x-k8s.io/deployment-name": name});
        json!({"apiVersion": class["apiVersion"], "kind": kind, "metadata": {"name": name, "namespace": "sample", "labels": labels}, "spec": spec})
    };
    let topology = json!({
        "classRef": {"name": class["metadata"]["name"]}, "version": "v1.33.4", "variables": variables,
        "controlPlane": {"replicas": 3}, "workers": {"machineDeployments": entries},
    });
    let network = json!({"pods": {"cidrBlocks": ["10.0.0.0/16"]}, "services": {"cidrBlocks": ["10.1.0.0/16"]}, "serviceDomain": "cluster.local"});
    let pools = entries.iter().map(|entry| {
        object(
            "MachineDeployment",
            &entry["name"],
            json!({"clusterName": "one", "replicas": 1}),
        )
    });
    pools
        .chain([object(
            "Cluster",
            &"one".into(),
            json!({"topology": topology, "clusterNetwork": network}),
        )])
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_inline_class_renders_and_an_external_one_says_why_not() {
    let folders = std::fs::read_dir(shared("classes"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let (mut rendered, mut wrong) = (0, Vec::new());
    for folder in folders.filter(|path| path.is_dir()) {
        let (examples, mut state): (Vec<_>, Vec<_>) = objects(&folder)
            .into_iter()
            .partition(|object| object["kind"] == "Cluster");
        let class = state.remove(
            state
                .iter()
                .position(|object| object["kind"] == "ClusterClass")
                .unwrap(),
        );
        let definitions = class["spec"]["variables"].as_array().into_iter().flatten();
        let mut variables: BTreeMap<_, _> = definitions
            .filter(|_| examples.is_empty())
            .map(|variable| (variable["name"].to_string(), json!({"name": variable["name"], "value": sample(&variable["name"], &variable["schema"]["openAPIV3Schema"])})))
            .collect();
        let given = Paths::parse("spec.topology.{variables,**.overrides}[]").unwrap();
        let given = examples.iter().flat_map(|cluster| given.select(cluster));
        variables.extend(given.map(|variable| (variable["name"].to_string(), variable.clone())));
        let variables: Value = variables.into_values().collect();
        let is_external = class["spec"]["patches"][0]["external"].is_object();
        // Against the class with no patches, each patch is new and has to be applied.
        let mut bare = class.clone();
        bare["spec"]["patches"].take();
        let state = [state, vec![bare], cluster(&class, &variables)].concat();
        let mut plan = plan_of(&state, &commit(&state, std::slice::from_ref(&class)));
        // The Cluster stands in for its control plane, which is not stored and so has no machines.
        let stand_in = plan.iter_mut().filter(|entry| {
            entry
                .uncertain_because
                .as_ref()
                .is_some_and(|reason| reason.starts_with("the state lacks"))
        });
        stand_in.for_each(|entry| entry.effect = Effect::Replace);
        let expected = if is_external {
            Effect::MayReplace
        } else {
            Effect::Replace
        };
        let is_unpatched = class["spec"]["patches"].is_null();
        if plan.is_empty() != is_unpatched || plan.iter().any(|entry| entry.effect != expected) {
            wrong.push(format!(
                "{}: {:?}",
                folder.display(),
                plan.iter().map(line).collect::<Vec<_>>()
            ));
        }
        rendered += 1;
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(rendered, 10);
}
