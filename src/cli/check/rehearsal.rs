//! Applying manifests to a copy of the fleet, one after another.

use std::collections::HashMap;

use anyhow::{Error, Result};
use jiff::Timestamp;
use serde_json::Value;

use super::places;
use crate::cli::edits::{Manifest, StoredObjects};
use crate::cli::results::{Judged, Subject};
use crate::cli::terminal;
use crate::engine::change::{Change, Known, Operation, Write};
use crate::engine::decide::{CommitRollouts, Decision, Verdict, decide_among};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::model::text::list;
use crate::engine::model::{ObjectId, User};
use crate::engine::plan::{Effect, MachineCount, PlanLine, plan_commit};
use crate::engine::policy::Mode;
use crate::engine::profile::Role;
use crate::engine::rules::broken_topology;
use crate::engine::rules::pace::Slots;
use crate::engine::schema::{ApiType, Schema};
use crate::load::{Loaded, keep_settled};

/// The fleet, as the manifests so far would have left it.
pub struct Rehearsal {
    pub user: User,
    pub now: Timestamp,
    pub loaded: Loaded,
    pub stored: StoredObjects,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub created: usize,
    pub deleted: usize,
}

/// One manifest that has been judged.
pub(super) struct Step<'m> {
    pub manifest: &'m Manifest,
    pub change: Change,
    /// The object as it would be stored, while it is refused.
    pub unstored: Option<Value>,
    pub judged: Judged,
}

#[derive(Default)]
struct ManifestPlan {
    /// `None` if the manifest changes nothing that a plan could show.
    lines: Option<Vec<PlanLine>>,
    listed_under: Option<ObjectId>,
}

impl Rehearsal {
    /// Judges the manifests as one commit, and returns the results and why any cannot be judged.
    /// The deletion of something that does not exist gives neither.
    pub fn commit(&mut self, manifests: &[Manifest]) -> (Vec<Judged>, Vec<Error>) {
        let mut plans = self.plan(manifests);
        let mut lines = plans.values().flat_map(|plan| plan.lines.iter().flatten());
        let breaks = lines.any(|line| line.effect == Effect::Break);
        let (mut rollouts, mut steps, mut errors) =
            (CommitRollouts::default(), Vec::new(), Vec::new());
        if self.stored.are_manifests {
            rollouts.slots = Slots::before_commit(&self.loaded.view(self.now));
        }
        for (at, manifest) in manifests.iter().enumerate() {
            match self.judge(manifest, breaks, &mut rollouts) {
                Ok(step) => steps.extend(step.map(|mut step| {
                    let plan = plans.remove(&at).unwrap_or_default();
                    (step.judged.plan, step.judged.listed_under) = (plan.lines, plan.listed_under);
                    step
                })),
                Err(error) => errors.push(error),
            }
        }
        self.judge_as_whole(&mut steps);
        let mut results: Vec<_> = steps.into_iter().map(|step| step.judged).collect();
        rollouts.explain(results.iter_mut().flat_map(|judged| &mut judged.findings));
        rollouts.excess().into_iter().for_each(terminal::warn);
        (results, errors)
    }

    /// The plan of each manifest, by its position. It also adds the commit's new classes and
    /// templates to the fleet, since what names them may come first.
    fn plan(&mut self, manifests: &[Manifest]) -> HashMap<usize, ManifestPlan> {
        let planned = manifests.iter().enumerate();
        let planned = planned.filter_map(|(at, manifest)| Some((at, self.change(manifest)?.0)));
        let (positions, changes): (Vec<_>, Vec<_>) = planned.unzip();
        let plans = plan_commit(&changes, &self.loaded.fleet, &self.loaded.policy, self.now);
        let mut listed_under = listed_under(&changes, &plans);
        let mut by_position = HashMap::new();
        for ((at, change), mut lines) in positions.into_iter().zip(changes).zip(plans) {
            for line in &mut lines {
                // A MachinePool's bounds are in its provider's half.
                let pool = self.loaded.fleet.get(&line.object).into_iter();
                let halves = pool.flat_map(Facts::templates).map(|(id, _)| id);
                let mut ids = [&line.object].into_iter().chain(halves);
                if let Some(&(least, most)) = ids.find_map(|id| self.loaded.size_ranges.get(id)) {
                    line.machines = MachineCount::between(least, most);
                }
            }
            if let Some((reason, facts)) =
                manifests[at].uncompared.as_ref().zip(change.after.as_ref())
                && lines.is_empty()
            {
                lines.push(PlanLine::unknown(facts, reason.clone()));
            }
            let is_shown = !lines.is_empty()
                || change.operation == Operation::Update && change.is_judged()
                || !change.fields.is_empty();
            let plan = ManifestPlan {
                lines: is_shown.then_some(lines),
                listed_under: listed_under.remove(&change.id),
            };
            by_position.insert(at, plan);
            if change.operation == Operation::Create
                && matches!(change.kind.role, Role::Class | Role::Template)
            {
                change
                    .after
                    .into_iter()
                    .for_each(|facts| self.loaded.fleet.insert(facts));
            }
        }
        by_position
    }

