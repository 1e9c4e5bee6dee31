//! The release folder, used with no checkout, and the other ways to get the command.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::pod::{self, Node};
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The long name of the node's image, so that a pod shows whether the release has used it.
const REPOSITORY: &str = "docker.io/library/upgrade-guard";

fn run_in(folder: &Path, program: impl AsRef<Path>, line: &str) -> Output {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).args(line.split(' ')).run()
}

/// Makes the folder, and checks that the binary in its archive plans the examples there.
fn make_release(scratch: &Scratch, binary: &str) -> PathBuf {
    let line = format!("release {REPOSITORY} linux-amd64={binary}");
    run_in(&scratch.path(""), repository("scripts/release"), &line).ok();
    let folder = scratch.path("release");
    let checked = run_in(&folder, "sha256sum", "--check SHA256SUMS").ok();
    assert_eq!(checked.lines().count(), 4, "{checked}");

    let name = format!("upgrade-guard-{VERSION}-linux-amd64");
    run_in(
        &scratch.path(""),
        "tar",
        &format!("-xzf release/{name}.tar.gz"),
    )
    .ok();
    let unpacked = scratch.path(&name);
    let line = "check -f examples/edits --state examples/state --now 2026-03-02T10:00:00Z";
    let plan = run_in(&unpacked, unpacked.join("upgrade-guard"), line);
    assert!(
        plan.code == Some(1) && plan.stdout.contains("[pool-upgrading]"),
        "{plan:#?}"
    );
    folder
}

#[test]
fn the_release_folder_names_its_image_and_each_mode() {
    let scratch = Scratch::new();
    let stripped = scratch.path("stripped");
    let line = format!("-o stripped {}", env!("CARGO_BIN_EXE_upgrade-guard"));
    run_in(&scratch.path(""), "strip", &line).ok();
    let folder = make_release(&scratch, stripped.to_str().unwrap());
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    let chart = run_in(
        &folder,
        tool("helm"),
        &format!("template upgrade-guard-{VERSION}.tgz"),
    )
    .ok();
    for (manifests, audits) in [
        (read("install-audit.yaml"), true),
        (read("install-enforce.yaml"), false),
        (chart, false),
    ] {
        assert!(manifests.contains(&format!("{REPOSITORY}:{VERSION}")));
        assert_eq!(manifests.contains("--mode=audit"), audits);
    }
    let again = format!("release {REPOSITORY} linux-amd64=stripped");
    let refusal = run_in(&scratch.path(""), repository("scripts/release"), &again);
    assert!(refusal.stderr.contains("is not empty"), "{refusal:#?}");
}

#[test]
#[ignore = "long, and needs Docker and the git history"]
fn long_the_static_release_installs_and_refuses_under_a_kubelet() {
    let binary = Command::new(repository("tests/node/static-binary"))
        .run()
        .ok();
    let (binary, scratch) = (binary.trim(), Scratch::new());
    let folder = make_release(&scratch, binary);
    let (node, cluster) = Node::start(binary, &[]);
    let image = format!("{REPOSITORY}:{VERSION}");

    let chart = folder.join(format!("upgrade-guard-{VERSION}.tgz"));
    pod::install_and_uninstall_chart(&node, &cluster, chart.to_str().unwrap(), &image);

    let install = |mode: &str| {
        let manifests = std::fs::read_to_string(folder.join(format!("install-{mode}.yaml")));
        cluster.apply("", &manifests.unwrap()).ok();
    };
    install("audit");
    pod::await_pods(&cluster, &image);
    eventually("a record of what audit mode lets through", || {
        pod::harmful_edit(&cluster).allowed();
        let log = cluster.kubectl("logs -n upgrade-guard -l app.kubernetes.io/name=upgrade-guard");
        log.when(|log| log.stdout.contains(r#""verdict":"deny","mode":"audit""#))
    });
    install("enforce");
    pod::await_refusal(&cluster);

    assert_names_resolve(&node, &cluster, &scratch);
    drop(node);
    pod::update_from_previous_release(binary);
}

/// A static glibc can load no resolver from the empty image. Docker's DNS knows the node's name.
fn assert_names_resolve(node: &Node, cluster: &Kubectl, scratch: &Scratch) {
    let name = node.name();
    let mut config = cluster.kubectl("config view --raw -o json").json();
    let by_name =
        json!({"server": format!("https://{name}:6443"), "tls-server-name": "kubernetes"});
    json_patch::merge(&mut config["clusters"][0]["cluster"], &by_name);
    let config = scratch.write("by-name.kubeconfig", config.to_string());
    let line = format!(
        "run --rm --network {name} --volume {}:/kubeconfig:ro {name}:{VERSION} version --kubeconfig /kubeconfig",
        config.display()
    );
    let printed = run_in(&scratch.path(""), "docker", &line).ok();
    assert!(
        printed.contains(&format!("Installed: {VERSION}")),
        "{printed}"
    );
}

#[test]
#[ignore = "long, and needs the git history"]
fn long_cargo_installs_it_from_a_package_and_from_a_git_url() {
    let (scratch, target) = (Scratch::new(), env!("CARGO_TARGET_TMPDIR"));
    let cargo = |line: &str| {
        run_in(
            &repository(""),
            env!("CARGO"),
            &format!("{line} --locked --target-dir {target}"),
        )
        .ok()
    };
    cargo("package --no-verify --allow-dirty");
    let unpack = format!("-xzf {target}/package/upgrade-guard-{VERSION}.crate");
    run_in(&scratch.path(""), "tar", &unpack).ok();
    let (package, root) = (
        scratch.path(&format!("upgrade-guard-{VERSION}")),
        scratch.path("root"),
    );
    for source in [
        format!("--path {}", package.display()),
        format!("--git file://{} upgrade-guard", repository("").display()),
    ] {
        cargo(&format!(
            "install --debug --force --root {} {source}",
            root.display()
        ));
        let printed = run_in(&root, root.join("bin/upgrade-guard"), "--version").ok();
        assert_eq!(printed.trim(), format!("upgrade-guard {VERSION}"));
    }
}
