use super::*;

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// A live object, with what the cluster recorded about its writers.
struct Live(Value);

impl Live {
    fn new(spec: &str) -> Self {
        let metadata = json!({"name": "a", "generation": 4, "annotations": {"other": "x"}});
        Self(json!({"metadata": metadata, "spec": yaml(spec), "status": {"ready": true}}))
    }

    fn applied(mut self, spec: &str) -> Self {
        let applied = json!({"metadata": {"name": "a"}, "spec": yaml(spec)});
        self.0["metadata"]["annotations"][LAST_APPLIED] = applied.to_string().into();
        self
    }

    fn owned(mut self, manager: &str, operation: &str, spec: &str) -> Self {
        let set = json!({"f:spec": yaml(spec)});
        let entries = &mut self.0["metadata"]["managedFields"];
        let mut all = entries.as_array().cloned().unwrap_or_default();
        all.push(json!({"manager": manager, "operation": operation, "fieldsV1": set}));
        *entries = all.into();
        self
    }

    #[track_caller]
    fn stores(&self, schema: Option<&Schema>, spec: &str, expected: &str) {
        let manifest = json!({"metadata": {"name": "a"}, "spec": yaml(spec)});
        let stored = stored(&manifest, Some(&self.0), schema, None);
        assert_eq!(stored["spec"], yaml(expected));
    }
}

