//! `check` on saved state: its outputs, its exit codes and its errors.

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{EXAMPLE, failure, results, rules};
use crate::support::*;

const SCALE: &str = "examples/edits/scale-pool.yaml";
const TANZU: &str = "examples/edits/move-template.yaml";

fn check(flags: &str) -> Command {
    let mut command = binary();
    command
        .arg("check")
        .args(EXAMPLE)
        .args(flags.split_whitespace());
    command
}

fn example(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn verdicts(flags: &str, manifests: &str) -> Vec<Value> {
    let results = results(check(&format!("-f - -o json {flags}")).run_with(manifests));
    results
        .iter()
        .map(|result| result["verdict"].clone())
        .collect()
}

#[test]
fn the_tanzu_edit_reports_the_resource_pool_and_nothing_else() {
    let results = results(check("-o json -f").arg(TANZU).run());
    let [finding] = results[0]["findings"].as_array().unwrap().as_slice() else {
        panic!("{results:#?}");
    };
    assert_eq!(finding["rule"], "immutable-change");
    assert_eq!(
        finding["fields"],
        json!(["spec.template.spec.resourcePool"])
    );
    assert_eq!(
        finding["locations"],
        json!([{"file": TANZU, "line": 19, "column": 7}])
    );
    let message = finding["message"].as_str().unwrap();
    assert!(message.contains("VSPHERE_RESOURCE_POOL"), "{message}");
    for other in ["storagePolicyName", "powerOffMode", "VSPHERE_TEMPLATE"] {
        assert!(!message.contains(other), "{message}");
    }
    assert_eq!(
        verdicts("", &example(TANZU).replace("west", "east")),
        ["allow"]
    );
}

#[test]
fn code_hosts_get_the_file_line_and_rule() {
    let scratch = Scratch::new();
    scratch.write("a, b.yaml", example(SCALE));
    let run = |format| {
        let mut command = binary();
        command
            .current_dir(scratch.path(""))
            .args(["check", "-f", ".", "-o", format]);
        let output = command
            .args(&EXAMPLE[2..])
            .arg("--state")
            .arg(repository(EXAMPLE[1]))
            .run();
        assert_eq!(output.code, Some(1), "{output:#?}");
        output.stdout
    };
    let github = run("github");
    let start = "::error file=a%2C b.yaml,line=9,col=3,title=pool-upgrading::[pool-upgrading] ";
    assert!(
        github.starts_with(start) && !github.contains("\n::") && !github.contains("\n  "),
        "{github}"
    );

    let sarif: Value = serde_json::from_str(&run("sarif")).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
    assert_eq!(result["level"], "error");
    let place = json!({"artifactLocation": {"uri": "a%2C%20b.yaml"}, "region": {"startLine": 9, "startColumn": 3}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);

    let braces = check("-f - -o sarif").run_with(&example(TANZU).replace("west", "a{0}"));
    assert!(braces.stdout.contains("/a{{0}}/"), "{braces:#?}");
}

#[test]
fn each_object_sees_the_ones_before_it_that_were_allowed() {
    let infra = |version: &str, replicas: u32| {
        let image = fixtures::release_image(version);
        format!(
            "---\napiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n\
             metadata: {{name: infra, namespace: clusters}}\n\
             spec: {{replicas: {replicas}, release: {{image: '{image}'}}}}\n"
        )
    };
    let scale = infra("4.15.33", 5);
    assert_eq!(
        verdicts("", &(infra("4.17.0", 2) + &scale)),
        ["deny", "allow"]
    );

    let control_plane = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\n\
        kind: KubeadmControlPlane\nmetadata: {name: prod}\nspec: {version: v1.34.1}\n";
    let (generation, scratch) = (Generation::V1beta2, Scratch::new());
    let settled = generation.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4"));
    let (state, pool) = (
        scratch.write("state.yaml", settled),
        generation.deployment("workers", "v1.33.4", "large"),
    );
    let judged = |manifests: String| {
        let mut command = binary();
        command
            .args(["check", "-f", "-", "-o", "json", "--state"])
            .arg(&state);
        results(command.run_with(&manifests))
    };
    assert_eq!(
        rules(&judged(pool.clone())[0]),
        ["missing-template".to_owned()].into()
    );
    let template = generation.template("large", "/dc0/host/b");
    assert_eq!(judged(format!("{pool}{template}"))[0]["verdict"], "allow");
    assert!(rules(&judged(format!("{control_plane}{pool}"))[1]).contains("cluster-upgrading"));
}

#[test]
fn the_policy_and_the_user_decide_the_exit_code() {
    let scratch = Scratch::new();
    let code = |spec: &str, flags: &str| {
        let policy = format!(
            "apiVersion: upgrade-guard.dev/v1alpha1\nkind: GuardPolicy\nmetadata: {{name: a}}\nspec: {spec}"
        );
        let policy = scratch.write("policy.yaml", policy);
        let [given, in_state] = ["--policy", "--state"].map(|flag| {
            check(flags)
                .args(["-f", SCALE, flag])
                .arg(&policy)
                .run()
                .code
        });
        assert_eq!(given, in_state);
        given.unwrap()
    };
    assert_eq!(code("{}", ""), 1);
    assert_eq!(code("{}", &format!("--as {CONTROLLER}")), 0);
    assert_eq!(code("{mode: warn}", ""), 0);
    assert_eq!(code("{mode: warn}", "--warnings-as-errors"), 1);
    assert_eq!(code("{mode: audit}", "--warnings-as-errors"), 0);
    let exempt = "{exempt: {groups: ['system:serviceaccounts:flux-system']}}";
    assert_eq!(
        (code(exempt, ""), code(exempt, &format!("--as {FLUX}"))),
        (1, 0)
    );
}

#[test]
fn other_kinds_are_counted_and_skipped() {
    let others = "{apiVersion: v1, kind: Node, metadata: {name: a}}\n---\n\
        {apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}";
    let output = check("-f - -o json").run_with(others);
    assert!(output.stderr.contains("kustomize build"), "{output:#?}");
    let summary = check("-f -").run_with(others).ok();
    assert!(
        summary.ends_with("2 skipped as not guarded: Kustomization and Node.\n"),
        "{summary}"
    );
    assert_eq!(output.json(), json!({"results": [], "skipped": 2}));
}

#[test]
fn what_cannot_be_judged_gets_one_line_and_exit_2() {
    let scale = example(SCALE);
    let cases = [
        ("-f absent.yaml", String::new(), "absent.yaml: No such file"),
        ("-f -", "# nothing\n".into(), "<stdin>: no objects found"),
        ("-f -", "a: [1\nb: 2".into(), "<stdin>:2:2: not valid YAML"),
        ("-f - --state -", scale.clone(), "can be read only once"),
        ("-f - -n other", scale.clone(), "<stdin>:6:3: the namespace is clusters, but -n says other"),
        ("-f -", scale.replace("name: workers", "name: 7"), "<stdin>:5:3: a name is text"),
        ("-f -", scale.replace("  name: workers\n", ""), "has no metadata.name"),
        (
            "-f examples/edits --policy -",
            "apiVersion: upgrade-guard.dev/v1alpha1\nkind: GuardPolicy\nspec:\n  rules: {typo: warn}".into(),
            "<stdin>:4:11: spec.rules.typo: unknown rule",
        ),
    ];
    for (flags, input, expected) in cases {
        let line = failure(check(flags).run_with(&input));
        assert!(line.contains(expected), "{line}");
    }
}

#[test]
fn a_manifest_without_its_namespace_does_not_pass_unremarked() {
    let manifest = example(SCALE).replace("  namespace: clusters\n", "");
    let output = check("-f -").run_with(&manifest);
    assert!(
        output
            .stderr
            .contains("judged as new; for NodePool clusters/workers, pass -n clusters"),
        "{output:#?}"
    );
    assert_eq!(verdicts("-n clusters", &manifest), ["deny"]);
}

#[test]
fn the_line_shown_holds_no_secret_and_no_escape() {
    let fields = "      customVMXKeys: {password: hunter2}\n      folder: 'a\u{202e}b'\n";
    let output = check("-f -").run_with(&(example(TANZU) + fields));
    assert!(output.stdout.contains("<stdin>:23:23\n"), "{output:#?}");
    assert!(output.stdout.contains("folder: 'a\\u202eb'"), "{output:#?}");
    assert!(
        !output.stdout.contains("hunter2") && !output.stdout.contains('\u{202e}'),
        "{output:#?}"
    );
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let mut completions = binary();
    completions.args(["completions", "bash"]);
    for (mut command, code) in [(check("-f examples/edits"), 1), (completions, 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(code), &b""[..])
        );
    }
}

#[test]
fn colour_needs_a_terminal_and_no_objection() {
    let has_colour = |no_color: &str| {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut command = check("-f");
        command
            .arg(SCALE)
            .env("TERM", "xterm")
            .env("NO_COLOR", no_color);
        command
            .stdout(terminal.slave.try_clone().unwrap())
            .status()
            .unwrap();
        let mut start = [0; 5];
        std::io::Read::read_exact(&mut std::fs::File::from(terminal.master), &mut start).unwrap();
        start != *b"deny:"
    };
    assert!(has_colour("") && !has_colour("1"));
    assert!(!check("-f").arg(SCALE).run().stdout.contains('\x1b'));
}

#[test]
fn it_runs_as_a_kubectl_plugin() {
    let scratch = Scratch::new();
    symlink(
        binary().get_program(),
        scratch.path("kubectl-upgrade_guard"),
    )
    .unwrap();
    let plugin = |words: &[&str]| {
        let mut kubectl = Command::new(tool("kubectl"));
        kubectl
            .current_dir(repository(""))
            .env("PATH", scratch.path(""))
            .env("KUBECONFIG", "/dev/null");
        kubectl.arg("upgrade-guard").args(words).run()
    };
    assert!(
        plugin(&["check", "--help"])
            .ok()
            .contains("Usage: kubectl upgrade-guard check")
    );
    assert_eq!(
        plugin(&[&["check", "-f", SCALE], &EXAMPLE[..]].concat()).code,
        Some(1)
    );
}

#[test]
fn a_manifest_that_cannot_be_judged_fails_the_check() {
    let (scratch, state) = (
        Scratch::new(),
        fixtures::hosted("4.15.33", "4.15.33", "4.15.14"),
    );
    let mut pool = objects(&state).pop().unwrap();
    pool["spec"]["replicas"] = "4".into();
    let output = binary()
        .args(["check", "-f", "-", "--state"])
        .arg(scratch.write("state.yaml", state))
        .run_with(&pool.to_string());
    assert_eq!(output.code, Some(2), "{output:#?}");
    assert!(
        output
            .stderr
            .contains("replica count is not a whole number")
    );
}
