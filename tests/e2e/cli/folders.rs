//! `check` on folders as people keep them, and on what must never pass for allowed.

use serde_json::{Value, json};

use super::{EXAMPLE, failure, results, rules, shell};
use crate::support::*;

const POOL: &str = "apiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n\
    metadata:\n  name: workers\n  namespace: clusters\nspec:\n  replicas: 3\n";

/// Runs `check` in `scratch`, against the example state.
fn check(scratch: &Scratch, flags: &str) -> Output {
    let state = repository(EXAMPLE[1]);
    let (state, now) = (state.display(), EXAMPLE[3]);
    let line = format!("upgrade-guard check --state '{state}' --now {now} {flags}");
    shell(&line, &scratch.path(""), &scratch.path("kubeconfig")).run()
}

fn idle_pool() -> String {
    POOL.replace("workers", "infra")
}

#[test]
fn files_that_are_no_manifests_are_skipped_counted_and_listed() {
    let scratch = Scratch::new();
    let others = [
        (
            "chart/Chart.yaml",
            "apiVersion: v2\nname: pools\n".to_owned(),
        ),
        (
            "chart/templates/pool.yaml",
            POOL.replace("workers", "'{{ .Release.Name }}'"),
        ),
        (
            "chart/values.yaml",
            "ref:\n  apiVersion: cluster.x-k8s.io/v1beta2\n  kind: Cluster\n".into(),
        ),
        ("jinja.yaml", POOL.replace(": 3", ": {{ count }}")),
        (
            "patch.json",
            json!([{"op": "add", "path": "/a", "value": objects(POOL)[0]}]).to_string(),
        ),
        ("renovate.json", "// comment\n{\"extends\": []}".into()),
        (
            "secret.yaml",
            "apiVersion: ENC[a]\nkind: ENC[b]\nsops:\n  mac: ENC[c]\n".into(),
        ),
        (
            "unguarded.yaml",
            "apiVersion: v1\nkind: ConfigMap\ndata: a: b\n".into(),
        ),
        (
            "ytt.yaml",
            format!("#@ load(\"@ytt:data\", \"data\")\n{POOL}"),
        ),
        ("z-words.yaml", "ok: Done\nerror: Try again\n".into()),
        ("zip.json", "PK\0\0".into()),
    ];
    for (name, text) in &others {
        scratch.write(&format!("repo/{name}"), text);
    }
    scratch.write("repo/empty.yaml", "");
    scratch.write("repo/pool.yaml", POOL.replace(": 3", ": 4"));

    let output = check(&scratch, "-f repo");
    let summary = "1 object judged: 1 denied, 0 with warnings, 0 allowed.\n11 files skipped as not \
        plain manifests, 3 of them with guarded kinds that were not judged. --list-skipped says why.\n";
    assert!(
        output.code == Some(1) && output.stdout.ends_with(summary),
        "{output:#?}"
    );
    assert!(
        output.stderr.contains("pool.yaml: this is a Helm template"),
        "{output:#?}"
    );
    let comment = check(&scratch, "-f repo -o markdown").stdout;
    assert_eq!(comment.matches("Not judged").count(), 3, "{comment}");
    let listed = check(&scratch, "-f repo --list-skipped").stdout;
    let printed: Value = serde_json::from_str(&check(&scratch, "-f repo -o json").stdout).unwrap();
    for (index, (name, _)) in others.iter().enumerate() {
        assert!(
            listed.contains(&format!("skipped repo/{name}:")),
            "{listed}"
        );
        assert_eq!(
            printed["skippedFiles"][index]["file"],
            format!("repo/{name}")
        );
    }

    for (path, cause) in [
        ("chart/Chart.yaml", "this object has no kind"),
        ("secret.yaml", "encrypted with SOPS"),
        ("chart", "no objects found (3 skipped"),
    ] {
        let line = failure(check(&scratch, &format!("-f repo/{path}")));
        assert!(line.contains(cause), "{line}");
    }
    scratch.write("repo/chart/map.yaml", "{apiVersion: v1, kind: ConfigMap}");
    assert!(failure(check(&scratch, "-f repo/chart")).contains("helm template"));
}