    /// The change, and the object as it would be stored.
    fn change(&self, manifest: &Manifest) -> Option<(Change, Value)> {
        let stored = self.stored.objects.get(&manifest.id);
        let as_manifest = manifest.base.as_ref().filter(|_| self.stored.are_manifests);
        let (write, after) = match (as_manifest.or(stored), manifest.is_deleted) {
            (None, true) => return None,
            (Some(old), true) => {
                let mut after = old.clone();
                after["metadata"]["deletionTimestamp"] = format!("{:.0}", self.now).into();
                (Write::Delete(old), after)
            }
            (old, false) => {
                let new = match as_manifest {
                    Some(_) => manifest.value.clone(),
                    None => self.stored.after(manifest),
                };
                match (old, new.clone()) {
                    (Some(old), after) => (Write::Update { old, new }, after),
                    (None, after) => (Write::Create(new), after),
                }
            }
        };
        let schema = self.stored.schemas.get(&ApiType::of(&manifest.value));
        let transitions = schema.and_then(Schema::transitions);
        let mut change = Change::knowing(
            Known {
                transitions,
                observed: None,
            },
            &manifest.kind,
            self.user.clone(),
            write,
        );
        change.rendering.schemas = self.stored.schemas.generated.clone();
        let settled = self.loaded.fleet.get(&manifest.id);
        if let Some(settled) = settled.filter(|_| self.stored.are_manifests) {
            let sides = change.before.iter_mut().chain(&mut change.after);
            sides.for_each(|facts| keep_settled(facts, settled));
        }
        Some((change, after))
    }

    /// `breaks` says whether the commit as a whole breaks a topology.
    fn judge<'m>(
        &mut self,
        manifest: &'m Manifest,
        breaks: bool,
        rollouts: &mut CommitRollouts,
    ) -> Result<Option<Step<'m>>> {
        let id = &manifest.id;
        let Some((change, after)) = self.change(manifest) else {
            terminal::note(format_args!(
                "note: {id} is not stored, so there is nothing to delete"
            ));
            return Ok(None);
        };
        self.tally.created += usize::from(change.operation == Operation::Create);
        self.tally.deleted += usize::from(change.operation == Operation::Delete);
        let decision = decide_among(&change, self.loaded.view(self.now), &rollouts.slots);
        rollouts.count(&decision);
        if let Some(cause) = &decision.unreadable {
            let is_readable = change
                .after
                .as_ref()
                .is_some_and(|after| after.unreadable.is_none());
            let side = if is_readable && self.stored.are_manifests {
                " in the base"
            } else {
                ""
            };
            anyhow::bail!("{}: {cause}{side}", manifest.origin.start());
        }
        let mut findings = in_mode(decision, manifest);
        // Another manifest fixes what this one breaks. A denial stands, since the webhook sees one at a time.
        findings
            .retain(|finding| breaks || finding.denies() || *finding.rule != broken_topology::RULE);

        let api_version = after["apiVersion"].as_str().unwrap_or_default();
        let places = findings
            .iter()
            .map(|finding| places::of(finding, &change, manifest));
        let judged = Judged {
            places: places.collect(),
            ..Judged::new(Subject::new(api_version, id), findings)
        };
        let mut step = Step {
            manifest,
            change,
            unstored: Some(after),
            judged,
        };
        // What is refused is not stored, so the manifests after it do not see it.
        if step.judged.verdict() != Verdict::Deny {
            self.store(&mut step);
        }
        Ok(Some(step))
    }

    pub(super) fn store(&mut self, step: &mut Step) {
        let Some(after) = step.unstored.take() else {
            return;
        };
        match self.stored.are_manifests {
            // Git shows no rollout, so the next manifest finds this one's finished.
            true => self.loaded.settle([&after], &self.stored.objects),
            false => self
                .loaded
                .fleet
                .insert(Facts::read(&step.manifest.kind, &after)),
        }
        self.stored.objects.insert(step.manifest.id.clone(), after);
    }
}

/// For each edit that is behind an entry of another's plan, that other one.
fn listed_under(changes: &[Change], plans: &[Vec<PlanLine>]) -> HashMap<ObjectId, ObjectId> {
    let mut found = HashMap::new();
    for (change, plan) in changes.iter().zip(plans) {
        let behind = plan.iter().flat_map(|entry| &entry.edits);
        let others = behind.filter(|edit| **edit != change.id);
        found.extend(others.map(|edit| (edit.clone(), change.id.clone())));
    }
    found
}

/// The findings that the webhook would answer with, under the policy's mode.
pub(super) fn in_mode(decision: Decision, manifest: &Manifest) -> Vec<Finding> {
    if decision.mode == Mode::Audit && !decision.findings.is_empty() {
        let rules = list(decision.findings.iter().map(|finding| finding.rule.id), 5);
        let id = &manifest.id;
        terminal::note(format_args!(
            "note: audit mode lets {id} pass, despite {rules}"
        ));
    }
    let mut findings = decision.into_findings();
    for finding in &mut findings {
        finding.audience.file = places::file(manifest);
    }
    findings
}
