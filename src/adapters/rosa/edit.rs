//! An edit of a ROSA pool, judged by the rules and worded for the tool that it comes from.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use super::terraform::{UNKNOWN, is_masked};
use super::{DescribedPool, kind};
use crate::engine::change::{Change, FieldChange, Write};
use crate::engine::decide::decide;
use crate::engine::facts::OverrideRequest;
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::fleet::Fleet;
use crate::engine::model::text::shell_quote;
use crate::engine::model::{ObjectId, User, Version};
use crate::engine::policy::PolicySet;
use crate::engine::profile::{FieldPath, KindProfile, Step};

/// An override covers one run of the command.
const OVERRIDE_LENGTH: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotJudged(String);

pub struct PoolEdit {
    pub(super) tool: Tool,
    pub(super) cluster: String,
    pub(super) pool: String,
    /// The version that it runs, or is upgrading to.
    pub(super) bound_for: Version,
    /// The specs and the status of a kind in `kinds.yaml`.
    pub(super) before: Value,
    pub(super) after: Value,
    pub(super) status: Value,
}

pub(super) enum Tool {
    Command {
        /// All that follow `rosa`.
        arguments: Vec<String>,
    },
    Terraform {
        address: String,
        is_described: bool,
        /// The plan's marks on the old and the new values.
        sensitive: [Value; 2],
    },
}

impl PoolEdit {
    /// `flags` are the settings that the command gives, by the names of their flags.
    pub fn by_command(
        described: &DescribedPool,
        cluster: &str,
        pool: &str,
        flags: Map<String, Value>,
        arguments: &[String],
    ) -> Self {
        let (bound_for, status) = described.standing();
        let mut before = described.as_flags();
        before["version"] = json!(bound_for);
        let mut after = before.clone();
        json_patch::merge(&mut after, &flags.into());
        Self {
            tool: Tool::Command {
                arguments: arguments.to_vec(),
            },
            cluster: cluster.to_owned(),
            pool: pool.to_owned(),
            bound_for: bound_for.clone(),
            before,
            after,
            status,
        }
    }

    pub fn id(&self) -> ObjectId {
        ObjectId::of(self.kind(), &self.object(&Value::Null))
    }

    /// Whether an upgrade is scheduled or running.
    pub fn is_between_versions(&self) -> bool {
        self.status["upgrading"] == true || self.status["version"] != json!(self.bound_for)
    }

    /// The findings under the policy's mode, with the way out below the last denial.
    /// `reason` is that of an override.
    pub fn judge(
        &self,
        policy: &PolicySet,
        now: Timestamp,
        reason: Option<&str>,
    ) -> Result<Vec<Finding>, NotJudged> {
        let until = now.checked_add(OVERRIDE_LENGTH).unwrap_or(now);
        let annotations = reason
            .map(|reason| json!({OverrideRequest::REASON: reason, OverrideRequest::UNTIL: until}));
        let mut change = self.change(json!(annotations));
        for field in &mut change.fields {
            field.immutable &= !is_unknown(field);
        }
        let decision = decide(&change, &Fleet::default(), policy, now);
        if let Some(cause) = decision.unreadable {
            return Err(NotJudged(cause));
        }
        let mut findings = decision.into_findings();
        for finding in &mut findings {
            finding.details = finding
                .details
                .drain(..)
                .flat_map(|detail| self.reworded(detail))
                .collect();
        }
        Ok(findings)
    }

    /// The fixed fields whose new value only the apply will know. It may be the value that they have.
    pub fn unknown_fixed_fields(&self) -> impl Iterator<Item = FieldPath> {
        let fields = self.change(Value::Null).fields.into_iter();
        fields
            .filter(|field| field.immutable && is_unknown(field))
            .map(|field| field.path)
    }

