//! The rollouts that the edits of one commit start together, and the slots that they compete for.

use std::collections::BTreeSet;

use super::Decision;
use crate::engine::findings::{Detail, Finding};
use crate::engine::model::text::count;
use crate::engine::rules::pace::{Slots, too_many_rollouts};

#[derive(Default)]
pub struct CommitRollouts {
    pub slots: Slots,
    started: BTreeSet<String>,
    without_slot: BTreeSet<String>,
}

fn lacks_slot(finding: &Finding) -> bool {
    finding.denies() && *finding.rule == too_many_rollouts::RULE
}

impl CommitRollouts {
    pub fn count(&mut self, decision: &Decision) {
        let Some(reservation) = &decision.reservation else {
            return;
        };
        if !decision.refuses() {
            self.slots
                .add(reservation, "is started by an earlier edit of this commit");
            self.started.extend(reservation.clusters().cloned());
        } else if decision.findings.iter().any(lacks_slot) {
            self.without_slot.extend(reservation.clusters().cloned());
        }
    }

    /// `None` if they all fit.
    pub fn excess(&self) -> Option<String> {
        let (started, waiting) = (
            self.started.len(),
            self.without_slot.difference(&self.started).count(),
        );
        let all = count(started + waiting, "cluster");
        (waiting > 0).then(|| {
            format!("this commit starts rollouts in {all}: {started} can start now, and {waiting} must wait for a slot")
        })
    }

    /// Tells each refusal for want of a slot about the others.
    pub fn explain<'f>(&self, findings: impl Iterator<Item = &'f mut Finding>) {
        let excess = self.excess().map(|text| Detail::new("In all", text));
        for finding in findings.filter(|finding| lacks_slot(finding)) {
            finding.details.splice(0..0, excess.clone());
        }
    }
}