#[test]
fn a_broken_guarded_manifest_is_an_error_and_the_rest_is_still_judged() {
    let scratch = Scratch::new();
    scratch.write("repo/good.yaml", POOL.replace(": 3", ": 4"));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects(POOL)}).to_string();
    for broken in [
        POOL.replace("  replicas", "\treplicas: 1\n  replicas"),
        POOL.replace("kind:", "knd:"),
        POOL.replace("NodePool", "Nodepool."),
        POOL.replace("NodePool", "ＮodePool"),
        POOL.replace("/v1beta1", ""),
        POOL.replace("apiVersion:", "apiversion:"),
        POOL.replace("name: workers", "name: Workers"),
        format!("{POOL}  template: '{{{{ .builtin }}}}'\n   indented: 1\n"),
        list[..list.len() - 1].to_owned(),
    ] {
        scratch.write("repo/bad.yaml", &broken);
        let output = check(&scratch, "-f repo");
        assert!(
            output.code == Some(2)
                && output.stderr.starts_with("error: repo/bad.yaml:")
                && output.stdout.contains("[pool-upgrading]")
                && output.stdout.contains("1 more could not be judged"),
            "{broken}\n{output:#?}"
        );
    }
}

#[test]
fn a_variable_counts_only_where_a_name_a_count_or_a_version_belongs() {
    let scratch = Scratch::new();
    let deployment = Generation::V1beta2.deployment("general", "${KUBERNETES_VERSION}", "large");
    for (manifest, named) in [
        (
            POOL.replace("workers", "${CLUSTER_NAME}-md"),
            "a.yaml:4:3: ${CLUSTER_NAME} in metadata.name",
        ),
        (
            POOL.replace(": 3", ": ${COUNT:=3}"),
            "a.yaml:7:3: ${COUNT:=3} in spec.replicas",
        ),
        (
            format!("{POOL}  config:\n  - name: a\n  clusterName: ${{A}}\n"),
            "${A} in spec.clusterName",
        ),
        (
            deployment.replace("${KUBERNETES_VERSION}", "'${V}'"),
            "${V} in spec.template.spec.version",
        ),
    ] {
        scratch.write("a.yaml", manifest);
        for flags in ["-f a.yaml", "-f .", "--delete a.yaml"] {
            let line = failure(check(&scratch, flags));
            assert!(
                line.contains(named) && line.contains("flux envsubst"),
                "{line}"
            );
        }
    }
    let boots = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\n\
        metadata: {name: new}\nspec:\n  kubeadmConfigSpec:\n    preKubeadmCommands: ['echo ${HOME}']\n    \
        files: [{path: /a, content: 'v=${VERSION}'}]\n    \
        joinConfiguration: {nodeRegistration: {name: '${COREOS_EC2_HOSTNAME}'}}\n";
    scratch.write("a.yaml", boots);
    check(&scratch, "-f a.yaml").ok();
}

#[test]
fn an_overlay_is_built_with_k_and_its_patches_are_never_judged_alone() {
    let scratch = Scratch::new();
    scratch.write("repo/base/pool.yaml", POOL);
    scratch.write("repo/base/kustomization.yaml", "resources: [pool.yaml]");
    scratch.write("repo/prod/more.yaml", POOL.replace(": 3", ": 9"));
    scratch.write(
        "repo/prod/kustomization.yaml",
        "{resources: [../base], patches: [{path: more.yaml}]}",
    );
    let unbuilt = check(&scratch, "-f repo");
    assert!(
        unbuilt.succeeded() && unbuilt.stderr.contains("pass -k repo/prod"),
        "{unbuilt:#?}"
    );
    assert_eq!(
        check(&scratch, "-f repo --warnings-as-errors").code,
        Some(1)
    );
    assert!(check(&scratch, "-f repo/base").stderr.is_empty());
    assert!(rules(&results(check(&scratch, "-k repo/prod -o json"))[0]).contains("pool-upgrading"));
    assert!(
        check(&scratch, "-k repo/prod -o github")
            .stdout
            .starts_with("::error file=repo/prod/kustomization.yaml,line=1,")
    );
    assert!(failure(check(&scratch, "-k repo")).contains("`kustomize build repo` failed"));

    scratch.write("broken/kustomization.yaml", "patches:\n\t- path: more.yaml");
    scratch.write("broken/more.yaml", POOL);
    assert!(
        check(&scratch, "-f broken")
            .stderr
            .contains("pass -k broken")
    );

    let only = |program: Option<&str>| {
        let mut command = binary();
        let folder = Scratch::new();
        if let Some(name) = program {
            std::os::unix::fs::symlink(tool(name), folder.path(name)).unwrap();
        }
        command
            .env("PATH", folder.path(""))
            .arg("check")
            .args(EXAMPLE);
        command.arg("-k").arg(scratch.path("repo/prod")).run()
    };
    assert_eq!(only(Some("kubectl")).code, Some(1));
    assert!(failure(only(None)).contains("needs kustomize or kubectl"));
}

