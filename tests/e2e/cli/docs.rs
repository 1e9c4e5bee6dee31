//! The commands in the documentation do what it says.

use std::fs;
use std::path::Path;

use super::shell;
use crate::support::*;

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// A line of `...` stands for any lines.
fn fits(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=printed.len()).any(|at| fits(rest, &printed[at..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

#[test]
fn transcripts_on_the_examples_are_true() {
    let folders = ["", "docs", "examples"].map(|it| fs::read_dir(repository(it)).unwrap());
    let files = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    // Some of the commands write files, which must not land in the checkout.
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(repository("examples"), scratch.path("examples")).unwrap();
    let mut compared = 0;
    for file in files.filter(|it| it.extension() == Some("md".as_ref())) {
        let page = fs::read_to_string(&file).unwrap().replace("\\\n", "");
        let with_cargo_run = |command: &str| match command.strip_prefix("cargo run") {
            Some(rest) => format!("upgrade-guard {}", rest.split_once("-- ").unwrap().1),
            None => command.to_owned(),
        };
        let run = |command: &str| {
            let script = format!("exec 2>&1; {}", with_cargo_run(command));
            shell(&script, &scratch.path(""), Path::new("/dev/null")).run()
        };
        let is_offline = |command: &str| {
            ["--state examples/", "--base examples/", "guard explain"]
                .iter()
                .any(|words| command.contains(words))
        };
        for block in blocks(&page, "console") {
            for transcript in format!("\n{block}").split("\n$ ").skip(1) {
                let lines: Vec<_> = transcript.trim_end().lines().collect();
                if is_offline(lines[0]) {
                    let printed = run(lines[0]).stdout;
                    let is_true =
                        fits(&lines[1..], &printed.trim_end().lines().collect::<Vec<_>>());
                    assert!(
                        is_true,
                        "{}: `{}` now prints:\n{printed}",
                        file.display(),
                        lines[0]
                    );
                    compared += 1;
                }
            }
        }
        for line in blocks(&page, "sh")
            .into_iter()
            .flat_map(str::lines)
            .filter(|it| is_offline(it))
        {
            let output = run(line);
            assert!(
                matches!(output.code, Some(0 | 1)),
                "{}: {output:#?}",
                file.display()
            );
        }
    }
    assert!(compared >= 4, "only {compared} transcripts were found");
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
    let others = ["docs/status.md", "docs/saved-state.md"].map(repository);
    let pages = page.clone() + &others.map(|it| fs::read_to_string(it).unwrap()).concat();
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
