//! `upgrade-guard manifests`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const OWN_KIND: &str = r#"
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: widgets}
spec:
  profiles:
    - name: widgets
      controllers: ["widget's controller"]
      kinds:
        - {group: example.com, kind: Widget, role: pool, scale: true, edits: {version: spec.version}}
"#;

#[test]
fn the_committed_manifests_follow_from_the_profiles() {
    let committed = std::fs::read_to_string(repository("manifests/chart/common/generated.yaml"));
    let current = binary().arg("manifests").run().ok();
    assert!(committed.unwrap() == current, "run scripts/generate");
}

#[test]
fn no_entry_can_stop_the_cluster_that_the_guard_runs_in() {
    let generated = objects(&binary().arg("manifests").run().ok());
    let webhooks = generated
        .iter()
        .filter_map(|object| object["webhooks"].as_array());
    // That entry also sees the deletion of Namespaces and CRDs, and fails open.
    let is_for_deletions = |entry: &Value| {
        entry["name"] == "deletion.upgrade-guard.dev" && entry["failurePolicy"] == "Ignore"
    };
    let entries = webhooks.flatten().filter(|entry| !is_for_deletions(entry));
    let rules = entries.flat_map(|entry| entry["rules"].as_array().unwrap());
    let mut count = 0;
    for rule in rules {
        let group = rule["apiGroups"][0].as_str().unwrap();
        assert!(group.contains('.') && !group.ends_with(".k8s.io"), "{rule}");
        let resources = rule["resources"].to_string();
        assert!(
            !resources.contains("/status") && !resources.contains("/*"),
            "{rule}"
        );
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn a_policy_s_own_kind_reaches_the_chart_and_the_api_server_takes_it() {
    let scratch = Scratch::new();
    let mut manifests = binary();
    manifests
        .args(["manifests", "--policy"])
        .arg(scratch.write("policy.yaml", OWN_KIND));
    let generated = scratch.write("generated.yaml", manifests.run().ok());
    let mut helm = Command::new(tool("helm"));
    helm.args([
        "template",
        "--set-file",
        &format!("generated={}", generated.display()),
    ]);
    let rendered = objects(&helm.arg(repository("manifests/chart")).run().ok());
    let named = |kind: &str, name: &str| {
        let mut all = rendered.iter();
        all.find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
            .unwrap()
    };
    let own = |rules: &Value, key: &str| -> Value {
        let rules = rules.as_array().unwrap().iter();
        let own = rules.filter(|rule| rule["apiGroups"] == json!(["example.com"]));
        own.map(|rule| json!([rule["resources"][0], rule[key]]))
            .collect()
    };

    let role = named("ClusterRole", "upgrade-guard-kinds");
    assert_eq!(
        own(&role["rules"], "verbs"),
        json!([["widgets", ["get", "list", "watch"]]])
    );
    let registration = named("ValidatingWebhookConfiguration", "upgrade-guard");
    let rules = |entry: usize| own(&registration["webhooks"][entry]["rules"], "operations");
    assert_eq!(rules(0), json!([["widgets", ["UPDATE"]]]));
    assert_eq!(
        rules(1),
        json!([
            ["widgets", ["UPDATE"]],
            ["widgets/scale", ["UPDATE"]],
            ["widgets", ["CREATE"]]
        ])
    );

    // The API server compiles every condition, the one with the awkward name too.
    assert!(registration.to_string().contains("s controller"));
    let cluster = Cluster::shared();
    let path = format!(
        "{}?fieldManager=test&force=true&dryRun=All",
        cluster.path(registration)
    );
    cluster.request("APPLY", &path, registration).ok();
}

#[test]
fn a_broken_policy_prints_no_manifest() {
    let scratch = Scratch::new();
    let policy = scratch.write("policy.yaml", OWN_KIND.replace("example.com", "apps"));
    let output = binary().args(["manifests", "--policy"]).arg(policy).run();
    assert_eq!((output.code, output.stdout.as_str()), (Some(2), ""));
    assert!(output.stderr.contains("kinds[0].group"), "{output:#?}");
}