#[test]
fn deletions_are_judged_after_the_rest_of_the_commit() {
    let (scratch, generation) = (Scratch::new(), Generation::V1beta2);
    let upgrading = generation.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.8"));
    let state = scratch.write("state.yaml", upgrading);
    let template = scratch.write(
        "template.yaml",
        generation.template("small", "/dc0/host/a/Resources"),
    );
    let cluster = scratch.write("cluster.yaml", generation.cluster());
    let absent = scratch.write("absent.yaml", generation.template("absent", "/dc0/host/a"));
    let verdicts = |flags: &[(&str, &std::path::PathBuf)]| -> Vec<String> {
        let mut command = binary();
        command.args(["check", "-o", "json", "--state"]).arg(&state);
        for (flag, path) in flags {
            command.arg(flag).arg(path);
        }
        let word = |result: &Value| {
            format!("{} {}", result["object"]["name"], result["verdict"]).replace('"', "")
        };
        results(command.run()).iter().map(word).collect()
    };
    assert_eq!(verdicts(&[("--delete", &template)]), ["small deny"]);
    assert_eq!(
        verdicts(&[("--delete", &template), ("--delete", &cluster)]),
        ["prod warn", "small allow"]
    );
    assert_eq!(
        verdicts(&[("--delete", &template), ("-f", &template)]),
        ["small allow"]
    );
    assert_eq!(verdicts(&[("--delete", &absent)]), [""; 0]);
    let nothing_removed = scratch.write("removed/README.md", "").with_file_name("");
    assert_eq!(
        verdicts(&[("--delete", &nothing_removed), ("-f", &template)]),
        ["small allow"]
    );
}

#[test]
fn an_invalid_policy_is_refused_whatever_the_mode() {
    let scratch = Scratch::new();
    let policy = |spec: &str| {
        format!(
            "apiVersion: upgrade-guard.dev/v1alpha1\nkind: GuardPolicy\nmetadata: {{name: a}}\nspec:\n  {spec}\n"
        )
    };
    scratch.write("audit.yaml", policy("mode: audit"));
    scratch.write("typo.yaml", policy("rules: {typo: warn}"));
    assert_eq!(
        results(check(&scratch, "-f audit.yaml -o json"))[0]["verdict"],
        "allow"
    );
    let output = check(&scratch, "-f typo.yaml --policy audit.yaml");
    let expected = "deny: [invalid-policy] GuardPolicy a is invalid: spec.rules.typo: unknown rule";
    assert!(
        output.code == Some(1)
            && output.stdout.starts_with(expected)
            && output.stdout.contains("typo.yaml:5:11"),
        "{output:#?}"
    );
}

#[test]
fn an_error_that_was_saved_as_the_state_is_no_empty_cluster() {
    let scratch = Scratch::new();
    scratch.write("pool.yaml", idle_pool());
    let status = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "message": "nodepools is forbidden"});
    let mut on_empty = binary();
    on_empty.args(["check", "-f", "examples/edits", "--state", "-"]);
    let warning = on_empty.run_with("{kind: List, items: []}").stderr;
    assert!(warning.contains("the state is an empty List"), "{warning}");
    let kubectl = "Error from server (Forbidden): nodepools is forbidden: User \"a\" cannot list\n";
    let with_list = format!("apiVersion: v1\nitems: []\nkind: List\n{kubectl}");
    for saved in [status.to_string(), kubectl.into(), with_list] {
        scratch.write("saved/dump.yaml", saved);
        for state in ["saved", "saved/dump.yaml"] {
            let line = failure(check(&scratch, &format!("-f pool.yaml --state {state}")));
            assert!(
                line.contains("saved in place of objects")
                    && line.contains("nodepools is forbidden"),
                "{line}"
            );
        }
    }
}