    fn change(&self, annotations: Value) -> Change {
        let (old, mut new) = (self.object(&self.before), self.object(&self.after));
        new["metadata"]["annotations"] = annotations;
        let mut change = Change::new(
            self.kind(),
            User::default(),
            Write::Update { old: &old, new },
        );
        for field in &mut change.fields {
            // The user has no `spec`: they know the field as a flag or an argument.
            field.path.0.remove(0);
            match (&self.tool, field.path.0.first_mut()) {
                (Tool::Command { .. }, Some(Step::Field(name))) => {
                    *name = format!("--{name}").into()
                }
                (Tool::Terraform { sensitive, .. }, _) => {
                    field.secret |= sensitive
                        .iter()
                        .any(|mask| is_masked(mask, field.path.segments()));
                    hide_sensitive_keys(field, sensitive);
                }
                _ => {}
            }
        }
        (change.fields).dedup_by(|a, b| a.path == b.path && is_unknown(a) == is_unknown(b));
        change
    }

    /// Swaps a remedy that is meant for somebody with kubectl for one that this user has.
    fn reworded(&self, detail: Detail) -> Vec<Detail> {
        let Detail::Remedy(remedy) = detail else {
            return vec![detail];
        };
        let (cluster, pool) = (shell_quote(&self.cluster), shell_quote(&self.pool));
        let mut lines = Vec::new();
        match (remedy, &self.tool) {
            (Remedy::Wait(_), tool) => {
                let pool = format!("machinepool -c {cluster} {pool}");
                lines.push((
                    "Wait",
                    format!(
                        "upgrade-guard rosa wait {pool} --version {}",
                        self.bound_for
                    ),
                ));
                if let Tool::Terraform {
                    is_described: false,
                    ..
                } = tool
                {
                    let flag = format!("--rosa-pool <(rosa describe {pool} -o json)");
                    lines.push((
                        "If cancelled",
                        format!("a plan cannot show that, so add {flag}"),
                    ));
                }
            }
            (Remedy::Fix(..), _) => {
                let text = "relax what blocks its drain, such as a PodDisruptionBudget, or open a support case";
                lines.push(("To fix it", text.to_owned()));
            }
            (Remedy::AddPool, Tool::Command { .. }) => {
                lines.push((
                    "Or",
                    format!("add a second pool: rosa create machinepool -c {cluster}"),
                ));
            }
            (Remedy::AddPool, Tool::Terraform { .. }) => {
                return vec![Detail::Remedy(Remedy::AddPool)];
            }
            (Remedy::Override { .. }, _) => lines.push(("Override", self.override_command())),
            _ => {}
        }
        lines
            .into_iter()
            .map(|(label, text)| Detail::new(label, text))
            .collect()
    }

    fn override_command(&self) -> String {
        let flag = "--override 'say why here'";
        match &self.tool {
            Tool::Command { arguments } => {
                let words: Vec<_> = arguments
                    .iter()
                    .map(|argument| shell_quote(argument))
                    .collect();
                format!("upgrade-guard rosa {flag} {}", words.join(" "))
            }
            Tool::Terraform { .. } => format!("run this check again with {flag}"),
        }
    }

    fn kind(&self) -> &'static Arc<KindProfile> {
        match self.tool {
            Tool::Command { .. } => kind("api.openshift.com", "MachinePool"),
            Tool::Terraform { .. } => kind("rhcs.terraform.io", "MachinePool"),
        }
    }

    fn object(&self, spec: &Value) -> Value {
        let metadata = match &self.tool {
            Tool::Command { .. } => json!({"namespace": self.cluster, "name": self.pool}),
            Tool::Terraform { address, .. } => json!({"name": address}),
        };
        json!({"metadata": metadata, "spec": spec, "status": self.status})
    }
}

fn is_unknown(field: &FieldChange) -> bool {
    field
        .new
        .as_ref()
        .is_some_and(|new| new.to_string().contains(UNKNOWN))
}

/// The keys of a map that is sensitive as a whole are secret too, so the map stands for its entry.
fn hide_sensitive_keys(field: &mut FieldChange, masks: &[Value; 2]) {
    let is_sensitive = |depth: &usize| {
        let mut marks = masks
            .iter()
            .map(|mask| field.path.ancestor_in(mask, *depth));
        marks.any(|mark| mark == Some(&Value::Bool(true)))
    };
    if let Some(depth) = (1..field.path.0.len()).find(is_sensitive) {
        field.path.0.truncate(depth);
        // The map itself is there before and after, whichever entry comes or goes.
        field.old.get_or_insert_default();
        field.new.get_or_insert_default();
    }
}