fn schema() -> Schema {
    let spec = yaml(
        "properties: {size: {default: 1}, disks: {items: {properties: \
         {name: {}, zone: {}, lun: {}, mode: {default: thin}}}}}",
    );
    let version =
        json!({"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}});
    let definition = json!({"kind": "CustomResourceDefinition", "spec": {"versions": [version]}});
    Schema::in_definition(&definition).next().unwrap().1
}

#[test]
fn a_field_goes_only_if_the_last_apply_had_it_or_it_is_null() {
    let live = Live::new("{a: 1, b: 2, default: 3}").applied("{a: 1, b: 2}");
    live.stores(None, "{a: 5}", "{a: 5, default: 3}");
    live.stores(None, "{a: 1, b: 2, default: null}", "{a: 1, b: 2}");
    Live::new("{a: 1, b: 2}").stores(None, "{a: 1}", "{a: 1, b: 2}");
}

#[test]
fn a_replaced_list_keeps_its_defaults_and_loses_what_was_dropped() {
    let live = Live::new("{disks: [{name: a, zone: z, lun: 0}, {name: b}, {name: default}]}")
        .applied("{disks: [{name: a, zone: z}, {name: b}]}");
    live.stores(
        None,
        "{disks: [{name: a}]}",
        "{disks: [{name: a, lun: 0}, {name: default}]}",
    );
    let live = Live::new("{tags: [a, b], disks: [{name: a}, {name: b}]}");
    let fewer = "{tags: [a], disks: [{name: a}]}";
    live.stores(None, fewer, fewer);
}

#[test]
fn a_replaced_list_loses_what_another_writer_put_in_it() {
    let live = || {
        Live::new("{size: 1, disks: [{name: a, zone: z, mode: thin}]}")
            .applied("{disks: [{name: a}]}")
    };
    let (schema, manifest) = (schema(), "{disks: [{name: a}]}");
    let edited = live().owned("kubectl-edit", "Update", "{'f:disks': {}}");
    edited.stores(
        Some(&schema),
        manifest,
        "{size: 1, disks: [{name: a, mode: thin}]}",
    );
    let defaulted = live().owned("kubectl-client-side-apply", "Update", "{'f:disks': {}}");
    defaulted.stores(
        Some(&schema),
        manifest,
        "{size: 1, disks: [{name: a, zone: z, mode: thin}]}",
    );
}

#[test]
fn a_server_side_applier_gives_up_only_what_it_alone_owned() {
    let live =
        Live::new("{a: 1, b: 2, shared: 3, pools: [{name: p, size: 1}, {name: q}, {name: r}]}")
            .owned(
                "flux",
                "Apply",
                r#"{'f:a': {}, 'f:b': {}, 'f:shared': {},
                'f:pools': {'k:{"name":"p"}': {'f:name': {}}, 'k:{"name":"q"}': {'f:name': {}}}}"#,
            )
            .owned("operator", "Update", "{'f:shared': {}}");
    let expected = "{a: 1, shared: 3, pools: [{name: p, size: 1}, {name: r}]}";
    live.stores(None, "{a: 1, pools: [{name: p}]}", expected);
}

#[test]
fn a_controllers_server_side_apply_is_not_taken_for_ours() {
    let live = Live::new("{a: 1, b: 2}").owned("capi-topology", "Apply", "{'f:a': {}, 'f:b': {}}");
    live.stores(None, "{a: 5}", "{a: 5, b: 2}");
}

#[test]
fn the_schema_prunes_and_puts_a_dropped_default_back() {
    let live = Live::new("{size: 1}").applied("{size: 1}");
    let expected = "{size: 1, disks: [{mode: thin}]}";
    live.stores(Some(&schema()), "{typo: 1, disks: [{}]}", expected);
}

#[test]
fn status_and_server_metadata_come_from_the_live_object() {
    let live = Live::new("{a: 1}").applied("{a: 1}").0;
    let manifest =
        yaml("{metadata: {name: a, generation: 9, annotations: null}, spec: {a: 2}, status: {}}");
    let stored = stored(&manifest, Some(&live), None, None);
    assert_eq!(stored["status"], live["status"]);
    assert_eq!(stored["metadata"]["generation"], 5);
    assert_eq!(stored["metadata"]["annotations"]["other"], "x");
    assert_eq!(last_applied(&stored).unwrap()["spec"], manifest["spec"]);
}

#[test]
fn flux_undoes_what_kubectl_wrote_unless_it_is_told_otherwise() {
    let synced = |setting: &str| {
        let mut live = Live::new("{a: 1, edited: 2, scaled: 3}")
            .owned("kustomize-controller", "Apply", "{'f:a': {}}")
            .owned("kubectl-edit", "Update", "{'f:edited': {}}")
            .owned("autoscaler", "Update", "{'f:scaled': {}}")
            .0;
        let annotations = json!({"kustomize.toolkit.fluxcd.io/ssa": setting});
        live["metadata"]["annotations"] = annotations.clone();
        let manifest = json!({"metadata": {"annotations": annotations}, "spec": {"a": 5}});
        stored(&manifest, Some(&live), None, None)["spec"].take()
    };
    assert_eq!(synced("Override"), yaml("{a: 5, scaled: 3}"));
    assert_eq!(synced("Merge"), yaml("{a: 5, edited: 2, scaled: 3}"));
    assert_eq!(synced("IfNotPresent"), yaml("{a: 1, edited: 2, scaled: 3}"));
}

#[test]
fn helm_removes_what_it_wrote_if_a_schema_tells_that_from_a_default() {
    let live = Live::new("{size: 1, disks: [{name: a, mode: thin}]}").owned(
        "helm",
        "Update",
        "{'f:size': {}, 'f:disks': {}}",
    );
    live.stores(Some(&schema()), "{}", "{size: 1}");
    live.stores(None, "{}", "{size: 1, disks: [{name: a, mode: thin}]}");
}

#[test]
fn a_commit_changes_only_what_differs_from_its_base() {
    let live = "{drifted: 9, gone: 1, filled: 1, pools: [{name: a, size: 1, filled: 1}, {name: b}, {name: added}], \
        disks: [{size: 1, filled: 1}]}";
    let base = "{drifted: 1, gone: 1, pools: [{name: a, size: 1}, {name: b}, {name: queued}], disks: [{size: 1}]}";
    let next = "{drifted: 1, new: 1, pools: [{name: c}, {name: a, size: 2}, {name: queued}], disks: [{size: 2}]}";
    let expected = "{drifted: 9, new: 1, filled: 1, pools: [{name: c}, {name: a, size: 2, filled: 1}, {name: added}], \
        disks: [{size: 2, filled: 1}]}";
    assert_eq!(
        with_difference(&yaml(live), &yaml(base), &yaml(next)),
        yaml(expected)
    );
}

#[test]
fn a_spec_converts_to_v1beta2_and_back() {
    let pool = (
        "MachineDeployment",
        "{minReadySeconds: 5, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, deletePolicy: Oldest}},
          template: {spec: {nodeDrainTimeout: 300s, infrastructureRef: {apiVersion: x.io/v1beta1, name: a}}}}",
        "{deletion: {order: Oldest}, rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}},
          template: {spec: {minReadySeconds: 5, deletion: {nodeDrainTimeoutSeconds: 300}, infrastructureRef: {apiGroup: x.io, name: a}}}}",
    );
    let control_plane = (
        "KubeadmControlPlane",
        "{machineTemplate: {infrastructureRef: {apiVersion: x.io/v1beta1, name: a}},
          kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: {a: '1', b: '2'}}}}}",
        "{machineTemplate: {spec: {infrastructureRef: {apiGroup: x.io, name: a}}},
          kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: [{name: a, value: '1'}, {name: b, value: '2'}]}}}}",
    );
    let class = (
        "ClusterClass",
        "{controlPlane: {ref: {name: a}}, workers: {machineDeployments: [{class: w, template: {bootstrap: {ref: {name: b}}},
          machineHealthCheck: {unhealthyConditions: [{type: Ready, timeout: 60s}]}}]}}",
        "{controlPlane: {templateRef: {name: a}}, workers: {machineDeployments: [{class: w, bootstrap: {templateRef: {name: b}},
          healthCheck: {checks: {unhealthyNodeConditions: [{type: Ready, timeoutSeconds: 60}]}}}]}}",
    );
    for (kind, old, new) in [pool, control_plane, class] {
        let [old, new] = [("v1beta1", old), ("v1beta2", new)].map(|(version, spec)| {
            json!({"apiVersion": format!("cluster.x-k8s.io/{version}"), "kind": kind, "spec": yaml(spec)})
        });
        assert_eq!(
            converted(&old, "cluster.x-k8s.io/v1beta2").as_ref(),
            Some(&new)
        );
        assert_eq!(converted(&new, "cluster.x-k8s.io/v1beta1"), Some(old));
    }
}

