//! The core does no I/O, knows no edge, and names no kind.

use std::path::{Path, PathBuf};

use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        .collect()
}

fn without_tests(path: &Path) -> String {
    std::fs::read_to_string(path)
        .unwrap()
        .split("#[cfg(test)]")
        .next()
        .unwrap()
        .into()
}

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

#[test]
fn the_core_is_free_of_io_and_of_the_edges() {
    let forbidden = [
        "edges::",
        "std::fs",
        "std::io",
        "std::net",
        "std::env",
        "std::process",
        "std::thread",
        "::now()",
        "tokio",
        "kube::",
        "axum",
        "tracing",
        "println!",
        "async ",
    ];
    let is_core = |path: &PathBuf| {
        path.starts_with(src().join("engine"))
            && !["tests"]
                .iter()
                .any(|folder| path.starts_with(src().join(folder)))
            && !path.ends_with("tests.rs")
    };
    let core: Vec<_> = sources(&src()).into_iter().filter(is_core).collect();
    assert!(core.len() > 40, "the core has moved");
    for path in core {
        let code = without_tests(&path);
        assert_eq!(
            forbidden.iter().find(|word| code.contains(*word)),
            None,
            "in {}",
            path.display()
        );
    }
}

#[test]
fn rules_know_roles_and_never_kinds() {
    let kinds = PolicySet::defaults()
        .profiles()
        .kinds()
        .iter()
        .filter(|kind| kind.role != Role::Evidence);
    let names: Vec<_> = kinds
        .flat_map(|kind| [format!("\"{}\"", kind.kind), format!("\"{}\"", kind.group)])
        .collect();
    for path in [
        "engine/rules",
        "engine/decide",
        "engine/change",
        "engine/fleet",
    ]
    .iter()
    .flat_map(|folder| sources(&src().join(folder)))
    {
        let code = without_tests(&path);
        assert_eq!(
            names.iter().find(|name| code.contains(*name)),
            None,
            "in {}",
            path.display()
        );
    }
}
