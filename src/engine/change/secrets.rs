//! Which values may hold a secret. In doubt a value is hidden: its path still says what changed.

use serde_json::Value;

use crate::engine::profile::{FieldPath, KindProfile, Step};

const SECRET_WORDS: [&str; 15] = [
    "password",
    "passwd",
    "pwd",
    "files",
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

/// Whether `value`, which stands at `path`, or anything inside it must not be shown or saved.
pub fn is_secret(kind: &KindProfile, path: &FieldPath, value: &Value) -> bool {
    let holds_secret = |step: Step, child| {
        is_secret(
            kind,
            &FieldPath([path.0.as_slice(), &[step]].concat()),
            child,
        )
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
                .any(|(index, child)| holds_secret(Step::Entry { index, key: None }, child)),
            Value::String(text) => looks_secret(text) || is_named_as_secret(path),
            Value::Number(_) => is_named_as_secret(path),
            Value::Bool(_) | Value::Null => false,
        }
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
    // The name of a Secret, or a switch for the metadata service, is no secret.
    let harmless = names.clone().next_back().is_some_and(|last| {
        last == "name"
            || ["Name", "httpTokens", "http-tokens"]
                .iter()
                .any(|end| last.ends_with(end))
    });
    !harmless && names.any(sounds_secret)
}

fn sounds_secret(name: &str) -> bool {
    let letters: String = name
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    SECRET_WORDS.iter().any(|word| letters.contains(word))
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