#[test]
fn a_checkout_as_the_state_serves_for_fixed_fields_and_says_what_it_cannot() {
    let (scratch, generation) = (Scratch::new(), Generation::V1beta2);
    scratch.write("git/pool.yaml", POOL);
    scratch.write("git/values.yaml", "replicas: 3");
    scratch.write(
        "git/template.yaml",
        generation.template("small", "/dc0/host/a"),
    );
    let run = |manifest: &str| {
        let mut command = binary();
        command
            .args(["check", "-f", "-", "--state"])
            .arg(scratch.path("git"));
        command.run_with(manifest)
    };
    let scaled = run(&POOL.replace(": 3", ": 4"));
    assert!(
        scaled.succeeded() && scaled.stderr.contains("upgrades could not be judged"),
        "{scaled:#?}"
    );
    assert_eq!(
        run(&generation.template("small", "/dc0/host/b")).code,
        Some(1)
    );
    scratch.write("pool.yaml", idle_pool());
    assert_eq!(check(&scratch, "-f pool.yaml").stderr, "");
}

#[test]
fn must_gather_folders_and_joined_dumps_serve_as_the_state() {
    let scratch = Scratch::new();
    let stored = fixtures::hosted("4.15.33", "4.15.33", "4.15.14");
    let [cluster, pool] = <[Value; 2]>::try_from(objects(&stored)).unwrap();
    let yaml = |value: &Value| serde_saphyr::to_string(value).unwrap();
    let typed = json!({"apiVersion": cluster["apiVersion"], "kind": "HostedClusterList", "items": [cluster]});
    for (name, text) in [
        (
            "namespaces/default/hypershift.openshift.io/hostedclusters.yaml",
            format!("---\n{}", yaml(&typed)),
        ),
        (
            "namespaces/default/hypershift.openshift.io/nodepools/workers.yaml",
            yaml(&pool),
        ),
        (
            "namespaces/default/core/pods.yaml",
            "apiVersion: v1\nitems: null\nkind: PodList\n".into(),
        ),
        (
            "etcd_info/endpoint_health.json",
            r#"[{"endpoint": "a", "health": true}]"#.into(),
        ),
        (
            "monitoring/prometheus/rules.json",
            r#"{"status": "success"}"#.into(),
        ),
        ("monitoring/alertmanager/status.json", String::new()),
    ] {
        scratch.write(&format!("must-gather/quay-io-image/{name}"), text);
    }
    scratch.write(
        "must-gather/timestamp",
        "2026-03-02 08:00:00.1234 +0100 CET m=+0.07\n",
    );
    scratch.write("joined.yaml", yaml(&pool) + &yaml(&cluster));
    let run = |state: &str| {
        let mut command = binary();
        command
            .args(["check", "-f", "-", "--state"])
            .arg(scratch.path(state));
        let scaled = POOL
            .replace("  namespace: clusters\n", "")
            .replace(": 3", ": 4");
        let output = command.args(&EXAMPLE[2..]).run_with(&scaled);
        assert!(
            output.stdout.starts_with("deny: [pool-upgrading]"),
            "{output:#?}"
        );
        output.stderr
    };
    assert!(
        run("must-gather").contains("taken 2h59m ago, at 2026-03-02T07:00:00Z, from must-gather")
    );
    assert_eq!(run("joined.yaml"), "");
}

#[test]
fn an_object_in_two_files_does_not_pass_unremarked() {
    let scratch = Scratch::new();
    scratch.write("repo/a.yaml", idle_pool());
    scratch.write("repo/b.yaml", idle_pool());
    let warning = check(&scratch, "-f repo").stderr;
    assert!(
        warning.contains("NodePool clusters/infra in repo/a.yaml and repo/b.yaml"),
        "{warning}"
    );
}
