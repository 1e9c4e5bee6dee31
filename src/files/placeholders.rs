//! A `${VARIABLE}` that clusterctl or Flux was meant to replace.
//!
//! It counts only where a name, a count or a version belongs. Elsewhere it may be meant for a shell.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

const NAMES: [&str; 3] = ["name", "namespace", "class"];
const COUNTS_AND_VERSIONS: [&str; 6] = [
    "replicas", "count", "minsize", "maxsize", "version", "image",
];
/// Below these, a name is a node's or an argument's, which the machine fills in as it boots.
const BOOTSTRAP: [&str; 3] = ["config", "configspec", "configuration"];

/// The first one, with the keys and indexes that lead to it.
pub fn find(object: &Value) -> Option<(Vec<String>, &str)> {
    let within = |path: &[&str]| {
        let value = path.iter().fold(object, |value, key| &value[key]);
        let (mut rest, variable) = search(path.last()?, value, false)?;
        rest.extend(path.iter().rev().map(|key| (*key).to_owned()));
        rest.reverse();
        Some((rest, variable))
    };
    let places: [&[&str]; 3] = [&["metadata", "name"], &["metadata", "namespace"], &["spec"]];
    places.into_iter().find_map(within)
}

/// The path comes innermost first.
fn search<'a>(key: &str, value: &'a Value, in_bootstrap: bool) -> Option<(Vec<String>, &'a str)> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[^$])(\$\{[A-Za-z_][^}\n]{0,100}\})").expect("a test uses it")
    });
    let ends_in = |endings: &[&str]| {
        let key = key.to_ascii_lowercase();
        endings.iter().any(|ending| key.ends_with(ending))
    };
    let descend = |step: &dyn ToString, key, value, in_bootstrap| {
        let (mut path, variable) = search(key, value, in_bootstrap)?;
        path.push(step.to_string());
        Some((path, variable))
    };
    match value {
        Value::Object(fields) => {
            let in_bootstrap = in_bootstrap || ends_in(&BOOTSTRAP);
            let mut fields = fields.iter();
            fields.find_map(|(key, value)| descend(key, key, value, in_bootstrap))
        }
        Value::Array(entries) => {
            let in_bootstrap = in_bootstrap || ends_in(&BOOTSTRAP);
            let mut entries = entries.iter().enumerate();
            entries.find_map(|(index, value)| descend(&index, "", value, in_bootstrap))
        }
        Value::String(text) if text.contains("${") => {
            let belongs = ends_in(&COUNTS_AND_VERSIONS) || !in_bootstrap && ends_in(&NAMES);
            let variable = VARIABLE.captures(text).filter(|_| belongs)?.get(1)?;
            Some((Vec::new(), variable.as_str()))
        }
        _ => None,
    }
}
