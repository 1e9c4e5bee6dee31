//! Files that gave no objects: why not, and whether that matters.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::anyhow;
use regex::Regex;

use super::ENCRYPTED;
use super::objects::saved_error;
use super::text::FileText;
use crate::engine::model::GroupKind;
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{Profiles, Role};

#[derive(Clone)]
pub struct UnreadFile {
    pub file: String,
    /// Starts with the file's name.
    message: String,
    severity: Severity,
    claims: Claims,
    /// Of its text, if that could be read.
    fingerprint: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Fatal,
    /// A broken manifest or no manifest at all, depending on what it claims to be.
    Broken,
    /// It is in a [`RawForm`].
    Unrendered,
}

/// What a file in a folder is, where another tool has yet to make manifests of it.
#[derive(Clone, Copy)]
pub enum RawForm {
    HelmTemplate,
    Template,
    Patch,
    Encrypted,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the tests use every pattern")
}

impl RawForm {
    pub fn find(path: &Path, text: &str, is_patch: bool) -> Option<Self> {
        static SOPS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?mR)^sops:|"sops"\s*:"#));
        // A ytt directive, or a Go or Jinja action where YAML could have none.
        static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?mR)^(#@[ a-z]|\{\{|\{%)"));
        let mut folders = path.ancestors().skip(1);
        if folders.any(|folder| {
            folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file()
        }) {
            Some(Self::HelmTemplate)
        } else if is_patch {
            Some(Self::Patch)
        } else if text.contains("ENC[") && SOPS.is_match(text) {
            Some(Self::Encrypted)
        } else {
            ACTION.is_match(text).then_some(Self::Template)
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::HelmTemplate => "this is a Helm template: pipe `helm template` into `-f -`",
            Self::Template => "this is a template: render it, and pipe the result into `-f -`",
            Self::Patch => "this is a kustomize patch: judge its overlay with `-k DIR`",
            Self::Encrypted => ENCRYPTED,
        }
    }
}

impl UnreadFile {
    pub fn fatal(file: &str, error: &anyhow::Error) -> Self {
        Self {
            file: file.to_owned(),
            message: format!("{error:#}"),
            severity: Severity::Fatal,
            claims: Claims::default(),
            fingerprint: None,
        }
    }

    pub(super) fn tolerated(self) -> Self {
        let severity = Severity::Broken;
        Self { severity, ..self }
    }

    pub(super) fn set_aside(file: &FileText, form: RawForm) -> Self {
        Self {
            file: file.name().to_owned(),
            message: format!("{}: {}", file.name(), form.advice()),
            severity: Severity::Unrendered,
            claims: Claims::of(file.text()),
            fingerprint: Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(file.text())),
        }
    }

    pub(super) fn broken(file: &FileText, error: &anyhow::Error, in_folder: bool) -> Self {
        static KUBECTL_ERROR: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?mR)^(Error from server|\Aerror: |The connection to the server |Unable to connect to the server).*",
            )
        });
        let unread = Self::fatal(file.name(), error);
        if let Some(line) = KUBECTL_ERROR.find(file.text()) {
            let error = file.error(line.start(), saved_error(line.as_str()));
            return Self::fatal(file.name(), &error);
        }
        if !in_folder || unread.message.contains(&saved_error("")) {
            return unread;
        }
        if breaks_at_action(file, &unread.message) {
            return Self::set_aside(file, RawForm::Template);
        }
        Self {
            claims: Claims::of(file.text()),
            fingerprint: Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(file.text())),
            ..unread.tolerated()
        }
    }

    /// Makes a broken file one to skip, if `base` has the same text: it is no fault of the commit.
    pub fn excuse(&mut self, base: &[Self]) {
        if self.severity == Severity::Broken && self.is_among(base) {
            self.severity = Severity::Unrendered;
        }
    }

    pub fn is_among(&self, others: &[Self]) -> bool {
        self.fingerprint.is_some()
            && others
                .iter()
                .any(|other| other.fingerprint == self.fingerprint)
    }

    pub(super) fn is_fatal(&self) -> bool {
        self.severity == Severity::Fatal
    }

    /// Whether it cannot be skipped: it was asked for by name, or is a broken guarded manifest.
    pub fn is_error(&self, profiles: &Profiles) -> bool {
        self.is_fatal() || self.severity == Severity::Broken && self.is_guarded(profiles)
    }

    /// Whether it claims to hold a guarded kind or a GuardPolicy.
    pub fn is_guarded(&self, profiles: &Profiles) -> bool {
        let Claims { groups, kinds } = &self.claims;
        let guarded = || {
            profiles
                .kinds()
                .iter()
                .filter(|profile| profile.role != Role::Evidence)
        };
        let is_guarded = |kind: &String| {
            let in_group = |group: &String| profiles.kind(group, kind);
            kind == GuardPolicy::KIND
                || groups.is_empty() && guarded().any(|profile| profile.kind == *kind)
                || (groups.iter().filter_map(in_group))
                    .any(|profile| profile.role != Role::Evidence)
        };
        kinds.iter().any(is_guarded)
            || kinds.is_empty()
                && guarded().any(|profile| groups.iter().any(|group| profile.group == *group))
    }

    pub fn error(&self) -> anyhow::Error {
        anyhow!("{}", self.message)
    }
}

/// Whether the line that an error names has a `{{ }}` or `{% %}` where a value or a key belongs.
fn breaks_at_action(file: &FileText, message: &str) -> bool {
    static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^\s*|: +|- +)\{[{%]"));
    let line = || {
        let number = message.strip_prefix(file.name())?.split(':').nth(1)?;
        let index = number.parse::<usize>().ok()?.checked_sub(1)?;
        file.text().lines().nth(index)
    };
    line().is_some_and(|line| ACTION.is_match(line))
}

/// What the objects of a text that may not parse say that they are.
#[derive(Clone, Default)]
struct Claims {
    groups: Vec<String>,
    kinds: Vec<String>,
}

impl Claims {
    fn of(text: &str) -> Self {
        static TOP: LazyLock<Regex> = LazyLock::new(|| field_after(r"(?mR)^"));
        static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| field_after(r"\b"));
        static NESTS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?mR)^items:|\A\s*\{\s*["\w]"#));
        fn field_after(start: &str) -> Regex {
            pattern(&format!(
                r#"{start}"?(apiVersion|kind)"?\s*:[^\S\r\n]*["']?([\w./-]+)"#
            ))
        }
        // A Helm value or a patch may name a kind deep inside, as a reference does.
        let nests = NESTS.is_match(text);
        let mut claims = Self::default();
        for found in (if nests { &ANYWHERE } else { &TOP }).captures_iter(text) {
            match found.extract() {
                (_, ["kind", kind]) => claims.kinds.push(kind.to_owned()),
                (_, [_, version]) => claims.groups.push(GroupKind::group_of(version).to_owned()),
            }
        }
        if nests && claims.groups.is_empty() {
            return Self::default();
        }
        for list in [&mut claims.groups, &mut claims.kinds] {
            list.sort_unstable();
            list.dedup();
        }
        claims
    }
}
