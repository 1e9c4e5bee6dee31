//! The order of imports. The engine does no I/O, and names no kind.

use std::path::Path;

use regex::Regex;

use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;

/// A folder imports only from those before it, so there can be no circle.
const ORDER: &[&str] = &[
    "engine/model",
    "engine/profile",
    "engine/schema",
    "engine/topology",
    "engine/facts",
    "engine/change",
    "engine/apply",
    "engine/policy",
    "engine/fleet",
    "engine/rollout",
    "engine/plan",
    "engine/findings",
    "engine/rules",
    "engine/decide",
    "engine/preflight",
    "adapters",
    "files",
    "client",
    "load",
    "holds",
    "install",
    "records",
    "webhook",
    "cli",
];

/// Each file's path below `src`, and its code without tests or comments.
fn sources() -> Vec<(String, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&src) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&src).unwrap().to_string_lossy();
        let is_test = name.contains("tests/") || name.ends_with("tests.rs");
        if name.ends_with(".rs") && name.contains('/') && name != "engine/mod.rs" && !is_test {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .lines();
            let code: Vec<_> = code.filter(|line| !line.trim().starts_with("//")).collect();
            sources.push((name.into_owned(), code.join("\n")));
        }
    }
    assert!(sources.len() > 100, "the source has moved");
    sources
}

fn rank(path: &str) -> usize {
    let is_in = |folder: &&str| format!("{path}/").starts_with(&format!("{folder}/"));
    let found = ORDER.iter().position(is_in);
    found.unwrap_or_else(|| {
        panic!("{path} is in no folder of ORDER: add it, or import one folder a line")
    })
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let import = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*(?:\w+|\{))").unwrap();
    let mut wrong = Vec::new();
    for (file, code) in sources() {
        for found in import.captures_iter(&code) {
            let mut steps: Vec<_> = file.trim_end_matches("/mod.rs").split('/').collect();
            let up = found[1].matches("super").count();
            steps.truncate(if up == 0 { 0 } else { steps.len() - up });
            steps.extend(found[2].split("::"));
            if rank(&steps.join("/")) > rank(&file) {
                wrong.push(format!("{file} imports {}", &found[0]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_engine_is_free_of_io() {
    let io = Regex::new(
        r"std::(fs|io|net|env|process|thread)|::now\(\)|tokio|kube::|axum|tracing|println!|async ",
    )
    .unwrap();
    let is_pure = |file: &str| rank(file) <= rank("adapters");
    for (file, code) in sources().iter().filter(|(file, _)| is_pure(file)) {
        assert_eq!(io.find(code).map(|found| found.as_str()), None, "in {file}");
    }
}

#[test]
fn rules_know_roles_and_never_kinds() {
    let kinds = PolicySet::defaults().profiles().kinds().iter();
    let names: Vec<_> = kinds
        // OpenShift has a config object of this name, but the rules mean Kubernetes' own.
        .filter(|kind| kind.role != Role::Evidence && kind.kind != "Node")
        .flat_map(|kind| [format!("\"{}\"", kind.kind), format!("\"{}\"", kind.group)])
        .collect();
    let deciding = rank("engine/change")..=rank("engine/decide");
    for (file, code) in sources()
        .iter()
        .filter(|source| deciding.contains(&rank(&source.0)))
    {
        assert_eq!(
            names.iter().find(|name| code.contains(*name)),
            None,
            "in {file}"
        );
    }
}
