use jiff::{SignedDuration, Timestamp};

use super::{Action, DenialSort, Rule, unhealthy_nodes};
use crate::engine::facts::evidence::{CalicoInstall, CalicoStage, Evidence};
use crate::engine::findings::activity::ProgressReport;
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::fleet::View;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "migration-in-progress",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "An upgrade would start while an add-on migration is unfinished.",
    page: "\
Calico's operator takes over from a manifest install one node at a time, and waits for every Calico
pod to be ready before the next. An upgrade restarts the very nodes that it waits for. The migration
lasts while `calico-node` exists in both `kube-system` and `calico-system`, or any node has the label
`projectcalico.org/operator-node-migration`. Calico that lives in `kube-system` alone is no migration.

The rule refuses version edits of the cluster that the guard runs in, and of no other. Scaling and
replacing nodes stay possible. `preflight` applies it to any cluster, and to a Juju model that is
moving between controllers.

**What to do:** wait, with `upgrade-guard preflight --wait`. One NotReady or cordoned node stalls the
migration for good, so uncordon, reboot, replace or remove the nodes that the message names.",
};

/// IBM Cloud's figure. The labels carry no times from which to measure the real pace.
const SECONDS_PER_NODE: i64 = 100;

pub fn look(view: &View, cluster: &str) -> Option<Finding> {
    let migration = RunningMigration::find(view)?;
    let blockers = unhealthy_nodes::find(view);
    let stall = unhealthy_nodes::summary(&blockers).map(|why| format!(", and is stalled as {why}"));
    let situation = format!(
        "In {cluster}, Calico is moving to its operator{}",
        stall.as_deref().unwrap_or_default()
    );
    let finding = Finding::new(&RULE, situation)
        .refusal("an upgrade cannot start yet")
        .caution("an upgrade may leave nodes without a network")
        .details(migration.progress(stall.is_some(), view.now))
        .details(unhealthy_nodes::details("Stalled by", &blockers, view))
        .remedy(Remedy::WaitForPreflight);
    Some(finding)
}

#[derive(Default)]
struct RunningMigration {
    nodes: u32,
    migrated: u32,
    waiting: u32,
    has_old: bool,
    has_new: bool,
    started: Option<Timestamp>,
}

impl RunningMigration {
    fn find(view: &View) -> Option<Self> {
        let mut seen = Self::default();
        for evidence in view.evidence() {
            match evidence {
                Evidence::Node(node) => {
                    seen.nodes += 1;
                    seen.migrated += u32::from(node.calico == Some(CalicoStage::Migrated));
                    seen.waiting += u32::from(node.calico == Some(CalicoStage::Waiting));
                }
                Evidence::Calico(CalicoInstall::Manifests) => seen.has_old = true,
                Evidence::Calico(CalicoInstall::Operator { created }) => {
                    (seen.has_new, seen.started) = (true, *created);
                }
                _ => {}
            }
        }
        (seen.migrated + seen.waiting > 0 || seen.has_old && seen.has_new).then_some(seen)
    }

    fn progress(&self, stalled: bool, now: Timestamp) -> Vec<Detail> {
        // The operator removes the labels last, so by then their count runs backwards.
        let old_is_gone = self.has_new && !self.has_old && self.waiting == 0;
        let done = if old_is_gone {
            self.nodes
        } else {
            self.migrated
        };
        let left = SignedDuration::from_secs(i64::from(self.nodes - done) * SECONDS_PER_NODE);
        let report = ProgressReport {
            done: Some((done, self.nodes)),
            since_start: self.started.map(|start| now.duration_since(start)),
            since_last_step: None,
            left: Some(left).filter(|left| !stalled && left.is_positive()),
        };
        let remark = match left.is_zero() {
            true => Some("all nodes done, cleaning up".to_owned()),
            false => {
                stalled.then(|| format!("about {} left once it moves again", text::duration(left)))
            }
        };
        let remark = remark.map(|remark| Detail::new("Progress", remark));
        [Detail::Progress(report)]
            .into_iter()
            .chain(remark)
            .collect()
    }
}
