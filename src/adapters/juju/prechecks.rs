//! Juju's checks on a model's agents, as far as its status shows them.

use super::status::{JujuMachine, JujuStatus, ModelReport, Named, Unit};
use super::{JujuVersion, short};

/// Something that is wrong with one machine, container, application, unit or subordinate.
pub struct Blocker {
    pub kind: FaultKind,
    /// Such as `container 0/lxd/1`.
    pub subject: String,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FaultKind {
    Unhealthy,
    OtherVersion,
    /// Juju migrates these, as they are.
    FailedWorkload,
}

pub fn faults(report: &ModelReport) -> Vec<Blocker> {
    let mut checks = Checks {
        report,
        subject: format!("model {}", short(&report.model.name)),
        faults: Vec::new(),
    };
    let status = &report.model.model_status;
    checks.readable(status.status_error.as_deref());
    // Juju prints no life for a model: one that is dying says so in its status.
    checks.alive(match status.current.as_str() {
        "destroying" => "being destroyed",
        _ => &status.life,
    });
    checks.machines("machine", &report.machines);
    for (name, application) in &report.applications {
        checks.turn_to("application", name);
        checks.readable(application.status_error.as_deref());
        checks.alive(&application.life);
        checks.units("unit", &application.units);
    }
    checks.faults
}

struct Checks<'a> {
    report: &'a ModelReport,
    subject: String,
    faults: Vec<Blocker>,
}

impl Checks<'_> {
    fn machines(&mut self, noun: &str, machines: &Named<JujuMachine>) {
        for (id, machine) in machines {
            self.turn_to(noun, id);
            if self.readable(machine.status_error.as_deref()) {
                self.is_one_of("agent", &machine.juju_status, &["started"]);
                self.is_one_of("instance", &machine.machine_status, &["running"]);
                self.alive(&machine.juju_status.life);
                self.at_model_version(&machine.juju_status);
            }
            self.machines("container", &machine.containers);
        }
    }

    fn units(&mut self, noun: &str, units: &Named<Unit>) {
        for (name, unit) in units {
            self.turn_to(noun, name);
            if self.readable(unit.status_error.as_deref()) {
                self.unit(unit);
            }
            self.units("subordinate", &unit.subordinates);
        }
    }

    fn unit(&mut self, unit: &Unit) {
        self.is_one_of("agent", &unit.juju_status, &["idle", "executing"]);
        self.alive(&unit.juju_status.life);
        if self.report.model.r#type != "caas" {
            self.at_model_version(&unit.juju_status);
        }
        if !unit.upgrading_from.is_empty() {
            let charm = short(&unit.upgrading_from);
            self.fault(
                FaultKind::Unhealthy,
                format!("still upgrading from the charm {charm}"),
            );
        }
        if unit.workload_status.current == "error" {
            let reason = with_message("workload is in error", &unit.workload_status);
            self.fault(FaultKind::FailedWorkload, reason);
        }
    }

    fn readable(&mut self, error: Option<&str>) -> bool {
        if let Some(error) = error {
            let reason = format!("Juju could not read its status ({})", short(error));
            self.fault(FaultKind::Unhealthy, reason);
        }
        error.is_none()
    }

    fn is_one_of(&mut self, part: &str, status: &JujuStatus, passing: &[&str]) {
        if !self.readable(status.status_error.as_deref()) || passing.contains(&&*status.current) {
            return;
        }
        let state = match status.current.as_str() {
            "" => format!("{part} reports no status"),
            current => format!("{part} is {}", short(current)),
        };
        self.fault(FaultKind::Unhealthy, with_message(&state, status));
    }

    fn alive(&mut self, life: &str) {
        if !matches!(life, "" | "alive") {
            self.fault(FaultKind::Unhealthy, format!("it is {}", short(life)));
        }
    }

    fn at_model_version(&mut self, agent: &JujuStatus) {
        let both =
            JujuVersion::parse(&agent.version).zip(JujuVersion::parse(&self.report.model.version));
        if both.is_some_and(|(agent, model)| agent != model) {
            let reason = format!("agent runs {}", short(&agent.version));
            self.fault(FaultKind::OtherVersion, reason);
        }
    }

    fn turn_to(&mut self, noun: &str, name: &str) {
        self.subject = format!("{noun} {}", short(name));
    }

    /// Adds to the subject's last fault where it can, so that each culprit gets one line.
    fn fault(&mut self, kind: FaultKind, reason: String) {
        match self.faults.last_mut() {
            Some(last) if last.kind == kind && last.subject == self.subject => {
                last.reason = format!("{}; {reason}", last.reason);
            }
            _ => self.faults.push(Blocker {
                kind,
                subject: self.subject.clone(),
                reason,
            }),
        }
    }
}

fn with_message(state: &str, status: &JujuStatus) -> String {
    match status.message.as_str() {
        "" => state.to_owned(),
        message => format!("{state} ({})", short(message)),
    }
}
