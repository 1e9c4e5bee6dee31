//! Applying manifests to a copy of the fleet, one after another.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::places;
use crate::cli::edits::{Manifest, StoredObjects};
use crate::cli::results::{Judged, Subject};
use crate::cli::terminal;
use crate::engine::change::{Change, Operation, Write};
use crate::engine::decide::{CommitRollouts, Decision, Verdict, decide_among};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::model::text::list;
use crate::engine::model::{ObjectId, User};
use crate::engine::plan::{Effect, PlanLine, plan_commit};
use crate::engine::policy::Mode;
use crate::engine::profile::Role;
use crate::engine::rules::broken_topology;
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

impl Rehearsal {
    /// Judges the manifests as one commit. One that cannot be judged gives an error, and the
    /// deletion of something that does not exist gives nothing.
    pub fn commit(&mut self, manifests: &[Manifest]) -> Vec<Result<Judged>> {
        let planned = manifests
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, self.change(it)?.0)));
        let (places, changes): (Vec<_>, Vec<_>) = planned.unzip();
        let plans = plan_commit(&changes, &self.loaded.fleet, &self.loaded.policy, self.now);
        let breaks = plans.iter().flatten().any(|it| it.effect == Effect::Break);
        // What names a new class or template may come before it.
        let is_new_input = |it: &&Change| {
            it.operation == Operation::Create
                && matches!(it.kind.role, Role::Class | Role::Template)
        };
        let inputs = changes
            .iter()
            .filter(is_new_input)
            .filter_map(|it| it.after.clone());
        inputs.for_each(|facts| self.loaded.fleet.insert(facts));

        let mut listed_under = listed_under(&changes, &plans);
        let shown = changes.iter().zip(plans).map(|(change, plan)| {
            (!plan.is_empty()
                || change.operation == Operation::Update && change.is_judged()
                || !change.fields.is_empty())
            .then_some(plan)
        });
        let mut plans: HashMap<_, _> = places.into_iter().zip(shown).collect();
        let mut rollouts = CommitRollouts::default();
        let judge = |(at, manifest): (_, &Manifest)| {
            let judged = self.judge(manifest, breaks, &mut rollouts).transpose()?;
            Some(judged.map(|judged| Judged {
                plan: plans.remove(&at).flatten(),
                listed_under: listed_under.remove(&manifest.id),
                ..judged
            }))
        };
        let mut results: Vec<_> = manifests.iter().enumerate().filter_map(judge).collect();
        rollouts.explain(results.iter_mut().flatten().flat_map(|it| &mut it.findings));
        if let Some(excess) = rollouts.excess() {
            terminal::warn(excess);
        }
        results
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
        let mut change =
            Change::with_transitions(transitions, &manifest.kind, self.user.clone(), write);
        let settled = self.loaded.fleet.get(&manifest.id);
        if let Some(settled) = settled.filter(|_| self.stored.are_manifests) {
            let sides = change.before.iter_mut().chain(&mut change.after);
            sides.for_each(|facts| keep_settled(facts, settled));
        }
        Some((change, after))
    }

    /// `breaks` says whether the commit as a whole breaks a topology.
    fn judge(
        &mut self,
        manifest: &Manifest,
        breaks: bool,
        rollouts: &mut CommitRollouts,
    ) -> Result<Option<Judged>> {
        let (kind, id) = (&manifest.kind, &manifest.id);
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
            anyhow::bail!("{}: {cause}", manifest.origin.start());
        }
        let mut findings = in_mode(decision, manifest);
        // Another manifest mends what this one breaks. A denial stands, since the webhook sees one at a time.
        findings.retain(|it| breaks || it.denies() || *it.rule != broken_topology::RULE);

        let facts = Facts::read(kind, &after);
        let places = findings.iter().map(|it| places::of(it, &change, manifest));
        let judged = Judged {
            places: places.collect(),
            ..Judged::new(Subject::of(&facts), findings)
        };
        // What is refused is not stored, so the manifests after it do not see it.
        if judged.verdict() != Verdict::Deny {
            match self.stored.are_manifests {
                // Git shows no rollout, so the next manifest finds this one's finished.
                true => self.loaded.settle([&after], &self.stored.objects),
                false => self.loaded.fleet.insert(facts),
            }
            self.stored.objects.insert(id.clone(), after);
        }
        Ok(Some(judged))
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
fn in_mode(decision: Decision, manifest: &Manifest) -> Vec<Finding> {
    if decision.mode == Mode::Audit && !decision.findings.is_empty() {
        let rules = list(decision.findings.iter().map(|it| it.rule.id), 5);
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
