//! Which values may hold a secret. In doubt a value is hidden: its path still says what changed.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::engine::profile::{FieldPath, KindProfile, Step};

/// Outside bootstrap configs and variables, a name with one of these in it is all there is to go by.
const SECRET_WORDS: [&str; 14] = [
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

/// Whether `value`, which stands at `path`, or anything inside it must not be shown or saved.
pub fn is_secret(kind: &KindProfile, path: &FieldPath, value: &Value) -> bool {
    let holds_secret = |step: Step, child| {
        is_secret(
            kind,
            &FieldPath([path.0.as_slice(), &[step]].concat()),
            child,
        )
    };
    let is_free_text = || kind.free_text.depth_in(path) > kind.harmless.depth_in(path);
    let is_default =
        || (kind.compare.defaults.iter()).any(|it| it.value == *value && it.path.cover(path));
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
            Value::Number(_) => is_named_as_secret(path),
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

fn is_named_as_secret(path: &FieldPath) -> bool {
    let mut names = path.0.iter().filter_map(|step| match step {
        Step::Field(name)
        | Step::Entry {
            key: Some((_, name)),
            ..
        } => Some(name.as_str()),
        Step::Entry { .. } => None,
    });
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
    use super::*;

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
