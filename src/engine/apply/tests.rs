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
