//! Which values may hold a secret. A value that might be one is hidden: its path still says what changed.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::engine::profile::{FieldPath, KindProfile, Step};

/// Outside bootstrap configs and variables, a name with one of these in it is all there is to go by.
const SECRET_WORDS: [&str; 15] = [
    "password",
    "passwd",
    "pwd",
    "users",
    "commands",
    "passphrase",
    "token",
    "secret",
    "credential",
    "privatekey",
    "apikey",
    "accesskey",
    "userdata",
    "encryptionkey",
    "activationcode",
];

/// A field with one of these endings says where or how a secret is kept. The last two are a switch
/// for AWS's metadata service.
const ABOUT_A_SECRET: [&str; 8] = [
    "Name",
    "Namespace",
    "Type",
    "Backend",
    "Mode",
    "Policy",
    "httpTokens",
    "http-tokens",
];

/// In free text, a number is shown only if its name has one of these words.
const MEASURES: &str = "bytes capacity core count cpu days disk gb gi gib gpu hours iops limit max mb \
    mem memory mi mib min minutes mtu nodes percent pods port ram replicas retries seconds size \
    sockets threads throughput timeout vcpu verbosity weight workers";

/// Whether `value`, which stands at `path`, or anything inside it must not be shown or saved.
pub fn is_secret(kind: &KindProfile, path: &FieldPath, value: &Value) -> bool {
    let holds_secret = |step: Step, child| {
        is_secret(
            kind,
            &FieldPath([path.0.as_slice(), &[step]].concat()),
            child,
        )
    };
    let is_free_text = || {
        let depth = kind.free_text.depth_in(path);
        depth.is_some() && depth > kind.harmless.depth_in(path)
    };
    let is_default = || {
        (kind.compare.defaults.iter()).any(|known| known.value == *value && known.path.cover(path))
    };
    kind.secrets.cover(path)
        || match value {
            Value::Object(fields) => {
                // A variable or an argument says what it holds in its name.
                let named_as_secret = fields.contains_key("value")
                    && value["name"].as_str().is_some_and(sounds_secret);
                named_as_secret
                    || fields
                        .iter()
                        .any(|(name, child)| holds_secret(Step::Field(name.into()), child))
            }
            Value::Array(entries) => entries
                .iter()
                .enumerate()
                .any(|(index, child)| holds_secret(Step::entry(index, child), child)),
            Value::String(text) => {
                looks_secret(text)
                    || is_named_as_secret(path)
                    || is_free_text() && !is_too_regular(text) && !is_default()
            }
            Value::Number(_) => {
                is_named_as_secret(path) || is_free_text() && !is_named_as_measure(path)
            }
            Value::Bool(_) | Value::Null => false,
        }
}

/// A version, a size, a length of time or a taint's effect: too regular to be a secret. Bare digits
/// could be one.
fn is_too_regular(text: &str) -> bool {
    static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
        let version = r"v?[0-9]{1,2}(\.[0-9]{1,3}){1,2}(-[0-9]{1,2})?";
        let amount = "[0-9]{1,5}[KMGT]i|([0-9]{1,4}[hms]){1,3}";
        let word = "true|false|(Prefer)?NoSchedule|NoExecute";
        Regex::new(&format!("^({version}|{amount}|{word}|)$")).expect("the pattern is fixed")
    });
    MEASURE.is_match(text)
}

/// The names of the fields and list entries on the way to `path`.
fn names_in(path: &FieldPath) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.0.iter().filter_map(|step| match step {
        Step::Field(name)
        | Step::Entry {
            key: Some((_, name)),
            ..
        } => Some(name.as_str()),
        Step::Entry { .. } => None,
    })
}

/// Whether the field or variable is named like a size, a count or a length of time.
fn is_named_as_measure(path: &FieldPath) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("[KMGT]iB?|[A-Z]{2,}s?|[A-Za-z][a-z]*").expect("the pattern is fixed")
    });
    // These stand between a variable's name and its value.
    let wrappers = [
        "value",
        "default",
        "example",
        "items",
        "openAPIV3Schema",
        "schema",
        "definitions",
    ];
    let is_measure = |word: &str| {
        let word = word.to_ascii_lowercase();
        let mut measures = MEASURES.split(' ');
        measures.any(|measure| word == measure || word.strip_suffix('s') == Some(measure))
    };
    let name = names_in(path).rfind(|name| !wrappers.contains(name));
    name.is_some_and(|name| WORD.find_iter(name).any(|word| is_measure(word.as_str())))
}

fn is_named_as_secret(path: &FieldPath) -> bool {
    let mut names = names_in(path);
    let harmless = names.clone().next_back().is_some_and(|last| {
        ["name", "type"].contains(&last) || ABOUT_A_SECRET.iter().any(|end| last.ends_with(end))
    });
    !harmless && names.any(sounds_secret)
}

fn sounds_secret(name: &str) -> bool {
    let letters: String = name
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    letters == "files" || SECRET_WORDS.iter().any(|word| letters.contains(word))
}

/// A private key, or an address with a login in it.
fn looks_secret(text: &str) -> bool {
    let has_password = |word: &str| {
        let address = word.rsplit("://").next().unwrap_or(word);
        // An image's digest stands behind an @ too.
        address
            .split_once('@')
            .is_some_and(|(login, host)| login.contains(':') && !host.starts_with("sha256:"))
    };
    let has_user = |rest: &str| {
        rest.split('/')
            .next()
            .is_some_and(|host| host.contains('@'))
    };
    text.contains("PRIVATE KEY")
        || text.split("://").skip(1).any(has_user)
        || text.split_whitespace().any(has_password)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_in_a_variable_is_shown_only_under_the_name_of_a_measure() {
        let profiles = crate::engine::profile::Profiles::built_in();
        let cluster = profiles.kind("cluster.x-k8s.io", "Cluster").unwrap();
        let path = FieldPath(
            ["spec", "topology", "variables"]
                .map(|name| Step::Field(name.into()))
                .into(),
        );
        for (name, value, secret) in [
            ("pin", json!(482913), true),
            ("adminPin", json!(4829), true),
            ("support", json!(4829), true),
            ("account", json!([4829]), true),
            ("disk", json!({"unlock": 4829}), true),
            ("tokenCount", json!(4829), true),
            ("cpus", json!(8), false),
            ("workerMemoryMiB", json!(8192), false),
            ("numCPUs", json!(8), false),
            ("worker", json!({"disk_size": 40, "max-pods": 110}), false),
        ] {
            let variables = json!([{"name": name, "value": value}]);
            let hidden = is_secret(
                cluster,
                &FieldPath(
                    [
                        &path.0[..],
                        &[Step::entry(0, &variables[0]), Step::Field("value".into())],
                    ]
                    .concat(),
                ),
                &value,
            );
            assert_eq!(hidden, secret, "{name}");
        }
    }

    #[test]
    fn a_login_is_found_however_the_address_is_written() {
        for (text, secret) in [
            ("http://bob:hunter2@proxy:3128", true),
            ("bob:hunter2@proxy:3128", true),
            ("http://bob:hun/ter2@proxy:3128", true),
            ("https://token@git.example/repo", true),
            ("https://token@git.example/repo@v1", true),
            ("https://a.example,https://token@b.example", true),
            ("http://proxy:3128", false),
            ("https://git.example/repo@v1", false),
            ("registry.example:5000/release:4.16@sha256:ab", false),
            ("ssh-ed25519 AAAA bob@laptop", false),
        ] {
            assert_eq!(looks_secret(text), secret, "{text}");
        }
    }
}