/// Every field of a `v1beta1` spec, with a value of its type, must land where `v1beta2` has one.
#[test]
#[ignore = "needs ../shared"]
fn every_field_of_the_upstream_crds_is_converted() {
    fn example(schema: &Value) -> Value {
        let fields = schema["properties"].as_object();
        match (fields, schema["type"].as_str()) {
            (Some(fields), _) => {
                let field = |(name, schema): (&String, _)| (name.clone(), example(schema));
                Value::Object(fields.iter().map(field).collect())
            }
            (_, Some("array")) => json!([example(&schema["items"])]),
            (_, Some("object")) => json!({}),
            (_, Some("integer")) => json!(1),
            (_, Some("boolean")) => json!(true),
            _ => json!("1s"),
        }
    }
    fn strays(value: &Value, fitting: &Value, path: &str) -> Vec<String> {
        match (value, fitting) {
            // A reference to a template keeps fewer fields, which Git seldom has.
            (_, Value::Null) if path.contains("Ref.") => Vec::new(),
            (Value::Object(fields), Value::Object(_)) => (fields.iter())
                .flat_map(|(key, value)| strays(value, &fitting[key], &format!("{path}.{key}")))
                .collect(),
            (Value::Array(entries), Value::Array(_)) => (entries.iter())
                .flat_map(|entry| strays(entry, &fitting[0], path))
                .collect(),
            _ if std::mem::discriminant(value) == std::mem::discriminant(fitting) => Vec::new(),
            _ => vec![path.to_owned()],
        }
    }
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/crds/cluster-api");
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    let (mut found, mut kinds) = (Vec::new(), 0);
    for file in files.filter(|file| file.to_string_lossy().contains("x-k8s.io_")) {
        let text = std::fs::read_to_string(&file).unwrap();
        let crd = &crate::engine::model::yaml::value(&text).unwrap()["spec"];
        let (group, kind) = (crd["group"].as_str().unwrap(), &crd["names"]["kind"]);
        let spec = |name| {
            let mut versions = crd["versions"].as_array().unwrap().iter();
            let version = versions.find(|version| version["name"] == name).unwrap();
            example(&version["schema"]["openAPIV3Schema"]["properties"]["spec"])
        };
        if !group.starts_with("infrastructure") {
            let old = json!({"apiVersion": format!("{group}/v1beta1"), "kind": kind, "spec": spec("v1beta1")});
            let new = converted(&old, &format!("{group}/v1beta2")).unwrap();
            found.extend(strays(&new["spec"], &spec("v1beta2"), &kind.to_string()));
            let back = converted(&new, &format!("{group}/v1beta1")).unwrap();
            found.extend(strays(&back["spec"], &old["spec"], &format!("back {kind}")));
            kinds += 1;
        }
    }
    assert_eq!((kinds, found), (10, Vec::<String>::new()));
}
