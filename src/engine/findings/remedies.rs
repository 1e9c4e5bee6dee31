//! What the reader of a finding can do about it, and the commands for that.

use jiff::Timestamp;

use super::message::Line;
use crate::engine::change::Operation;
use crate::engine::facts::OverrideRequest;
use crate::engine::facts::evidence::Scope;
use crate::engine::model::text::{shell_quote, target};
use crate::engine::model::{ObjectId, Version};

const SUGGESTED_REASON: &str = "say why here";
/// Flux strips what `kubectl` wrote under its usual name.
const FIELD_MANAGER: &str = "upgrade-guard-override";

#[derive(Clone, Debug)]
pub enum Remedy {
    /// Wait until this has finished its upgrade.
    Wait(ObjectId),
    /// Wait until a rollout of this may start. The text is more flags, each after a space.
    WaitToStart(ObjectId, String),
    /// Take this edit of a class or its template to a few clusters at a time.
    Batches(ObjectId),
    /// Wait until an upgrade of the cluster may start.
    WaitForPreflight,
    /// Edit this stalled thing, perhaps back to the version that it is leaving.
    Fix(ObjectId, Option<Version>),
    /// Get the capacity from a new pool.
    AddPool,
    /// Replace this template with a new one.
    Rotate(ObjectId),
    Release(Scope),
    Override {
        object: ObjectId,
        operation: Operation,
        /// A GitOps tool would undo the command, so the annotations for Git come first.
        is_in_git: bool,
        /// It only waits for its turn, so retrying is how it is meant to land.
        is_queued: bool,
        rules: Vec<&'static str>,
        until: Timestamp,
    },
    EndOverride(ObjectId),
    /// Any other `kubectl` command. Its arguments are quoted already.
    Kubectl {
        label: &'static str,
        arguments: String,
    },
}

/// What is known about the reader, so that a command runs as it is printed. The webhook knows nothing.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    /// The flags by which they chose their cluster, quoted, each after a space.
    pub connection: String,
    /// The file that the edit came from.
    pub file: Option<String>,
}

impl Remedy {
    pub(super) fn word(&self, audience: &Audience, lines: &mut Vec<Line>) {
        let connection = &audience.connection;
        let guard = |arguments: &str| ["upgrade-guard ", arguments, connection].concat();
        let rotate = |id: &ObjectId| match audience.file.as_deref().map(shell_quote) {
            Some(file) => format!("rotate -f {file} -n {}", shell_quote(&id.namespace)),
            None => "rotate -f FILE".to_owned(),
        };
        let (label, text) = match self {
            Self::Wait(id) => ("Wait", guard(&format!("wait {}", target(id)))),
            Self::WaitToStart(id, flags) => (
                "Wait",
                guard(&format!("wait --to-start {}{flags}", target(id))),
            ),
            Self::Batches(id) => ("In batches", guard(&(rotate(id) + " -l SELECTOR"))),
            Self::WaitForPreflight => ("Wait", guard("preflight --wait")),
            Self::Fix(id, back_to) => ("To fix it", fix(id, back_to.as_ref())),
            Self::AddPool => ("Or", "add a second pool, which passes at any time".into()),
            Self::Rotate(id) => ("To change it", guard(&rotate(id))),
            Self::Release(scope) => {
                let scope = match scope {
                    Scope::Everything => String::new(),
                    Scope::Namespace(namespace) => format!(" -n {}", shell_quote(namespace)),
                    Scope::Object(id) => format!(" {}", target(id)),
                };
                ("If abandoned", guard(&format!("release{scope}")))
            }
            Self::Override {
                object,
                operation,
                is_in_git,
                is_queued,
                rules,
                until,
            } => {
                let (rules, until) = (rules.join(","), until.to_string());
                let first = lines.len();
                word_override(
                    object,
                    *operation,
                    *is_queued,
                    [&rules, &until],
                    connection,
                    lines,
                );
                if *is_in_git && *operation != Operation::Create {
                    lines[first..].rotate_left(1);
                }
                return;
            }
            Self::EndOverride(id) => {
                let keys = [
                    OverrideRequest::REASON,
                    OverrideRequest::UNTIL,
                    OverrideRequest::RULES,
                ];
                let (object, keys) = (target(id), keys.join("- "));
                (
                    "To end it",
                    format!("kubectl annotate {object}{connection} {keys}-"),
                )
            }
            Self::Kubectl { label, arguments } => {
                (*label, format!("kubectl {arguments}{connection}"))
            }
        };
        lines.push(Line::new(label, text));
    }
}

fn fix(id: &ObjectId, back_to: Option<&Version>) -> String {
    let back =
        back_to.map(|from| format!(", or its version and templates back to {from} in one edit"));
    format!(
        "{} {} may now have other timeouts, another strategy, template or config, a later patch{}",
        id.kind.kind,
        id.name,
        back.unwrap_or_default()
    )
}

/// As a command, and as YAML for Git.
fn word_override(
    object: &ObjectId,
    operation: Operation,
    is_queued: bool,
    [rules, until]: [&str; 2],
    connection: &str,
    lines: &mut Vec<Line>,
) {
    let [reason_key, until_key, rules_key] = [
        OverrideRequest::REASON,
        OverrideRequest::UNTIL,
        OverrideRequest::RULES,
    ];
    if operation != Operation::Create {
        let command = format!(
            "kubectl annotate --overwrite {}{connection} --field-manager={FIELD_MANAGER} \
             {reason_key}='{SUGGESTED_REASON}' {until_key}={until} {rules_key}={rules}",
            target(object)
        );
        lines.push(Line::new("Override", command));
    }
    let (label, lead) = match operation {
        Operation::Create => ("Override", "add these annotations:"),
        Operation::Delete => (
            "In Git",
            "restore the file, as this deletion fails every sync. To delete it, commit these annotations first, and remove it in a second commit:",
        ),
        _ if is_queued => (
            "In Git",
            "leave the edit to be retried, or commit these annotations with it:",
        ),
        Operation::Update | Operation::Scale => (
            "In Git",
            "revert the edit for now, as it fails every sync, or commit these annotations with it:",
        ),
    };
    lines.extend([
        Line::new(label, lead),
        Line::new(label, format!("  {reason_key}: {SUGGESTED_REASON}")),
        Line::new(label, format!("  {until_key}: \"{until}\"")),
        Line::new(label, format!("  {rules_key}: {rules}")),
    ]);
}
