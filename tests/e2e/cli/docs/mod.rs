//! The commands in the documentation do what it says, and its links lead somewhere.

mod links;
mod transcripts;

use std::fs;
use std::path::{Path, PathBuf};

use super::shell;
use crate::support::*;

/// Every Markdown file that is written for users or contributors, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    ["", "docs", "examples", "certs"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(repository(folder)).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|file| file.extension() == Some("md".as_ref()))
        .map(|file| (file.clone(), fs::read_to_string(file).unwrap()))
        .collect()
}

/// The language and the text of each fenced block.
fn fenced(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').unwrap())
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    fenced(page)
        .filter_map(|(written_in, block)| (written_in == language).then_some(block))
        .collect()
}

#[test]
fn the_policies_in_the_manual_are_valid() {
    let (scratch, mut validated) = (Scratch::new(), 0);
    for (file, page) in pages() {
        for block in blocks(&page, "yaml") {
            if block.contains("kind: GuardPolicy") {
                let (mut check, policy) = (binary(), scratch.write("policy.yaml", block));
                check.args(["check", "-f"]).arg(&policy);
                let output = check.arg("--state").arg(&policy).run();
                assert!(output.succeeded(), "{}: {output:#?}", file.display());
                validated += 1;
            }
        }
    }
    assert!(validated > 0);
}

#[test]
fn the_commands_and_the_account_for_pull_requests_run_on_a_cluster() {
    let (cluster, scratch) = (Cluster::builder().start(), Scratch::new());
    let page = fs::read_to_string(repository("docs/check.md")).unwrap();
    let account = fs::read_to_string(repository("examples/ci/account.yaml")).unwrap();
    let (ns, generation) = (cluster.namespace("edge"), cluster.generation);
    ns.load(&generation.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4")));
    scratch.write(
        "kustomization.yaml",
        "{namespace: edge, resources: [clusters/workers.yaml]}",
    );
    let ask_for = |version| {
        let pool = generation.deployment("workers, namespace: edge", version, "small");
        let pool = pool.replace("name: workers, namespace: edge}}", "name: workers}}");
        scratch.write("clusters/workers.yaml", pool);
    };
    ask_for("v1.33.4");
    scratch.write(
        "template.yaml",
        generation.template("small, namespace: edge", "/dc0/host/b"),
    );
    let pages = page + &fs::read_to_string(repository("docs/status.md")).unwrap();
    for block in blocks(&pages, "sh") {
        let mut shell = shell(
            &format!("set -e\n{block}"),
            &scratch.path(""),
            &cluster.kubeconfig,
        );
        shell.env("HOME", scratch.path("")).run().ok();
    }

    cluster.namespace("ci").apply("", &account).ok();
    let kubeconfig = cluster.kubeconfig_of("ci", "pull-requests");
    let commit =
        "git add -A clusters && git -c user.name=a -c user.email=a@example.com commit -qm a";
    let check = format!("upgrade-guard check -f clusters --base-ref HEAD --as {FLUX} -o markdown");
    let job = || {
        let output = shell(&check, &scratch.path(""), &kubeconfig).run();
        (output.code, output.stdout + &output.stderr)
    };
    let template = generation.template("small, namespace: edge", "/dc0/host/a/Resources");
    let template = scratch.write("clusters/template.yaml", template);
    let mut start = shell(
        &format!("git init -q && {commit}"),
        &scratch.path(""),
        Path::new("/dev/null"),
    );
    start.env("HOME", scratch.path("")).run().ok();

    // A person would be refused this. The GitOps account may be one minor ahead.
    ask_for("v1.34.1");
    let plan = eventually("the role", || match job() {
        (Some(0), plan) if !plan.contains("cannot list") => Ok(plan),
        other => Err(other),
    });
    assert!(
        plan.starts_with("### ") && plan.contains("#### Warnings") && !plan.contains("Git alone"),
        "{plan}"
    );
    let rotated = "edge/workers differs in spec.template.spec.infrastructureRef.name";
    assert!(
        !plan.contains("deleted") && plan.contains(rotated),
        "{plan}"
    );

    ask_for("v1.35.0");
    fs::remove_file(template).unwrap();
    let (code, plan) = job();
    assert!(
        code == Some(1) && plan.contains("[version-skew]") && plan.contains("(1 deleted)"),
        "{plan}"
    );
}
