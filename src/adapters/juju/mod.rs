//! May this Juju model be migrated?

mod log;
mod prechecks;
mod status;
mod versions;

use std::cmp::Reverse;

pub use log::DebugLog;
use log::FailedAgent;
use prechecks::{Blocker, FaultKind};
pub use status::ModelReport;
pub use versions::JujuVersion;

use crate::engine::findings::Finding;
use crate::engine::model::text::{list, shell_quote, shorten};
use crate::engine::model::{Action, Rule};
use crate::engine::rules::{migration_in_progress, unhealthy_nodes, version_skew};

const PRECHECKS_FAIL: &str = "the migration would fail its prechecks";

/// What a model's status does not give.
pub struct Migration<'a> {
    /// The source controller's version.
    pub source: Option<&'a JujuVersion>,
    /// The target controller's version.
    pub target: Option<&'a JujuVersion>,
    pub log: &'a DebugLog,
}

#[derive(Debug, thiserror::Error)]
#[error("model.version is {0:?}, which cannot be compared with the target controller's version")]
pub struct UnknownVersion(String);

pub fn judge(report: &ModelReport, migration: &Migration) -> Result<Vec<Finding>, UnknownVersion> {
    let model = &report.model;
    let faults = prechecks::faults(report);
    let mut findings = Vec::from_iter(last_migration(report, migration.log, &faults));
    findings.extend(agents(report, &faults));
    if let Some(target) = migration.target {
        let runs = JujuVersion::parse(&model.version);
        let runs = runs.ok_or_else(|| UnknownVersion(short(&model.version)))?;
        findings.extend(versions::against_model(&short(&model.name), &runs, target));
        findings.extend(
            migration
                .source
                .and_then(|source| versions::against_source(source, target)),
        );
        findings.extend(versions::against_charms(report, target));
    }
    findings.sort_by_key(|finding| Reverse(finding.action));
    Ok(findings)
}

/// The message stays after an abort, so only `busy` says that a migration is under way.
fn last_migration(report: &ModelReport, log: &DebugLog, faults: &[Blocker]) -> Option<Finding> {
    let status = &report.model.model_status;
    let message = status.message.strip_prefix("migrating:")?.trim_start();
    let name = short(&report.model.name);
    let aborted = message.starts_with("aborted");
    let blames_agents = aborted && message.contains("agents");
    let failed = match blames_agents {
        true => log.failed_agents(report),
        false => Vec::new(),
    };
    let culprits = match failed.is_empty() {
        true => String::new(),
        false => format!(
            " after {} failed",
            list(failed.iter().map(|blocker| &blocker.subject), 3)
        ),
    };
    let situation = match (status.current == "busy", aborted) {
        (true, false) => format!("Juju model {name} is being migrated"),
        (true, true) => format!("Juju model {name} is rolling back a migration, aborted{culprits}"),
        (false, true) => format!("The last migration of Juju model {name} was aborted{culprits}"),
        (false, false) => return None,
    };
    let finding = Finding::new(&migration_in_progress::RULE, situation);
    let mut finding = match status.current == "busy" {
        true => finding.refusal("nothing else may start yet"),
        false => finding.warns("it is over, but its cause may not be"),
    };
    finding = finding.detail("Juju says", short(message));
    if !status.since.is_empty() {
        finding = finding.detail("Since", short(&status.since));
    }
    for agent in &failed {
        finding = finding.detail("Failed", with_cause(agent, faults));
    }
    if blames_agents && (failed.is_empty() || failed.iter().any(|blocker| blocker.cause.is_none()))
    {
        finding = finding.detail(
            "Next",
            "Juju's logs say which agents failed, and why; save both, and add --juju-log juju.log",
        );
        for (model, redirection) in [("controller", ">"), (&*name, ">>")] {
            let model = match report.model.controller.as_str() {
                "" => model.to_owned(),
                controller => format!("{}:{model}", short(controller)),
            };
            let model = shell_quote(&model);
            let command =
                format!("juju debug-log -m {model} --replay --no-tail {redirection} juju.log");
            finding = finding.detail("Next", command);
        }
    }
    Some(finding)
}

/// The agent's own words, or failing those, what the status has against it.
fn with_cause(agent: &FailedAgent, faults: &[Blocker]) -> String {
    let is_its = |blocker: &&Blocker| {
        blocker.subject == agent.subject && blocker.kind == FaultKind::Unhealthy
    };
    let by_status = || {
        Some(format!(
            "in the status, {}",
            faults.iter().find(is_its)?.reason
        ))
    };
    let cause = agent.cause.clone().or_else(by_status);
    let cause = cause.as_deref().unwrap_or("the log gives no cause");
    let silence = if agent.timed_out {
        "it did not report in time; "
    } else {
        ""
    };
    format!("{}: {silence}{cause}", agent.subject)
}

fn agents(report: &ModelReport, faults: &[Blocker]) -> Vec<Finding> {
    let name = short(&report.model.name);
    let about = |kind, rule: &'static Rule, what: &str| {
        let faults: Vec<&Blocker> = faults.iter().filter(|fault| fault.kind == kind).collect();
        let verb = if faults.len() == 1 { "is" } else { "are" };
        let culprits = list(faults.iter().map(|fault| &fault.subject), 3);
        let finding = Finding::new(
            rule,
            format!("In Juju model {name}, {culprits} {verb} {what}"),
        );
        let add = |finding: Finding, fault: &&Blocker| {
            finding.detail("Culprit", format!("{}: {}", fault.subject, fault.reason))
        };
        (!faults.is_empty()).then(|| faults.iter().fold(finding, add))
    };
    let other_version = format!(
        "not at the model's version, {}",
        short(&report.model.version)
    );
    [
        about(FaultKind::Unhealthy, &unhealthy_nodes::RULE, "not healthy").map(|finding| {
            let remedy = "bring each one back, or remove it from the model";
            finding
                .action(Action::Deny)
                .refusal(PRECHECKS_FAIL)
                .detail("Next", remedy)
        }),
        about(FaultKind::OtherVersion, &version_skew::RULE, &other_version).map(|finding| {
            let remedy = "let the model's upgrade finish, and restart any agent that missed it";
            finding.refusal(PRECHECKS_FAIL).detail("Next", remedy)
        }),
        about(
            FaultKind::FailedWorkload,
            &unhealthy_nodes::RULE,
            "in error",
        )
        .map(|finding| finding.warns("the prechecks allow that, but migrating will not fix it")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Text from the status, where charms can write at any length.
fn short(text: &str) -> String {
    shorten(text, 200).into_owned()
}
