use jiff::{SignedDuration, Timestamp};

use super::{Action, Rule, local, unhealthy_nodes};
use crate::engine::decide::Finding;
use crate::engine::facts::evidence::{CalicoInstall, CalicoStage, Evidence};
use crate::engine::fleet::View;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "migration-in-progress",
    default: Action::Deny,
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
    judge: Some(|case| local::judge(case, look)),
    inspect: Some(|sighting| local::inspect(sighting, look)),
};

/// IBM Cloud's figure. The labels carry no times from which to measure the real pace.
const SECONDS_PER_NODE: i64 = 100;

pub fn look(view: &View, cluster: &str) -> Option<Finding> {
    let migration = Migration::find(view)?;
    let blockers = unhealthy_nodes::find(view);
    let stall = unhealthy_nodes::summary(&blockers).map(|why| format!(", and is stalled as {why}"));
    let situation = format!(
        "In {cluster}, Calico is moving to its operator{}",
        stall.as_deref().unwrap_or_default()
    );
    let finding = Finding::new(&RULE, situation)
        .refusal("an upgrade cannot start yet")
        .caution("an upgrade may leave nodes without a network")
        .detail("Progress", migration.progress(stall.is_some(), view.now))
        .details(unhealthy_nodes::details("Stalled by", &blockers, view))
        .detail("Wait", "upgrade-guard preflight --wait");
    Some(finding)
}

#[derive(Default)]
struct Migration {
    nodes: usize,
    migrated: usize,
    waiting: usize,
    has_old: bool,
    has_new: bool,
    started: Option<Timestamp>,
}

impl Migration {
    fn find(view: &View) -> Option<Self> {
        let mut seen = Self::default();
        for evidence in view.evidence() {
            match evidence {
                Evidence::Node(node) => {
                    seen.nodes += 1;
                    seen.migrated += usize::from(node.calico == Some(CalicoStage::Migrated));
                    seen.waiting += usize::from(node.calico == Some(CalicoStage::Waiting));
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

    fn progress(&self, stalled: bool, now: Timestamp) -> String {
        let age = |start| {
            format!(
                ", started {} ago",
                text::duration(now.duration_since(start))
            )
        };
        let started = self.started.map(age).unwrap_or_default();
        // The operator removes the labels last, so by then their count runs backwards.
        let old_is_gone = self.has_new && !self.has_old && self.waiting == 0;
        if old_is_gone || self.migrated == self.nodes {
            return format!("all nodes done, cleaning up{started}");
        }
        let to_do = i64::try_from(self.nodes - self.migrated).unwrap_or(0);
        let left = text::duration(SignedDuration::from_secs(to_do * SECONDS_PER_NODE));
        let when = if stalled { " once it moves again" } else { "" };
        let nodes = text::count(self.nodes, "node");
        format!(
            "{} of {nodes} done{started}, about {left} left{when}",
            self.migrated
        )
    }
}
