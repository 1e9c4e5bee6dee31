//! The commands that give feedback before an apply.

mod check;
mod commits;
mod docs;
mod folders;
mod git;
mod live;
mod merging;
mod pace;
mod parity;
mod plans;
mod rotate;
mod snapshot;
mod status;
mod suggested;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// The flags that judge against `examples/state`, at the moment that it describes.
const EXAMPLE: [&str; 4] = ["--state", "examples/state", "--now", "2026-03-02T10:00:00Z"];

/// A shell in `folder`, with the built binary and kubectl on its path.
fn shell(script: &str, folder: &Path, kubeconfig: &Path) -> Command {
    let programs = [
        env!("CARGO_BIN_EXE_upgrade-guard").into(),
        tool("kubectl"),
        tool("kustomize"),
    ];
    let folders = programs
        .iter()
        .filter_map(|it| it.parent())
        .map(Path::to_owned);
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .current_dir(folder)
        .env("PATH", path);
    shell
        .env("KUBECONFIG", kubeconfig)
        .env_remove("KUBERNETES_SERVICE_HOST");
    shell.env("KUBECACHEDIR", kubeconfig.with_file_name("cache"));
    shell
}

/// The `results` that `check -o json` printed, whatever their verdicts.
#[track_caller]
fn results(output: Output) -> Vec<Value> {
    assert!(matches!(output.code, Some(0 | 1)), "{output:#?}");
    let printed: Value = serde_json::from_str(&output.stdout).unwrap();
    printed["results"].as_array().unwrap().clone()
}

fn rules(result: &Value) -> BTreeSet<String> {
    let findings = result["findings"].as_array().unwrap().iter();
    findings
        .map(|it| it["rule"].as_str().unwrap().to_owned())
        .collect()
}

/// Asserts exit 2 with one line of error and no output, and returns the line.
#[track_caller]
fn failure(output: Output) -> String {
    let shape = (
        output.code,
        output.stderr.lines().count(),
        output.stdout.as_str(),
    );
    assert_eq!(shape, (Some(2), 1, ""), "{output:#?}");
    output.stderr
}
